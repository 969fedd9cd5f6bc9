"""What an estimator hands back for one formula, by cells or by regression alike."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from idme_asp.numeric.table import Array

CELLS, REGRESSION = "cells", "regression"


class Fault(Enum):
    """The kind of a cause for withholding, which decides whether another way is worth a try."""

    OVERLAP = auto()
    WEAK_MATRIX = auto()
    OTHER = auto()


class Inverse(NamedTuple):
    """One matrix that a formula inverts. It is `distinct` if the data tell it from one of lower rank."""

    matrix: str
    stratum: str
    rank: int
    singular_values: tuple[float, ...]
    noise: float  # what sampling noise alone would make of singular value number `rank`
    distinct: bool
    eigenvalue_gap: float | None = None
    eigenvalue_noise: float | None = None

    @property
    def name(self) -> str:
        return self.matrix + (f" at {self.stratum}" if self.stratum else "")

    @property
    def least(self) -> float:
        return self.singular_values[self.rank - 1] if self.rank <= len(self.singular_values) else 0.0


@dataclass(frozen=True)
class Numbers:
    values: Array | None  # over the answer's axes, then the estimate and its resamples; NaN where withheld
    method: str  # CELLS or REGRESSION
    description: str
    causes: tuple[str, ...] = ()
    faults: frozenset[Fault] = frozenset()
    assumptions: tuple[str, ...] = ()  # beyond the graph and the formula's conditions
    notes: tuple[str, ...] = ()
    inverses: tuple[Inverse, ...] = ()
