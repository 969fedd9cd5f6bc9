"""Tables P(rows | link, context) of a hidden link, in one basis at all values of the context.

In each function the matrices' last four axes are the context, the probes, the rows and the columns.
"""

import numpy as np

from idme_asp.formula.matrices import shared_eigenvectors
from idme_asp.formula.table import Array


def cycle_rates(matrices: Array, inverses: Array, rank: int) -> tuple[Array, Array]:
    """Where M[s,t] = B[s] · diagonal[s,t] · G[t]: each B[s], columns summing to 1, and the eigenvalues."""
    forward = matrices @ inverses[..., :1, :, :, :]
    backward = matrices[..., :1, :, :, :] @ inverses
    loops = backward @ forward[..., :1, :, :]
    first, eigenvalues = shared_eigenvectors(loops.reshape([*loops.shape[:-4], -1, *loops.shape[-2:]]), rank)
    carried = forward @ first[..., None, None, :, :]
    return (carried / carried.sum(axis=-2, keepdims=True)).mean(axis=-3), eigenvalues


def aligned(bases: Array, carried: int) -> Array:
    """Each family of bases after the change that brings it nearest the first along `carried` leading axes.

    The change is free, and without it resamples would differ by more than their noise.
    """
    stacked = bases.reshape([*bases.shape[:-3], -1, bases.shape[-1]])
    defined = np.nan_to_num(stacked)
    return np.asarray(stacked @ np.linalg.pinv(defined) @ defined[(0,) * carried]).reshape(bases.shape)


def invariant_basis(matrices: Array, projections: Array, instruments: int) -> tuple[Array, Array]:
    """Bases B[s] of the column spaces such that Σ_s B[s]⁺ M[s] is the same at all values of the instruments.

    There is no probe axis, and the instruments vary slowest along the columns. `projections` are the
    transposed orthonormal bases. Also returned: the largest singular value that must vanish, and the least
    that must not.
    """
    *stacks, contexts, rank, _ = projections.shape
    coordinates = (projections @ matrices).reshape([*stacks, contexts * rank, instruments, -1])
    changes = (coordinates - coordinates.mean(axis=-2, keepdims=True)).reshape([*stacks, contexts * rank, -1])
    vectors, singular, _ = np.linalg.svd(np.nan_to_num(changes))
    singular = np.concatenate([singular, np.zeros([*stacks, contexts * rank])], axis=-1)
    steady = vectors[..., -rank:].reshape([*stacks, contexts, rank, rank]).mT
    edge = (contexts - 1) * rank
    return projections.mT @ np.linalg.pinv(steady), singular[..., [edge, edge - 1]]
