"""The nearest data that some model can give, and a test of whether chance explains the distance."""

import math
from typing import NamedTuple

import numpy as np

from idme_asp.bounding.equations.system import System
from idme_asp.bounding.solving.linear import SLIGHT, TOLERANCE, Minimum, Programme
from idme_asp.numeric.table import Array

# The last resamples have half a person more in each cell, so that empty and small strata vary in them too.
SMOOTHED = 200
# Errors are enlarged so much before the test measures them, so that limits which nearly bind count as well.
ENLARGEMENT, ENOUGH_EXCEEDING = 3.0, 10
ROUNDING, LEVEL = 0.002, 0.01  # published shares may be off by the first


class Misfit(NamedTuple):
    size: float = 0.0  # of the changes in probabilities that make the data fit, the least likely by chance
    p_value: float = 1.0

    @property
    def refutes(self) -> bool:
        return self.p_value < LEVEL


def errors_of(numbers: Array) -> Array:
    """Errors that these numbers may have, one column for each smoothed resample."""
    smoothed = numbers[:, -SMOOTHED:]
    errors: Array = smoothed - smoothed.mean(axis=1, keepdims=True)
    return np.nan_to_num(errors)


def scales_of(system: System) -> Array:
    """About the standard error of each equation, so that the surest ones move least."""
    if system.shares.shape[1] == 1:
        return np.ones(len(system.shares))
    states = system.structure.states
    even = np.array([1 / math.prod(states[name] for (name, _), _ in event) for event in system.events])
    values = system.polynomials.at(even, system.polynomials.weights[:, -SMOOTHED:])
    spread = np.nan_to_num(system.residuals(values, system.shares[:, -SMOOTHED:]).std(axis=1))
    return np.maximum(spread, 1e-3 * (spread.max(initial=0) or 1))  # type: ignore[no-any-return]


def project(programme: Programme, scales: Array) -> Minimum:
    """Changes the programme's shares to those of the nearest model."""
    nearest, system = programme.nearest(scales), programme.system
    if nearest.probabilities is not None and nearest.slack is not None and nearest.slack.any():
        values = programme.values(nearest.probabilities)
        above, below = values[system.numerators], values[system.denominators]
        programme.is_dropped |= (nearest.slack > TOLERANCE) & (below < SLIGHT)
        is_moved = (nearest.slack > 0) & (below >= SLIGHT)
        programme.load(
            programme.weights, np.divide(above, below, out=programme.shares.copy(), where=is_moved)
        )
    return nearest


def fit(programme: Programme, scales: Array) -> Misfit:
    """Projects the data, and tests them.

    A conditional source holds in any model in which no one meets its condition. Such a model is no fit.
    """
    system, raw = programme.system, programme.shares
    nearest = project(programme, scales)
    if empty := [stratum for stratum, value in filled_strata(programme).items() if value < SLIGHT]:
        programme.is_dropped = np.isin(system.denominators, empty)
        programme.load(programme.weights, raw)
        project(programme, scales)
        programme.floors = {stratum: value / 2 for stratum, value in filled_strata(programme).items()}
        never = [stratum for stratum, value in programme.floors.items() if value < SLIGHT]
        programme.is_dropped = np.isin(system.denominators, never)
        programme.load(programme.weights, raw)
        nearest = project(programme, scales)
    changes = np.abs(programme.shares - raw)
    if changes.max(initial=0) < SLIGHT:
        return Misfit()
    size = float(changes[np.argmax(changes / scales)])
    if system.shares.shape[1] == 1:
        return Misfit(size, float(size <= ROUNDING))
    return Misfit(size, _p_value(programme, scales, nearest))


def filled_strata(programme: Programme) -> dict[int, float]:
    """The probabilities of the sources' conditions in one model, positive wherever they can be."""
    strata, found = programme.system.strata, [np.zeros(len(programme.system.strata))]
    while len(waiting := strata[np.max(found, axis=0) < SLIGHT]):
        coefficients = np.zeros(programme.system.polynomials.count)
        coefficients[waiting] = -1
        largest = programme.least(coefficients)
        if (
            largest.probabilities is None
            or (values := programme.values(largest.probabilities))[waiting].max() < SLIGHT
        ):
            break
        found.append(values[strata])
    return dict(zip(strata.tolist(), np.mean(found[1:] or found, axis=0).tolist(), strict=True))


def _p_value(programme: Programme, scales: Array, nearest: Minimum) -> float:
    """How often the fitted data, with the errors of a resample, lie as far from the model."""
    system, weights, shares = programme.system, programme.weights, programme.shares
    assert nearest.probabilities is not None and nearest.duals is not None
    values = system.polynomials.at(nearest.probabilities, system.polynomials.weights[:, -SMOOTHED:])
    spread = np.nanstd(nearest.duals @ system.residuals(values, system.shares[:, -SMOOTHED:]))
    ceiling = _beyond(nearest.bound / spread if spread else math.inf, len(shares))
    tried = exceeding = 0
    errors = zip(errors_of(system.polynomials.weights).T, errors_of(system.shares).T, strict=True)
    for in_weights, in_shares in errors if ceiling > LEVEL / SMOOTHED else ():
        programme.load(weights + ENLARGEMENT * in_weights, shares + ENLARGEMENT * in_shares)
        other = programme.nearest(scales)
        tried += 1
        exceeding += other.probabilities is None or other.bound >= ENLARGEMENT * nearest.bound
        if exceeding == ENOUGH_EXCEEDING:
            break
    programme.load(weights, shares)
    return min((1 + exceeding) / (1 + tried), ceiling)


def _beyond(distance: float, dimensions: int) -> float:
    """At least the chance that normal errors are so large in any direction at all (Chernoff's bound)."""
    ratio = min(distance**2 / dimensions, 1e9)
    return math.exp(dimensions / 2 * (1 - ratio + math.log(ratio))) if ratio > 1 else 1.0
