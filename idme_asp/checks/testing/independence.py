"""Tests of whether a target is independent of other columns, given some."""

from collections.abc import Sequence

import numpy as np

from idme_asp.checks.testing.products import Evidence, Products
from idme_asp.checks.testing.residuals import (
    Projection,
    Span,
    Strata,
    curves_along,
    learned,
    neighbours_of,
    projection_on,
)
from idme_asp.checks.testing.sample import Array, Numbers, Sample
from idme_asp.checks.testing.scores import Scores, orthonormal, scores_of
from idme_asp.learning.sample import FOLDS

# The spread of the correlations that the errors of two fits leave behind, however large the sample.
FIT_ERROR = 0.008
# The most that the rounding of a published table leaves behind.
ROUNDING_TOLERANCE = 0.03
# With less of a column's variance left than this, what is left is mostly the error of the fit.
LEAST_UNEXPLAINED = 0.002
# Neighbours are some way apart, so they show only a part of what a fit has missed.
ECHO_FACTOR = 4
MOST_MODIFIERS = 8
# How a test's chance of error is shared among trends, simple curves, all curves, and modified trends.
SHARES = 0.5, 0.2, 0.15, 0.15


class Tester:
    """All tests of one target given the same columns share its regression."""

    def __init__(
        self,
        sample: Sample,
        target: str,
        given: Sequence[str],
        scores: dict[str, Scores],
        tolerance: float = 0,
    ) -> None:
        """`scores` remembers those of this sample's columns."""
        self.sample, self.target, self.given, self._scores = sample, target, given, scores
        self.projection: Projection = projection_on(sample, given)
        self.is_fitted = not isinstance(self.projection, Strata)
        self.tolerance = tolerance + ROUNDING_TOLERANCE * sample.is_rounded
        trend = self.scores(target).values[:1]
        if self.is_fitted and len(given) > 1 and len(trend):
            (index,) = trend - self.projection.residuals(trend)
            self.projection = Span(sample, curves_along(sample, index), self.projection)
        self._own = self._residuals(self.projection, target)
        self._learned: dict[str, Array] = {}

    def scores(self, name: str) -> Scores:
        if name not in self._scores:
            self._scores[name] = scores_of(self.sample, name)
        return self._scores[name]

    def test(self, other: str) -> Evidence | None:
        """None if the given columns leave nothing of either."""
        return self._evidence(self._own, self._residuals(self.projection, other), self.projection)

    def retest(self, other: str) -> Evidence | None:
        """The same with learned terms added. It is slower, and is for confirming a misfit."""
        terms = np.concatenate([self._terms_for(self.target), self._terms_for(other)])
        projection = Span(self.sample, terms, self.projection)
        first, second = (self._residuals(projection, name) for name in (self.target, other))
        return self._evidence(first, second, projection, neighbours_of(self.sample, self.given))

    def _terms_for(self, name: str) -> Array:
        if name not in self._learned:
            scores = self.scores(name)
            folds = np.random.default_rng(0).permutation(len(self.sample)) % FOLDS
            fits = [
                learned(self.sample, self.given, row, folds) for row in scores.values[scores.degrees <= 2][:3]
            ]
            self._learned[name] = np.concatenate([fits, curves_along(self.sample, fits[0])])
        return self._learned[name]

    def _residuals(self, projection: Projection, name: str) -> Scores:
        values, degrees = self.scores(name)
        least = LEAST_UNEXPLAINED if self.is_fitted else 1e-9
        left = orthonormal(Scores(projection.residuals(values), degrees), self.sample, least)
        has_trend = len(left.degrees) and left.degrees[0] == 1
        return left if has_trend else Scores(values[:0], degrees[:0])

    def _evidence(
        self, first: Scores, second: Scores, projection: Projection, neighbours: Numbers | None = None
    ) -> Evidence | None:
        if not len(first.degrees) or not len(second.degrees):
            return None
        terms, blocks = self._terms(first, second)
        products = Products(terms, self.sample, projection.parameters, FIT_ERROR * self.is_fitted)
        tolerances = dict.fromkeys(blocks, self.tolerance)
        if neighbours is not None:
            # What the fits have missed also ties a row to its neighbours. A true misfit does not.
            nearby, _ = self._terms(first, second._replace(values=second.values[:, neighbours].mean(axis=2)))
            echoes = nearby @ self.sample.mass / self.sample.mass.sum()
            chance = 1.5 / np.sqrt(min(len(self.sample), self.sample.size) * neighbours.shape[1])
            for block in blocks:
                means = products.means[list(block)]
                echo = echoes[list(block)] @ means / (np.linalg.norm(means) or 1)
                tolerances[block] += ECHO_FACTOR * max(echo - chance, 0)
        found = {block: products.evidence(np.array(block), tolerances[block]) for block in blocks}
        best = min(blocks, key=lambda block: (found[block].p_value / blocks[block], -found[block].size))
        size, p_value = found[best].size, found[best].p_value / blocks[best]
        if p_value >= 1:
            return Evidence(next(iter(found.values())).size, 1.0)
        if best[0] == 0:
            # Several correlations of scores make up no more than the largest canonical one.
            correlations = (first.values * self.sample.mass) @ second.values.T / self.sample.mass.sum()
            size = min(size, float(np.linalg.norm(correlations, 2)))
        return Evidence(size, p_value)

    def _terms(self, first: Scores, second: Scores) -> tuple[Array, dict[tuple[int, ...], float]]:
        """The products, and the blocks of them that are tested together, each with its share."""
        orders = np.outer(first.degrees, second.degrees)
        left, right = np.nonzero(orders <= 4)
        terms, orders = first.values[left] * second.values[right], orders[left, right]
        blocks = [np.flatnonzero(orders <= most) for most in (1, 2, 4)]
        if modifiers := [row for name in self.given[:MOST_MODIFIERS] for row in self.scores(name).values[:1]]:
            blocks.append(len(terms) + np.arange(len(modifiers)))
            terms = np.concatenate([terms, terms[0] * modifiers])
        shares: dict[tuple[int, ...], float] = {}
        for block, share in zip(blocks, SHARES, strict=False):
            shares[tuple(block)] = shares.get(tuple(block), 0) + share / sum(SHARES[: len(blocks)])
        return terms, shares
