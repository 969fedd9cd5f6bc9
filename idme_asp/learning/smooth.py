"""A penalised linear or logistic model of smooth terms, their products, and the branches of trees.

The terms and penalties are chosen once, on all rows or a large sample. The coefficients are cross-fitted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, count, pairwise

import numpy as np

from idme_asp.learning.basis import Basis, Term, design
from idme_asp.learning.ridge import FIXED, Ridge, without_each_fold, working
from idme_asp.learning.sample import FOLDS, Array, Index, Sample, expit, spread_out
from idme_asp.learning.search import new_terms

ROUNDS = 4
CHOOSING_ROWS, CHUNK = 25_000, 8192
MOST_ARM_PRODUCTS = 100


class SmoothModel:
    """With `flexible` false, a plain generalised linear model. Terms are searched for in `rounds` rounds."""

    def __init__(self, sample: Sample, target: Array, binary: bool, flexible: bool, rounds: int) -> None:
        self.binary, self.low, self.high = binary, target.min(), target.max()
        self.centre, self.scale = (0.0, 1.0) if binary else (float(target.mean()), float(target.std()))
        target = (target - self.centre) / self.scale
        rows = spread_out(len(sample), max(CHOOSING_ROWS, len(sample) // 12))
        rows = np.union1d(rows, [target.argmin(), target.argmax()])
        few = sample.take(rows) if len(rows) < len(sample) else sample
        waves = (7 if few.information.sum() < 10_000 else 10) if flexible else 0
        self.basis = Basis(
            sample.predictors, sample.columns if len(sample) < 4 * len(few) else few.columns, waves
        )
        self.unfinished = False  # whether the search for terms was still gaining when it stopped
        fit = Ridge(few, target[rows], binary)
        self.terms = self._choose(fit, flexible, rounds)
        self.coefficients = self._cross_fit(sample, target, fit)

    def predict(self, columns: Sequence[Array], folds: Index) -> Array:
        linear = np.empty(len(folds))
        for start in range(0, len(folds), CHUNK):
            part = slice(start, start + CHUNK)
            every = self.coefficients @ self._design([column[part] for column in columns])
            linear[part] = every[folds[part], np.arange(every.shape[1])]
        return (
            expit(linear) if self.binary else np.clip(self.centre + self.scale * linear, self.low, self.high)
        )

    def _design(self, columns: Sequence[Array]) -> Array:
        return design(self.basis.atoms(columns), self.terms)

    def _choose(self, fit: Ridge, flexible: bool, rounds: int) -> list[Term]:
        atoms = self.basis.atoms(fit.sample.columns)
        grouped = list(_starting_terms(fit.sample, self.basis, flexible))
        terms, found = [term for term, _ in grouped], list[Term]()
        fit.add(design(atoms, terms), (group for _, group in grouped))
        numbers = count(max(group for _, group in grouped) + 1)
        if not flexible:
            fit.priors[:] = fit.priors[0]
        for done in range(rounds + 1):
            before = fit.misfit
            terms = [term for term, kept in zip(terms, fit.refit(flexible), strict=True) if kept]
            if done == ROUNDS:
                self.unfinished = 0.02 * fit.target.var() < fit.misfit < 0.995 * before
            if done == rounds or fit.noise < 1e-3 or len(atoms) == 1:
                break
            if not (added := new_terms(fit, self.basis, atoms, found, first=not done)):
                break
            if len(atoms) < self.basis.starts[-1] + len(self.basis.steps):
                atoms = self.basis.atoms(fit.sample.columns)
            terms, found = terms + added, found + added
            fit.add(design(atoms, added), (next(numbers) for _ in added))
        return terms

    def _cross_fit(self, sample: Sample, target: Array, fit: Ridge) -> Array:
        order = np.argsort(sample.folds, kind="stable")
        edges = np.searchsorted(sample.folds[order], range(FOLDS + 1))
        information, start, size = sample.information, fit.coefficients, len(self.terms)
        sampled = len(fit.sample) < len(sample)
        for _ in range(2 if sampled and self.binary else 1):
            grams, slopes = np.zeros((FOLDS, size, size)), np.zeros((FOLDS, size))
            for fold, (first, last) in enumerate(pairwise(edges)):
                for at in range(first, last, CHUNK):
                    rows = order[at : min(at + CHUNK, last)]
                    lines = (
                        self._design([c[rows] for c in sample.columns]) if sampled else fit.design[:, rows]
                    )
                    weights, residuals = working(start @ lines, target[rows], information[rows], self.binary)
                    slopes[fold] += lines @ residuals
                    lines *= np.sqrt(weights)
                    grams[fold] += lines @ lines.T
            coefficients = without_each_fold(grams, slopes, start, fit.penalties)
            start = coefficients.mean(axis=0)
        return coefficients


@dataclass(frozen=True)
class Smooth:
    flexible: bool
    rounds: int
    description: str

    def fit(self, sample: Sample, target: Array, binary: bool) -> SmoothModel:
        return SmoothModel(sample, target, binary, self.flexible, self.rounds)


def _starting_terms(sample: Sample, basis: Basis, flexible: bool) -> Iterator[tuple[Term, int]]:
    """Each with its group: the arms, main effects, a curve for each number, and products with the arms."""
    linear, varying, own = FIXED + 1, FIXED + 2, count(FIXED + 3)
    yield (0,), FIXED
    arms = [atoms for atoms, predictor in zip(basis.plain, sample.predictors, strict=True) if predictor.arm]
    others: list[int] = []
    for number, predictor in enumerate(sample.predictors):
        plain, curved = basis.plain[number], basis.curved[number]
        group = FIXED if predictor.arm else next(own) if predictor.levels > 2 else linear
        shown = plain if flexible or predictor.levels else plain[:1]
        yield from (((atom,), group) for atom in shown)
        group = next(own)
        yield from (((atom,), group) for atom in curved)
        others += [] if predictor.arm else basis.tame[number]
    if flexible:
        group = next(own)
        yield from (((a, b), group) for first, second in combinations(arms, 2) for a in first for b in second)
        pairs = [(arm, other) for atoms in arms for arm in atoms for other in others]
        yield from ((pair, varying) for pair in pairs if len(pairs) <= MOST_ARM_PRODUCTS)
