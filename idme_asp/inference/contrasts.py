"""Percentile intervals for the rows of a query, and for the contrasts between them.

The last axis of the values holds the estimate and then its resamples.
"""

import math
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from idme_asp.inference.query_cells import (
    MEAN_DIFFERENCE,
    MEAN_RATIO,
    RISK_DIFFERENCE,
    RISK_RATIO,
    Labels,
    QueryCells,
)
from idme_asp.numeric.table import Array

Value = TypeVar("Value")  # an interval round an estimate, or the range between two bounds


class Interval(NamedTuple):
    estimate: float
    lower: float
    upper: float


class Row(NamedTuple, Generic[Value]):
    """A cell of the query's table. It has no value where the data cannot support one."""

    cell: Labels
    value: Value | None


class Contrast(NamedTuple, Generic[Value]):
    """`outcome` under `treatment` against the same under `reference`, within `stratum`."""

    measure: str
    outcome: Labels
    treatment: Labels
    reference: Labels
    stratum: Labels
    value: Value | None


def interval(values: Array, level: float) -> Interval | None:
    """From an estimate and its resamples. A resample without a value counts against both ends."""
    estimate, draws = float(values[0]), values[1:]
    if math.isnan(estimate):
        return None
    tail = max(int((len(draws) + 1) * (1 - level) / 2 + 1e-9), 1)
    lower = np.sort(np.where(np.isnan(draws), -np.inf, draws))[tail - 1]
    upper = np.sort(np.where(np.isnan(draws), np.inf, draws))[-tail]
    return Interval(estimate, min(float(lower), estimate), max(float(upper), estimate))


def rows_of(layout: QueryCells, values: Array, level: float) -> tuple[Row[Interval], ...]:
    return tuple(Row(cell, interval(values[at], level)) for cell, at in layout.rows)


def contrasts_of(layout: QueryCells, values: Array, level: float) -> tuple[Contrast[Interval], ...]:
    return tuple(
        Contrast(measure, *pair[:4], interval(measured(measure, values[pair.at], values[pair.base]), level))
        for pair in layout.pairs
        for measure in layout.measures
    )


def measured(measure: str, value: Array, baseline: Array) -> Array:
    """A resample that lies past 0, or a risk past 1, has a ratio of 0 or infinity, so intervals open up."""
    if measure in (RISK_DIFFERENCE, MEAN_DIFFERENCE):
        return value - baseline
    if measure == MEAN_RATIO and (value[0] < 0 or baseline[0] < 0):
        return np.full_like(value, np.nan)
    a, b = (np.clip(each, 0, np.inf if measure == MEAN_RATIO else 1) + 0.0 for each in (value, baseline))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return a / b if measure in (RISK_RATIO, MEAN_RATIO) else a * (1 - b) / (b * (1 - a))


def for_json(value: Interval | None) -> dict[str, float | str | None]:
    """A number that is withheld is None, and an infinite one is the text `inf`."""
    if value is None:
        return dict.fromkeys(Interval._fields)
    return {key: end if math.isfinite(end) else str(end) for key, end in value._asdict().items()}
