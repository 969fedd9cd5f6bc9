"""The rows of the sources, dealt into folds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from idme_asp.data.records import Column, Records
from idme_asp.errors import InputError
from idme_asp.estimation.regression.nodes import Stratum, Symbols
from idme_asp.learning.sample import FOLDS, Array, Index, Predictor, Sample
from idme_asp.numeric.leaves import state_number
from idme_asp.problem.distribution import Names

Labels = Mapping[str, tuple[str, ...]]
# A column of this many numbered states may be a scale or a list of sites, so learners get it as both.
FEWEST_ON_A_SCALE = 5
EXACT_PEOPLE = 1e9


@dataclass(frozen=True, eq=False)
class Frame:
    """A row that stands for several people is split, so that they can be in different folds."""

    columns: Mapping[str, Column]  # gaps are filled, and tabular variables hold the numbers of their states
    gaps: Mapping[str, NDArray[np.bool_]]
    file: int
    folds: Index
    people: Array
    mass: Array  # people times survey weight
    units: Index  # independent draws, numbered alike in all frames of a file
    clustered: bool
    exact: bool

    def __len__(self) -> int:
        return len(self.folds)

    def numbers(self, name: str) -> Array:
        column = self.columns[name]
        return column.values if column.labels is None else numbered(name, column)[self.codes(name)]

    def codes(self, name: str) -> Index:
        return self.columns[name].values.astype(np.intp)

    def levels(self, name: str) -> int:
        return len(self.columns[name].labels or ())

    def shape(self, symbols: Symbols) -> list[int]:
        return [self.levels(symbol.name) for symbol in symbols]

    def cells(self, symbols: Symbols) -> tuple[Index, int]:
        """The number of each row's joint state, and how many such states there are."""
        cells = np.zeros(len(self), np.intp)
        for symbol in symbols:
            cells = cells * self.levels(symbol.name) + self.codes(symbol.name)
        return cells, math.prod(self.shape(symbols))

    def matching(self, stratum: Stratum) -> Index:
        kept = np.ones(len(self), bool)
        for name, state in stratum.pins:
            column = self.columns[name]
            if column.labels is None:
                kept &= column.values == float(state)
            else:
                kept &= column.values == state_number(name, state, len(column.labels), column.labels)
        return np.flatnonzero(kept)

    def predictors(self, names: Names, arms: Names = ()) -> tuple[tuple[Predictor, ...], list[Array]]:
        found = []
        for name in names:
            found.append((Predictor(self.levels(name)), self.columns[name].values))
            if self.is_scale(name) and self.levels(name):
                found.append((Predictor(repeats=True), self.numbers(name)))
        found += [(Predictor(self.levels(name), arm=True), self.columns[name].values) for name in arms]
        return tuple(predictor for predictor, _ in found), [values for _, values in found]

    def is_scale(self, name: str) -> bool:
        column = self.columns[name]
        return column.labels is None or len(column.numbers or ()) >= FEWEST_ON_A_SCALE

    def sample(self, rows: Index, names: Names, arms: Names = ()) -> Sample:
        whole = Sample(*self.predictors(names, arms), self.folds, self.mass, self.people, self._clusters)
        return whole if len(rows) == len(self) else whole.take(rows)

    def independent(self, rows: Index) -> float:
        """How many clusters, or else people, these rows hold."""
        return len(np.unique(self.units[rows])) if self.clustered else float(self.people[rows].sum())

    def effective(self, rows: Index) -> float:
        mass = self.mass[rows]
        return float(mass.sum() ** 2 / (mass**2 / self.people[rows]).sum())

    def by_unit(self, parts: Array) -> tuple[Index, Array]:
        """The units, and from each row's part in some sums, terms whose squares add up to their variances."""
        if not self.clustered:
            return self.units, parts / np.sqrt(self.people)[:, None]
        assert self._clusters is not None
        return np.unique(self.units), np.stack(
            [np.bincount(self._clusters, part) for part in parts.T], axis=1
        )

    @cached_property
    def _clusters(self) -> Index | None:
        return np.unique(self.units, return_inverse=True)[1] if self.clustered else None


def frame_of(records: Records, labels: Labels, seed: int) -> Frame:
    """Folds depend only on the seed and on a row's place in its file, so sources that share rows agree."""
    people = np.ones(len(records.rows)) if records.counts is None else records.counts
    if records.exact:
        people = people * (EXACT_PEOPLE / people.sum())
    weights = np.ones(len(people)) if records.weights is None else records.weights
    places = records.rows if records.clusters is None else records.clusters
    dealt = np.random.default_rng(seed).random((places.max(initial=0) // FOLDS + 1, FOLDS)).argsort().ravel()
    rows = np.flatnonzero(people * weights > 0)
    folds, people = dealt[places[rows]], people[rows]
    if records.clusters is None and (people > 1).any():
        turns = (np.arange(FOLDS) - folds[:, None]) % FOLDS
        shares = people[:, None] // FOLDS + np.clip(people[:, None] % FOLDS - turns, 0, 1)
        split, folds = np.nonzero(shares)
        rows, people = rows[split], shares[split, folds]
    units = places[rows] * FOLDS + folds
    columns, gaps = {}, {}
    for name, column in records.columns.items():
        column = _with_labels(column, labels[name]) if name in labels else column
        values = column.values[rows]
        if (gap := np.isnan(values)).any():
            gaps[name], values = gap, np.where(gap, values[~gap][:1].sum(), values)
        columns[name] = replace(column, values=values)
    mass, clustered = people * weights[rows], records.clusters is not None
    return Frame(columns, gaps, records.file, folds, people, mass, units, clustered, records.exact)


def numbered(name: str, column: Column) -> Array:
    """The value of each label."""
    if column.numbers is None:
        raise InputError(
            f"a mean needs numbers, but {name!r} has the states {', '.join(column.labels or ())}"
        )
    return np.array(column.numbers)


def _with_labels(column: Column, labels: Sequence[str]) -> Column:
    if column.labels == tuple(labels):
        return column
    if column.labels is None:
        numbers = tuple(map(float, labels))
        codes = np.full(len(column.values), np.nan)
        for code, number in enumerate(numbers):
            codes[column.values == number] = code
        return Column(codes, tuple(labels), numbers)
    recoded = np.array([*map(list(labels).index, column.labels), np.nan])
    return Column(recoded[np.nan_to_num(column.values, nan=-1).astype(np.intp)], tuple(labels))
