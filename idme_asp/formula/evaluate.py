"""The value of a formula on tables of probabilities."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from idme_asp.errors import EvaluationError, InputError, RankError
from idme_asp.formula.leaves import leaf_table
from idme_asp.formula.table import Array, Table, contract, divide, joint_sizes
from idme_asp.formula.tree import (
    AnyValue,
    Equation,
    ErrorRates,
    Expression,
    Probability,
    Product,
    Quotient,
    Solution,
    Solve,
    Sum,
    Unknown,
    walk,
)

if TYPE_CHECKING:
    from idme_asp.formula.formula import Formula

# Singular values below this share of the largest are rounding error.
NEGLIGIBLE = 1e-11
# No variable has a name with a NUL, so these axes clash with none.
CELL, ROW, COLUMN = "\0cell", "\0row ", "\0column "


class Evaluator:
    """Computes the table of each node once. A cell without a value is NaN.

    Leaves may carry axes that are no variables, such as one for resamples; these pass through.
    """

    def __init__(self, leaf: Callable[[Probability], Table], sizes: Mapping[str, int]) -> None:
        self.leaf = leaf
        self.sizes = sizes
        self.tables: dict[Expression, Table] = {}
        self.failed: list[Expression] = []  # the nodes whose condition fails at some value

    def value(self, root: Expression) -> Table:
        for node in walk(root):
            if node not in self.tables:
                self.tables[node] = self._compute(node)
        return self.tables[root]

    def _compute(self, node: Expression) -> Table:
        tables = self.tables
        match node:
            case Probability():
                return self.leaf(node)
            case Product(factors):
                return contract(tables[factor] for factor in factors)
            case Quotient(numerator, denominator):
                return divide(tables[numerator], tables[denominator])
            case Sum(variables, body):
                return tables[body].summed(variables)
            case AnyValue():
                return self.pool(node)
            case Solve():
                return self._solve(node)
            case ErrorRates():
                return self._error_rates(node)
            case Unknown(variables):
                # Along CELL: each unit table, then the zero table, which shows an equation's constant.
                shape = [self.sizes[name] for name in variables]
                cells = math.prod(shape)
                return Table([*variables, CELL], np.eye(cells, cells + 1).reshape([*shape, cells + 1]))
            case Equation(left, right):
                axes = list(joint_sizes([tables[left], tables[right]]))
                return Table(axes, tables[left].along(axes) - tables[right].along(axes))
            case Solution():
                return self._solution(node)
        raise TypeError(node)

    def pool(self, node: AnyValue) -> Table:
        """The mean over the values at which the body has a value."""
        body = self.tables[node.body]
        defined = ~np.isnan(body.values)
        total = Table(body.variables, np.where(defined, body.values, 0.0)).summed(node.variables)
        return divide(total, Table(body.variables, defined).summed(node.variables))

    def link_rank(self, link: Sequence[str], matrices: Array) -> int:
        """The states of the link; if they are not known, the smaller side of the matrix."""
        if all(name in self.sizes for name in link):
            return math.prod(self.sizes[name] for name in link)
        return min(matrices.shape[-2:])

    def pseudoinverse(self, node: Expression, matrices: Array, rank: int | None) -> Array:
        """Each matrix's pseudoinverse, cut at `rank` if one is needed, and NaN where it falls short."""
        undefined = np.isnan(matrices).any(axis=(-2, -1))
        u, singular, vt = np.linalg.svd(np.nan_to_num(matrices), full_matrices=False)
        kept = singular > NEGLIGIBLE * singular[..., :1]
        if rank is not None:
            short = (kept.sum(axis=-1) < rank) & ~undefined
            if short.any():
                self.failed.append(node)
            undefined = undefined | short
            kept[..., rank:] = False
        inverse = (vt.mT * (kept / np.where(kept, singular, 1.0))[..., None, :]) @ u.mT
        return np.where(undefined[..., None, None], np.nan, inverse)

    def _solve(self, node: Solve) -> Table:
        matrix = self.tables[node.matrix]
        family = [name for name in matrix.variables if name not in node.rows + node.columns]
        matrices = as_matrices(matrix, family, node.rows, node.columns)
        inverses = self.pseudoinverse(
            node, matrices, self.link_rank(node.link, matrices) if node.link else None
        )
        rows = {name: ROW + name for name in node.rows if node.right is not None}
        columns = {name: COLUMN + name for name in node.columns if node.left is not None}
        axes = [*family, *node.columns, *node.rows]
        inverse = Table(axes, inverses.reshape([matrix.sizes[name] for name in axes])).renamed(rows | columns)
        sides = [
            self.tables[s].renamed(c) for s, c in ((node.left, columns), (node.right, rows)) if s is not None
        ]
        return contract([inverse, *sides], [*rows.values(), *columns.values()])

    def _error_rates(self, node: ErrorRates) -> Table:
        joint = self.tables[node.joint]
        carried = [name for name in joint.variables if name not in node.joint.free]
        probes = [name for name in joint.variables if name not in (*carried, *node.rows, *node.columns)]
        family = carried + probes
        matrices = as_matrices(self.tables[node.matrix], family, node.rows, node.columns)
        rank = self.link_rank(node.link, matrices)
        operators = as_matrices(joint, family, node.rows, node.columns) @ self.pseudoinverse(
            node, matrices, rank
        )
        operators = operators.reshape([*operators.shape[: len(carried)], -1, *operators.shape[-2:]])
        rates = shared_eigenvectors(operators, rank)
        if np.isnan(rates).any():
            self.failed.append(node)
        shape = [joint.sizes[name] for name in (*carried, *node.rows)]
        return Table([*carried, *node.rows, *node.link], rates.reshape([*shape, rank]))

    def _solution(self, node: Solution) -> Table:
        sizes = joint_sizes(self.tables[equation] for equation in node.equations)
        variables = frozenset().union(*(equation.free for equation in node.equations))
        carried = [name for name in sizes if name != CELL and name not in variables]
        blocks = []
        for equation in node.equations:
            block = as_matrices(self.tables[equation], carried, sorted(equation.free), [CELL])
            blocks.append(np.broadcast_to(block, [*(sizes[name] for name in carried), *block.shape[-2:]]))
        stacked = np.concatenate(blocks, axis=-2)
        constants = stacked[..., -1:]
        system = stacked[..., :-1] - constants
        inverse = self.pseudoinverse(
            node, system, None if node.nullity is None else system.shape[-1] - node.nullity
        )
        target = self.tables[node.target]
        axes = sorted(node.free)
        weights = as_matrices(target, [], axes, [CELL])[..., :-1]
        values = -weights @ inverse @ constants
        if node.nullity is None and np.abs(weights @ inverse @ system - weights).max() > 1e-6:
            self.failed.append(node)
            values = np.full_like(values, np.nan)
        return Table(
            [*carried, *axes], values.reshape([*values.shape[:-2], *(target.sizes[n] for n in axes)])
        )


