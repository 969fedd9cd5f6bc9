"""Leaves that are distributions of wide variables, and what the graph allows to be added to them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from idme_asp.estimation.regression.nodes import Node, Regression, Stratum, Symbol, Symbols, names_of
from idme_asp.problem.distribution import Names, Pins
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import Term, canon


class Stuck(Exception):
    """Planning fails while these variables are wide. The message says why."""

    def __init__(self, reason: str, culprits: Iterable[Symbol]) -> None:
        super().__init__(reason)
        self.culprits = sorted({symbol.name for symbol in culprits if symbol.wide})


@dataclass(frozen=True, eq=False)
class Density:
    """P(outcomes | conditions, pins) in a source. Interventions are among the conditions and pins."""

    source: int
    outcomes: Symbols
    conditions: Symbols
    pins: Pins
    settled: Names  # the source's own pinned conditions, which all its rows match

    @property
    def over(self) -> frozenset[Symbol]:
        """The wide variables that a sum against this factor removes."""
        return frozenset(symbol for symbol in self.outcomes if symbol.wide)

    @property
    def free(self) -> frozenset[Symbol]:
        return frozenset(self.outcomes + self.conditions)

    @property
    def context(self) -> Symbols:
        return tuple(sorted(symbol for symbol in self.conditions if symbol.wide))

    @property
    def stratum(self) -> Stratum:
        return Stratum(self.source, tabular(self.conditions), tuple(sorted(self.pins)))

    def widened(self, problem: Problem, extra: Collection[Symbol]) -> Self:
        """The same function, with further conditions that it does not depend on."""
        if not extra:
            return self
        source, names = problem.sources[self.source], names_of(extra)
        partial = [name for name in names if f"{name}*" in source.variables]
        recorded = {indicator: "1" for indicator, name in problem.missing.items() if name in partial}
        held = {name.removesuffix("*") for name in source.variables}
        shown = ", ".join(sorted(names))
        own = ", ".join(names_of(self.outcomes))
        if not held.issuperset(names):
            raise Stuck(f"it joins {own} with {shown}, which are not in one source", [*extra, *self.over])
        pins = dict(self.pins)
        outcomes, given = names_of(self.outcomes), (*names_of(self.conditions), *pins, *self.settled)
        added = (*names, *(r for r in recorded if pins.get(r) != "1"))
        distinct = len({*outcomes, *given, *added}) == len(outcomes + given + added)
        if not distinct or not self._ignores(problem, given, added, extra):
            raise Stuck(
                f"it combines values of {own} and {shown} from different people", [*extra, *self.over]
            )
        return replace(self, conditions=(*self.conditions, *extra), pins=tuple((pins | recorded).items()))

    def _ignores(self, problem: Problem, given: Names, added: Names, extra: Collection[Symbol]) -> bool:
        fixed, outcomes = problem.sources[self.source].interventions, names_of(self.outcomes)
        graph = problem.graph
        return term(graph, outcomes, given, fixed) == term(graph, outcomes, given + added, fixed)


@dataclass(frozen=True, eq=False)
class Arbitrary(Density):
    """Any distribution of variables that the formula holds at every value of. It may depend on `others`."""

    others: frozenset[Symbol]
    borrowed: bool  # whether the values are drawn apart from the rows

    def _ignores(self, problem: Problem, given: Names, added: Names, extra: Collection[Symbol]) -> bool:
        return self.others.issuperset(extra)


@dataclass(frozen=True, eq=False)
class Bridge(Density):
    """The inverse of the matrix P(outcomes | instruments, conditions).

    Summed against a function of the instruments, it gives the function of the outcomes with that mean.
    """

    instruments: Symbols
    link: Names

    @property
    def over(self) -> frozenset[Symbol]:
        return frozenset(self.instruments)


class Block(NamedTuple):
    """A signed product of densities and functions, summed over some variables."""

    sign: int
    summed: frozenset[Symbol]
    densities: tuple[Density, ...]
    functions: tuple[Node, ...]
    divisors: tuple[Density, ...] = ()

    def times(self, other: "Block") -> "Block":
        return Block(
            self.sign * other.sign,
            self.summed | other.summed,
            self.densities + other.densities,
            self.functions + other.functions,
            self.divisors + other.divisors,
        )


def block(*factors: Density | Node, summed: Iterable[Symbol] = ()) -> Block:
    densities = tuple(factor for factor in factors if isinstance(factor, Density))
    functions = tuple(factor for factor in factors if isinstance(factor, Node))
    return Block(1, frozenset(summed), densities, functions)


@dataclass
class Workspace:
    """What all steps of one attempt at a plan share."""

    problem: Problem
    wide: frozenset[str]
    labelled: Mapping[str, int]  # the number of states of the columns that have few
    rowless: Collection[int]
    borrowed: frozenset[str]
    assumptions: dict[str, None] = field(default_factory=dict)
    copies: int = 0

    def fresh(self, name: str, wide: bool | None = None) -> Symbol:
        """A new value of a variable, or of an alias such as x'."""
        self.copies += 1
        variable = name if name in self.problem.graph.index else name.rstrip("'")
        return Symbol(variable, self.copies, variable in self.wide if wide is None else wide)


def regression(density: Density, target: Node | None = None) -> Regression:
    return Regression(density.stratum, density.context, tabular(density.outcomes), target)


def tabular(symbols: Iterable[Symbol]) -> Symbols:
    return tuple(sorted(symbol for symbol in symbols if not symbol.wide))


def term(graph: Graph, outcomes: Iterable[str], given: Iterable[str], interventions: Iterable[str]) -> Term:
    """The canonical term of a leaf, whose interventions may be among the variables that are `given`."""
    active = graph.everything & ~graph.mask(interventions)
    return canon(graph, graph.mask(outcomes), graph.mask(set(given)) & active, active)
