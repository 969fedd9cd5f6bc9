"""Why a cell of a formula has no value: the node and the stratum where the gap arises."""

from collections.abc import Mapping, Sequence

import numpy as np

from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import (
    Binder,
    Expression,
    Probability,
    Product,
    Quotient,
    Raked,
    Renamed,
    Solve,
    Sum,
)
from idme_asp.numeric.evaluator import inputs
from idme_asp.numeric.table import Table, contract, joint_sizes
from idme_asp.printing.layout import described, layout_of
from idme_asp.printing.notation import TEXT

Cell = dict[str, int]
Labels = Mapping[str, Sequence[str]]


def origin(tables: Mapping[Expression, Table], node: Expression, cell: Cell) -> tuple[Expression, Cell]:
    """Follows a cell without a value down to the node whose own inputs all have values."""
    while step := _undefined_input(tables, node, cell):
        node, cell = step
    return node, cell


def _undefined_input(
    tables: Mapping[Expression, Table], node: Expression, cell: Cell
) -> tuple[Expression, Cell] | None:
    parts = inputs(node)
    if isinstance(node, Renamed):
        cell = cell | {variable: cell[alias] for alias, variable in node.pairs if alias in cell}
    fixed = [{name: at for name, at in cell.items() if name not in _bound(node, part)} for part in parts]
    slices = [tables[part].at(where) for part, where in zip(parts, fixed, strict=True)]
    for part, where, table in zip(parts, fixed, slices, strict=True):
        gaps = ~np.isfinite(table.values)
        if gaps.any() and isinstance(node, Sum | Product):
            # A gap that is only ever multiplied by zero does no harm.
            support = [Table(other.variables, other.values != 0) for other in slices]
            others = [name for name in joint_sizes(support) if name not in table.variables]
            gaps &= (contract(support, others).along(table.variables) > 0) | np.isinf(table.values)
        if gaps.any():
            return part, where | dict(zip(table.variables, np.argwhere(gaps)[0].tolist(), strict=True))
    return None


def _bound(node: Expression, part: Expression) -> Sequence[str]:
    if isinstance(node, Binder):
        return node.variables
    if isinstance(node, Solve):
        columns = node.columns if node.left is not None and part is not node.right else ()
        return columns + (node.rows if node.right is not None and part is not node.left else ())
    return () if isinstance(node, Renamed) else tuple(part.free - node.free)


def stratum_text(names: Sequence[str], cell: Cell, labels: Labels) -> str:
    known = [name for name in names if name in cell]
    return ", ".join(f"{name}={labels[name][cell[name]] if name in labels else cell[name]}" for name in known)


def empty_stratum(formula: Statement, node: Expression, cell: Cell, labels: Labels) -> str:
    """Names the zero that `node`, the origin of a gap, divides by."""
    if isinstance(node, Probability):
        given = node.conditions + node.interventions
        pinned = [f"{name}={state}" for name, state in node.pins if name in given]
        stratum = ", ".join(filter(None, [stratum_text(given, cell, labels), *pinned]))
        return (
            f"the stratum {stratum} is empty in {formula.sources[node.source]}, "
            f"but the formula needs {described(formula, node)} there"
        )
    if isinstance(node, Raked):
        return (
            f"no table has the odds ratios of {described(formula, node.odds)} and the margins "
            f"{described(formula, node.row_totals)} and {described(formula, node.column_totals)}, "
            "because some of their cells are not positive"
        )
    zero = node.denominator if isinstance(node, Quotient) else node
    stratum = stratum_text(sorted(zero.free), cell, labels)
    where = f" in the stratum {stratum}" if stratum else ""
    return f"the formula divides by {layout_of(formula, TEXT).piece(zero)}, which is zero{where}"
