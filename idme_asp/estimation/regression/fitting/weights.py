"""Carries the derivative of an answer from the rows where a regression is used to those it is fitted to.

The result is the Riesz representer: the ratio of the two groups' densities of the context, times the mean
derivative given the context. For the back door it is one over the propensity score.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from idme_asp.estimation.regression.fitting.frames import Frame
from idme_asp.estimation.regression.fitting.surfaces import Trainer, digest
from idme_asp.learning.learners import SMOOTH
from idme_asp.learning.ridge import FIXED, Ridge
from idme_asp.learning.sample import Array, Index, Sample
from idme_asp.problem.distribution import Names

# One person may count for a twentieth of the arm, within these multiples of the average weight.
LEAST_CAP, MOST_CAP, CAP_SHARE = 20.0, 1000.0, 0.05


class Group(NamedTuple):
    frame: Frame
    rows: Index

    @property
    def mass(self) -> Array:
        return self.frame.mass[self.rows]

    def holds(self, other: "Group") -> bool:
        return self.frame is other.frame and bool(self.mask[other.rows].all())

    def without(self, other: "Group") -> "Group":
        return Group(self.frame, self.rows[~other.mask[self.rows]])

    @property
    def mask(self) -> np.typing.NDArray[np.bool_]:
        mask = np.zeros(len(self.frame), bool)
        mask[self.rows] = True
        return mask


class Weigher:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.odds: dict[Hashable, tuple[Array, Array]] = {}

    def ratio(self, context: Names, fitted: Group, used: Group) -> tuple[Array, Index]:
        """The weights that make `fitted` stand for `used`, and the rows that it cannot stand for."""
        at_fitted, at_used = self._densities(context, fitted, used)
        average = used.mass.sum() / fitted.mass.sum()
        cap = average * np.clip(CAP_SHARE * fitted.frame.effective(fitted.rows), LEAST_CAP, MOST_CAP)
        weights = fitted.mass * np.minimum(at_fitted, cap)
        return weights * (used.mass.sum() / weights.sum()), used.rows[at_used > cap]

    def level(
        self, context: Names, fitted: Group, used: Group, slopes: Array, reads: frozenset[str]
    ) -> Array:
        """At the `fitted` rows, the mean given the context of `slopes`, which depend on `reads`."""
        mean, scale = slopes.mean(axis=0), np.abs(slopes).max(axis=0)
        centred = (slopes - mean) / scale
        if np.abs(centred).max() < 1e-9:
            return np.asarray(mean[None, :])
        hidden = (used.frame.columns[name].values[used.rows] for name in reads.difference(context))
        if used.holds(fitted) and not any(map(np.ptp, hidden)):
            return np.asarray(slopes[np.searchsorted(used.rows, fitted.rows)])
        sample, at = used.frame.sample(used.rows, context), fitted.frame.sample(fitted.rows, context)
        variances, directions = np.linalg.eigh(centred.T @ centred)
        values = np.zeros((len(at), len(mean)))
        for direction in directions.T[variances > 1e-4 * variances[-1]]:
            model = self.trainer.fit(sample, centred @ direction, False, SMOOTH)
            values += np.outer(model.predict(at.columns, at.folds), direction)
        return np.asarray(np.clip(mean + values * scale, slopes.min(axis=0), slopes.max(axis=0)))

    def _densities(self, context: Names, fitted: Group, used: Group) -> tuple[Array, Array]:
        """The mass of `used` over that of `fitted`, given the context, at the rows of each."""
        inner, outer = (fitted, used) if used.holds(fitted) else (used, fitted)
        if not outer.holds(inner):
            return self._odds(context, fitted, used)
        odds, rest = np.zeros(len(outer.frame)), outer.without(inner)
        if len(rest.rows):
            odds[inner.rows], odds[rest.rows] = self._odds(context, inner, rest)
        ratio = 1 + odds if inner is fitted else 1 / (1 + odds)
        return ratio[fitted.rows], ratio[used.rows]

    def _odds(self, context: Names, first: Group, second: Group) -> tuple[Array, Array]:
        """The odds of being in `second`, at the rows of each."""
        a, b = ((group.frame, digest(group.rows)) for group in (first, second))
        if (context, b, a) in self.odds:
            at_second, at_first = self.odds[context, b, a]
            return 1 / at_first, 1 / at_second
        if (context, a, b) not in self.odds:
            sample = _stacked(context, first, second)
            target = np.repeat([0.0, 1.0], [len(first.rows), len(second.rows)])
            risks = self.trainer.fit(sample, target, True).predict(sample.columns, sample.folds)
            odds = np.exp(_calibrated(sample, target, np.clip(risks, 1e-6, 1 - 1e-6)))
            self.odds[context, a, b] = odds[: len(first.rows)], odds[len(first.rows) :]
        return self.odds[context, a, b]


def _stacked(context: Names, first: Group, second: Group) -> Sample:
    a, b = (group.frame.sample(group.rows, context) for group in (first, second))
    clusters = None
    if first.frame.clustered or second.frame.clustered:
        apart = first.frame.file != second.frame.file
        units = [2 * first.frame.units[first.rows], 2 * second.frame.units[second.rows] + apart]
        clusters = np.unique(np.concatenate(units), return_inverse=True)[1]
    columns = [np.concatenate(pair) for pair in zip(a.columns, b.columns, strict=True)]
    folds, mass, people = (
        np.concatenate([getattr(a, n), getattr(b, n)]) for n in ("folds", "mass", "people")
    )
    return Sample(a.predictors, columns, folds, mass, people, clusters)


def _calibrated(sample: Sample, target: Array, risks: Array) -> Array:
    """Log odds, drawn towards their mean as far as the left-out folds show that they are overfitted."""
    odds = np.log(risks / (1 - risks))
    centre = np.average(odds, weights=sample.mass)
    fit = Ridge(sample, target, True)
    fit.add(np.stack([np.ones(len(odds)), odds - centre]), [FIXED, FIXED])
    fit.refit(adapt=False)
    slope = fit.coefficients[1]
    if slope >= 1:
        return np.asarray(odds)
    share = np.average(target, weights=sample.mass)
    return fit.linear if slope > 0 else np.full(len(odds), np.log(share / (1 - share)))
