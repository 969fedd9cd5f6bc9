"""The resamples of bounds, without a programme for each resample.

The dual solution is a formula that bounds the query on any data, so its resamples give a confidence limit.
But it is the best of many formulas on these data, and so flatters them. Some resamples are solved in full,
to measure how much their own best formula flatters them, and the limit moves outwards by that much.
"""

import math
from collections.abc import Iterable

import numpy as np

from idme_asp.bounding.equations.system import System
from idme_asp.bounding.solving.ends import End, Optimum
from idme_asp.bounding.solving.linear import Programme, Solution
from idme_asp.bounding.solving.projection import SMOOTHED, errors_of, project
from idme_asp.bounding.solving.ratios import RatioEnd
from idme_asp.inference.contrasts import measured
from idme_asp.numeric.table import Array

# Each probe is solved with its errors enlarged, and with their opposites. Without the enlargement, formulas
# that tie in the population would seem to lie apart, as they do in the sample.
PROBES, ENLARGEMENT = 8, 3.0


class Resamples:
    """`system` is the linear one. Each array has the value on the data first."""

    def __init__(self, system: System, scales: Array, ends: Iterable[End]) -> None:
        self.system, self.count = system, max(system.shares.shape[1] - SMOOTHED, 1)
        optima = {
            each: None for end in ends for term in end.terms for each in term[:2] if isinstance(each, Optimum)
        }
        self._changes: dict[Optimum, Array] = {}
        self._flattery: dict[Optimum, float] = {}
        for programme in dict.fromkeys(optimum.programme for optimum in optima) if self.count > 1 else ():
            if programme:
                own = [
                    each for each in optima if each.programme is programme and each.solution.duals is not None
                ]
                self._flattery.update(zip(own, _flattery(programme, scales, own).tolist(), strict=True))

    def of(self, end: End) -> Array:
        values = np.full(self.count, end.anchor)
        for optimum, divisor, factor in end.terms if self.count > 1 else ():
            change = factor * self._change(optimum)
            if divisor and divisor.solution.bound > 1e-7 * bool(divisor.programme):
                relative = 1 + self._change(divisor) / divisor.solution.bound
                change = np.divide(change, relative, out=np.full(self.count, np.nan), where=relative > 0)
            values += change
        values[0] = end.value
        return values

    def of_ratio(self, measure: str, end: RatioEnd) -> Array:
        if end.slope:
            values: Array = end.value * np.exp((end.slope.value - self.of(end.slope)).clip(max=100))
        else:
            high, low = -self.of(end.high), self.of(end.low)
            high[0], low[0] = max(high[0], 0), max(low[0], 0)
            values = measured(measure, high, low)
        values[0] = end.value
        return values

    def _change(self, optimum: Optimum) -> Array:
        if optimum not in self._changes:
            system = optimum.programme.system if optimum.programme else self.system
            weights, shares = system.polynomials.weights[:, : self.count], system.shares[:, : self.count]
            values = _lagrangian(system, optimum.coefficients, optimum.solution, weights, shares)
            self._changes[optimum] = values - values[0] - self._flattery.get(optimum, 0.0)
        return self._changes[optimum]


def _lagrangian(
    system: System, coefficients: Array, solution: Solution, weights: Array, shares: Array
) -> Array:
    """For each column of the numbers."""
    assert solution.probabilities is not None and solution.duals is not None
    binding = np.flatnonzero(solution.duals)
    above, below, duals = system.numerators[binding], system.denominators[binding], solution.duals[binding]
    values = system.polynomials.at(
        solution.probabilities, weights if system.has_numbers.any() else weights[:, :1]
    )
    used = np.flatnonzero(coefficients)
    return coefficients[used] @ values[used] - duals @ (values[above] - shares[binding] * values[below])


def _flattery(programme: Programme, scales: Array, optima: list[Optimum]) -> Array:
    """For each optimum, the mean gain from choosing the solution that suits the errors."""
    system, fitted, is_dropped = programme.system, (programme.weights, programme.shares), programme.is_dropped
    errors = [errors_of(numbers)[:, :PROBES] for numbers in (system.polynomials.weights, system.shares)]
    gains = []
    for probe in range(2 * PROBES):
        sign = -1 if probe % 2 else 1
        weights, shares = (
            own[:, None] + sign * error[:, [probe // 2]] * [0, 1, ENLARGEMENT]
            for own, error in zip(fitted, errors, strict=True)
        )
        programme.is_dropped = is_dropped.copy()
        programme.load(weights[:, 2].copy(), shares[:, 2].copy())
        project(programme, scales)
        solutions = [programme.least(each.coefficients) for each in optima]
        if any(solution.duals is None for solution in solutions):
            continue
        values = [
            [
                _lagrangian(system, each.coefficients, which, weights, shares)
                for which in (solution, each.solution)
            ]
            for each, solution in zip(optima, solutions, strict=True)
        ]
        gains.append(np.array(values) @ [-1, 1, 0] @ [1, -1])
    programme.is_dropped = is_dropped
    programme.load(*fitted)
    return np.mean(gains, axis=0).clip(min=0) if gains else np.full(len(optima), math.inf)
