"""Exact values of terms in one random model, modulo a prime.

The model is built only on the variables that the terms involve, so the cost does not grow with the graph.
"""

import math
from collections.abc import Iterable, Sequence

import flint
import numpy as np
from numpy.typing import NDArray

from idme_asp.errors import TooLargeError
from idme_asp.problem.bits import members
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term

PRIME = 2**31 - 1  # the product of two residues fits 64 bits
LARGEST_TABLE = 2**21
Residues = NDArray[np.int64]
Factor = tuple[tuple[int, ...], Residues]  # axes in rising order; confounders are numbered below 0


class ModularModel:
    """Mechanisms for the variables of some terms. Free variables outside `varying` stay at one state."""

    def __init__(
        self, graph: Graph, terms: Iterable[Term], varying: int, sizes: Sequence[int], confounder_states: int
    ) -> None:
        variables = 0
        for term in terms:
            variables |= term.variables
            varying |= term.outcomes | term.summed
        self._random = np.random.default_rng(0)
        self._sizes = {number: sizes[number] for number in members(varying)}
        self._confounders: dict[int, list[int]] = {number: [] for number in members(variables)}
        self._priors: dict[int, Factor] = {}
        for first in self._confounders:
            for second in members(graph.siblings[1 << first] & variables & (1 << first) - 1):
                confounder = -1 - len(self._priors)
                self._sizes[confounder] = confounder_states
                self._priors[confounder] = self._mechanism(confounder, [])
                self._confounders[first].append(confounder)
                self._confounders[second].append(confounder)
        self._mechanisms = {
            number: self._mechanism(number, [*confounders, *members(graph.parents[1 << number] & varying)])
            for number, confounders in self._confounders.items()
        }

    def _mechanism(self, variable: int, parents: list[int]) -> Factor:
        """A variable that stays at one state needs no axis, and no sum to 1."""
        axes = (*sorted(parents), variable) if variable in self._sizes else tuple(sorted(parents))
        table = self._random.integers(1, PRIME, self._shape(axes, axes))
        if variable in self._sizes:
            table[..., -1] = (1 - table[..., :-1].sum(axis=-1)) % PRIME
        return axes, table

    def _shape(self, axes: Sequence[int], among: Sequence[int]) -> list[int]:
        shape = [self._sizes[axis] if axis in axes else 1 for axis in among]
        if math.prod(shape) > LARGEST_TABLE:
            raise TooLargeError
        return shape

    def _multiply(self, factors: Sequence[Factor]) -> Factor:
        axes = tuple(sorted({axis for own, _ in factors for axis in own}))
        product = np.ones(self._shape(axes, axes), dtype=np.int64)
        for own, table in factors:
            product = product * table.reshape(self._shape(own, axes)) % PRIME
        return axes, product

    def values(self, term: Term, order: Sequence[int]) -> Residues:
        """The term's table with these axes, of length 1 where it does not depend on them."""
        own = members(term.variables)
        confounders = {confounder for number in own for confounder in self._confounders[number]}
        factors = [self._mechanisms[number] for number in own] + [
            self._priors[c] for c in sorted(confounders)
        ]
        rest = sorted({*confounders, *members(term.summed)})
        while rest:
            variable = min(
                rest, key=lambda v: len({axis for axes, _ in factors if v in axes for axis in axes})
            )
            axes, table = self._multiply([factor for factor in factors if variable in factor[0]])
            factors = [factor for factor in factors if variable not in factor[0]]
            factors.append(
                (tuple(a for a in axes if a != variable), table.sum(axis=axes.index(variable)) % PRIME)
            )
            rest.remove(variable)
        axes, table = self._multiply(factors)
        if term.conditions:
            totals = table.sum(axis=tuple(map(axes.index, members(term.outcomes))), keepdims=True)
            table = table * reciprocals(totals % PRIME) % PRIME
        table = table[tuple(slice(None) if axis in order else 0 for axis in axes)]
        kept = [axis for axis in axes if axis in order]
        return np.transpose(table, [kept.index(a) for a in order if a in kept]).reshape(
            self._shape(kept, order)
        )

    def grouped(self, term: Term, groups: Sequence[int]) -> Residues:
        """The term's table with an axis for the joint states of each group."""
        order = [number for group in groups for number in members(group)]
        table = np.broadcast_to(self.values(term, order), self._shape(order, order))
        return table.reshape(
            [math.prod(self._sizes[number] for number in members(group)) for group in groups]
        )


def reciprocals(residues: Residues) -> Residues:
    inverted = [pow(value, -1, PRIME) if value else 0 for value in residues.ravel().tolist()]
    return np.array(inverted, dtype=np.int64).reshape(residues.shape)


def rank_of(matrix: Residues) -> int:
    return int(flint.nmod_mat(len(matrix), matrix.shape[1], matrix.ravel().tolist(), PRIME).rank())


def kernel_within(basis: Residues, images: Residues) -> Residues:
    """A basis of the combinations of `basis` columns whose columns of `images` add up to zero."""
    both, count = np.concatenate([images[images.any(axis=1)], basis]), -len(basis)
    while (nonzero := both[:count].any(axis=1)).any():
        both = both[nonzero.argmax() :]
        pivot = both[0].argmax()
        both = (both - both[:, [pivot]] * (both[0] * pow(int(both[0, pivot]), -1, PRIME) % PRIME)) % PRIME
    kept = both[count:]
    return kept[:, kept.any(axis=0)]


def rank_beyond(table: Residues, span: Residues | None) -> int:
    """The rank along the first axis, once the rows of `span`, or else constants, are taken off the last."""
    if (size := table.shape[-1]) * max(size * size, table.size) > LARGEST_TABLE * 16:
        raise TooLargeError
    normals = kernel_within(
        np.eye(size, dtype=np.int64), np.ones((1, size), np.int64) if span is None else span
    )
    rest = sum(table[..., [at]] * normals[at] % PRIME for at in range(size)) % PRIME
    return rank_of(np.reshape(rest, (len(table), -1)))


def exact_table(
    graph: Graph, term: Term, groups: Sequence[int], sizes: Sequence[int], confounder_states: int
) -> Residues | None:
    """The term with an axis for each group, and all else at one state. None if that is too large."""
    try:
        return ModularModel(graph, [term], sum(groups), sizes, confounder_states).grouped(term, groups)
    except TooLargeError:
        return None
