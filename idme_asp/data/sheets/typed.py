"""Files whose cells have types: Excel, Stata, SPSS and SAS."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from idme_asp.data.columns import Coded, RawColumn, of_numbers
from idme_asp.data.labels import listed
from idme_asp.data.sheets.memory import of_cells, of_series
from idme_asp.data.sheets.sheet import TITLE_ROWS, Sheet, header_row, matches
from idme_asp.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STATISTICAL = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


@contextmanager
def read_errors(path: Path, *faults: type[Exception]) -> Iterator[None]:
    caught: tuple[type[Exception], ...] = (OSError, UnicodeError, *faults)
    try:
        yield
    except caught as error:
        said = " ".join(str(error).split())[:200]
        raise InputError(f"{path} cannot be read as a {path.suffix.lower()} file: {said}") from None
    except RuntimeError as error:
        if "interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise


def workbook_sheet(path: Path, expected: Collection[str], title: str | None) -> Sheet:
    """Without a `title`, the sheet whose header has the most of the `expected` names."""
    from python_calamine import CalamineError, CalamineWorkbook

    with read_errors(path, CalamineError), CalamineWorkbook.from_path(path) as book:
        if title is not None and title not in book.sheet_names:
            raise InputError(f"{path} has no sheet {title!r}; its sheets are {listed(book.sheet_names)}")
        titles = book.sheet_names if title is None else [title]
        sheets = {each: book.get_sheet_by_name(each, load_merged_cells=False) for each in titles}
        grids = {each: grid for each, sheet in sheets.items() if (grid := sheet.to_python())}
    if not grids:
        raise InputError(f"{path} is empty; it needs a header and rows")
    tops = {each: [list(map(str, row)) for row in grid[:TITLE_ROWS]] for each, grid in grids.items()}
    starts = {each: header_row(top, expected) for each, top in tops.items()}
    scores = {each: matches(tops[each][at], expected) for each, at in starts.items()}
    best, *rivals = [each for each, score in scores.items() if score == max(scores.values())]
    if rivals and scores[best]:
        raise InputError(f"{path}: the sheets {listed([best, *rivals])} all fit; choose one with --sheet")
    body = grids[best][starts[best] + 1 :]

    def read(columns: Sequence[int], rows: int | None) -> list[RawColumn]:
        return [_of_typed_cells([row[at] for row in body[:rows]]) for at in columns]

    name = str(path) if title is None and len(grids) == 1 else f"{path}, sheet {best}"
    return Sheet(name, tops[best][starts[best]], read, rows=len(body), may_have_blank_rows=True)


def _of_typed_cells(cells: Sequence[Any]) -> RawColumn:
    if all(type(cell) in (int, float) or cell == "" for cell in cells):
        return of_numbers(np.array([np.nan if cell == "" else cell for cell in cells], dtype=float))
    return of_cells(cells)


def statistical_sheet(path: Path) -> Sheet:
    """Values that the file declares to be missing are empty cells."""
    import pyreadstat

    def parsed(**options: object) -> Any:
        with read_errors(path, pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
            return getattr(pyreadstat, STATISTICAL[path.suffix.lower()])(str(path), **options)

    _, about = parsed(metadataonly=True)

    def read(columns: Sequence[int], rows: int | None) -> list[RawColumn]:
        names = [about.column_names[at] for at in columns]
        frame, full = parsed(usecols=names, row_limit=rows or 0)
        return [_labelled(frame[name], full.variable_value_labels.get(name, {})) for name in names]

    return Sheet(str(path), about.column_names, read, rows=about.number_rows or None)


def _labelled(series: Any, labels: Mapping[Any, str]) -> RawColumn:
    """A column with value labels keeps its numbers too, for means, pins and filters."""
    if not labels or not series.isin(labels).any():
        return of_series(series)
    codes, values = series.factorize(sort=True)
    texts = [labels.get(value, str(value)) for value in values]
    if len(values) > len(set(values) & set(labels)) + 10:
        # A measurement with a label for a few codes, such as 99 for `refused`.
        return Coded(texts, codes, decimal=".")
    are_numbers = not any(isinstance(value, str) for value in values)
    return Coded(texts, codes, ordered=True, values=list(values) if are_numbers else None)
