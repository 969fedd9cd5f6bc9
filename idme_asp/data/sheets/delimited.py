"""CSV files and their kin: cells between commas, semicolons, tabs, bars or spaces, under a header."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

import numpy as np

from idme_asp.data.columns import FEW_VALUES, Coded, RawColumn, of_numbers
from idme_asp.data.labels import NO_VALUE
from idme_asp.data.numerals import number
from idme_asp.data.sheets.lines import TextFile, check_lines, is_regular
from idme_asp.data.sheets.memory import of_cells
from idme_asp.data.sheets.sheet import TITLE_ROWS, Sheet, header_row, matches
from idme_asp.errors import InputError

SEPARATORS = ",;\t| "
SAMPLE_ROWS = 500
_NO_NUMBER = sorted({spelling for text in NO_VALUE for spelling in (text, text.upper())} | {"NaN"})
# Longer whole numbers are identifiers, and would lose digits.
_is_plain = {mark: re.compile(rf"[-+]?\d{{0,15}}(\{mark}\d*)?([eE][-+]?\d+)?").fullmatch for mark in ".,"}


def delimited_sheet(file: TextFile, expected: Collection[str], decimal: str | None) -> Sheet:
    """`expected` holds names by which to tell the separator, and the header from a title above it."""
    tops = {each: [row for _, row in islice(file.rows(each), TITLE_ROWS)] for each in SEPARATORS}
    if not any(cell.strip() for row in tops[","] for cell in row):
        raise InputError(f"{file.name} is empty; it needs a header and rows")
    starts = {each: header_row(top, expected) for each, top in tops.items()}
    headers = {each: tops[each][at] for each, at in starts.items()}
    # Names may hold spaces, so a space separates cells only where nothing else does as well.
    separator = max(headers, key=lambda s: (matches(headers[s], expected), (s != " ") * len(headers[s])))
    reader = _Reader(file, separator, starts[separator] + 1, headers[separator], decimal)
    return Sheet(file.name, reader.header, reader.read, may_have_blank_rows=True)


class _Reader:
    def __init__(
        self, file: TextFile, separator: str, above: int, header: list[str], decimal: str | None
    ) -> None:
        self.file, self.separator, self.above = file, separator, above
        # Where commas do not separate cells, a point may well stand between thousands.
        self.decimal = decimal or ("" if separator == ";" else None)
        rows = (row for _, row in islice(file.rows(separator), above, None))
        self.sample = list(islice((row for row in rows if row or len(header) == 1), SAMPLE_ROWS))
        self.header = self._completed(header, [row for row in self.sample if "".join(row).strip()])
        self.is_regular: bool | None = None  # until the lines are checked

    def _completed(self, header: list[str], rows: list[list[str]]) -> list[str]:
        if not rows:
            raise InputError(f"{self.file.name}: there are no rows below the header")
        if all(len(row) == len(header) + 1 for row in rows):
            if not any(row[-1].strip() for row in rows):
                return [*header, ""]
            # R's write.table gives the column of row names no name.
            if len({row[0] for row in rows}) == len(rows) and len(header) > 1:
                return ["", *header]
        if not header[-1].strip() and all(len(row) == len(header) and row[-1].strip() for row in rows):
            raise InputError(
                f"{self.file.name}: the last column has values but no name; is the header shifted?"
            )
        return header

    def _check(self) -> None:
        if self.is_regular is None:
            regular = is_regular(self.file, self.separator, len(self.header))
            if not regular:
                check_lines(self.file, self.separator, self.above, self.header, self.sample)
            self.is_regular = regular

    def read(self, columns: Sequence[int], rows: int | None) -> list[RawColumn]:
        self._check()
        if len(self.sample) < SAMPLE_ROWS:  # it is the whole file, and pandas is slow to load
            return [
                of_cells(("".join(row[at : at + 1]) for row in self.sample), self.decimal) for at in columns
            ]
        mark = self.decimal or ("," if self.separator == ";" else ".")
        measured = [at for at in columns if self._is_measured(at, mark)]
        try:
            frame = self._parsed(columns, rows, measured, mark)
        except ValueError:  # further down, there is text among the numbers
            frame, measured = self._parsed(columns, rows, [], mark), []
        return [
            of_numbers(frame[at].to_numpy()[1:]) if at in measured else self._coded(frame[at].array)
            for at in columns
        ]

    def _coded(self, cells: Any) -> Coded:
        texts, title, codes = list(map(str, cells.categories)), cells.codes[0], cells.codes[1:]
        if title >= 0 and title not in codes:
            texts[title] = ""
        return Coded(texts, codes, decimal=self.decimal)

    def _is_measured(self, column: int, mark: str) -> bool:
        """Such a column is parsed straight into numbers, since as text it would fill the memory."""
        cells = {row[column].strip() for row in self.sample if column < len(row)}.difference(_NO_NUMBER)
        if len(cells) <= FEW_VALUES or not all(map(_is_plain[mark], cells)):
            return False
        return not Coded(list(cells), np.zeros(0, int), decimal=self.decimal).unclear

    def _parsed(self, columns: Sequence[int], rows: int | None, measured: Sequence[int], mark: str) -> Any:
        """The header comes along as a first row. Its words keep pandas from reading `007` as 7."""
        import pandas

        titles = [title for title in self.header if number(title) is None]
        # Bytes are faster, but pandas loses count of lines that end in a lone carriage return.
        as_bytes = self.is_regular and self.above == 1
        opened = self.file.open() if as_bytes else self.file.text_below(self.above - 1, self.separator)
        try:
            with opened as stream:
                return pandas.read_csv(
                    stream,
                    encoding=self.file.encoding if as_bytes else None,
                    sep=self.separator,
                    skipinitialspace=self.separator == " " or self.file.has_quotes,  # it costs time
                    skip_blank_lines=len(self.header) > 1,
                    names=range(len(self.header)),
                    index_col=False,
                    usecols=columns,
                    nrows=rows and rows + 1,
                    dtype={at: float if at in measured else "category" for at in columns},
                    decimal=mark,
                    na_filter=bool(measured),
                    keep_default_na=False,
                    na_values=dict.fromkeys(
                        measured, [*_NO_NUMBER, *titles, *(f" {each}" for each in titles)]
                    ),
                )
        except (pandas.errors.ParserError, UnicodeError) as error:
            raise self.file.unreadable(error) from None
