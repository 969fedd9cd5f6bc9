"""The least value of a sum of the query's cells, by linear programmes alone."""

import math

import numpy as np

from idme_asp.bounding.equations.system import System
from idme_asp.bounding.solving.ends import Direction, End, Influence, Optimum
from idme_asp.bounding.solving.linear import SLIGHT, TOLERANCE, Minimum, Programme
from idme_asp.numeric.table import Array

MOST_ROUNDS = 50


def cells_at(system: System, values: Array) -> Array:
    """The query's cells, from the values of the polynomials. NaN where no one meets the condition."""
    above, below = values[system.targets].T
    is_met = below > np.where(system.polynomials.has_unknowns[system.targets[:, 1]], SLIGHT, 0)
    return np.divide(above, below, out=np.full(len(above), np.nan), where=is_met)  # type: ignore[no-any-return]


def slopes_at(system: System, direction: Direction, values: Array) -> Array:
    """The derivative of the direction by each polynomial. Their sum with these factors is 0 here."""
    slopes = np.zeros(system.polynomials.count)
    for cell, factor in direction:
        above, below = system.targets[cell]
        slopes[above] += factor / values[below]
        slopes[below] -= factor * values[above] / values[below] ** 2
    return slopes


class Relaxation:
    """`programme` is fitted to the data. If `is_exact`, each of its solutions is a model of the graph."""

    def __init__(self, programme: Programme, is_exact: bool) -> None:
        self.programme, self.system, self.is_exact = programme, programme.system, is_exact
        self._extremes: dict[tuple[int, int], Optimum] = {}
        self._anywhere = Minimum(0.0, np.zeros(len(self.system.events)), np.zeros(len(self.system.shares)))
        assert self._anywhere.probabilities is not None
        self._anywhere.probabilities[0] = 1
        self._constants = programme.values(self._anywhere.probabilities)

    def extreme(self, polynomial: int, sign: int) -> Optimum:
        """The least value of the polynomial times the sign."""
        if (polynomial, sign) not in self._extremes:
            coefficients = np.zeros(self.system.polynomials.count)
            coefficients[polynomial] = sign
            self._extremes[polynomial, sign] = self._optimum(coefficients)
        return self._extremes[polynomial, sign]

    def can_occur(self, cell: int) -> bool:
        """Whether anyone can meet the cell's condition."""
        below = self.system.targets[cell, 1]
        least = SLIGHT if self.system.polynomials.has_unknowns[below] else 0
        return -self.extreme(below, -1).solution.bound > least

    def is_fixed(self, polynomial: int) -> bool:
        return -sum(self.extreme(polynomial, sign).solution.bound for sign in (1, -1)) < 10 * TOLERANCE

    def is_convex(self, cells: list[int]) -> bool:
        """Whether the cells take a convex set of values together, as they do if they have one denominator."""
        below = set(self.system.targets[cells, 1].tolist())
        return len(below) == 1 or all(map(self.is_fixed, below))

    def least(self, direction: Direction) -> End:
        """The cells must be convex together. Quotients take a few rounds (Dinkelbach's method)."""
        system = self.system
        cells, factors = (np.array(each) for each in zip(*direction, strict=True))
        above, below = system.targets[cells].T
        largest = [self.extreme(polynomial, -1).solution for polynomial in below.tolist()]
        if any(each.probabilities is None for each in largest):
            return End(-math.inf)
        divisor = self.extreme(below[0], 1) if len(set(below.tolist())) == 1 else None
        if not system.polynomials.has_unknowns[below].any():
            coefficients = np.bincount(above, factors / self._constants[below], system.polynomials.count)
            optimum = self._optimum(coefficients.astype(float))
            if (point := optimum.solution.probabilities) is None:
                return End(optimum.solution.bound)
            values = self.programme.values(point)
            slopes = slopes_at(system, direction, values)
            level = optimum.solution._replace(bound=float(slopes @ values))
            return self._end(direction, values, Optimum(optimum.programme, slopes, level), divisor)

        point = largest[0].probabilities
        for _ in range(MOST_ROUNDS):
            assert point is not None
            values = self.programme.values(point)
            optimum = self._optimum(slopes_at(system, direction, values))
            gain, better = optimum.solution[:2]
            if better is None:
                break
            if gain > -10 * TOLERANCE * np.abs(factors).max():
                there = optimum.solution._replace(probabilities=point)
                return self._end(
                    direction, values, Optimum(optimum.programme, optimum.coefficients, there), divisor
                )
            if self.programme.values(better)[below].min() < SLIGHT:
                break
            point = better
        return End(-math.inf)

    def _end(self, direction: Direction, values: Array, optimum: Optimum, divisor: Optimum | None) -> End:
        cells = cells_at(self.system, values)
        value = float(sum(factor * cells[cell] for cell, factor in direction))
        return End(value, cells, self.is_exact, value, (Influence(optimum, divisor),))

    def _optimum(self, coefficients: Array) -> Optimum:
        if self.system.polynomials.has_unknowns[coefficients != 0].any():
            return Optimum(self.programme, coefficients, self.programme.least(coefficients))
        return Optimum(
            None, coefficients, self._anywhere._replace(bound=float(coefficients @ self._constants))
        )
