"""Weights under which a column is independent of its causes, as in an experiment on it."""

from dataclasses import replace

import numpy as np

from idme_asp.checks.claims.claim import Fixing
from idme_asp.checks.testing.residuals import Span, Strata, projection_on, terms_of
from idme_asp.checks.testing.sample import Array, Sample
from idme_asp.checks.testing.scores import scores_of
from idme_asp.explanation.words import spoken

# Balancing some terms leaves the others a little out of balance.
WEIGHT_TOLERANCE = 0.03
MOST_BALANCED_TERMS, PEOPLE_FOR_A_TERM = 100, 40
LEAST_PEOPLE_LEFT = 0.1
MOST_STEPS = 30


class Untestable(Exception):
    """The data cannot test a claim. The message says why."""


def reweighted(sample: Sample, fixing: Fixing) -> tuple[Sample, float]:
    """Also the correlation that approximate weights may leave."""
    name, given = fixing
    if not given:
        return sample, 0
    if sample.columns[name].labels is not None and isinstance(strata := projection_on(sample, given), Strata):
        levels, count = sample.strata([name])
        cells = strata.numbers * count + levels
        if (joint := np.bincount(cells, sample.mass, strata.parameters * count)).all():
            shares = np.bincount(levels, sample.mass) / sample.mass.sum()
            factors = shares[levels] * strata.totals[strata.numbers] / joint[cells]
            return replace(sample, weights=sample.weights * factors), 0
    elif (balancing := _balancing(sample, fixing)) is not None:
        weighted = replace(sample, weights=sample.weights * balancing)
        if weighted.size > LEAST_PEOPLE_LEFT * sample.size:
            return weighted, WEIGHT_TOLERANCE
    raise Untestable(f"some values of {spoken([name])} are too rare at some values of {spoken(given)}")


def _balancing(sample: Sample, fixing: Fixing) -> Array | None:
    """The factors of least entropy (Hainmueller 2012) under which the column's scores are uncorrelated with
    terms in its causes, and both keep their means. None if Newton's method finds none.
    """
    own = np.concatenate([np.ones((1, len(sample))), scores_of(sample, fixing.variable).values])
    most = int(min(MOST_BALANCED_TERMS, sample.size / PEOPLE_FOR_A_TERM) / len(own))
    span = Span(sample, terms_of(sample, fixing.given, waves=3, most=max(most, 8)))
    causes = span.whitening.T @ span.terms
    if len(own) * len(causes) > 3 * MOST_BALANCED_TERMS:
        return None
    terms = (own[:, None] * causes).reshape(-1, len(sample))
    goal, exponents = np.outer(own @ span.shares, causes @ span.shares).ravel(), np.zeros(len(sample))
    for _ in range(MOST_STEPS):
        weighted = terms * (span.shares * np.exp(exponents))
        if np.abs(gap := goal - weighted.sum(axis=1)).max() < 1e-4:
            return np.exp(exponents)
        step = np.linalg.solve(weighted @ terms.T + 1e-9 * np.eye(len(terms)), gap) @ terms
        exponents = np.maximum(exponents + step / max(1, step.max() / 2), -100)
    return None
