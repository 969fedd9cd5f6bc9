"""The default learner on its own."""

import numpy as np
import pytest

from idme_asp.learning.learners import Stacked, StackedModel
from idme_asp.learning.sample import FOLDS, Predictor, Sample, expit

ROWS = 3000


def sample_of(columns):
    rows = len(columns[0])
    return Sample((Predictor(),) * len(columns), list(columns), np.arange(rows) % FOLDS, *np.ones((2, rows)))


def left_out(columns, target, binary=False):
    sample = sample_of(columns)
    return Stacked().fit(sample, target, binary).predict(sample.columns, sample.folds)


@pytest.mark.parametrize(
    "mean",
    [
        lambda a, b, c: np.sin(2 * a) + b**2,
        lambda a, b, c: a * b + a * b * c,
        lambda a, b, c: 2.0 * (a > 0.5) * (b < 0),
        lambda a, b, c: 0 * a,
    ],
)
def test_curves_products_steps_and_nothing_are_all_learned(mean):
    *columns, noise = np.random.default_rng(0).normal(size=(5, ROWS))
    truth = mean(*columns[:3])
    assert np.mean((left_out(columns, truth + noise) - truth) ** 2) < 0.004 + 0.025 * truth.var()


def test_a_long_tail_is_smoothed_on_its_own_scale():
    logs, noise = np.random.default_rng(0).normal(size=(2, ROWS))
    assert np.mean((left_out([np.exp(2 * logs)], logs + noise) - logs) ** 2) < 0.02


def test_rare_risks_are_calibrated():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(3, ROWS))
    risk = expit(columns[0] - 4)
    fitted = left_out(columns, 1.0 * (rng.random(ROWS) < risk), binary=True)
    assert fitted.min() > 0 and np.mean(np.abs(fitted - risk)) < 0.3 * risk.mean()


def test_a_row_does_not_pull_its_own_prediction():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(30, 200))
    target = columns.sum(axis=0) + rng.normal(size=200)
    assert np.var(target - left_out(columns, target)) > 1


def test_boosting_takes_over_where_a_few_terms_are_not_enough():
    rng = np.random.default_rng(0)
    columns = rng.random((2, ROWS))
    truth = rng.normal(size=(7, 7))[tuple((7 * columns).astype(int))]
    sample = sample_of(columns)
    model = Stacked().fit(sample, truth + 0.3 * rng.normal(size=ROWS), False)
    assert isinstance(model, StackedModel)
    errors = [np.mean((m.predict(sample.columns, sample.folds) - truth) ** 2) for m in (model, model.smooth)]
    assert errors[0] < 0.7 * errors[1]
