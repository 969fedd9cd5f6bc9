"""Tables P(rows | link, context) of a hidden link, which are known only up to a change of its states."""

import math
from collections.abc import Sequence
from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from idme_asp.errors import InputError
from idme_asp.expression.tree import ContextRates, CycleRates, ErrorRates, InvariantBasis, Rates
from idme_asp.numeric.inversion import Inverter
from idme_asp.numeric.matrices import as_matrices, shared_eigenvectors
from idme_asp.numeric.table import Array, Table

MOST_MATCHINGS = 2000


def error_rates(inverter: Inverter, node: ErrorRates) -> Table:
    joint, matrix = inverter.tables[node.joint], inverter.tables[node.matrix]
    carried = [name for name in joint.variables if name not in node.joint.free]
    family = carried + sorted(node.joint.free.difference(node.rows, node.columns))
    matrices = as_matrices(matrix, family, node.rows, node.columns)
    first, second = inverter.invert(node, family, matrices)
    operators = as_matrices(joint, family, node.rows, node.columns) @ first @ second
    operators = operators.reshape([*operators.shape[: len(carried)], -1, *operators.shape[-2:]])
    rates, eigenvalues = shared_eigenvectors(operators, inverter.needed_rank(node, matrices) or 1)
    rates = np.where(inverter.has_gaps(node, eigenvalues)[..., None, None], rates, np.nan)
    return _rates_table(inverter, node, rates, carried, joint)


def context_rates(inverter: Inverter, node: ContextRates) -> Table:
    matrix, is_stacked = inverter.tables[node.matrix], not isinstance(node, InvariantBasis)
    inner = (*node.context, *node.probes) if is_stacked else node.context
    # Axes that are no variables come first, so that the diagnostics find them.
    outer = [name for name in matrix.variables if name not in (*inner, *node.rows, *node.columns)]
    outer.sort(key=node.matrix.free.__contains__)
    columns = sorted(node.columns, key=lambda name: name not in node.probes)
    matrices = as_matrices(matrix, [*outer, *inner], node.rows, columns)
    first, second = inverter.invert(node, [*outer, *inner], matrices)
    if (rank := inverter.needed_rank(node, matrices) or 1) > min(matrices.shape[-2:]):
        family = [*outer, *node.context]
        blank = np.full([*(matrix.sizes[name] for name in family), matrices.shape[-2], rank], np.nan)
        return _rates_table(inverter, node, blank, family, matrix)
    contexts, probes = (
        math.prod(matrix.sizes[name] for name in names) for names in (node.context, node.probes)
    )
    shape = [*matrices.shape[: len(outer)], contexts, *([probes] if is_stacked else [])]
    matrices, first, second = (
        array.reshape([*shape, *array.shape[-2:]]) for array in (matrices, first, second)
    )
    if is_stacked:
        solver = cycle_rates if isinstance(node, CycleRates) else matched_rates
        rates, spectrum = solver(matrices, first @ second, second.shape[-2])
    else:
        rates, spectra = invariant_basis(matrices, second, probes)
        carried = len(set(outer) - node.matrix.free)
        rates, spectra = aligned(rates, carried), spectra.reshape([*shape[:carried], -1, 2])
        spectrum = np.stack([spectra[..., 0].max(axis=-1), spectra[..., 1].min(axis=-1)], axis=-1)
    apart = inverter.has_gaps(node, spectrum)
    rates = np.where(apart.reshape([*apart.shape, *[1] * (rates.ndim - apart.ndim)]), rates, np.nan)
    return _rates_table(inverter, node, rates, [*outer, *node.context], matrix)


def _rates_table(inverter: Inverter, node: Rates, rates: Array, family: Sequence[str], known: Table) -> Table:
    shape = [known.sizes[name] for name in (*family, *node.rows)]
    shape += inverter.shape(node.link) if len(node.link) > 1 else [-1]
    return Table([*family, *node.rows, *node.link], rates.reshape(shape))


