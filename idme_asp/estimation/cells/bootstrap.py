"""Formulas evaluated on the data and on all their resamples at once.

What the data cannot support becomes NaN, at the data and in every resample. The gap then spreads to just
those cells of the answer that depend on it, and pooling steps around it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from idme_asp.data.dataset import Dataset, Need
from idme_asp.estimation.cells.pooling import people_in_strata, pooled
from idme_asp.estimation.cells.ranks import CERTAINTY, generic_ranks, joint_noise, noise
from idme_asp.estimation.cells.support import line_weights, strata_of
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
from idme_asp.formula import Formula
from idme_asp.inference.resampling import RESAMPLE, Resampler
from idme_asp.numeric.evaluate import spread
from idme_asp.numeric.evaluator import Evaluator, Inverting
from idme_asp.numeric.matrices import Decomposition, Mask
from idme_asp.numeric.systems import CELL
from idme_asp.numeric.table import Array, Table, divide, multiply
from idme_asp.problem.problem import Problem

ROUNDING = 1e-9
# Large tables take their resamples in rounds. The first round also decides on ranks.
CELLS_A_ROUND, LEAST_FIRST_ROUND = 2**22, 100
# What rounding to two decimals may add to a singular value of published probabilities, for each cell's root.
PUBLISHED_NOISE = 0.005


class RankTest(NamedTuple):
    """Each array has an axis for each variable of `family`."""

    family: tuple[str, ...]
    rank: int
    singular: Array
    noise: Array  # at singular value number `rank`
    passed: Mask
    exceeded: Mask  # a further singular value stands out from the noise too


class Bootstrap(Evaluator):
    """`values` has an array for each formula: over its query's axes, and then the data and the resamples."""

    def __init__(
        self, data: Dataset, problem: Problem, formulas: Sequence[Formula], resamples: int, seed: int
    ) -> None:
        super().__init__(lambda leaf: data.leaf(leaf, self._counts), problem.states)
        self.data = data
        nodes = dict.fromkeys(node for formula in formulas for node in walk(formula.expression))
        self.rank_tests: dict[Expression, RankTest] = {}
        self.gap_tests: dict[Expression, tuple[float, float]] = {}  # least gap of eigenvalues, and its noise
        self.impossible: dict[Expression, Table] = {}  # values that no probability can have, and else 0
        self._divisors = {factor for node in nodes for factor in build.parts(node)[1]}
        self._generic_ranks = generic_ranks(problem, nodes)
        self._counts: dict[Need, Table] = {}

        strata = {each for formula in formulas for each in strata_of(formula, data)}
        resampler = Resampler(data, seed, [formula.query for formula in formulas], strata)
        self.fewest_clusters = resampler.fewest_clusters
        cells = resampler.cells + sum(
            math.prod(self.sizes.get(name, 2) for name in node.unknown.variables) ** 2 * len(node.equations)
            for node in nodes
            if isinstance(node, Solution)
        )
        step = max(CELLS_A_ROUND // max(cells, 1), 4)
        decides = any(isinstance(node, Inverting) for node in nodes)
        rounds: list[list[Array]] = []
        while resamples:
            number = min(resamples, max(step, LEAST_FIRST_ROUND) if decides and not rounds else step)
            self.tables, self._counts = {}, resampler.draw(number)
            rounds.append([self._answer(formula, number)[..., bool(rounds) :] for formula in formulas])
            resamples -= number
        self.values = [np.concatenate(parts, axis=-1) for parts in zip(*rounds, strict=True)]
        self.tables = {node: table.at({RESAMPLE: 0}) for node, table in self.tables.items()}

    def _answer(self, formula: Formula, resamples: int) -> Array:
        query = formula.query
        sizes = {axis: self.sizes.get(query.variable_of(axis), 1) for axis in query.axes}
        return spread(self.value(formula.expression), [*sizes, RESAMPLE], sizes | {RESAMPLE: 1 + resamples})

    def compute(self, node: Expression) -> Table:
        table = self._solved(node) if isinstance(node, Solve) else super().compute(node)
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

    def _solved(self, node: Solve) -> Table:
        """With the thin lines of a wide matrix scaled down, on both sides of the product that they enter."""
        kept = dict(self.tables)
        if node.link and isinstance(node.matrix, Probability) and not self.data.is_exact(node.matrix.source):
            rank = math.prod(self.sizes.get(name, 2) for name in node.link)
            for names, side in ((node.columns, node.left), (node.rows, node.right)):
                if side and (weights := line_weights(node.matrix, names, rank, self.data)):
                    self.tables |= {part: multiply(kept[part], weights) for part in (node.matrix, side)}
        table = super().compute(node)
        self.tables.update(kept)
        return table

    def state(self, name: str, label: str, size: int) -> int:
        return self.data.state(name, label) if name in self.data.labels else super().state(name, label, size)

    def gaps(self, table: Table) -> Table:
        return super().gaps(table.at({RESAMPLE: 0}))

    def pool(self, node: AnyValue) -> Table:
        """A stratum weighs as its people do, and less if its matrices are near to singular."""
        weights = [people_in_strata(node, self.data, self._counts)]
        for part in walk(node.body):
            if (test := self.rank_tests.get(part)) and set(test.family).intersection(node.variables):
                least = test.singular[..., min(test.rank, test.singular.shape[-1]) - 1]
                magnified = Table(test.family, np.maximum(least, ROUNDING) ** -2.0)
                weights.append(divide(Table((), 1), magnified.summed(set(test.family) - set(node.variables))))
        return pooled(node, self.tables, weights)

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
            level = noise(matrices, rank) if rank <= singular.shape[-1] else np.inf
            further = joint_noise(matrices, rank + 1) if rank < singular.shape[-1] else np.inf
            floor = ROUNDING if axis is not None else PUBLISHED_NOISE * math.prod(matrices.shape[-2:]) ** 0.5
            passed = padded[..., rank - 1] > np.maximum(level, ROUNDING * padded[..., 0])
            exceeded = padded[..., rank] > np.maximum(further, floor)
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
