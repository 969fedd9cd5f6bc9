"""The rank that each matrix of a formula needs, and its pseudoinverse at that rank."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from idme_asp.errors import InputError
from idme_asp.expression.tree import Expression, Proportion, Rates, Solution, Solve
from idme_asp.numeric.matrices import NEGLIGIBLE, Decomposition, Mask, least_gap
from idme_asp.numeric.table import Array, Table

Inverting = Solve | Rates | Solution | Proportion


def least_states(variables: Sequence[str], sizes: Mapping[str, int]) -> int:
    """The joint states, with two for each variable of unknown size."""
    return math.prod(sizes.get(name, 2) for name in variables)


class Inverter:
    """Holds the tables computed so far. It judges ranks as if they were exact; estimators allow for noise."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self.sizes = sizes
        self.tables: dict[Expression, Table] = {}
        self.ranks: dict[Expression, int] = {}  # the largest rank in each node's family of matrices

    def needed_rank(self, node: Inverting, matrices: Array) -> int | None:
        """The rank that the node's condition asks for. A link of unknown size fills the smaller side,
        if it fits there at all."""
        if isinstance(node, Solution):
            return None if node.nullity is None else matrices.shape[-1] - node.nullity
        if isinstance(node, Proportion):
            return int(matrices.shape[-1])
        if not node.link:
            return None
        sizes = {**self.sizes, **self.tables[node.matrix].sizes}
        least = least_states(node.link, sizes)
        return least if all(name in sizes for name in node.link) else max(least, min(matrices.shape[-2:]))

    def has_rank(self, node: Inverting, family: Sequence[str], parts: Decomposition, rank: int) -> Mask:
        return np.asarray(parts.nonzero.sum(axis=-1) >= rank)

    def has_gaps(self, node: Rates, eigenvalues: Array) -> Mask:
        return np.asarray(least_gap(eigenvalues) > 1e3 * NEGLIGIBLE)

    def invert(self, node: Inverting, family: Sequence[str], matrices: Array) -> tuple[Array, Array]:
        parts = Decomposition.of(matrices)
        self.ranks[node] = int(parts.nonzero.sum(axis=-1).max(initial=0))
        rank = self.needed_rank(node, matrices)
        usable = parts.defined & self.has_rank(node, family, parts, rank) if rank else parts.defined
        return parts.inverse_halves(rank, usable)

    def shape(self, variables: Sequence[str]) -> list[int]:
        for name in variables:
            if name not in self.sizes:
                raise InputError(f"the formula needs the number of states of {name!r}; declare it in states")
        return [self.sizes[name] for name in variables]
