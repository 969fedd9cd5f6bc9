"""The data of a problem, read as they are asked for: kinds of columns, rows, and counted margins."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from idme_asp.data.account import notes_on, notes_on_heaps, ranges_text, sample_text
from idme_asp.data.catalogue import Catalogue
from idme_asp.data.labels import listed, loose, position
from idme_asp.data.margins import Margin, Wanted, check_size, count_margins
from idme_asp.data.numerals import number as number_in
from idme_asp.data.records import Column, Records
from idme_asp.data.sources.error_rates import Accuracy
from idme_asp.data.sources.source import Source
from idme_asp.data.variables import FLAG, Kind
from idme_asp.errors import InputError
from idme_asp.expression.tree import Probability
from idme_asp.numeric.given import check_probabilities
from idme_asp.numeric.leaves import leaf_table
from idme_asp.numeric.table import Table, divide
from idme_asp.problem.problem import Problem

Need = tuple[int, frozenset[str]]  # a source's number, and the variables of a margin of it
Counts = Mapping[Need, Table]
PUBLISHED_ROUNDING = 0.002


class Dataset:
    def __init__(self, problem: Problem, sources: Sequence[Source | Accuracy], notes: Sequence[str]) -> None:
        self.problem = replace(problem, sources=tuple(source.distribution for source in sources))
        self.has_query = True  # if not, the problem's query only holds its place
        self.query_is_default = False  # the graph's marks gave it
        self.margins: dict[Need, Margin] = {}
        self.published: dict[Need, Table] = {}
        self._catalogue, self._notes = Catalogue(self.problem, sources), notes
        self._needs: list[Need] = []
        self._recorded: set[int] = set()

    @property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """Those of each variable that was read so far."""
        return self._catalogue.labels

    @property
    def with_states(self) -> Problem:
        """The problem, with what the columns that were read so far show about states."""
        states = {**self.problem.states, **{name: len(labels) for name, labels in self.labels.items()}}
        return replace(
            self.problem, states=states, continuous=self.problem.continuous | self._catalogue.continuous
        )

    def axes(self, number: int) -> Collection[str]:
        """The variables that a source has columns for."""
        return self._catalogue.axes(number)

    def is_exact(self, number: int) -> bool:
        return self._catalogue.is_exact(number)

    def people(self, number: int) -> float:
        """The observations of a sampled source."""
        return self._catalogue.source(number).total()

    def kinds(self, names: Iterable[str], glance: bool = False) -> dict[str, Kind]:
        """For those that some source has. A `glance` looks only at the first rows of a long file."""
        return self._catalogue.kinds(list(names), glance)

    def as_labels(self, names: Iterable[str]) -> None:
        """Takes each value of these variables for a state, also if they look like measurements."""
        self._catalogue.take_as_labels(names)

    def state(self, name: str, label: str) -> int:
        kind = self.kinds([name])[name]
        if kind.labels is None:
            raise InputError(f"{name}={label} names no state, since {name!r} is a column of numbers")
        state = position(label, kind.labels)
        if state is None and kind.numbers and (value := number_in(loose(label))) in kind.numbers:
            state = kind.numbers.index(value)
        if state is None:
            raise InputError(f"{name}={label} names no state in the data, which has {listed(kind.labels)}")
        return state

    def records(self, number: int, names: Iterable[str]) -> Records:
        """The source's rows. An indicator without a column is 0 where its variable is empty."""
        axes, missing = self.axes(number), self.problem.missing
        shown = {name: name if name in axes else missing.get(name, name) for name in names}
        self._catalogue.read(shown.values())
        source, columns = self._catalogue.source(number), {}
        for name, through in shown.items():
            reading, kind = self._catalogue.usable(number, through)
            if name != through:
                columns[name] = Column(1.0 - source.picked(reading.gaps), FLAG, (0.0, 1.0))
            elif kind.labels is None:
                columns[name] = Column(reading.numbers(), None)
            else:
                states = source.picked(reading.states(kind.labels))
                values = np.where(states < len(kind.labels), states, np.nan).astype(float, copy=False)
                columns[name] = Column(values, kind.labels, kind.numbers)
        if source.is_exact and all(kind.labels for kind in self.kinds(_plain(axes)).values()):
            self._published(number)  # checks that they add up
        self._recorded.add(number)
        counts, weights, clusters = (
            None if each is None else source.picked(each)
            for each in (source.counts, source.weights, source.clusters)
        )
        rows = source.picked(np.arange(len(source.sheet)))
        clusters = None if clusters is None else clusters.astype(np.intp)
        return Records(
            source.distribution, columns, source.file, rows, counts, weights, clusters, source.is_exact
        )

    def need_of(self, leaf: Probability) -> Need:
        """A source shows `x`, and whether it was recorded, through `x*`."""
        listed_there = self.problem.sources[leaf.source].variables
        names = leaf.outcomes + leaf.conditions + leaf.interventions
        starred = (
            name if name in listed_there else f"{self.problem.missing.get(name, name)}*" for name in names
        )
        return leaf.source, frozenset(starred).intersection(self.axes(leaf.source))

    def needs_for_labels(self, names: Collection[str]) -> list[Need]:
        """One margin for each of these variables that has labels and no fault."""
        kinds = self.kinds(names)
        return [
            (number, frozenset([axis]))
            for number in range(len(self.problem.sources))
            for axis in self.axes(number)
            if (kind := kinds.get(axis.removesuffix("*"))) and kind.labels and not kind.fault
        ]

    def count(self, needs: Iterable[Need], afresh: bool = False) -> None:
        """Fills `margins` and `published` anew, unless they cover these needs and it need not be `afresh`."""
        wanted = {(n, frozenset(self.axes(n)) if self.is_exact(n) else axes) for n, axes in needs}
        if not afresh and all(_covering(need, self._needs) for need in wanted):
            return
        kept: list[Need] = []
        for need in sorted(wanted, key=lambda need: (need[0], -len(need[1]), sorted(need[1]))):
            if not _covering(need, kept):
                kept.append(need)
        self._catalogue.read(_plain(axis for _, axes in kept for axis in axes))
        by_file: dict[int, dict[Need, Wanted]] = {}
        for need in kept:
            if not self.is_exact(need[0]):
                by_file.setdefault(self._catalogue.source(need[0]).file, {})[need] = self._wanted(*need)
        published = {need: self._published(need[0]) for need in kept if self.is_exact(need[0])}
        margins: dict[Need, Margin] = {}
        for own in by_file.values():
            margins.update(zip(own, count_margins(list(own.values())), strict=True))
        self._needs, self.margins, self.published = kept, margins, published

    @property
    def observed(self) -> Counts:
        return {need: margin.counts for need, margin in self.margins.items()} | self.published

    def leaf_counts(self, leaf: Probability, counts: Counts) -> Table:
        need = self.need_of(leaf)
        covering = _covering(need, self._needs)
        assert covering
        return counts[covering].summed(covering[1] - need[1])

    def leaf(self, leaf: Probability, counts: Counts) -> Table:
        source, table = self.problem.sources[leaf.source], self.leaf_counts(leaf, counts)
        if not self.is_exact(leaf.source):
            table = divide(table, table.summed(source.outcomes))
        # Pins may spell a label otherwise than the data do.
        axes = set(_plain(table.variables))
        pins = tuple((n, str(self.state(n, state)) if n in axes else state) for n, state in leaf.pins)
        numbered = Probability(leaf.source, leaf.outcomes, leaf.conditions, leaf.interventions, pins)
        return leaf_table(numbered, source, table, self.problem.missing)

    def samples(self) -> dict[str, str]:
        """For each source, what was read, and what a row was taken to be."""
        found = dict.fromkeys(map(str, self.problem.sources), "not needed")
        for number in self._used():
            given, title = self._catalogue.given[number], str(self.problem.sources[number])
            if isinstance(given, Accuracy):
                found[title] = given.described(self.labels)
            else:
                found[title] = sample_text(given) + ranges_text(self._catalogue.readings_used(number))
        return found

    def notes(self) -> tuple[str, ...]:
        """What else was assumed in reading."""
        used, catalogue = self._used(), self._catalogue
        readings = [each for number in used for each in catalogue.readings_used(number)]
        on_rows = notes_on([catalogue.source(number) for number in used])
        return (*self._notes, *on_rows, *notes_on_heaps(readings, catalogue.problem))

    def _used(self) -> list[int]:
        return sorted(self._recorded | {number for number, _ in self._needs})

    def _wanted(self, number: int, axes: Collection[str]) -> Wanted:
        source, labelled = self._catalogue.source(number), {}
        for axis in sorted(axes):
            reading, kind = self._catalogue.usable(number, axis.removesuffix("*"))
            if kind.labels is None:
                raise InputError(
                    f"{source}: the column {reading.name!r} looks continuous, with {kind.distinct:,} "
                    "values; cut it into a few groups, or declare its number of states if each value is one"
                )
            labelled[axis] = reading, kind.labels
        sizes = {axis: len(labels) + axis.endswith("*") for axis, (_, labels) in labelled.items()}
        check_size(source, sizes)
        return source, {
            axis: (reading.states(labels), sizes[axis]) for axis, (reading, labels) in labelled.items()
        }

    def _published(self, number: int) -> Table:
        wanted = self._wanted(number, self.axes(number))
        source, (margin,) = wanted[0], count_margins([wanted])
        outcomes, shape = source.distribution.outcomes, margin.counts.values.shape
        rows = Table(
            margin.axes, np.bincount(margin.cells, minlength=margin.counts.values.size).reshape(shape)
        )
        is_listed = rows.summed(outcomes).along(margin.axes) > 0
        labels = {name: self.labels[name] for name in margin.axes if name in self.labels}
        table = Table(margin.axes, np.where(is_listed, margin.counts.values, np.nan), labels)
        try:
            totals = check_probabilities(source.distribution, table, PUBLISHED_ROUNDING)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        return divide(table, totals) if set(outcomes) <= set(margin.axes) else table


def _plain(axes: Iterable[str]) -> list[str]:
    return [axis.removesuffix("*") for axis in axes]


def _covering(need: Need, needs: Iterable[Need]) -> Need | None:
    return next((other for other in needs if other[0] == need[0] and need[1] <= other[1]), None)
