"""The table that each node of a formula stands for."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from idme_asp.expression.tree import (
    Addition,
    AnyValue,
    At,
    ContextRates,
    Equation,
    ErrorRates,
    Expression,
    Indicator,
    Probability,
    Product,
    Proportion,
    Quotient,
    Raked,
    Rates,
    Renamed,
    Solution,
    Solve,
    Sum,
    Unknown,
    walk,
)
from idme_asp.numeric.bases import context_rates, error_rates
from idme_asp.numeric.inversion import Inverter
from idme_asp.numeric.inversion import Inverting as Inverting
from idme_asp.numeric.leaves import state_number
from idme_asp.numeric.matrices import (
    as_matrices,
    whole_lines,
)
from idme_asp.numeric.raking import raked
from idme_asp.numeric.systems import CELL, OTHER_CELL, solution_table
from idme_asp.numeric.table import Table, contract, divide, joint_sizes, total

INNER = "\0inner"  # no variable has a name with a NUL, so this axis clashes with none


def inputs(node: Expression) -> Sequence[Expression]:
    """The nodes that `node` is computed from. A product under a sum is not one: it may be vast."""
    if isinstance(node, Proportion):
        return node.left.children + node.right.children
    if not isinstance(node, Sum | Product):
        return node.children
    factors, rest = [], list(node.children)
    while rest:
        part = rest.pop()
        if isinstance(part, Product):
            rest += part.factors
        else:
            factors.append(part)
    return factors[::-1]


class Evaluator(Inverter):
    """Computes the table of each node once. A cell without a value is NaN or infinite.

    Leaves may carry axes that are no variables, such as one for resamples; these pass through.
    """

    def __init__(
        self,
        leaf: Callable[[Probability], Table],
        sizes: Mapping[str, int],
        labels: Mapping[str, tuple[str, ...]] | None = None,
    ) -> None:
        super().__init__(sizes)
        self.leaf = leaf
        self.labels = labels or {}

    def value(self, root: Expression) -> Table:
        stack = [root]
        with np.errstate(divide="ignore", invalid="ignore"):
            while stack:
                node = stack.pop()
                if node in self.tables:
                    continue
                if waiting := [part for part in inputs(node) if part not in self.tables]:
                    stack += [node, *waiting[::-1]]
                else:
                    if isinstance(node, Unknown) and not self.sizes.keys() >= set(node.variables):
                        self._count_hidden_states(root)
                    self.tables[node] = self.compute(node)
        return self.tables[root]

    def _count_hidden_states(self, root: Expression) -> None:
        """An undeclared hidden variable has a state for each eigenvector that the formula finds for it."""
        for node in walk(root):
            if isinstance(node, Rates) and not any(isinstance(part, Unknown) for part in walk(node)):
                found = self.value(node).sizes
                self.sizes = {**{name: found[name] for name in node.link}, **self.sizes}

    def compute(self, node: Expression) -> Table:
        parts = [self.tables[part] for part in inputs(node)]
        match node:
            case Probability():
                return self.leaf(node)
            case Product():
                return contract(parts)
            case Sum(variables):
                return contract(parts, variables)
            case Quotient():
                return divide(*parts)
            case Addition(added):
                return total(parts[: len(added)], parts[len(added) :])
            case Renamed(pairs):
                return parts[0].renamed({variable: alias for alias, variable in pairs})
            case Indicator():
                return self._indicator(node)
            case AnyValue():
                return self.pool(node)
            case At(pins):
                sizes = parts[0].sizes
                return parts[0].at({name: self.state(name, label, sizes[name]) for name, label in pins})
            case Solve():
                return self._solve(node)
            case ErrorRates():
                return error_rates(self, node)
            case ContextRates():
                return context_rates(self, node)
            case Raked(rows=rows, columns=columns):
                family = [name for name in joint_sizes(parts) if name not in rows + columns]
                table = raked(*(as_matrices(part, family, rows, columns) for part in parts))
                return Table([*family, *rows, *columns], table)
            case Unknown(variables):
                # Along CELL: each unit table, then the zero table, which shows an equation's constant.
                shape = self.shape(variables)
                cells = math.prod(shape)
                return Table([*variables, CELL], np.eye(cells, cells + 1).reshape([*shape, cells + 1]))
            case Proportion():
                a, b, c, d = parts
                return total(*([contract([x, y.renamed({CELL: OTHER_CELL})])] for x, y in ((a, b), (c, d))))
            case Equation():
                return total(parts[:1], parts[1:])
            case Solution():
                return solution_table(self, node)
        raise TypeError(node)

    def state(self, name: str, label: str, size: int) -> int:
        return state_number(name, label, size, self.labels.get(name))

    def gaps(self, table: Table) -> Table:
        return Table(table.variables, ~np.isfinite(table.values))

    def pool(self, node: AnyValue) -> Table:
        """The mean over the values at which the body has a value."""
        body = self.tables[node.body]
        return weighted_mean(body, Table(body.variables, np.isfinite(body.values)), node.variables)

    def _indicator(self, node: Indicator) -> Table:
        (size,) = self.shape([node.variable])
        states = range(size) if node.state is None else [self.state(node.variable, node.state, size)]
        values = np.zeros([size] * len(node.names))
        for state in states:
            values[(state,) * len(node.names)] = 1
        return Table(node.names, values)

    def _solve(self, node: Solve) -> Table:
        matrix = self.tables[node.matrix]
        family = [name for name in matrix.variables if name not in node.rows + node.columns]
        matrices = as_matrices(matrix, family, node.rows, node.columns)
        gaps = as_matrices(self.gaps(matrix), family, node.rows, node.columns) > 0
        # Any rows and columns that reach the link's rank will do, so empty strata may be left out.
        rows, columns = whole_lines(gaps if _has_spare_lines(node) else np.zeros_like(gaps))
        first, second = self.invert(node, family, np.where(rows & columns, matrices, 0.0))
        first, second = first * columns.mT, second * rows.mT
        halves = []
        for values, names, side in ((first, node.columns, node.left), (second.mT, node.rows, node.right)):
            axes = [*family, *names]
            half = Table([*axes, INNER], values.reshape([*(matrix.sizes[name] for name in axes), -1]))
            halves.append(half if side is None else contract([half, self.tables[side]], names))
        return contract(halves, [INNER])


def _has_spare_lines(node: Solve) -> bool:
    sides = ((node.left, node.columns), (node.right, node.rows))
    return bool(node.link) and all(side is not None or set(names) == set(node.link) for side, names in sides)


def weighted_mean(table: Table, weights: Table, variables: Sequence[str]) -> Table:
    """A cell of weight zero may be without a value."""
    along = weights.along(table.variables)
    weighted = Table(table.variables, np.where(along > 0, table.values * along, 0.0))
    return divide(weighted.summed(variables), weights.summed(variables))