def cycle_rates(matrices: Array, inverses: Array, rank: int) -> tuple[Array, Array]:
    """Where M[s,t] = B[s] · diagonal[s,t] · G[t]: each B[s], columns summing to 1, and the eigenvalues.

    The last four axes are the context s, the probes t, the rows and the columns.
    """
    forward = matrices @ inverses[..., :1, :, :, :]
    backward = matrices[..., :1, :, :, :] @ inverses
    loops = backward @ forward[..., :1, :, :]
    first, eigenvalues = shared_eigenvectors(loops.reshape([*loops.shape[:-4], -1, *loops.shape[-2:]]), rank)
    carried = forward @ first[..., None, None, :, :]
    return (carried / carried.sum(axis=-2, keepdims=True)).mean(axis=-3), eigenvalues


def matched_rates(matrices: Array, inverses: Array, rank: int) -> tuple[Array, Array]:
    """Where M[s,t] = B[s] · diagonal[s,t] · G[s]: each B[s], in the orders under which the sums vary least.

    Axes as for `cycle_rates`. The steps of the second result are the margins by which the eigenvalues, and
    the best orders and the next best, are told apart.
    """
    contexts = matrices.shape[-4]
    operators = np.moveaxis(matrices @ inverses[..., :1, :, :], -4, 0)
    vectors, eigenvalues = zip(*(shared_eigenvectors(each, rank) for each in operators), strict=True)
    rates, orders = np.stack(vectors, axis=-3), matchings(contexts, rank)
    weights = np.linalg.pinv(np.nan_to_num(rates)) @ matrices.sum(axis=-1).mT
    changes = weights - weights.mean(axis=-1, keepdims=True)
    misfits = np.linalg.norm(sum(changes[..., s, orders[:, s], :] for s in range(contexts)), axis=(-2, -1))
    best, second = misfits.reshape(-1, len(orders))[0].argsort()[:2]
    margins = [
        misfits[..., [best]] * 0,
        misfits[..., [second]] - misfits[..., [best]],
        *map(np.diff, eigenvalues),
    ]
    chosen = orders[misfits.argmin(axis=-1)][..., None, :]
    return np.take_along_axis(rates, chosen, axis=-1), np.concatenate(margins, axis=-1).cumsum(axis=-1)


def matchings(contexts: int, rank: int) -> NDArray[np.intp]:
    """Each way to order a link's states in every context, with the first context left as it is."""
    if not can_match(contexts, rank):
        raise InputError(f"{rank} hidden states in {contexts} strata can be matched in too many ways to try")
    return np.array(list(product([range(rank)], *[list(permutations(range(rank)))] * (contexts - 1))))


def can_match(contexts: int, rank: int) -> bool:
    return min(contexts, rank) > 1 and (contexts - 1) * math.lgamma(rank + 1) <= math.log(MOST_MATCHINGS)


def aligned(bases: Array, carried: int) -> Array:
    """Each family of bases after the change that brings it nearest the first along `carried` leading axes.

    The change is free, and without it resamples would differ by more than their noise.
    """
    stacked = bases.reshape([*bases.shape[:-3], -1, bases.shape[-1]])
    defined = np.nan_to_num(stacked)
    return np.asarray(stacked @ np.linalg.pinv(defined) @ defined[(0,) * carried]).reshape(bases.shape)


def invariant_basis(matrices: Array, projections: Array, instruments: int) -> tuple[Array, Array]:
    """Bases B[s] of the column spaces such that Σ_s B[s]⁺ M[s] is the same at all values of the instruments.

    The last axes are s, rows and columns, and the instruments vary slowest along the columns.
    `projections` are the transposed orthonormal bases. Also returned: the largest singular value that
    must vanish, and the least that must not.
    """
    *stacks, contexts, rank, _ = projections.shape
    coordinates = (projections @ matrices).reshape([*stacks, contexts * rank, instruments, -1])
    changes = (coordinates - coordinates.mean(axis=-2, keepdims=True)).reshape([*stacks, contexts * rank, -1])
    vectors, singular, _ = np.linalg.svd(np.nan_to_num(changes))
    singular = np.concatenate([singular, np.zeros([*stacks, contexts * rank])], axis=-1)
    steady = vectors[..., -rank:].reshape([*stacks, contexts, rank, rank]).mT
    edge = (contexts - 1) * rank
    return projections.mT @ np.linalg.pinv(steady), singular[..., [edge, edge - 1]]
