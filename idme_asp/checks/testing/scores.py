"""A column as a few bounded functions of its value, among which dependence is sought."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from idme_asp.checks.testing.sample import Array, Numbers, Sample

HIGHEST_DEGREE = 4
MOST_CATEGORIES = 12


class Scores(NamedTuple):
    values: Array  # a row for each score, and a column for each row of the data
    degrees: Numbers  # 1 for a trend or a category, 2 for a curve, and so on


def ranks_of(values: Array, mass: Array) -> tuple[Array, int]:
    """Weighted mid-ranks between 0 and 1, which no outlier or skew can upset; and the number of values."""
    distinct, places = np.unique(values, return_inverse=True)
    shares = np.bincount(places, mass) / mass.sum()
    return (np.cumsum(shares) - shares / 2)[places], len(distinct)


def scores_of(sample: Sample, name: str) -> Scores:
    """Polynomials in the rank of a number, or indicators of the commonest categories."""
    column = sample.columns[name]
    if column.labels is not None and (column.numbers is None or len(column.labels) <= 2):
        shares = np.bincount(column.values.astype(np.intp), sample.mass)
        common = np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares) - 1, MOST_CATEGORIES)]
        values, degrees = 1.0 * (column.values == common[:, None]), np.ones(len(common), np.intp)
    else:
        numbers = column.values
        if column.numbers:
            numbers = np.array(column.numbers)[numbers.astype(np.intp)]
        ranks, distinct = ranks_of(numbers, sample.mass)
        degrees = np.arange(1, min(distinct - 1, HIGHEST_DEGREE) + 1)
        values = legvander(2 * ranks - 1, len(degrees)).T[1:]
    return orthonormal(Scores(values - (values @ sample.mass / sample.mass.sum())[:, None], degrees), sample)


def orthonormal(scores: Scores, sample: Sample, least_variance: float = 1e-12) -> Scores:
    """Each score less its part in those before it, at unit variance. One with too little left is dropped."""
    shares, kept, rows = sample.mass / sample.mass.sum(), [], list[Array]()
    for number, row in enumerate(scores.values):
        for before in rows:
            row = row - (row * before) @ shares * before
        if (variance := row**2 @ shares) > least_variance:
            rows.append(row / np.sqrt(variance))
            kept.append(number)
    return Scores(np.array(rows).reshape(len(rows), len(sample)), scores.degrees[kept])
