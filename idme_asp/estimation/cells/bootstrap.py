"""Formulas evaluated on the data and on all their resamples at once.

What the data cannot support becomes NaN, at the data and in every resample. The gap then spreads to just
those cells of the answer that depend on it, and pooling steps around it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from idme_asp.data.dataset import Counts, Data
from idme_asp.data.margins import RESAMPLE
from idme_asp.estimation.cells.ranks import CERTAINTY, generic_ranks, noise
from idme_asp.expression import build
from idme_asp.expression.tree import (
    AnyValue,
    Expression,
    InvariantBasis,
    Probability,
    Quotient,
    Rates,
    Solution,
    Solve,
    walk,
)
from idme_asp.numeric.evaluate import spread
from idme_asp.numeric.evaluator import Evaluator, Inverting, weighted_mean
from idme_asp.numeric.matrices import Decomposition, Mask
from idme_asp.numeric.systems import CELL
from idme_asp.numeric.table import Array, Table, divide

ROUNDING = 1e-9
# Large tables take their resamples in rounds. The first round also decides on ranks and pooling weights.
CELLS_A_ROUND, LEAST_FIRST_ROUND = 2**22, 100


class RankTest(NamedTuple):
    """Each array has an axis for each variable of `family`."""

    family: tuple[str, ...]
    rank: int
    singular: Array
    noise: Array  # at singular value number `rank`
    passed: Mask
    exceeded: Mask  # a further singular value stands out from the noise too


class Bootstrap(Evaluator):
    def __init__(self, data: Data, roots: Sequence[Expression], resamples: int, seed: int) -> None:
        problem = data.with_states
        super().__init__(lambda leaf: data.leaf(leaf, self._counts), problem.states)
        self.data = data
        nodes = dict.fromkeys(node for root in roots for node in walk(root))
        self.rank_tests: dict[Expression, RankTest] = {}
        self.gap_tests: dict[Expression, tuple[float, float]] = {}  # least gap of eigenvalues, and its noise
        self.impossible: dict[Expression, Table] = {}  # values that no probability can have, and else 0
        self._divisors = {factor for node in nodes for factor in build.parts(node)[1]}
        self._generic_ranks = generic_ranks(problem, nodes)
        self._weights: dict[Expression, Table] = {}
        self._counts: Counts = {}

        cells = sum(max(len(m.entries), m.counts.values.size) for m in data.margins.values())
        cells += sum(
            math.prod(self.sizes.get(name, 2) for name in node.unknown.variables) ** 2 * len(node.equations)
            for node in nodes
            if isinstance(node, Solution)
        )
        step = max(CELLS_A_ROUND // max(cells, 1), 4)
        decides = any(isinstance(node, Inverting | AnyValue) for node in nodes)
        generator, axes = np.random.default_rng(seed), [*problem.query.axes, RESAMPLE]
        rounds: list[list[Array]] = []
        while resamples:
            number = min(resamples, max(step, LEAST_FIRST_ROUND) if decides and not rounds else step)
            self.tables = {}
            self._counts = data.resample(number, generator)
            sizes = {**self.sizes, RESAMPLE: 1 + number}
            rounds.append([spread(self.value(root), axes, sizes)[..., bool(rounds) :] for root in roots])
            resamples -= number
        self.values = {
            root: np.concatenate(parts, axis=-1) for root, *parts in zip(roots, *rounds, strict=True)
        }
        self.tables = {node: table.at({RESAMPLE: 0}) for node, table in self.tables.items()}

    def compute(self, node: Expression) -> Table:
        table = super().compute(node)
        if isinstance(node, Quotient):
            # Two negative "probabilities" would make a quotient that looks fine.
            negative = self.tables[node.denominator].at({RESAMPLE: 0}).along(table.variables) < -ROUNDING
            return Table(table.variables, np.where(negative, np.nan, table.values))
        if _is_inverted_probability(node) and CELL not in table.variables:
            if node not in self.impossible:
                self.impossible[node] = _impossible(table, allows_noise=node not in self._divisors)
            found = self.impossible[node]
            withheld = Table(found.variables, found.values != 0).summed(solved_together(node))
            return Table(table.variables, np.where(withheld.along(table.variables), np.nan, table.values))
        return table

    def state(self, name: str, label: str, size: int) -> int:
        return self.data.state(name, label) if name in self.data.labels else super().state(name, label, size)

    def gaps(self, table: Table) -> Table:
        return super().gaps(table.at({RESAMPLE: 0}))

    def pool(self, node: AnyValue) -> Table:
        """Strata of counted people are merged. Other estimates are weighted by their precision."""
        body = self.tables[node.body]
        if RESAMPLE not in body.variables:
            return super().pool(node)
        if isinstance(node.body, Probability) and self.data.need_of(node.body)[1] == node.body.free:
            counts = self.data.leaf_counts(node.body, self._counts).summed(node.variables)
            if not set(node.body.outcomes).intersection([*node.variables, *dict(node.body.pins)]):
                return divide(counts, counts.summed(node.body.outcomes))
        if node not in self._weights:
            self._weights[node] = _precisions(node, body)
        return weighted_mean(body, self._weights[node], node.variables)

    def needed_rank(self, node: Inverting, matrices: Array) -> int:
        stated = super().needed_rank(node, matrices)
        return stated or self._generic_ranks.get(node) or int(min(matrices.shape[-2:]))

    def has_rank(self, node: Inverting, family: Sequence[str], parts: Decomposition, rank: int) -> Mask:
        exact = super().has_rank(node, family, parts, rank)
        # Published probabilities have no resamples, and so no noise.
        axis = family.index(RESAMPLE) if RESAMPLE in family else None

        def resamples_first(array: Array) -> Array:
            return np.stack([array, array]) if axis is None else np.moveaxis(array, axis, 0)

        if node not in self.rank_tests:
            matrices, singular = resamples_first(parts.matrices), resamples_first(parts.singular)[0]
            padded = np.concatenate([singular, np.zeros([*singular.shape[:-1], rank + 1])], axis=-1)
            level, further = (
                noise(matrices, r) if r <= singular.shape[-1] else np.inf for r in (rank, rank + 1)
            )
            passed = padded[..., rank - 1] > np.maximum(level, ROUNDING * padded[..., 0])
            exceeded = (padded[..., rank] > np.maximum(further, ROUNDING)) & (axis is not None)
            names = tuple(name for name in family if name != RESAMPLE)
            level = np.broadcast_to(level, passed.shape)
            self.rank_tests[node] = RankTest(names, rank, singular, level, passed, exceeded)
        passed = self.rank_tests[node].passed
        return exact & (passed if axis is None else np.expand_dims(passed, axis))

    def has_gaps(self, node: Rates, eigenvalues: Array) -> Mask:
        if node not in self.gap_tests:
            gaps = np.diff(np.atleast_2d(eigenvalues), axis=-1)
            levels = np.quantile(np.abs(gaps - gaps[0]), CERTAINTY, axis=0)
            worst = np.argmin(np.nan_to_num(gaps[0] / levels))
            self.gap_tests[node] = float(gaps[0, worst]), float(levels[worst])
        gap, level = self.gap_tests[node]
        return super().has_gaps(node, eigenvalues) & (gap > level)


def _impossible(table: Table, allows_noise: bool) -> Table:
    """Sampling error alone takes a rare cell a little below 0, and the intervals account for that."""
    axes = [name for name in table.variables if name != RESAMPLE]
    values = table.along([*axes, RESAMPLE])
    outside = np.stack([values < -ROUNDING, values > 1 + ROUNDING])
    is_clear = outside.mean(axis=-1) >= (CERTAINTY if allows_noise else 0)
    return Table(axes, np.where((outside[..., 0] & is_clear).any(axis=0), values[..., 0], 0))


def solved_together(node: Expression) -> Sequence[str]:
    """The variables along which the node's cells are one solution, and so stand or fall together."""
    return node.columns if isinstance(node, Solve) and node.left is None else ()


def _is_inverted_probability(node: Expression) -> bool:
    """A bridge, which has no right side, and coordinates in a basis may take any value."""
    if isinstance(node, Solve):
        return node.right is not None and not isinstance(node.matrix, InvariantBasis)
    return isinstance(node, Solution)


def _precisions(node: AnyValue, body: Table) -> Table:
    """The states of an outcome share one weight, so that pooled probabilities still add up."""
    outcomes = {name for leaf in walk(node) if isinstance(leaf, Probability) for name in leaf.outcomes}
    axes = [name for name in body.variables if name != RESAMPLE]
    values = body.along([*axes, RESAMPLE])
    variances = Table(axes, np.nan_to_num(values[..., 1:].var(axis=-1), nan=1e9))
    shared = variances.summed(outcomes.difference(node.variables)).along(axes)
    return Table(axes, np.isfinite(values[..., 0]) / (shared + 1e-30))
