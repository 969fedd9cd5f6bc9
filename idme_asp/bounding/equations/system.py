"""Equations between polynomials in the probabilities of events.

A response is what one variable does at one setting of its parents. An event says what some responses are.
The probability of an event within one district is an unknown. Every cell of a source or of a query is a
polynomial in these, or a quotient of two. The last axis of all numbers holds the data, then their resamples.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from idme_asp.bounding.equations.structure import Structure
from idme_asp.formula import Formula
from idme_asp.numeric.table import Array
from idme_asp.problem.distribution import Distribution

Indices = NDArray[np.intp]
Response = tuple[int, tuple[int, ...]]  # a variable, and the states of its parents
Event = tuple[tuple[Response, int], ...]  # sorted
CERTAIN = ONE = 0  # the numbers of the event that says nothing, and of the polynomial 1


class Cell(NamedTuple):
    """What an equation's share stands for. `definition` gives it from the sources, if it is none of them."""

    distribution: Distribution
    states: dict[str, int]
    definition: Formula | None = None


@dataclass(frozen=True)
class Polynomials:
    """Each monomial belongs to the polynomial `rows`, and is `weights` times the product of `events`."""

    count: int
    rows: Indices  # ascending
    events: Indices  # a row for each monomial, filled up with CERTAIN
    weights: Array

    def at(self, probabilities: Array, weights: Array) -> Array:
        """The value of each polynomial, for each column of `weights`."""
        filled, starts = self._runs
        values = np.zeros((self.count, weights.shape[1]))
        values[filled] = np.add.reduceat(weights * probabilities[self.events].prod(axis=1)[:, None], starts)
        return values

    def monomials_of(self, polynomials: Indices) -> tuple[Indices, Indices]:
        """Pairs of a place in `polynomials` and a monomial of the polynomial there."""
        starts = self.rows.searchsorted(polynomials)
        lengths = self.rows.searchsorted(polynomials, "right") - starts
        places = np.repeat(np.arange(len(polynomials)), lengths)
        return places, np.arange(len(places)) + (starts - (lengths.cumsum() - lengths))[places]

    @cached_property
    def has_unknowns(self) -> NDArray[np.bool_]:
        return np.bincount(self.rows, self.events.any(axis=1), self.count) > 0

    @cached_property
    def _runs(self) -> tuple[Indices, Indices]:
        return np.unique(self.rows, return_index=True)


@dataclass(frozen=True)
class System:
    """Each equation says that `numerators` is `shares` times `denominators`."""

    structure: Structure
    events: list[Event]
    polynomials: Polynomials
    numerators: Indices
    denominators: Indices
    shares: Array
    cells: list[Cell | None]  # None where the equation comes from the graph and not from a source
    targets: Indices  # the numerator and the denominator of each cell of the query
    has_numbers: NDArray[
        np.bool_
    ]  # for each polynomial: whether its weights hold probabilities from the data

    @property
    def is_linear(self) -> bool:
        return bool(self.polynomials.events.shape[1] == 1)

    @cached_property
    def districts(self) -> set[int]:
        return {self.structure.district[variable] for event in self.events for (variable, _), _ in event}

    @cached_property
    def strata(self) -> Indices:
        """The unknown denominators that the sources show to be positive."""
        uses = np.bincount(
            self.denominators, [cell is not None for cell in self.cells], self.polynomials.count
        )
        return np.flatnonzero((uses > 0) & self.polynomials.has_unknowns)

    @property
    def has_uncertain_factors(self) -> bool:
        """Whether numbers from the data multiply unknowns in the equations."""
        has_unknowns = self.polynomials.has_unknowns
        return bool(len(self.strata) or (self.has_numbers & has_unknowns)[self.numerators].any())

    def residuals(self, values: Array, shares: Array) -> Array:
        """By how much each equation fails, from the values of the polynomials."""
        return values[self.numerators] - shares * values[self.denominators]

    def merged(self) -> "System":
        """A linear relaxation, as if one hidden cause joined the districts whose events are multiplied.

        The events keep their numbers, and the products come after them.
        """
        if self.is_linear:
            return self
        products, which = np.unique(self.polynomials.events, axis=0, return_inverse=True)
        numbers = {event: number for number, event in enumerate(self.events)}
        joint = [tuple(sorted(fact for event in row for fact in self.events[event])) for row in products]
        events = np.array([numbers.setdefault(event, len(numbers)) for event in joint])[which.reshape(-1, 1)]
        return replace(self, events=list(numbers), polynomials=replace(self.polynomials, events=events))

    def tangent(self, probabilities: Array, is_moving: NDArray[np.bool_] | None = None) -> "System":
        """The linear system that agrees with this one to first order. Events that do not move are numbers."""
        old = self.polynomials
        factors, degree = probabilities[old.events], old.events.shape[1]
        slopes = np.column_stack([np.delete(factors, place, axis=1).prod(axis=1) for place in range(degree)])
        slopes *= 1 if is_moving is None else is_moving[old.events]
        scales = np.column_stack([slopes, factors.prod(axis=1) - (slopes * factors).sum(axis=1)]).reshape(
            -1, 1
        )
        events = np.column_stack([old.events, np.full(len(old.rows), CERTAIN)]).reshape(-1, 1)
        weights = old.weights.repeat(degree + 1, axis=0) * scales
        return replace(self, polynomials=Polynomials(old.count, old.rows.repeat(degree + 1), events, weights))
