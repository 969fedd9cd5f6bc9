"""A random model modulo a prime, with the derivatives of its distributions in random directions.

The coordinates are the c-factors themselves. For a district S, a set that bidirected edges connect, Q[S] is
any table over S and its parents whose sum over a member without children in S is Q of the other members.
Confounders with enough states reach an open set of such tables, so the cells that these sums leave open are
free parameters.

An array here has an axis for each variable, of length 1 where it does not depend on it. Along one more, last,
axis come the value and then its derivatives.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from idme_asp.models.model import recording
from idme_asp.problem.bits import singletons
from idme_asp.problem.graph import Graph

Residues = NDArray[np.int64]


class Observable(NamedTuple):
    """A distribution as a c-factor that is summed, normalised and pinned. Each `x*` has a bit of its own."""

    variables: int
    outcomes: int
    summed: int
    normalised: bool = False
    pins: tuple[tuple[int, int], ...] = ()  # variable, number of its state
    records: tuple[tuple[int, int, int], ...] = ()  # indicator, x, x*


def districts(graph: Graph, variables: int) -> list[int]:
    """The largest subsets that bidirected edges connect."""
    found = []
    while variables:
        found.append(graph.siblings.reach(variables & -variables, variables))
        variables &= ~found[-1]
    return found


def sinks(graph: Graph, variables: int) -> list[int]:
    return singletons(variables & ~graph.parents[variables])


class Tangents:
    """`sizes` gives each variable that needs an axis its states. The districts in `fixed` do not move.

    The prime must be below 2**31, so that a sum of two products fits in 64 bits.
    """

    def __init__(
        self, graph: Graph, sizes: Mapping[int, int], fixed: Collection[int], directions: int, prime: int
    ) -> None:
        self.graph, self.sizes, self.fixed, self.prime = graph, sizes, fixed, prime
        self.axis = {bit: number for number, bit in enumerate(sizes)}
        self.depth = 1 + directions
        self.generator = np.random.default_rng(prime)
        one = np.zeros(self._shape(0), np.int64)
        one[..., 0] = 1
        self.c_factors = {0: one}

    def gradients(self, view: Observable) -> Residues:
        """A row for each cell of the distribution: its derivatives, up to a factor that is not zero."""
        table = self.c_factor(view.variables)
        for record in view.records:
            table = table * self._recording(record)
        if view.summed:
            table = self.summed(table, view.summed)
        if view.normalised:
            total = self.summed(table, view.outcomes)
            rows = (table[..., 1:] * total[..., :1] - table[..., :1] * total[..., 1:]) % self.prime
        else:
            rows = table[..., 1:]
        pins = dict(view.pins)
        wanted = np.zeros(rows.shape[:-1], bool)
        wanted[self._cells({b: n for b, n in view.pins if rows.shape[self.axis[b]] > 1})] = True
        if not any(bit & view.outcomes for bit in pins):
            # The cells sum to 1, so the last one adds nothing.
            wanted[self._cells(dict.fromkeys(singletons(view.outcomes), -1))] = False
        return np.asarray(rows[wanted])

    def combinations(self, rows: Residues, count: int) -> Residues:
        """Random linear combinations of the rows. Halves of residues multiply exactly as floats."""
        weights = self.generator.integers(self.prime, size=(count, len(rows)))
        (high, low), (top, bottom) = (np.array(np.divmod(m, 2**16), np.float64) for m in (weights, rows))
        total = np.zeros((count, rows.shape[1]), np.int64)
        for part in (high @ top, high @ bottom + low @ top, low @ bottom):
            total = (total * 2**16 + part.astype(np.int64)) % self.prime
        return total

    def c_factor(self, variables: int) -> Residues:
        if variables not in self.c_factors:
            first = self.graph.siblings.reach(variables & -variables, variables)
            if first == variables:
                table = self._district(variables)
            else:
                table = self.times(self.c_factor(first), self.c_factor(variables & ~first))
            self.c_factors[variables] = table
        return self.c_factors[variables]

    def times(self, a: Residues, b: Residues) -> Residues:
        table = a * b[..., :1]
        table[..., 1:] += a[..., :1] * b[..., 1:]
        table %= self.prime
        return table

    def _district(self, district: int) -> Residues:
        table = self.generator.integers(self.prime, size=self._shape(district | self.graph.parents[district]))
        if district in self.fixed:
            table[..., 1:] = 0
        for sink in sinks(self.graph, district):
            along = table.swapaxes(0, self.axis[sink])
            whole = self.c_factor(district & ~sink).swapaxes(0, self.axis[sink])[0]
            along[-1] = (whole - along[:-1].sum(axis=0)) % self.prime
        return table

    def _recording(self, record: tuple[int, int, int]) -> Residues:
        rule = recording(self.sizes[record[1]]).transpose(np.argsort([self.axis[bit] for bit in record]))
        return rule.reshape([*self._shape(sum(record))[:-1], 1])

    def summed(self, table: Residues, variables: int) -> Residues:
        axes = tuple([self.axis[bit] for bit in singletons(variables)])
        total: Residues = table.sum(axis=axes, keepdims=True) % self.prime
        return total

    def _shape(self, variables: int) -> list[int]:
        return [*(size if bit & variables else 1 for bit, size in self.sizes.items()), self.depth]

    def _cells(self, states: Mapping[int, int]) -> tuple[int | slice, ...]:
        return tuple([states.get(bit, slice(None)) for bit in self.sizes])
