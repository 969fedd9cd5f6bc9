"""What a learner is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Index = NDArray[np.intp]
FOLDS = 10


class Predictor(NamedTuple):
    levels: int = 0  # of a categorical predictor, whose values count from 0; 0 for a number
    arm: bool = False  # a treatment or the like: its effect is not shrunk, and may vary with the others
    repeats: bool = False  # the number that the state of another predictor stands for


@dataclass(frozen=True)
class Sample:
    predictors: tuple[Predictor, ...]
    columns: Sequence[Array]
    folds: Index  # from 0 to FOLDS - 1
    mass: Array  # the people that a row stands for, times their survey weight
    people: Array
    clusters: Index | None = None

    def __len__(self) -> int:
        return len(self.folds)

    def take(self, rows: Index) -> "Sample":
        return replace(
            self,
            columns=[column[rows] for column in self.columns],
            folds=self.folds[rows],
            mass=self.mass[rows],
            people=self.people[rows],
            clusters=None if self.clusters is None else self.clusters[rows],
        )

    def with_number(self, column: Array) -> "Sample":
        return replace(self, predictors=(*self.predictors, Predictor()), columns=[*self.columns, column])

    @property
    def information(self) -> Array:
        """The masses, scaled to add up to the effective number of people."""
        return np.asarray(self.mass * (self.mass.sum() / (self.mass**2 / self.people).sum()))


class Model(Protocol):
    def predict(self, columns: Sequence[Array], folds: Index) -> Array:
        """For each row, the mean from the fit that left its fold out."""


class Learner(Protocol):
    @property
    def description(self) -> str: ...

    def fit(self, sample: Sample, target: Array, binary: bool) -> Model:
        """`binary` says that the target is 0 or 1. It is never constant."""


def spread_out(size: int, most: int) -> Index:
    """At most `most` rows, in order: always the same ones, in no pattern that a sorted file could share."""
    if size <= most:
        return np.arange(size)
    return np.sort(np.random.default_rng(0).choice(size, most, replace=False))


def expit(odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.clip(odds, -20, 20))))
