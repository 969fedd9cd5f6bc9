"""Rows of data with what each stands for, as the tests need them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from idme_asp.data.records import Column, Records

Array = NDArray[np.float64]
Numbers = NDArray[np.intp]
# Published probabilities count as this many people, each of so little weight that their total stays small.
EXACT_PEOPLE, EXACT_TOTAL = 1e12, 1e4
UNCLUSTERED = -1


@dataclass(frozen=True)
class Sample:
    columns: Mapping[str, Column]
    people: Array  # how many each row stands for
    weights: Array  # of each of these people
    clusters: Numbers | None
    is_rounded: bool  # whether it holds published probabilities

    @staticmethod
    def of(records: Records) -> "Sample":
        ones = np.ones(len(records.rows))
        people, weights = (ones if each is None else each for each in (records.counts, records.weights))
        if records.exact:
            people, weights = people / people.sum() * EXACT_PEOPLE, ones * EXACT_TOTAL / EXACT_PEOPLE
        sample = Sample(records.columns, people, weights, records.clusters, records.exact)
        return sample.rows(sample.mass > 0)

    def __len__(self) -> int:
        return len(self.people)

    @cached_property
    def mass(self) -> Array:
        return self.people * self.weights

    @cached_property
    def variance(self) -> Array:
        """What each row adds to the variance of a weighted sum, for a term of size 1."""
        return self.mass * self.weights

    @cached_property
    def size(self) -> float:
        """The number of equally weighted people that would be as informative."""
        return float(self.mass.sum() ** 2 / self.variance.sum()) if len(self) else 0.0

    def rows(self, chosen: NDArray[np.bool_]) -> "Sample":
        if chosen.all():
            return self
        columns = {name: replace(each, values=each.values[chosen]) for name, each in self.columns.items()}
        clusters = None if self.clusters is None else self.clusters[chosen]
        return Sample(columns, self.people[chosen], self.weights[chosen], clusters, self.is_rounded)

    def at_most(self, rows: int) -> "Sample":
        """A seeded random part of the people, if there are more rows than this."""
        if len(self) <= rows or self.is_rounded:
            return self
        people = np.random.default_rng(0).binomial(
            self.people.round().astype(np.int64), rows / self.people.sum()
        )
        return replace(self, people=people.astype(float)).rows(people > 0)

    def strata(self, names: Iterable[str]) -> tuple[Numbers, int]:
        """A number for each row's joint state of these labelled columns, and how many numbers there are."""
        strata, count = np.zeros(len(self), np.intp), 1
        for name in names:
            column = self.columns[name]
            levels = len(column.labels or ())
            strata, count = strata * levels + column.values.astype(np.intp), count * levels
            if count > len(self):
                found, strata = np.unique(strata, return_inverse=True)
                count = len(found)
        present = np.bincount(strata, minlength=count) > 0
        return (np.cumsum(present) - 1)[strata], int(present.sum())


def stacked(first: Sample, second: Sample, names: Iterable[str], marker: str, same_file: bool) -> Sample:
    """The rows of both, with a column `marker` that tells them apart."""
    both, sizes = (first, second), (len(first), len(second))
    columns = {
        name: replace(
            first.columns[name], values=np.concatenate([each.columns[name].values for each in both])
        )
        for name in names
    }
    columns[marker] = Column(np.repeat([0.0, 1.0], sizes), ("first", "second"))
    clusters = None
    if first.clusters is not None or second.clusters is not None:
        offsets = 0, 0 if same_file or first.clusters is None else int(first.clusters.max(initial=0)) + 1
        clusters = np.concatenate(
            [
                np.full(len(each), UNCLUSTERED) if each.clusters is None else each.clusters + offset
                for each, offset in zip(both, offsets, strict=True)
            ]
        )
    people, weights = (
        np.concatenate([first.people, second.people]),
        np.concatenate([first.weights, second.weights]),
    )
    return Sample(columns, people, weights, clusters, first.is_rounded or second.is_rounded)
