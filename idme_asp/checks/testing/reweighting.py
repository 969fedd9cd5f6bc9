"""Weights under which a column is independent of its causes, as in an experiment on it."""

from dataclasses import replace

import numpy as np

from idme_asp.checks.claims.claim import Fixing
from idme_asp.checks.testing.residuals import Span, Strata, projection_on, terms_of
from idme_asp.checks.testing.sample import Array, Sample
from idme_asp.explanation.words import spoken

MOST_LEVELS = 6
WEIGHT_TOLERANCE = 0.02
MOST_BALANCED_TERMS = 30
MOST_WEIGHT = 100


class Untestable(Exception):
    """The data cannot test a claim. The message says why."""


def reweighted(sample: Sample, fixing: Fixing) -> tuple[Sample, float]:
    """Also the correlation that approximate weights may leave."""
    name, given = fixing
    if not given:
        return sample, 0
    if sample.columns[name].labels is None or (found := sample.strata([name]))[1] > MOST_LEVELS:
        raise Untestable(f"weighting needs {spoken([name])} to have at most {MOST_LEVELS} values")
    (levels, count), total = found, sample.mass.sum()
    shares, projection = np.bincount(levels, sample.mass) / total, projection_on(sample, given)
    if isinstance(projection, Strata):
        cells = projection.numbers * count + levels
        joint = np.bincount(cells, sample.mass, projection.parameters * count)
        if joint.all():
            factors = shares[levels] * projection.totals[projection.numbers] / joint[cells]
            return replace(sample, weights=sample.weights * factors), 0
    else:
        span = Span(sample, terms_of(sample, given, waves=3, most=MOST_BALANCED_TERMS))
        terms, factors = span.whitening.T @ span.terms, np.zeros(len(sample))
        for level, share in enumerate(shares):
            rows = levels == level
            factors[rows] = _balancing(
                terms[:, rows], sample.mass[rows] / (share * total), terms @ span.shares
            )
        if factors.all():
            return replace(sample, weights=sample.weights * factors), WEIGHT_TOLERANCE
    raise Untestable(f"some values of {spoken([name])} do not occur at all values of {spoken(given)}")


def _balancing(terms: Array, shares: Array, goal: Array) -> Array:
    """The factors of least entropy that give the terms these means (Hainmueller 2012), or else zeros."""
    exponents = np.zeros(terms.shape[1])
    for _ in range(40):
        weighted = terms * (shares * np.exp(exponents))
        if np.abs(gap := goal - weighted.sum(axis=1)).max() < 1e-6:
            return np.asarray(np.exp(exponents) * (exponents.max() < np.log(MOST_WEIGHT)))
        step = np.linalg.lstsq(weighted @ terms.T, gap)[0] @ terms
        exponents = np.maximum(exponents + step / max(1, step.max() / 2), -500)
    return np.zeros(terms.shape[1])
