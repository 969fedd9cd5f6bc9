"""Plain means within strata, for categorical predictors whose strata are all well filled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from idme_asp.learning.sample import Array, Index, Predictor, Sample

FEWEST_IN_A_STRATUM, FEWEST_EVENTS, LEAST_AVERAGE = 10, 5, 50


@dataclass(frozen=True)
class StratumMeans:
    """These cannot overfit, so no fold is left out."""

    predictors: tuple[Predictor, ...]
    means: Array

    def predict(self, columns: Sequence[Array], folds: Index) -> Array:
        return self.means[_strata(self.predictors, columns)]


def stratum_means(sample: Sample, target: Array, binary: bool) -> StratumMeans | None:
    kinds = [predictor for predictor in sample.predictors if not predictor.repeats]
    count = math.prod(predictor.levels for predictor in kinds)
    if not 0 < count * LEAST_AVERAGE <= sample.people.sum() or sample.clusters is not None:
        return None
    strata = _strata(sample.predictors, sample.columns)
    people, events = (np.bincount(strata, sample.people * each, count) for each in (1, target))
    if (
        people.min() < FEWEST_IN_A_STRATUM
        or binary
        and np.minimum(events, people - events).min() < FEWEST_EVENTS
    ):
        return None
    means = np.bincount(strata, sample.mass * target) / np.bincount(strata, sample.mass)
    return StratumMeans(sample.predictors, means)


def _strata(predictors: Sequence[Predictor], columns: Sequence[Array]) -> Index:
    strata = np.zeros(len(columns[0]), np.intp)
    for predictor, column in zip(predictors, columns, strict=True):
        if not predictor.repeats:
            strata = strata * predictor.levels + column.astype(np.intp)
    return strata
