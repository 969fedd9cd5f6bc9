"""Tell what kind of file or object holds the data, and call its reader."""

import os
from collections.abc import Collection
from pathlib import Path

from idme_asp.data.sheets import parquet, typed
from idme_asp.data.sheets.delimited import delimited_sheet
from idme_asp.data.sheets.lines import TextFile
from idme_asp.data.sheets.memory import frame_sheet
from idme_asp.data.sheets.sheet import Sheet
from idme_asp.errors import InputError
from idme_asp.problem.names import excerpt

_UNREAD = (".rds", ".rda", ".rdata", ".json", ".feather", ".arrow", ".zip", ".zst", ".pkl", ".numbers")


def open_sheet(
    data: object, name: str, expected: Collection[str], sheet: str | None = None, decimal: str | None = None
) -> Sheet:
    """`name` is for data that are no file. `expected` holds names that the header probably has."""
    if not isinstance(data, Path):
        import pandas

        if not isinstance(data, pandas.DataFrame | pandas.Series):
            raise InputError(f"{name} needs a file name, a DataFrame or a Table, not {excerpt(data)}")
        return frame_sheet(name, data)
    if not os.path.isfile(data):
        raise InputError(f"{data}: {'not a regular file' if os.path.exists(data) else 'no such file'}")
    suffix = data.suffix.lower()
    if suffix in typed.WORKBOOKS:
        return typed.workbook_sheet(data, expected, sheet)
    if suffix in parquet.PARQUET:
        return parquet.parquet_sheet(data)
    if suffix in typed.STATISTICAL:
        return typed.statistical_sheet(data)
    if suffix in _UNREAD:
        raise InputError(
            f"{data}: idme reads CSV, Excel, Stata, SPSS, SAS and Parquet; save the table as one of these"
        )
    return delimited_sheet(TextFile(data), expected, decimal)
