"""Data that are in memory already: a pandas DataFrame, a `Table`, or lists of cells."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from idme_asp.data.columns import Coded, Measured, RawColumn, of_numbers
from idme_asp.data.sheets.sheet import Sheet
from idme_asp.numeric.table import Table


def frame_sheet(name: str, frame: Any) -> Sheet:
    import pandas

    if any(level is not None and level not in getattr(frame, "columns", ()) for level in frame.index.names):
        frame = frame.reset_index()
    frame = frame if isinstance(frame, pandas.DataFrame) else frame.to_frame()

    def read(columns: Sequence[int], rows: int | None) -> list[RawColumn]:
        top = frame if rows is None else frame.iloc[:rows]
        return [of_series(top.iloc[:, at]) for at in columns]

    return Sheet(name, frame.columns, read, rows=len(frame))


def of_series(series: Any) -> RawColumn:
    import pandas

    kind = series.dtype
    if isinstance(kind, pandas.CategoricalDtype):
        return Coded([_text(label) for label in kind.categories], series.array.codes, ordered=True)
    if isinstance(kind, np.dtype) and kind.kind in "biuf":
        return of_numbers(series.to_numpy())
    if kind.kind == "f":
        return of_numbers(series.to_numpy(float, na_value=np.nan))
    try:
        codes, distinct = series.factorize()
    except TypeError:  # cells such as lists
        codes, distinct = series.map(str).factorize()
    return Coded([_text(value) for value in distinct.tolist()], codes)


def of_cells(cells: Iterable[object], decimal: str | None = None) -> Coded:
    positions: dict[str, int] = {}
    codes = [positions.setdefault(_text(cell), len(positions)) for cell in cells]
    return Coded(list(positions), np.array(codes, dtype=np.intp), decimal=decimal)


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def table_sheet(name: str, table: Table) -> Sheet:
    """A row for each cell that is not NaN, with its value in a last column that has no name."""
    known = ~np.isnan(table.values)
    columns: list[RawColumn] = []
    for (axis, size), codes in zip(table.sizes.items(), np.argwhere(known).T, strict=True):
        labels = table.labels.get(axis) or tuple(map(str, range(size)))
        # The last state of `x*` stands for an empty cell.
        columns.append(Coded(labels[: size - axis.endswith("*")], codes, ordered=True))
    columns.append(Measured(table.values[known]))
    sheet = Sheet(
        name, [*table.variables, ""], lambda wanted, _: [columns[at] for at in wanted], rows=int(known.sum())
    )
    sheet.top = sheet
    return sheet
