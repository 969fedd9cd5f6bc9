"""The data as bounds need them: one table for each source, with numbered states and resamples."""

from collections.abc import Mapping, Sequence

import numpy as np

from idme_asp.bounding.equations.knowns import Knowns
from idme_asp.bounding.equations.structure import Monotone, Structure
from idme_asp.bounding.limits import Deadline
from idme_asp.bounding.scope import Scope
from idme_asp.bounding.solving.projection import SMOOTHED
from idme_asp.data.dataset import Need
from idme_asp.data.labels import listed, position
from idme_asp.errors import InputError
from idme_asp.inference.resampling import RESAMPLE, Resampler, shares
from idme_asp.inference.settings import Settings
from idme_asp.numeric.table import Table
from idme_asp.problem.counterfactual import Counterfactual
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem

OTHER = "any other"
MOST_AT_ONCE = 2**22  # numbers in one round of resampling


class Evidence:
    """Shrinks `scope` until its tables are small enough."""

    def __init__(self, scope: Scope, settings: Settings) -> None:
        self.scope, self.dataset = scope, scope.dataset
        self.is_sampled = not all(map(self.dataset.is_exact, scope.sources()))
        scope.limit_cells(1 + self.is_sampled * (settings.resamples + SMOOTHED))
        needs = self._counted()
        for (number, _), margin in list(self.dataset.margins.items()):
            scope.limit_sparseness(number, margin.size)
        if needs != self._needs():
            needs = self._counted()
        self.notes: list[str] = []
        self.labels = {name: self._labels(name) for name in scope.problem.graph.names if name in scope.kept}
        drawn = {number: table for (number, _), table in self._drawn(settings).items()}
        self.sources, self.tables = [], []
        for number, _ in needs:
            source = scope.problem.sources[number]
            outcomes = tuple(name for name in source.outcomes if name.removesuffix("*") in scope.kept)
            self.sources.append(self.numbered(Distribution(outcomes, *source[1:4])))
            table = drawn[number]
            pins = {name: int(state) for name, state in self.sources[-1].pins}
            self.tables.append(table.summed(set(source.outcomes) - set(outcomes)).at(pins))

    def knowns(self, query: Distribution, monotone: Sequence[Monotone], deadline: Deadline) -> Knowns:
        whole, sizes = self.scope.problem, {name: len(labels) for name, labels in self.labels.items()}
        structure = Structure(whole.graph, sizes, monotone, self.scope.background())
        missing = {flag: name for flag, name in whole.missing.items() if {flag, name} <= sizes.keys()}
        problem = Problem(structure.graph, tuple(self.sources), self.numbered(query), sizes, missing)
        return Knowns(structure, problem, self.tables, deadline)

    def numbered(self, distribution: Distribution) -> Distribution:
        """With the number of each state in the place of its label."""

        def renumbered(meaning: Counterfactual) -> Counterfactual:
            settings = tuple(
                (name, self._state(name, value) if isinstance(value, str) else value and renumbered(value))
                for name, value in meaning.settings
            )
            return Counterfactual(meaning.variable, settings)

        pins = tuple(
            (name, self._state(distribution.variable_of(name), at)) for name, at in distribution.pins
        )
        return distribution._replace(
            pins=pins, counterfactuals=tuple(map(renumbered, distribution.counterfactuals))
        )

    def _state(self, name: str, label: str) -> str:
        if name in self.scope.kinds:
            return str(self.dataset.state(name, label))
        if (state := position(label, self.labels[name])) is None:
            raise InputError(f"{name}={label} names none of its states, {listed(self.labels[name])}")
        return str(state)

    def _labels(self, name: str) -> tuple[str, ...]:
        """A variable without a column has the states that pins name, and others."""
        scope, problem = self.scope, self.scope.problem
        if name in scope.kinds:
            return scope.kinds[name].labels or ()
        distributions = [*map(problem.sources.__getitem__, scope.sources()), scope.query]
        named: list[str] = []
        for label in (label for each in distributions for own, label in each.named_states if own == name):
            named += [label] * (position(label, named) is None)
        numbers = tuple(map(str, range(problem.states.get(name, 2))))
        is_numbered = all(position(label, numbers) is not None for label in named)
        if name in problem.states:
            return numbers if is_numbered else (*named, *(f"{OTHER} {n}" for n in numbers[len(named) :]))
        # Unnamed states could carry confounding from one child to another.
        effects = problem.graph.named(problem.graph.children.reach(problem.graph.bit[name], -1))
        is_summed = any(
            name not in each.named_variables
            and {n.removesuffix("*") for n in each.named_variables} & set(effects)
            for each in distributions
        )
        if is_summed and not is_numbered:
            raise InputError(
                f"the bounds depend on how many states {name!r} has, and no column shows that; "
                f"declare it, as in --states {name}={len(named) + 1}"
            )
        if is_summed or not named:
            self.notes.append(
                f"{name} has no column, and is taken to be 0 or 1; declare its states if it has more"
            )
        return numbers if is_numbered else (*named, OTHER)

    def _needs(self) -> list[Need]:
        return [(number, self.scope.axes(number)) for number in self.scope.sources()]

    def _counted(self) -> list[Need]:
        self.dataset.count(needs := self._needs(), afresh=True)
        return needs

    def _drawn(self, settings: Settings) -> Mapping[Need, Table]:
        if not self.dataset.margins:
            return self.dataset.published
        resampler = Resampler(self.dataset, settings.seed, [self.scope.query])
        total, step = settings.resamples + SMOOTHED, max(MOST_AT_ONCE // resampler.cells, 1)
        rounds = [resampler.draw(min(step, total - done)) for done in range(0, total, step)]
        counts = rounds[0]
        for need, table in counts.items():
            if RESAMPLE in table.variables:
                values = np.concatenate(
                    [table.values, *(each[need].values[..., 1:] for each in rounds[1:])], -1
                )
                values[..., -SMOOTHED:] += resampler.generator.standard_gamma(
                    0.5, values[..., -SMOOTHED:].shape
                )
                counts[need] = Table(table.variables, values)
        return shares(self.dataset, counts)
