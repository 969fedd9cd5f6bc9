"""What the search identifies: the probabilities of events that are plain c-factors, and whole queries."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from idme_asp.bounding.equations.structure import Structure
from idme_asp.bounding.equations.system import Cell, Event
from idme_asp.bounding.limits import Deadline
from idme_asp.expression.tree import Addition, Expression, Probability
from idme_asp.formula import Formula
from idme_asp.identification import solve
from idme_asp.inference.resampling import RESAMPLE
from idme_asp.numeric.evaluator import Evaluator
from idme_asp.numeric.inversion import Inverting
from idme_asp.numeric.leaves import leaf_table
from idme_asp.numeric.table import Array, Table
from idme_asp.problem.distribution import Distribution, Pins
from idme_asp.problem.problem import Problem

ROUNDING = 1e-9
FACTOR_EFFORT = 0.05  # there are many factors, and most of the work goes to those without a formula
SEARCH_SHARE = 0.1  # of the time that is left; what a search does not find stays an unknown


class _Evaluator(Evaluator):
    """An inverse or a difference leaves rounding errors for zeros, and their quotient could be anything."""

    def compute(self, node: Expression) -> Table:
        table = super().compute(node)
        if isinstance(node, Inverting | Addition):
            return Table(table.variables, np.where(np.abs(table.values) < ROUNDING, 0.0, table.values))
        return table


class Identified(NamedTuple):
    """`values` has the query's `axes`, and then one of resamples. It is NaN in empty strata."""

    formula: Formula
    axes: tuple[str, ...]
    values: Array

    def at(self, states: dict[str, int]) -> Array:
        return self.values[tuple([states[name] for name in self.axes])]  # type: ignore[no-any-return]

    def cell(self, states: dict[str, int]) -> Cell:
        leaf = self.formula.expression
        if isinstance(leaf, Probability):
            named = Distribution(leaf.outcomes, leaf.conditions, leaf.interventions, leaf.pins)
            return Cell(named, {name: states[name] for name in named.axes})
        return Cell(self.formula.query, {name: states[name] for name in self.axes}, self.formula)


class Knowns:
    """`problem` is over the graph of `structure`, with states for pins. Each source has one of `tables`."""

    def __init__(
        self, structure: Structure, problem: Problem, tables: Sequence[Table], deadline: Deadline
    ) -> None:
        self.structure, self.problem, self.tables, self.deadline = structure, problem, tables, deadline
        self.draws = max((table.sizes.get(RESAMPLE, 1) for table in tables), default=1)
        self._factors: dict[tuple[int, Pins], Identified | None] = {}
        pins = {pin for source in problem.sources for pin in source.pins}
        self._pins = sorted(pins | {(indicator, "1") for indicator in problem.missing})
        self.used: dict[str, Formula] = {}  # those that hold only under conditions

    def identified(self, query: Distribution, effort: float = 1) -> Identified | None:
        """None without a formula, or if an inverse in it fails or gives what is no probability."""
        seconds = max(SEARCH_SHARE * self.deadline.left, 1e-3)
        formula = solve(replace(self.problem, query=query), None, seconds, effort=effort).formula
        if formula is None:
            return None
        sizes = self.structure.sizes
        shape = [*(sizes[query.variable_of(name)] for name in query.axes), self.draws]
        aliases = {alias: sizes[name] for alias, name in formula.aliases.items()}
        table = _Evaluator(self._leaf, {**sizes, **aliases}).value(formula.expression)
        values = np.broadcast_to(table.along([*query.axes, RESAMPLE]), shape)
        if not np.isfinite(values).all():
            values = np.where(np.isfinite(values), values, np.nan)
        if formula.conditions:
            if not (np.abs(values[..., 0] - 0.5) <= 0.5 + ROUNDING).all():
                return None
            self.used[str(formula)] = formula
        return Identified(formula, query.axes, values)

    def of_event(self, event: Event, variables: int) -> tuple[Identified, dict[str, int]] | None:
        """The c-factor that holds the probability of an event on these variables, and the cell in it."""
        if len(event) != variables.bit_count():
            return None
        names, parents = self.structure.graph.names, self.structure.parents
        states = {names[variable]: state for (variable, _), state in event}
        for (variable, setting), _ in event:
            for parent, state in zip(parents[variable], setting, strict=True):
                if states.setdefault(names[parent], state) != state:
                    return None
        found = self._factor(variables, ())
        if not found and (pins := self._pins_at(states.items())):
            found = self._factor(variables, pins)
        return (found, states) if found else None

    def _pins_at(self, states: Iterable[tuple[str, int]]) -> Pins:
        """A selected sample may show a factor at its own states only."""
        return tuple(sorted(pin for name, state in states if (pin := (name, str(state))) in self._pins))

    def _factor(self, variables: int, pins: Pins) -> Identified | None:
        if (variables, pins) not in self._factors:
            graph = self.structure.graph
            causes = graph.named(graph.parents[variables] & ~variables)
            self._factors[variables, pins] = self.identified(
                Distribution(graph.named(variables), (), causes, pins), FACTOR_EFFORT
            )
        return self._factors[variables, pins]

    def _leaf(self, leaf: Probability) -> Table:
        source = self.problem.sources[leaf.source]
        return leaf_table(leaf, source, self.tables[leaf.source], self.problem.missing)
