"""Linear algebra on stacks of matrices. The last two axes of an array are the rows and the columns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from idme_asp.numeric.table import Array, Table

Mask = NDArray[np.bool_]
# Singular values below this share of the largest are rounding error.
NEGLIGIBLE = 1e-11
MIXTURES = 16


def as_matrices(table: Table, family: Sequence[str], rows: Sequence[str], columns: Sequence[str]) -> Array:
    values = table.along([*family, *rows, *columns])
    height = math.prod(values.shape[len(family) : len(family) + len(rows)])
    return values.reshape([*values.shape[: len(family)], height, -1])


def whole_lines(gaps: Mask) -> tuple[Mask, Mask]:
    """Rows and columns that together hold no gap, shaped to broadcast against the matrices."""
    columns = ~gaps.all(axis=-2, keepdims=True)
    return np.asarray(~(gaps & columns).any(axis=-1, keepdims=True)), np.asarray(columns)


class Decomposition(NamedTuple):
    """Singular value decompositions. A matrix that has a cell without a value counts as zero."""

    matrices: Array
    defined: Mask
    u: Array
    singular: Array
    vt: Array

    @classmethod
    def of(cls, matrices: Array) -> "Decomposition":
        defined = np.asarray(np.isfinite(matrices).all(axis=(-2, -1)))
        matrices = np.where(defined[..., None, None], matrices, 0.0)
        return cls(matrices, defined, *np.linalg.svd(matrices, full_matrices=False))

    @property
    def nonzero(self) -> Mask:
        return self.singular > NEGLIGIBLE * self.singular[..., :1]

    def inverse_halves(self, rank: int | None, usable: Mask) -> tuple[Array, Array]:
        """Two factors of the pseudoinverses cut at `rank`, NaN where a matrix is not usable.

        Multiplying them out first would spread the rounding error of a tiny singular value over all cells.
        """
        scale = 1 / np.where(self.nonzero, self.singular, np.inf)[..., None, :rank]
        blank = np.where(usable, 1.0, np.nan)[..., None, None]
        return self.vt.mT[..., :rank] * scale * blank, self.u.mT[..., :rank, :] * blank


def shared_eigenvectors(operators: Array, rank: int) -> tuple[Array, Array]:
    """The `rank` eigenvectors, scaled to sum to 1, that the matrices along the third last axis share.

    They come from the one of a few fixed mixtures whose eigenvalues lie farthest apart, in the order of those
    eigenvalues, which are returned too. All stacks use the mixture that suits the first.
    """
    operators = np.where(np.isfinite(operators).all(axis=(-2, -1), keepdims=True), operators, 0.0)
    stacks, (count, height) = operators.shape[:-3], operators.shape[-3:-1]
    if height < rank:
        return np.full([*stacks, height, rank], np.nan), np.zeros([*stacks, rank])
    basis = np.linalg.svd(operators.sum(axis=-3))[0][..., :rank]
    small = basis.mT[..., None, :, :] @ operators @ basis[..., None, :, :]
    weights = np.random.default_rng(0).standard_normal((MIXTURES, count))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    trials = np.linalg.eigvals(np.tensordot(weights, small[(0,) * len(stacks)], 1))
    best = weights[least_gap(np.sort(trials.real)).argmax()]
    values, vectors = np.linalg.eig(np.einsum("p,...pij->...ij", best, small))
    order = values.real.argsort(axis=-1)
    rates = basis @ np.take_along_axis(vectors.real, order[..., None, :], axis=-1)
    totals = rates.sum(axis=-2, keepdims=True)
    return rates / np.where(totals == 0, np.nan, totals), np.sort(values.real)


def least_gap(ascending: Array) -> Array:
    return np.asarray(np.diff(ascending, axis=-1).min(axis=-1, initial=np.inf))
