"""The resamples of bounds, mostly without a programme for each resample.

The dual solution is a formula that bounds the query on any data, so its resamples give a confidence limit.
But it is the best of many formulas on these data, and so flatters them. Some resamples are solved in full,
to measure how much their own best formula flatters them, and the limit moves outwards by that much.

Where sampled numbers multiply the unknowns, as with selection or missing data, a bound can swing far more
than its formula shows. There the resamples are fewer, each is solved in full too, and the worse value counts.
"""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np

from idme_asp.bounding.equations.system import System
from idme_asp.bounding.limits import Deadline
from idme_asp.bounding.solving.ends import End, Optimum
from idme_asp.bounding.solving.linear import Minimum, Programme
from idme_asp.bounding.solving.projection import SMOOTHED, errors_of, project
from idme_asp.bounding.solving.ratios import RatioEnd
from idme_asp.inference.contrasts import measured
from idme_asp.numeric.table import Array

# Each probe is solved with its errors enlarged, and with their opposites. Without the enlargement, formulas
# that tie in the population would seem to lie apart, as they do in the sample.
PROBES, ENLARGEMENT = 8, 3.0
FULL_RESAMPLES, FEWEST_FULL = 200, 39


class Resamples:
    """`system` is the linear one. Each array has the value on the data first."""

    def __init__(self, system: System, scales: Array, ends: Iterable[End]) -> None:
        self.system, self.count = system, max(system.shares.shape[1] - SMOOTHED, 1)
        optima = {
            each: None for end in ends for term in end.terms for each in term[:2] if isinstance(each, Optimum)
        }
        self._changes: dict[Optimum, Array] = {}
        self._flattery: dict[Optimum, float] = {}
        self._solved: dict[Optimum, Array] = {}
        groups: dict[Programme, list[Optimum]] = {}
        for optimum in optima if self.count > 1 else ():
            if optimum.programme and optimum.solution.duals is not None:
                groups.setdefault(optimum.programme, []).append(optimum)
        for programme, own in groups.items():
            self._flattery.update(zip(own, _flattery(programme, scales, own).tolist(), strict=True))
        wanted = min(self.count - 1, max(FULL_RESAMPLES, self.count // 5))
        bent = [programme for programme in groups if programme.system.has_uncertain_factors]
        for done, programme in enumerate(bent):
            deadline = programme.deadline.share(1 / (len(bent) - done))
            changes = _solved_changes(programme, scales, groups[programme], wanted, deadline)
            self._solved.update(zip(groups[programme], changes, strict=True))
            self.count = min(self.count, changes.shape[1])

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
            # The formula may give less on the data as they are than on the nearest that fit.
            changes = values - max(values[0], optimum.solution.bound) - self._flattery.get(optimum, 0.0)
            self._changes[optimum] = np.minimum(changes, self._solved.get(optimum, changes)[: self.count])
        return self._changes[optimum]


def _lagrangian(
    system: System, coefficients: Array, solution: Minimum, weights: Array, shares: Array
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


def _resolved(
    programme: Programme, scales: Array, optima: list[Optimum], weights: Array, shares: Array
) -> list[Minimum]:
    """The solutions on other data. The programme is left as it was."""
    fitted, is_dropped = (programme.weights, programme.shares), programme.is_dropped
    programme.is_dropped = is_dropped.copy()
    programme.load(weights, shares)
    project(programme, scales)
    solutions = [programme.least(each.coefficients) for each in optima]
    programme.is_dropped = is_dropped
    programme.load(*fitted)
    return solutions


def _flattery(programme: Programme, scales: Array, optima: list[Optimum]) -> Array:
    """For each optimum, the mean gain from choosing the solution that suits the errors."""
    system, gains = programme.system, []
    errors = [errors_of(numbers)[:, :PROBES] for numbers in (system.polynomials.weights, system.shares)]
    for probe, sign in product(range(PROBES), (1, -1)):
        weights, shares = (
            own[:, None] + sign * error[:, [probe]] * [0, 1, ENLARGEMENT]
            for own, error in zip((programme.weights, programme.shares), errors, strict=True)
        )
        solutions = _resolved(programme, scales, optima, weights[:, 2], shares[:, 2])
        if all(solution.duals is not None for solution in solutions):
            values = [
                [
                    _lagrangian(system, each.coefficients, which, weights, shares)
                    for which in (other, each.solution)
                ]
                for each, other in zip(optima, solutions, strict=True)
            ]
            gains.append(np.array(values) @ [-1, 1, 0] @ [1, -1])
    return np.mean(gains, axis=0).clip(min=0) if gains else np.full(len(optima), math.inf)


def _solved_changes(
    programme: Programme, scales: Array, optima: list[Optimum], number: int, deadline: Deadline
) -> Array:
    """A row for each optimum: its change on the data, and in as many resamples as there is time for."""
    system = programme.system
    bounds = [[each.solution.bound for each in optima]]
    for draw in range(1, 1 + number):
        if draw > FEWEST_FULL and not deadline.left:
            break
        weights, shares = (
            np.nan_to_num(system.polynomials.weights[:, draw]),
            np.nan_to_num(system.shares[:, draw]),
        )
        solutions = _resolved(programme, scales, optima, weights, shares)
        if draw > FEWEST_FULL and not programme.deadline.left:
            break
        bounds.append([solution.bound for solution in solutions])
    return np.transpose(np.subtract(bounds, bounds[0]))
