"""A CSV file, a Parquet file or a DataFrame, opened in DuckDB. Its columns are called c0, c1, ... in SQL."""

import glob
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from idme_asp.data.labels import cleaned, listed
from idme_asp.errors import InputError
from idme_asp.problem.names import nearest_hint

COUNT, PROBABILITY = "count", "probability"
TITLE_ROWS = 50
# DuckDB names the line of a fault only below the rows from which it takes the dialect.
DIALECT_ROWS = 2048
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".dta", ".sav", ".sas7bdat", ".rds", ".rdata", ".json", ".feather")
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}


def open_database() -> duckdb.DuckDBPyConnection:
    """It downloads nothing and writes nothing to disk."""
    return duckdb.connect(":memory:", config=_SETTINGS)


def folded(name: str) -> str:
    return re.sub(r"[\s_.-]+", " ", name).strip().casefold()


class DataFile:
    """`expected` holds names by which to tell the header from a title above it."""

    def __init__(
        self, database: duckdb.DuckDBPyConnection, data: Any, name: str, expected: Collection[str]
    ) -> None:
        self.name = name
        self.text_path: Path | None = None  # of a CSV file
        self.orders: dict[int, list[str]] = {}  # the categories of a DataFrame's columns
        self._connection, self._view = database.cursor(), f"data{id(self)}"
        self.query("SET enable_progress_bar = false")
        with self._reading():
            self.header, self._skipped = (
                self._open_file(data, expected) if isinstance(data, Path) else (self._open_frame(data), 0)
            )

    @property
    def is_text(self) -> bool:
        return self.text_path is not None

    @property
    def lines_above(self) -> int:
        """The header, and the rows of a title."""
        return self._skipped or 1

    @property
    def rows(self) -> str:
        """SQL for the rows below the header."""
        columns = ", ".join(f"c{number}" for number in range(len(self.header)))
        return f"(FROM {self._view}{f' OFFSET {self._skipped}' if self._skipped else ''}) AS t({columns})"

    def query(self, sql: str, parameters: Sequence[object] = ()) -> duckdb.DuckDBPyConnection:
        with self._reading():
            return self._connection.execute(sql, parameters)

    def has_row(self, condition: str) -> bool:
        return bool(self.query(f"SELECT 1 FROM {self.rows} WHERE {condition} LIMIT 1").fetchall())

    def find(self, name: str) -> int | None:
        """The number of the column with this name, in any letter case if there is no exact match."""
        found = [at for at, title in enumerate(self.header) if title == name] or [
            at for at, title in enumerate(self.header) if folded(title) == folded(name)
        ]
        if len(found) > 1:
            raise InputError(f"{self.name}: {len(found)} columns are called {name!r}; keep one")
        return found[0] if found else None

    def column(self, name: str, purpose: str) -> int:
        """The column of a variable. That of `x*` may be called `x`."""
        for spelling in (name, name.removesuffix("*")):
            if (found := self.find(spelling)) is not None:
                return found
        hint = nearest_hint(name, [title for title in self.header if title])
        if len(self.header) == 1 and name in self.header[0]:
            hint = (
                f"the header {listed(self.header)} reads as one column, so separate cells with commas, "
                "semicolons or tabs, and give every line, even one of spaces, the same number of cells"
            )
        raise InputError(f"{self.name} has no column {name!r} for {purpose}; {hint}")

    def _open_file(self, path: Path, expected: Collection[str]) -> tuple[list[str], int]:
        if not path.is_file():
            raise InputError(f"{self.name}: {'not a regular file' if path.exists() else 'no such file'}")
        if path.suffix.lower() in _OTHER_FORMATS:
            raise InputError(f"{self.name}: idme reads CSV and Parquet; save the table as one of these")
        pattern = glob.escape(str(path.resolve()))
        if path.suffix.lower() in (".parquet", ".pq"):
            table = self._connection.read_parquet(pattern, hive_partitioning=False)
            table.create_view(self._view)
            return table.columns, 0

        def lines(header: bool) -> duckdb.DuckDBPyRelation:
            # Labels stay text, and a row that starts with # stays a row.
            return self._connection.read_csv(
                pattern,
                header=header,
                all_varchar=True,
                quotechar='"',
                comment="",
                hive_partitioning=False,
                sample_size=DIALECT_ROWS,
            )

        self.text_path = path
        top = [[(cell or "").strip() for cell in row] for row in lines(False).limit(TITLE_ROWS).fetchall()]
        if not top:
            raise InputError(f"{self.name} is empty; it needs a header and rows")
        names = {folded(name.removesuffix("*")) for name in expected}
        matches = [len(names.intersection(folded(cell.removesuffix("*")) for cell in row)) for row in top]
        at = matches.index(max(matches))
        if not top[at][-1] and top[at + 1 :] and all(row[-1] for row in top[at + 1 :]):
            raise InputError(f"{self.name}: the last column has values but no name; is the header shifted?")
        lines(header=at == 0).create_view(self._view)
        return top[at], at and at + 1

    def _open_frame(self, frame: Any) -> list[str]:
        import pandas

        if any(name is not None and name not in getattr(frame, "columns", ()) for name in frame.index.names):
            frame = frame.reset_index()
        columns = {}
        for number, (_, column) in enumerate(pandas.DataFrame(frame).items()):
            if isinstance(column.dtype, pandas.CategoricalDtype):
                column = column.cat.rename_categories([str(label) for label in column.cat.categories])
                self.orders[number] = [cleaned(label) for label in column.cat.categories]
            elif isinstance(column.dtype, pandas.IntervalDtype | pandas.PeriodDtype):
                column = column.astype("string")
            columns[f"c{number}"] = column.reset_index(drop=True)
        self._connection.register(self._view, pandas.DataFrame(columns, copy=False))
        return [str(title).strip() for title in pandas.DataFrame(frame).columns]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            # DuckDB goes on to suggest options of its own, which do not exist here.
            said = re.split(r"Possible |The search space|\n\n|  file =", str(error))[0]
            said = " ".join(said.split())[:400].rstrip(".")
            advice = (
                "; a CSV file must be UTF-8, with one kind of line end and equally many cells in each line"
            )
            raise InputError(f"{self.name} cannot be read: {said}{advice * self.is_text}") from None
        except RuntimeError as error:
            if "interrupted" in str(error):
                raise KeyboardInterrupt from None
            raise
