"""Parquet files, read by DuckDB a few columns at a time."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from idme_asp.data.columns import Coded, RawColumn, of_numbers
from idme_asp.data.sheets.sheet import Sheet
from idme_asp.data.sheets.typed import read_errors

PARQUET = (".parquet", ".pq")
# DuckDB is to download nothing, and to write nothing to disk.
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}
_WHOLE = ("tinyint", "smallint", "integer", "bigint")
_NUMERIC = ("boolean", *_WHOLE, "float", "double")


class _Field(NamedTuple):
    column: int
    low: int
    bits: int  # of a value less `low`


def _packs(fields: Sequence[_Field]) -> Iterator[list[tuple[_Field, int]]]:
    """Groups that fit into 16 bits, with each field's shift."""
    pack: list[tuple[_Field, int]] = []
    shift = 0
    for field in fields:
        if shift + field.bits > 16:
            yield pack
            pack, shift = [], 0
        pack.append((field, shift))
        shift += field.bits
    if pack:
        yield pack


def _limit(rows: int | None) -> str:
    return f"LIMIT {rows}" if rows else ""


def parquet_sheet(path: Path) -> Sheet:
    import duckdb

    with read_errors(path, duckdb.Error):
        database = duckdb.connect(":memory:", config=_SETTINGS)
        database.execute("SET enable_progress_bar = false")
        table = database.read_parquet(glob.escape(str(path.resolve())), hive_partitioning=False)
        table.create_view("file")
        (count,) = database.execute("SELECT count(*) FROM file").fetchall()[0]

    def small_numbers(columns: Sequence[int], rows: int | None) -> Iterator[tuple[int, RawColumn]]:
        """Fetching costs by the cell, so columns of small whole numbers come packed into one."""
        cells = f"(SELECT {', '.join(f'#{at + 1} AS c{at}' for at in columns)} FROM file {_limit(rows)})"
        ends = ", ".join(f"min(c{at}), max(c{at}), count(*) - count(c{at})" for at in columns)
        (found,) = database.sql(f"SELECT {ends} FROM {cells}").fetchall()
        fields = [
            _Field(at, low, (high - low).bit_length())
            for at, low, high, gaps in zip(columns, found[::3], found[1::3], found[2::3], strict=True)
            if not gaps and low is not None and -64 <= low <= high < 64
        ]
        for pack in _packs(fields):
            total = " + ".join(f"(c{each.column}::INT - ({each.low})) * {2**shift}" for each, shift in pack)
            kind = "UTINYINT" if sum(each.bits for each, _ in pack) <= 8 else "USMALLINT"
            packed = database.sql(f"SELECT ({total})::{kind} AS pack FROM {cells}").fetchnumpy()["pack"]
            for each, shift in pack:
                values = np.right_shift(packed, shift, out=np.empty(len(packed), np.int8), casting="unsafe")
                values &= 2**each.bits - 1
                values += each.low
                yield each.column, of_numbers(values)

    def read_one(at: int, rows: int | None) -> RawColumn:
        cells = f"(SELECT #{at + 1} AS cell FROM file {_limit(rows)})"
        kind = table.types[at].id
        if kind.removeprefix("u") in _NUMERIC:
            values = database.sql(f"SELECT cell FROM {cells}").fetchnumpy()["cell"]
            if not np.ma.is_masked(values):
                return of_numbers(np.asarray(values))
            if kind in ("float", "double"):
                return of_numbers(np.ma.filled(values, np.nan))
        texts = f"SELECT DISTINCT cell::VARCHAR FROM {cells} WHERE cell IS NOT NULL"
        database.execute(f"CREATE OR REPLACE TYPE labels AS ENUM ({texts})")
        (labels,) = database.execute("SELECT enum_range(NULL::labels)").fetchall()[0]
        coded = f"SELECT coalesce(enum_code(cell::VARCHAR::labels)::INT, -1) AS code FROM {cells}"
        codes = np.asarray(database.sql(coded).fetchnumpy()["code"])
        return Coded(labels, codes, decimal=None if kind == "varchar" else ".")

    def read(columns: Sequence[int], rows: int | None) -> list[RawColumn]:
        with read_errors(path, duckdb.Error):
            whole = [at for at in columns if table.types[at].id.removeprefix("u") in _WHOLE]
            small = dict(small_numbers(whole, rows)) if whole else {}
            return [small[at] if at in small else read_one(at, rows) for at in columns]

    return Sheet(str(path), table.columns, read, rows=count)
