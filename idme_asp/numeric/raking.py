"""Stacks of two-way tables from their odds ratios and their margins.

The logarithms of the row scales minimise a convex function. Proportional fitting alone descends too slowly
where an odds ratio is extreme, so each round adds a step of Newton's method.
"""

import numpy as np

from idme_asp.numeric.table import Array

MOST_ROUNDS = 200
# Both are relative to each total, so that a rare state is fitted as well as a common one.
SETTLED, CLOSE_ENOUGH = 2e-15, 1e-10
RIDGE = 1e-15


def raked(odds: Array, row_totals: Array, column_totals: Array) -> Array:
    """The tables with the odds ratios of `odds` and these margins; NaN where zeros allow none."""
    if odds.shape[-2] > odds.shape[-1]:
        return raked(odds.mT, column_totals.mT, row_totals.mT).mT
    odds, rows, columns = np.broadcast_arrays(odds, row_totals, column_totals)
    shape = odds.shape
    odds, rows, columns = (each.reshape(-1, *shape[-2:]) for each in (odds, rows, columns))
    rows, columns = rows[:, :, :1], columns[:, :1, :]
    with np.errstate(all="ignore"):
        # Published margins are rounded, and then do not add up to quite the same.
        rows = rows * (columns.sum(axis=2, keepdims=True) / rows.sum(axis=1, keepdims=True))
        tables = _fitted(np.where((rows == 0) | (columns == 0), 0.0, odds), rows, columns)
        unsettled = np.arange(len(tables))
        for _ in range(MOST_ROUNDS):
            unsettled = unsettled[_misfit(tables[unsettled], rows[unsettled]) > SETTLED * shape[-1]]
            if not unsettled.size:
                break
            tables[unsettled] = _improved(tables[unsettled], rows[unsettled], columns[unsettled])
        fits = (_misfit(tables, rows) < CLOSE_ENOUGH) & (_misfit(tables.mT, columns.mT) < CLOSE_ENOUGH)
    return np.where(fits[:, None, None], tables, np.nan).reshape(shape)


def _ratio(above: Array, below: Array) -> Array:
    return np.where(above == 0, 0.0, above / below)


def _misfit(tables: Array, rows: Array) -> Array:
    """NaN for a table that has a negative cell, or one without a value."""
    gaps = np.abs(_ratio(tables.sum(axis=2, keepdims=True) - rows, rows)).max(axis=(1, 2))
    return np.where((tables >= 0).all(axis=(1, 2)) & np.isfinite(gaps), gaps, np.nan)


def _with_columns(tables: Array, columns: Array) -> Array:
    return _ratio(tables, tables.sum(axis=1, keepdims=True)) * columns


def _fitted(tables: Array, rows: Array, columns: Array) -> Array:
    return _with_columns(_with_columns(tables.mT, rows.mT).mT, columns)


def _improved(tables: Array, rows: Array, columns: Array) -> Array:
    """A damped step of Newton's method, then one of proportional fitting. The columns always fit."""
    identity = np.eye(tables.shape[1])
    # The diagonal is summed from the other entries: a difference would lose the small ones.
    coupling = _ratio(tables, rows) @ _ratio(tables, columns).mT * (1 - identity)
    curvature = identity * (coupling.sum(axis=2, keepdims=True) * (1 + RIDGE) + RIDGE) - coupling
    step = np.linalg.solve(curvature, _ratio(rows - tables.sum(axis=2, keepdims=True), rows))
    step -= step.mean(axis=1, keepdims=True)
    # Along a step of this spread the curvature changes by at most exp(spread), so this length descends.
    spread = np.ptp(step, axis=1, keepdims=True)
    moved = tables * np.exp(step * _ratio(np.log1p(spread), spread))
    return _fitted(_with_columns(moved, columns), rows, columns)
