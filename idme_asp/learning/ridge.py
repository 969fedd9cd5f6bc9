"""Linear and logistic ridge regression whose penalties are set by the evidence (MacKay 1992).

Each group of terms has one prior variance. A group that explains nothing drops out.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from idme_asp.learning.sample import Array, Index, Sample, expit

FIXED = 0  # the group whose terms are hardly shrunk
WIDEST, WIDEST_LOG_ODDS, NARROWEST = 1e4, 25.0, 1e-9
LEAST_NOISE = 1e-5  # as a share of the target's variance
LEAST_FREEDOM = 0.02
ROUNDING = 1e-12


class Ridge:
    """A fit to all rows. A numeric target must have variance 1."""

    def __init__(self, sample: Sample, target: Array, binary: bool) -> None:
        self.sample, self.target, self.binary = sample, target, binary
        self.information = sample.information
        self.widest = WIDEST_LOG_ODDS if binary else WIDEST
        self.design: Array = np.empty((0, len(target)))
        self.groups: Index = np.empty(0, np.intp)
        self.coefficients: Array = np.empty(0)
        self.priors: Array = np.empty(0)  # the prior variance of each term
        self.inflation: Array = np.empty(0)  # of each term's variance, by clustering
        self.covariance: Array = np.empty((0, 0))  # of the coefficients, over the noise
        self.noise = 1.0
        self._update(np.zeros(len(target)))

    def add(self, lines: Array, groups: Iterable[int]) -> None:
        first = not len(self.groups)
        self.groups = np.concatenate([self.groups, np.fromiter(groups, np.intp)])
        self.design = lines if first else np.concatenate([self.design, lines])
        self.coefficients = np.concatenate([self.coefficients, np.zeros(len(lines))])
        if first:
            mean = np.average(self.target, weights=self.information)
            self.coefficients[0] = np.log(mean / (1 - mean)) if self.binary else mean
            self._update(np.full(len(self.target), self.coefficients[0]))
        self.priors = np.concatenate([self.priors, np.full(len(lines), 0.05 if first else 1.0)])
        self.priors[self.groups == FIXED] = 4 * self.widest
        self.inflation = np.concatenate([self.inflation, self.inflation_of(lines)])

    def refit(self, adapt: bool = True) -> NDArray[np.bool_]:
        """Fits the coefficients and, if they `adapt`, the priors. Says which terms remain."""
        for _ in range(12 if self.binary else 1):
            weighted = self.design * np.sqrt(self.weights)
            gram = weighted @ weighted.T
            pull = self.design @ self.residuals + gram @ self.coefficients
            proposed, freedom = self._solve(gram, pull, (3 if self.binary else 9) if adapt else 0)
            if self._move(proposed) < 0.05:
                break
        kept = (np.bincount(self.groups, freedom)[self.groups] > LEAST_FREEDOM) | (self.groups == FIXED)
        if not kept.all():
            self.design, self.groups, self.priors = self.design[kept], self.groups[kept], self.priors[kept]
            self.coefficients, self.inflation = self.coefficients[kept], self.inflation[kept]
            self.covariance = _inverse(gram[np.ix_(kept, kept)], self.penalties)
        return np.asarray(kept)

    @property
    def penalties(self) -> Array:
        return self.noise / self.priors

    @property
    def misfit(self) -> float:
        """The mean squared residual."""
        return float((self.residuals**2 / self.information).sum() / self.information.sum())

    def score_variance(self, scores: Array) -> Array:
        """The variance of the sum of each line, from the spread over people or clusters."""
        clusters = self.sample.clusters
        if clusters is None:
            return np.asarray((scores * scores) @ (1 / self.sample.people))
        return np.array([np.square(np.bincount(clusters, line)).sum() for line in scores])

    def inflation_of(self, lines: Array) -> Array:
        """The factor by which clustering raises the variance of each line's score."""
        if self.sample.clusters is None:
            return np.ones(len(lines))
        scores = lines * self.residuals
        scores -= np.outer(scores.sum(axis=1), self.information / self.information.sum())
        apart = (scores * scores) @ (1 / self.sample.people)
        return np.asarray(np.maximum(self.score_variance(scores) / (apart + 1e-300), 1.0))

    def _solve(self, gram: Array, pull: Array, rounds: int) -> tuple[Array, Array]:
        people, groups = self.information.sum(), self.groups
        squares = 0.0 if self.binary else self.information @ self.target**2
        for left in range(rounds, -1, -1):
            penalties = self.penalties
            self.covariance = _inverse(gram, penalties)
            coefficients = self.covariance @ pull
            freedom = np.maximum(1 - penalties * self.covariance.diagonal(), 1e-12)
            if left:
                spread = np.bincount(groups, coefficients**2)[groups]
                priors = spread / np.bincount(groups, freedom * self.inflation)[groups]
                self.priors = np.where(groups == FIXED, self.priors, priors.clip(NARROWEST, self.widest))
            if left and not self.binary:
                unexplained = squares - coefficients @ (pull + penalties * coefficients)
                self.noise = max(unexplained / max(people - freedom.sum(), people / 10), LEAST_NOISE)
        return coefficients, freedom

    def _move(self, proposed: Array) -> float:
        """Takes as much of Newton's step as helps, and gives the gain in the log posterior."""

        def cost(coefficients: Array, odds: Array) -> float:
            misfit = self.information @ (np.logaddexp(0, odds) - self.target * odds)
            return float(misfit + self.penalties @ coefficients**2 / 2)

        odds, gain = proposed @ self.design, 0.0
        if self.binary:
            before = cost(self.coefficients, self.linear)
            for _ in range(8):
                if (gain := before - cost(proposed, odds)) > -1e-6:
                    break
                proposed, odds = (proposed + self.coefficients) / 2, (odds + self.linear) / 2
        self.coefficients = proposed
        self._update(odds)
        return gain

    def _update(self, linear: Array) -> None:
        self.linear = linear
        self.weights, self.residuals = working(linear, self.target, self.information, self.binary)


def _inverse(gram: Array, penalties: Array) -> Array:
    """By Cholesky's method, which takes a third of the time of the general one."""
    from scipy.linalg import lapack

    factor, failed = lapack.dpotrf(gram + np.diag(penalties + ROUNDING * gram.diagonal()), overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("a penalised Gram matrix is not positive definite")
    upper = lapack.dpotri(factor, overwrite_c=True)[0]
    return np.asarray(upper + upper.T - np.diag(upper.diagonal()))


def working(linear: Array, target: Array, information: Array, binary: bool) -> tuple[Array, Array]:
    """The weights of Newton's method, and the weighted residuals."""
    if not binary:
        return information, information * (target - linear)
    risk = expit(linear)
    return information * risk * (1 - risk), information * (target - risk)


def without_each_fold(grams: Array, slopes: Array, start: Array, penalties: Array) -> Array:
    """One Newton step from `start` with each fold left out. In a linear model it is exact."""
    curvature = grams.sum(axis=0) + np.diag(penalties) - grams
    slope = slopes.sum(axis=0) - penalties * start - slopes
    return np.asarray(start + np.linalg.solve(curvature, slope[..., None])[..., 0])
