"""The default learner, the other named ones, and any scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from idme_asp.errors import InputError
from idme_asp.learning.sample import Array, Index, Learner, Model, Sample, spread_out
from idme_asp.learning.smooth import ROUNDS, Smooth
from idme_asp.learning.strata import stratum_means
from idme_asp.learning.threads import threads_for
from idme_asp.problem.names import excerpt

LEARNERS = ("stacked", "glm", "boosting", "forest")
SMOOTH = Smooth(True, ROUNDS, "smooth terms and trees")
ADDITIVE = Smooth(True, 0, "smooth terms")
# A costly estimator leaves out two folds at a time.
COSTLY_FOLDS = 5
MOST_BOOSTED_ROWS = 200_000


class EstimatorModel:
    """A scikit-learn estimator, which sees standardised numbers and an indicator for each level."""

    def __init__(self, estimator: Any, sample: Sample, target: Array) -> None:
        from sklearn.base import clone, is_classifier

        self.predictors, self.classifies = sample.predictors, is_classifier(estimator)
        self.scales = [(column.mean(), column.std() or 1.0) for column in sample.columns]
        self.low, self.high = target.min(), target.max()
        self.fits: list[Any] = []
        features, weighted = self._features(sample.columns), np.ptp(sample.mass) > 0
        for fold in range(COSTLY_FOLDS):
            rows = sample.folds % COSTLY_FOLDS != fold
            if not rows.any() or not np.ptp(target[rows]):
                self.fits.append(float(np.median(target)))
                continue
            copy = clone(estimator)
            unseeded = [k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None]
            copy.set_params(**dict.fromkeys(unseeded, 0))
            options = {_weight_keyword(copy): sample.information[rows]} if weighted else {}
            with threads_for(len(sample)):
                self.fits.append(copy.fit(features[rows], target[rows], **options))

    def predict(self, columns: Sequence[Array], folds: Index) -> Array:
        features, values = self._features(columns), np.empty(len(folds))
        for fold, fit in enumerate(self.fits):
            if (rows := folds % COSTLY_FOLDS == fold).any():
                if isinstance(fit, float):
                    values[rows] = fit
                else:
                    values[rows] = self._means(fit, features[rows])
        return np.asarray(np.clip(values, self.low, self.high))

    def _means(self, fit: Any, features: Array) -> Array:
        with threads_for(len(features)):
            return np.asarray(fit.predict_proba(features)[:, 1] if self.classifies else fit.predict(features))

    def _features(self, columns: Sequence[Array]) -> Array:
        parts = [
            column[:, None] == np.arange(levels == 2, levels) if levels else (column - mean) / scale
            for (levels, *_), (mean, scale), column in zip(self.predictors, self.scales, columns, strict=True)
        ]
        return np.column_stack(parts).astype(np.float64)


@dataclass(frozen=True)
class StackedModel:
    smooth: Model
    trees: Model
    share: float
    limits: tuple[float, float]

    def predict(self, columns: Sequence[Array], folds: Index) -> Array:
        smooth = self.smooth.predict(columns, folds)
        mixed = smooth + self.share * self.trees.predict([*columns, smooth], folds)
        low, high = self.limits
        return np.asarray(np.clip(mixed, (low + smooth) / 2, (high + smooth) / 2))


class Stacked:
    """Smooth terms and branches. Where those leave structure behind, boosted trees fit their residuals."""

    description = SMOOTH.description

    def fit(self, sample: Sample, target: Array, binary: bool) -> Model:
        if means := stratum_means(sample, target, binary):
            return means
        smooth = SMOOTH.fit(sample, target, binary)
        if not smooth.unfinished:
            return smooth
        from sklearn.ensemble import HistGradientBoostingRegressor

        rows = spread_out(len(sample), MOST_BOOSTED_ROWS)
        part = sample.take(rows)
        fitted = smooth.predict(part.columns, part.folds)
        part, residuals = part.with_number(fitted), target[rows] - fitted
        boosting = HistGradientBoostingRegressor(max_leaf_nodes=12, early_stopping=True, n_iter_no_change=4)
        trees = EstimatorModel(boosting, part, residuals)
        guess = trees.predict(part.columns, part.folds)
        share = float(np.clip(part.mass @ (guess * residuals) / (part.mass @ guess**2 + 1e-300), 0, 1))
        return StackedModel(smooth, trees, share, (smooth.low, smooth.high)) if share > 0.2 else smooth


@dataclass(frozen=True)
class Estimators:
    """The default learner does what no estimator is given for."""

    regressor: Any
    classifier: Any
    description: str

    def fit(self, sample: Sample, target: Array, binary: bool) -> Model:
        estimator = self.classifier if binary else self.regressor
        if estimator is None:
            return Stacked().fit(sample, target, binary)
        return EstimatorModel(estimator, sample, target)


def learner_for(choice: object) -> Learner:
    """From a name in LEARNERS, a scikit-learn estimator, or a regressor and a classifier as a pair."""
    if choice is None or isinstance(choice, str) and choice.lower() in LEARNERS:
        return _named((choice or "stacked").lower())
    from sklearn.base import BaseEstimator, is_classifier

    given = list(choice) if isinstance(choice, tuple | list) else [choice]
    if not given or not all(isinstance(each, BaseEstimator) and hasattr(each, "predict") for each in given):
        raise InputError(
            f"learner: expected one of {', '.join(LEARNERS)}, or a scikit-learn estimator such as "
            f"RandomForestRegressor(), but found {excerpt(choice)}"
        )
    by_kind = {is_classifier(each): each for each in given}
    if len(by_kind) < len(given):
        raise InputError("learner: a pair must be one regressor and one classifier")
    if True in by_kind and not hasattr(by_kind[True], "predict_proba"):
        raise InputError(f"learner: {type(by_kind[True]).__name__} gives no probabilities (predict_proba)")
    numbers, risks = (
        type(by_kind[kind]).__name__ if kind in by_kind else SMOOTH.description for kind in (False, True)
    )
    return Estimators(
        by_kind.get(False), by_kind.get(True), f"{numbers} for means, {risks} for probabilities"
    )


def _named(name: str) -> Learner:
    if name == "stacked":
        return Stacked()
    if name == "glm":
        return Smooth(False, 0, "linear and logistic regression on main effects")
    from sklearn import ensemble

    if name == "forest":
        kinds = ensemble.RandomForestRegressor, ensemble.RandomForestClassifier
        forests = [kind(min_samples_leaf=10, max_features=0.5) for kind in kinds]
        return Estimators(forests[0], forests[1], "random forests")
    kinds = ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier
    boosters = [kind(max_leaf_nodes=12, max_iter=300, early_stopping=True) for kind in kinds]
    return Estimators(boosters[0], boosters[1], "gradient boosting")


def _weight_keyword(estimator: Any) -> str:
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_keyword(last)}"
    if not has_fit_parameter(estimator, "sample_weight") and not hasattr(estimator, "estimator"):
        raise InputError(
            f"learner: {type(estimator).__name__} takes no sample_weight, which counts and weights need"
        )
    return "sample_weight"
