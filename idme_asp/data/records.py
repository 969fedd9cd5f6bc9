"""The rows of one source in memory, for the methods that cannot work from counts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from idme_asp.problem.distribution import Distribution


@dataclass(frozen=True)
class Column:
    """A value for each row: a number, or the position of its label. NaN where it was not recorded."""

    values: NDArray[np.float64]
    labels: tuple[str, ...] | None  # shared by all sources; None for a column of numbers
    numbers: tuple[float, ...] | None = None  # the value of each label, if all are numbers


@dataclass(frozen=True)
class Records:
    """The rows that pass the source's filter and its pinned conditions."""

    distribution: Distribution
    columns: Mapping[str, Column]  # by the graph's names, so `x*` is under `x`
    file: int  # sources with the same number come from one file, and may share rows
    rows: NDArray[np.intp]  # the position of each row in that file
    counts: NDArray[np.float64] | None = None  # how many people each row stands for
    weights: NDArray[np.float64] | None = None  # survey weights, with a mean of 1
    clusters: NDArray[np.intp] | None = None  # numbered from 0 over the whole file
    exact: bool = False  # `counts` are probabilities, without sampling error
