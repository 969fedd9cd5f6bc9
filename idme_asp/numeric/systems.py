"""Stacks of systems of equations in the cells of an unknown table."""

from collections.abc import Iterable, Sequence

import numpy as np

from idme_asp.expression.tree import Expression, Proportion, Solution
from idme_asp.numeric.inversion import Inverter
from idme_asp.numeric.matrices import as_matrices
from idme_asp.numeric.table import Array, Table, joint_sizes

# Axes over the unknown's cells; a proportion has both. No variable has a name with a NUL.
CELL, OTHER_CELL = "\0cell", "\0other cell"


def solution_table(inverter: Inverter, node: Solution) -> Table:
    parts = (*node.equations, node.target)
    variables = frozenset([CELL, OTHER_CELL]).union(*(part.free for part in parts))
    sizes = joint_sizes(inverter.tables[part] for part in parts)
    carried = [name for name in sizes if name not in variables]

    def stacked(chosen: Iterable[Expression], cells: Sequence[str]) -> Array:
        blocks = (as_matrices(inverter.tables[part], carried, sorted(part.free), cells) for part in chosen)
        stacks = [sizes[name] for name in carried]
        return np.concatenate([np.broadcast_to(b, [*stacks, *b.shape[-2:]]) for b in blocks], axis=-2)

    proportions = [equation for equation in node.equations if isinstance(equation, Proportion)]
    system, constants = affine(stacked((e for e in node.equations if e not in proportions), [CELL]))
    weights, offsets = affine(stacked([node.target], [CELL]))
    first, second = inverter.invert(node, carried, system)
    solution, rank = -first @ (second @ constants), inverter.needed_rank(node, system)
    if proportions:
        directions = null_basis(first @ (second @ system), rank or inverter.ranks[node])
        products, constants = in_products(stacked(proportions, [CELL, OTHER_CELL]), directions, solution)
        first, second = inverter.invert(proportions[0], carried, products)
        solution = solution - directions @ (first @ (second @ constants))[..., : directions.shape[-1], :]
    values = offsets + weights @ solution
    if rank is None and not proportions:
        unfixed = np.abs(weights @ first @ (second @ system) - weights).max(axis=-1, keepdims=True) > 1e-6
        values = np.where(unfixed, np.nan, values)
    axes = [*carried, *sorted(node.free)]
    sizes |= inverter.tables[node.target].sizes
    return Table(axes, values.reshape([sizes[name] for name in axes]))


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
