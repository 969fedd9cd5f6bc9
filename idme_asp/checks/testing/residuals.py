"""What is left of a column once the given columns are accounted for.

Both columns of a test are regressed on the same terms, on the rows themselves. If they are independent given
those columns, the mean product of their residuals is then only the product of the two fits' errors (Shah and
Peters 2020).
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Protocol

import numpy as np

from idme_asp.checks.testing.sample import Array, Numbers, Sample
from idme_asp.checks.testing.scores import ranks_of, scores_of
from idme_asp.learning import sample as learning
from idme_asp.learning.basis import Basis, Term, design
from idme_asp.learning.learners import Stacked

PEOPLE_FOR_A_STRATUM = 5
PEOPLE_FOR_A_TERM, MOST_TERMS = 10, 160
MOST_LEVELS_AS_TERMS = 50
WAVES = 7
NEIGHBOURS = 3


class Projection(Protocol):
    @property
    def parameters(self) -> int: ...

    def residuals(self, targets: Array) -> Array: ...


class Strata:
    """Means within each joint state. They are exact, whatever the mechanism."""

    def __init__(self, sample: Sample, given: Sequence[str]) -> None:
        self.numbers, self.parameters = sample.strata(given)
        self.mass, self.totals = sample.mass, np.bincount(self.numbers, sample.mass)

    def residuals(self, targets: Array) -> Array:
        rows = [
            row - (np.bincount(self.numbers, row * self.mass) / self.totals)[self.numbers] for row in targets
        ]
        return np.array(rows).reshape(targets.shape)


class Span:
    """Weighted least squares on some terms, a row each, after the projection `before`."""

    def __init__(self, sample: Sample, terms: Array, before: Projection | None = None) -> None:
        self.before, self.shares = before, sample.mass / sample.mass.sum()
        scales = np.sqrt(terms**2 @ self.shares) + 1e-300
        self.terms = (before.residuals(terms) if before else terms) / scales[:, None]
        rooted = self.terms * np.sqrt(self.shares)
        variances, directions = np.linalg.eigh(rooted @ rooted.T)
        kept = variances > 1e-9
        self.whitening = directions[:, kept] / np.sqrt(variances[kept])
        self.parameters: int = int(kept.sum()) + (before.parameters if before else 0)

    def residuals(self, targets: Array) -> Array:
        targets = self.before.residuals(targets) if self.before else targets
        coordinates = (targets * self.shares) @ self.terms.T @ self.whitening
        return np.asarray(targets - coordinates @ self.whitening.T @ self.terms)


def projection_on(sample: Sample, given: Sequence[str]) -> Strata | Span:
    if all(sample.columns[name].labels is not None for name in given):
        strata = Strata(sample, given)
        if strata.parameters * PEOPLE_FOR_A_STRATUM <= sample.size or len(given) < 2:
            return strata
    # Hundreds of sites are cheaper to absorb as strata than to fit as terms.
    many = max(given, key=lambda name: len(sample.columns[name].labels or ()))
    if len(sample.columns[many].labels or ()) > MOST_LEVELS_AS_TERMS:
        others = [name for name in given if name != many]
        return Span(sample, terms_of(sample, others), Strata(sample, [many]))
    return Span(sample, terms_of(sample, given))


def terms_of(sample: Sample, given: Sequence[str], waves: int = WAVES, most: int = MOST_TERMS) -> Array:
    """All main effects; then curves and interactions, the simplest first, as far as the sample affords."""
    predictors, columns = _predictors(sample, given)
    basis = Basis(predictors, columns, waves)
    levels = [
        [(0, atom) for atom in tame] + list(enumerate(curved[:2], 1))
        for tame, curved in zip(basis.tame, basis.curved, strict=True)
    ]
    ranked: list[tuple[float, Term]] = [
        (order / 4, (atom,)) for curved in basis.curved for order, atom in enumerate(curved)
    ]
    for first, second in combinations(levels if len(levels) <= most // 4 else (), 2):
        crowding = len(first) * len(second) > most / 4
        ranked += [(1 + a + b + 2 * crowding, (i, j)) for a, i in first for b, j in second if a + b < 3]
    single = [tame[0] for tame in basis.tame if len(tame) == 1]
    ranked += [(2, triple) for triple in combinations(single if len(single) < 12 else (), 3)]
    terms: list[Term] = [(0,), *((atom,) for plain in basis.plain for atom in plain)]
    room = int(min(most, sample.size / PEOPLE_FOR_A_TERM)) - len(terms)
    terms += [term for _, term in sorted(ranked)[: max(room, 0)]]
    return design(basis.atoms(columns), terms)


def curves_along(sample: Sample, index: Array) -> Array:
    """Terms for a link function: what is additive on one scale is a curve in the index on another."""
    ranks, _ = ranks_of(index.round(9), sample.mass)
    return np.cos(np.pi * np.arange(1, 5)[:, None] * ranks)


def learned(sample: Sample, given: Sequence[str], target: Array, folds: Numbers) -> Array:
    """The default learner's cross-fitted prediction, which also finds thresholds and deeper interactions."""
    predictors, columns = _predictors(sample, given)
    low, high = target.min(), target.max()
    binary = bool(((target == low) | (target == high)).all())
    rows = learning.Sample(predictors, columns, folds, sample.mass, sample.people)
    model = Stacked().fit(rows, 1.0 * (target == high) if binary else target, binary)
    return model.predict(columns, folds)


def neighbours_of(sample: Sample, given: Sequence[str]) -> Numbers:
    """For each row, the other rows that are nearest to it in the given columns."""
    from scipy.spatial import KDTree

    trends = [scores.values[scores.degrees == 1] for scores in (scores_of(sample, name) for name in given)]
    points = np.concatenate([np.zeros((1, len(sample))), *trends]).T
    # A little noise picks at random among rows that are equally near.
    points = points + np.random.default_rng(0).normal(scale=1e-6, size=points.shape)
    count = min(NEIGHBOURS, len(sample) - 1)
    return np.asarray(KDTree(points).query(points, range(2, count + 2), eps=0.5)[1])


def _predictors(sample: Sample, given: Sequence[str]) -> tuple[tuple[learning.Predictor, ...], list[Array]]:
    columns = [sample.columns[name] for name in given]
    return tuple(learning.Predictor(len(each.labels or ())) for each in columns), [
        each.values for each in columns
    ]