def as_matrices(table: Table, family: Sequence[str], rows: Sequence[str], columns: Sequence[str]) -> Array:
    values = table.along([*family, *rows, *columns])
    height = math.prod(values.shape[len(family) : len(family) + len(rows)])
    return values.reshape([*values.shape[: len(family)], height, -1])


def shared_eigenvectors(operators: Array, rank: int) -> Array:
    """The `rank` eigenvectors, scaled to sum to 1, that the matrices along the third last axis share.

    Of a few fixed mixtures of the matrices, the one whose eigenvalues lie farthest apart is decomposed.
    """
    defined = ~np.isnan(operators).any(axis=(-2, -1), keepdims=True)
    operators = np.where(defined, operators, 0.0)
    if operators.shape[-1] < rank:
        return np.full([*operators.shape[:-3], operators.shape[-1], rank], np.nan)
    basis = np.linalg.svd(operators.sum(axis=-3))[0][..., :rank]
    small = basis.mT[..., None, :, :] @ operators @ basis[..., None, :, :]
    weights = np.random.default_rng(0).standard_normal((8, small.shape[-3]))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    values, vectors = np.linalg.eig(np.einsum("mp,...pij->...mij", weights, small))
    gaps = np.diff(np.sort(values.real, axis=-1), axis=-1).min(axis=-1)
    best = np.take_along_axis(vectors.real, gaps.argmax(axis=-1)[..., None, None, None], axis=-3)[
        ..., 0, :, :
    ]
    rates = basis @ best
    totals = rates.sum(axis=-2, keepdims=True)
    usable = (gaps.max(axis=-1) > 1e3 * NEGLIGIBLE)[..., None, None] & (totals != 0)
    return np.asarray(rates / np.where(usable, totals, np.nan))


def evaluate(formula: "Formula", tables: Mapping[str, Table]) -> Table:
    sizes = dict(formula.states)
    for table in tables.values():
        sizes |= {name.rstrip("*"): size - name.endswith("*") for name, size in table.sizes.items()}

    def leaf(node: Probability) -> Table:
        source = formula.sources[node.source]
        if source.text not in tables:
            raise InputError(f"no table for {source.text!r}")
        return leaf_table(node, source, tables[source.text], formula.missing)

    evaluator = Evaluator(leaf, sizes)
    value = evaluator.value(formula.expression)
    if np.isnan(value.values).any():
        raise RankError("rank") if evaluator.failed else EvaluationError("zero")
    axes = formula.query.axes
    return Table(axes, np.broadcast_to(value.along(axes), [sizes.get(name, 1) for name in axes]).copy())
