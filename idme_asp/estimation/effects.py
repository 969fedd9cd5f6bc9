"""Percentile intervals for the cells of a query, and for the contrasts between its cells."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from idme_asp.numeric.table import Array
from idme_asp.problem.distribution import Distribution

Labels = dict[str, str]  # a label for each of some variables
ODDS_RATIO = "odds ratio"


class Interval(NamedTuple):
    estimate: float
    lower: float
    upper: float


class Row(NamedTuple):
    """A cell of the query's table. It has no value where the data cannot support one."""

    cell: Labels
    value: Interval | None


class Contrast(NamedTuple):
    """The risk of `outcome` under `treatment` against that under `reference`, within `stratum`."""

    measure: str
    outcome: Labels
    treatment: Labels
    reference: Labels
    stratum: Labels
    value: Interval | None


def interval(values: Array, level: float) -> Interval | None:
    """From an estimate and its resamples. A resample without a value counts against both ends."""
    estimate, draws = float(values[0]), values[1:]
    if math.isnan(estimate):
        return None
    tail = max(int((len(draws) + 1) * (1 - level) / 2 + 1e-9), 1)
    lower = np.sort(np.where(np.isnan(draws), -np.inf, draws))[tail - 1]
    upper = np.sort(np.where(np.isnan(draws), np.inf, draws))[-tail]
    return Interval(estimate, min(float(lower), estimate), max(float(upper), estimate))


def treatments_of(query: Distribution) -> list[str]:
    """What contrasts compare: the interventions, or else the first condition."""
    return [n for n in query.interventions if n in query.axes] or [
        n for n in query.conditions if n in query.axes
    ][:1]


class Cells:
    """The query's table with its resamples along the last axis, and the labels of the other axes."""

    def __init__(
        self, query: Distribution, values: Array, labels: Mapping[str, Sequence[str]], level: float
    ) -> None:
        self.query, self.values, self.labels, self.level = query, values, labels, level
        self.outcomes = [name for name in query.outcomes if name in query.axes]
        self.treatments = treatments_of(query)
        self.strata = [name for name in query.axes if name not in self.outcomes + self.treatments]

    def rows(self) -> tuple[Row, ...]:
        cells = self._cells([*self.strata, *self.treatments, *self.outcomes])
        return tuple(
            Row(self._named(cell, self.query.variables), interval(self._at(cell), self.level))
            for cell in cells
        )

    def contrasts(self, reference: Mapping[str, int]) -> tuple[Contrast, ...]:
        """Each other treatment against the reference, for each outcome but the reference.

        Where `reference` has no state for a variable, each state takes its turn.
        """
        bases = [c for c in self._cells(self.treatments) if all(reference.get(n, c[n]) == c[n] for n in c)]
        events = [c for c in self._cells(self.outcomes) if not c.items() <= reference.items()] or [{}]
        given = [n for n in self.query.conditions + self.query.interventions if n not in self.treatments]
        return tuple(
            Contrast(
                measure,
                self._named(event, self.query.outcomes),
                self._named(treatment, self.treatments),
                self._named(base, self.treatments),
                self._named(stratum, given),
                interval(values, self.level),
            )
            for stratum in self._cells(self.strata)
            for base in bases
            for treatment in self._cells(self.treatments)
            if treatment != base
            for event in events
            for measure, values in _measures(
                self._at(stratum | treatment | event), self._at(stratum | base | event)
            )
        )

    def _cells(self, names: Sequence[str]) -> Iterator[dict[str, int]]:
        for states in np.ndindex(*(len(self.labels[name]) for name in names)):
            yield dict(zip(names, states, strict=True))

    def _at(self, cell: Mapping[str, int]) -> Array:
        return np.asarray(self.values[tuple(cell[name] for name in self.query.axes)])

    def _named(self, cell: Mapping[str, int], names: Sequence[str]) -> Labels:
        return {n: self.labels[n][cell[n]] if n in cell else dict(self.query.pins)[n] for n in names}


def _measures(risk: Array, baseline: Array) -> list[tuple[str, Array]]:
    """A resample whose risk lies past 0 or 1 has a ratio of 0 or infinity, so that intervals open up."""
    a, b = np.clip(risk, 0, 1) + 0.0, np.clip(baseline, 0, 1) + 0.0
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return [
            ("risk difference", risk - baseline),
            ("risk ratio", a / b),
            (ODDS_RATIO, a * (1 - b) / (b * (1 - a))),
        ]
