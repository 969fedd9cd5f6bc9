"""One end of a range, with what it takes to resample it."""

from dataclasses import dataclass
from typing import NamedTuple

from idme_asp.bounding.solving.linear import Minimum, Programme
from idme_asp.numeric.table import Array

Direction = tuple[tuple[int, float], ...]  # a sum of the query's cells, each with its factor


@dataclass(frozen=True, eq=False)
class Optimum:
    """A solved programme. To first order, other data change its value as they change its Lagrangian."""

    programme: Programme | None  # None if there was nothing to solve
    coefficients: Array
    solution: Minimum


class Influence(NamedTuple):
    """In a resample, the change in `optimum` is to be divided by the relative change in `divisor`."""

    optimum: Optimum
    divisor: Optimum | None = None
    factor: float = 1.0


class End(NamedTuple):
    """The least value of a direction.

    Its resamples are `anchor` plus the changes in `terms`. Without terms, nothing is known about them.
    """

    value: float
    cells: Array | None = None  # the query's cells where the value is reached
    is_sharp: bool = False
    anchor: float = float("-inf")
    terms: tuple[Influence, ...] = ()
