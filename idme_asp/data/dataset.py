"""The data of a problem: the margins that its formulas need, under labels that all sources share."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from idme_asp.data.datafile import DataFile
from idme_asp.data.filters import Test
from idme_asp.data.labels import check_discrete, code_for_missing, in_order, listed, position, united
from idme_asp.data.margins import Margin, check_size, draw_factors
from idme_asp.data.sources import Accuracy, Rows, open_sources
from idme_asp.data.tally import GLANCE, glance, tally
from idme_asp.errors import InputError
from idme_asp.expression.tree import Probability
from idme_asp.numeric.given import check_probabilities
from idme_asp.numeric.leaves import leaf_table
from idme_asp.numeric.table import Table, divide
from idme_asp.problem.problem import Problem

Need = tuple[int, frozenset[str]]  # a source's number, and the variables of a margin of it
Counts = Mapping[Need, Table]
# Margins with more joint patterns than this are counted apart, within random blocks of rows.
MOST_PATTERNS = 4096
PUBLISHED_ROUNDING = 0.002


class Data:
    def __init__(self, problem: Problem, given: Sequence[Any]) -> None:
        self.sources = open_sources(problem, given)
        self.problem = replace(problem, sources=tuple(source.distribution for source in self.sources))
        self.margins: dict[Need, Margin] = {}
        self.published: dict[Need, Table] = {}
        self.labels: dict[str, tuple[str, ...]] = {}
        self._needs: list[Need] = []
        self._sizes: dict[str, int] = {}  # kept from one count to the next, so that searches come to an end

    @property
    def with_states(self) -> Problem:
        return replace(self.problem, states={**self.problem.states, **self._sizes})

    def need_of(self, leaf: Probability) -> Need:
        """A source shows `x`, and whether it was recorded, through `x*`."""
        listed_there = self.problem.sources[leaf.source].variables
        names = leaf.outcomes + leaf.conditions + leaf.interventions
        starred = (
            name if name in listed_there else f"{self.problem.missing.get(name, name)}*" for name in names
        )
        return leaf.source, frozenset(starred).intersection(self._axes(leaf.source))

    def needs_for_labels(self, names: Collection[str]) -> list[Need]:
        return [
            (number, frozenset([axis]))
            for number in range(len(self.sources))
            for axis in self._axes(number)
            if axis.removesuffix("*") in names
        ]

    def count(self, needs: Iterable[Need]) -> None:
        """Reads the files, unless these margins are at hand."""
        wanted = {(n, axes if self._is_sampled(n) else frozenset(self._axes(n))) for n, axes in needs}
        if all(_covering(need, self._needs) for need in wanted):
            return
        self._needs = []
        for need in sorted(wanted, key=lambda need: (need[0], -len(need[1]), sorted(need[1]))):
            if not _covering(need, self._needs):
                self._needs.append(need)
        by_file: dict[DataFile, dict[Need, Rows]] = {}
        for need in self._needs:
            if isinstance(source := self.sources[need[0]], Rows):
                by_file.setdefault(source.file, {})[need] = source
        self.margins = {}
        for file, sources in by_file.items():
            self._count_file(file, sources)
        self._share_labels()
        self._sizes |= {n: len(labels) for n, labels in self.labels.items() if n not in self.problem.missing}
        for margin in self.margins.values():
            margin.place(self.labels)
            for indicator, name in self.problem.missing.items():
                margin.check_indicator(indicator, f"{name}*")
        self.published = {
            need: self._published(need) for need in self._needs if not self._is_sampled(need[0])
        }

    def resample(self, number: int, generator: np.random.Generator) -> Counts:
        """Margins of one file share their weights, and different files do not."""
        factors, counts = {}, dict(self.published)
        for need, margin in self.margins.items():
            if need not in counts:
                if margin.source.file not in factors:
                    factors[margin.source.file] = draw_factors(margin.tally, number, generator)
                counts[need] = margin.resampled(factors[margin.source.file], generator)
        return counts

    def leaf_counts(self, leaf: Probability, counts: Counts) -> Table:
        need = self.need_of(leaf)
        covering = _covering(need, self._needs)
        assert covering
        return counts[covering].summed(covering[1] - need[1])

    def leaf(self, leaf: Probability, counts: Counts) -> Table:
        source, table = self.problem.sources[leaf.source], self.leaf_counts(leaf, counts)
        if self._is_sampled(leaf.source):
            table = divide(table, table.summed(source.outcomes))
        # Pins may spell a label otherwise than the data do.
        axes = {axis.removesuffix("*") for axis in table.variables}
        pins = tuple((n, str(self.state(n, state)) if n in axes else state) for n, state in leaf.pins)
        numbered = Probability(leaf.source, leaf.outcomes, leaf.conditions, leaf.interventions, pins)
        return leaf_table(numbered, source, table, self.problem.missing)

    def state(self, name: str, label: str) -> int:
        if (state := position(label, self.labels[name])) is None:
            raise InputError(
                f"{name}={label} names no state in the data, which has {listed(self.labels[name])}"
            )
        return state

    def _axes(self, number: int) -> Collection[str]:
        source = self.sources[number]
        return source.columns if isinstance(source, Rows) else source.distribution.axes

    def _is_sampled(self, number: int) -> bool:
        source = self.sources[number]
        return isinstance(source, Rows) and not source.published

    def _count_file(self, file: DataFile, sources: Mapping[Need, Rows]) -> None:
        sizes: dict[int, int] = {}
        filters = {number: source.condition for (number, _), source in sources.items()}
        for number, condition in filters.items():
            own = {axes: source for (n, axes), source in sources.items() if n == number}
            source = next(iter(own.values()))
            names = sorted(frozenset().union(*own))
            seen = glance(file, [source.columns[name] for name in names], condition)
            for name, (column, labels) in zip(names, seen.items(), strict=True):
                sizes[column] = max(len(labels), 2)
                if name.removesuffix("*") not in self.problem.states and column not in file.orders:
                    check_discrete(str(source), name, labels, GLANCE)
            for axes in own:
                check_size(source, {name: len(seen[source.columns[name]]) for name in sorted(axes)})
        groups = [frozenset(source.columns[name] for name in axes) for (_, axes), source in sources.items()]
        if source.weight is not None or math.prod(sizes.values()) <= MOST_PATTERNS:
            groups = [frozenset(sizes)]
        starred = {c for each in sources.values() for name, c in each.columns.items() if name.endswith("*")}
        blanks_count = len(starred) == len(file.header)
        counted = tally(
            file, list(dict.fromkeys(groups)), list(filters.values()), source.weight, blanks_count
        )
        for (number, axes), source in sources.items():
            self.margins[number, axes] = Margin(
                source, sorted(axes), counted, list(filters).index(number), self.problem.states
            )

    def _share_labels(self) -> None:
        shown: dict[str, list[tuple[Margin, str]]] = {}
        for margin in self.margins.values():
            for axis in margin.axes:
                shown.setdefault(axis.removesuffix("*"), []).append((margin, axis))
        self.labels = {name: self._labels_of(name, places) for name, places in shown.items()}
        for source in self.sources:
            if isinstance(source, Accuracy) and self.labels.keys() & source.distribution.axes:
                known = next(self.labels[name] for name in source.distribution.axes if name in self.labels)
                self.labels = dict.fromkeys(source.distribution.axes, known) | self.labels
        for number, axes in self._needs:
            if isinstance(self.sources[number], Accuracy):
                self.labels = dict.fromkeys(sorted(axes), ("0", "1")) | self.labels

    def _labels_of(self, name: str, places: Sequence[tuple[Margin, str]]) -> tuple[str, ...]:
        declared = self.problem.states.get(name)
        # The sources of one file share their coding. A stratum that a source lacks is named if it is needed.
        found: dict[str, tuple[str, ...]] = {}
        complete = set()
        for margin, axis in places:
            place, own = margin.source.file.name, margin.labels[axis]
            before = found.get(place, ())
            found[place] = max(own, before, key=len)
            if not {*own, *before} <= set(found[place]):
                found[place] = in_order({*own, *before})
            if axis in margin.source.distribution.outcomes and not declared:
                complete.add(place)
        if name in self.problem.missing:
            found, complete = {"an indicator of missing values": ("0", "1")} | found, set()
        labels = united(name, found, found.keys() - complete)
        if declared and len(labels) < declared and set(labels) <= set(map(str, range(declared))):
            labels = tuple(map(str, range(declared)))
        if declared and len(labels) != declared:
            raise InputError(
                f"{name!r} is declared to have {declared} states, but the data have {listed(labels)}"
            )
        if name in self.problem.query.outcomes and not declared and (code := code_for_missing(labels)):
            raise InputError(
                f"the outcome {name!r} has the label {code!r} in {' and '.join(found)}. If that is a missing "
                f"value, leave such cells empty and declare an indicator in `missing`, or use the filter "
                f"{Test(name, '!=', code)}; if it is a state, declare the states {name}={len(labels)}"
            )
        if len(labels) < 2:
            raise InputError(
                f"{name!r} takes only {listed(labels)} in {' and '.join(found)}; a variable needs "
                "two states, so add a row with a count of 0 for the other, or pin it in the source"
            )
        return labels

    def _published(self, need: Need) -> Table:
        source = self.sources[need[0]]
        if isinstance(source, Accuracy):
            return source.table(self.labels)
        margin, outcomes = self.margins[need], source.distribution.outcomes
        values = margin.counts.values
        present = margin.present.summed(outcomes).along(margin.axes) > 0
        labels = {name: self.labels[name] for name in margin.axes if name in self.labels}
        table = Table(margin.axes, np.where(present, values, np.nan), labels)
        try:
            totals = check_probabilities(source.distribution, table, PUBLISHED_ROUNDING)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        return divide(table, totals) if set(outcomes) <= set(margin.axes) else table


def _covering(need: Need, needs: Iterable[Need]) -> Need | None:
    return next((other for other in needs if other[0] == need[0] and need[1] <= other[1]), None)
