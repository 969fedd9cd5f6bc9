"""The functions of the predictors that a fit is made of.

An atom is a function of one predictor: its value, the indicator of a level, a wave, or a step. A term is a
product of atoms. Arrays have one line for each atom or term, and one column for each row of data.
"""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from idme_asp.learning.sample import Array, Predictor

Term = tuple[int, ...]
GRID = 1024
# Past this many standard deviations, or this skew, a number is smoothed on the scale of its normal scores.
FARTHEST, MOST_SKEW = 5.0, 1.0


class Step(NamedTuple):
    atom: int
    threshold: float
    above: bool


class Number:
    """The value, a version without long tails, and waves along that version, which fade as they shorten."""

    def __init__(self, values: Array, waves: int) -> None:
        distinct = np.unique(values)
        self.low, self.high = distinct[0], distinct[-1]
        self.mean, self.scale = values.mean(), values.std() or 1.0
        scores = (values - self.mean) / self.scale
        self.knots, self.scores = distinct[[0, -1]], (distinct[[0, -1]] - self.mean) / self.scale
        self.skewed = len(distinct) > 2 and (
            np.abs(scores).max() > FARTHEST or abs((scores * scores * scores).mean()) > MOST_SKEW
        )
        if self.skewed:
            grid = np.linspace(-3, 3, 13)
            quantiles = np.quantile(values, [NormalDist().cdf(score) for score in grid])
            knots, where = np.unique(quantiles, return_inverse=True)
            self.skewed = len(knots) > 1
            if self.skewed:
                self.knots, self.scores = knots, np.bincount(where, grid) / np.bincount(where)
        along = np.linspace(0, 1, GRID)
        shapes = [8 * (along - 0.5) ** 2 - 0.5]
        shapes += [np.cos(np.pi * number * along) * (3 / number) ** 1.5 for number in range(3, waves + 2)]
        self.waves = np.array(shapes)[: max(min(waves, len(distinct) - 2), 0)]
        self.size = 1 + self.skewed + len(self.waves)

    def fill(self, values: Array, out: Array) -> None:
        out[0] = (np.clip(values, self.low, self.high) - self.mean) / self.scale
        tame = out[0]
        if self.skewed:
            tame = out[1] = np.interp(values, self.knots, self.scores)
        if len(self.waves):
            place = (tame - self.scores[0]) * ((GRID - 1) / (self.scores[-1] - self.scores[0])) + 0.5
            np.take(self.waves, place.astype(np.intp), axis=1, out=out[1 + self.skewed :], mode="clip")


class Category:
    """A centred indicator for each level that occurs; for one of them if there are two."""

    def __init__(self, values: Array, levels: int) -> None:
        shares = np.bincount(values.astype(np.intp), minlength=levels) / len(values)
        present = np.flatnonzero(shares)
        self.levels = present[1:] if len(present) <= 2 else present
        self.shares, self.size = shares[self.levels], len(self.levels)

    def fill(self, values: Array, out: Array) -> None:
        out[:] = 2 * ((values == self.levels[:, None]) - self.shares[:, None])


class Basis:
    """Atom 0 is the constant. The steps come last, and more may be added."""

    def __init__(self, predictors: Sequence[Predictor], columns: Sequence[Array], waves: int) -> None:
        self.encoders = [
            Category(values, predictor.levels) if predictor.levels else Number(values, waves)
            for predictor, values in zip(predictors, columns, strict=True)
        ]
        self.starts = np.cumsum([1, *(encoder.size for encoder in self.encoders)]).tolist()
        self.steps: list[Step] = []
        self.plain: list[list[int]] = []  # of each predictor: its value or levels
        self.tame: list[list[int]] = []  # the same, without long tails
        self.curved: list[list[int]] = []
        for encoder, start in zip(self.encoders, self.starts, strict=False):
            atoms = list(range(start, start + encoder.size))
            if isinstance(encoder, Number):
                self.plain.append(atoms[: 1 + encoder.skewed])
                self.tame.append(self.plain[-1][-1:])
            else:
                self.plain.append(atoms)
                self.tame.append(atoms)
            self.curved.append(atoms[len(self.plain[-1]) :])

    def atoms(self, columns: Sequence[Array]) -> Array:
        atoms = np.empty((self.starts[-1] + len(self.steps), len(columns[0])))
        atoms[0] = 1
        for encoder, start, values in zip(self.encoders, self.starts, columns, strict=False):
            encoder.fill(values, atoms[start : start + encoder.size])
        for line, step in enumerate(self.steps, self.starts[-1]):
            atoms[line] = stepped(atoms, step)
        return atoms

    def atom_of(self, step: Step) -> int:
        if step not in self.steps:
            self.steps.append(step)
        return int(self.starts[-1] + self.steps.index(step))


def stepped(atoms: Array, step: Step) -> Array:
    return np.asarray((atoms[step.atom] > step.threshold) == step.above)


def design(atoms: Array, terms: Sequence[Term]) -> Array:
    lines = atoms[[term[0] for term in terms]]
    for line, term in zip(lines, terms, strict=True):
        for atom in term[1:]:
            line *= atoms[atom]
    return lines
