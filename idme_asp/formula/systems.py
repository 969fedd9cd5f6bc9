"""Stacks of systems of equations in the cells of an unknown table."""

import numpy as np

from idme_asp.formula.table import Array


def affine(block: Array) -> tuple[Array, Array]:
    """Coefficients and constants of affine functions, from their values at each unit table and at zero."""
    return block[..., :-1] - block[..., -1:], block[..., -1:]


def null_basis(projections: Array, rank: int) -> Array:
    """Bases of the kernels of orthogonal projections. All stay near the first, so resamples compare."""
    complements = np.eye(projections.shape[-1]) - projections
    first = np.nan_to_num(complements[(0,) * (projections.ndim - 2)])
    return np.asarray(complements @ np.linalg.svd(first)[0][:, : len(first) - rank])


def in_products(forms: Array, directions: Array, origin: Array) -> tuple[Array, Array]:
    """Quadratic forms on `origin + directions · c`, as coefficients and constants of linear equations.

    The unknowns of these are the entries of `c`, followed by the products of any two.
    """
    cells = directions.shape[-2]
    forms = forms.reshape([*forms.shape[:-1], cells + 1, cells + 1])[..., :cells, :cells]
    frame = np.concatenate([origin, directions], axis=-1)[..., None, :, :]
    small = frame.mT @ forms @ frame
    first, second = np.triu_indices(frame.shape[-1])
    coefficients = (small + small.mT)[..., first, second] / np.where(first == second, 2, 1)
    return coefficients[..., 1:], coefficients[..., :1]
