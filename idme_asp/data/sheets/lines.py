"""The lines of a text file, and a check that each is one whole row. pandas would pad or cut them unasked."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zlib
from codecs import BOM_UTF16_LE
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from idme_asp.errors import InputError
from idme_asp.problem.names import excerpt
from idme_asp.problem.readers.encodings import encoding_of, is_plain

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
CHUNK = 2**16
_QUOTED_IN_A_LINE = re.compile(rb'"[^"\n]*"')
_is_number = re.compile(r"[-+]?[.,\d]+([eE][-+]?\d+)?").fullmatch


class TextFile:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path)
        self.encoding = self._encoding()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with OPENERS.get(self.path.suffix.lower(), open)(self.path, "rb") as stream:
                yield stream
        except (OSError, EOFError, zlib.error, lzma.LZMAError, csv.Error, UnicodeError) as error:
            raise self.unreadable(error) from None

    @cached_property
    def has_quotes(self) -> bool:
        return any(b'"' in chunk for chunk in self.chunks())

    def unreadable(self, error: Exception) -> InputError:
        if isinstance(error, UnicodeError):
            return InputError(f"{self.name} mixes encodings; save it as CSV in UTF-8")
        if "EOF inside string" in str(error) or "field limit" in str(error):
            return InputError(f"{self.name}: a cell opens with a quote that is never closed; remove it")
        return InputError(f"{self.name} cannot be read: {getattr(error, 'strerror', None) or error}")

    def chunks(self) -> Iterator[bytes]:
        """Each ends with a whole line."""
        with self.open() as stream:
            while chunk := stream.read(CHUNK):
                yield chunk + stream.readline()

    @contextmanager
    def text_below(self, rows: int, separator: str) -> Iterator[IO[str]]:
        """The text after these rows, with one kind of line end."""
        with self.open() as stream, io.TextIOWrapper(stream, self.encoding) as text:
            for _ in islice(csv.reader(text, delimiter=separator, skipinitialspace=True), rows):
                pass
            yield text

    def rows(self, separator: str, after: Sequence[str] = ()) -> Iterator[tuple[int, list[str]]]:
        """Each with the number of its last line. `after` holds more lines."""
        with self.open() as stream:
            text = io.TextIOWrapper(stream, self.encoding, newline="")
            reader = csv.reader(chain(text, after), delimiter=separator, skipinitialspace=True)
            for row in reader:
                yield reader.line_num, row

    def _encoding(self) -> str:
        sample = next((chunk for chunk in self.chunks() if not is_plain(chunk)), b"")
        # A line of UTF-16 may end within a character.
        return encoding_of(sample + b"\0" * (len(sample) % 2 and sample.startswith(BOM_UTF16_LE)), self.name)


def check_lines(
    file: TextFile, separator: str, above: int, header: Sequence[str], sample: Sequence[Sequence[str]]
) -> None:
    """`above` rows precede the data, of which `sample` holds the first."""
    whole = [row for row in sample if len(row) == len(header)]
    usual = [[row[at] for row in whole if "\n" not in row[at]] for at in range(len(header))]
    # An empty line at the end stays one, unless a quote is still open.
    rows = islice(file.rows(separator, ["\n"]), above - 1, None)
    last, row = next(rows)
    first = last
    for line, row in rows:
        for column, cell in enumerate(row) if line > last + 1 else ():
            if _holds_rows(lines := re.split("\r\n?|\n", cell), separator, column, usual):
                raise InputError(
                    f"{file.name}, line {last + 1}: a stray quote in the column {header[column]!r} joins "
                    f'{len(lines):,} rows into one; remove the quotes, or write each as "" in a quoted cell'
                )
        if len(row) != len(header) and "".join(row).strip():
            advice = "quote a cell that holds the separator, and remove notes below the table"
            raise InputError(
                f"{file.name}, line {last + 1}: {excerpt(separator.join(row))} has {len(row)} cells, but the "
                f"header has {len(header)}; give every line the same number of cells, "
                + ("and close or remove the quote in this one" if line > last + 1 else advice)
            )
        first, last = last + 1, line
    if row:
        raise InputError(
            f"{file.name}, line {first}: a cell opens with a quote that is never closed; remove it"
        )


def is_regular(file: TextFile, separator: str, width: int) -> bool:
    """Whether each line has its separators, the header too. This is many times faster than `check_lines`."""
    line = separator.encode() * (width - 1) + b"\n"
    others = bytes(set(range(256)) - {ord(separator), *b'"\r\n'})
    for chunk in file.chunks():
        marks = (chunk.rstrip(b"\r\n") + b"\n").translate(None, others)
        if b"\r" in marks:
            marks = marks.replace(b"\r\n", b"\n")
        if b'"' in marks:
            marks = _QUOTED_IN_A_LINE.sub(b"", marks.replace(b'""', b""))
        if marks != line * (len(marks) // len(line)):
            return False
    return True


def _holds_rows(lines: list[str], separator: str, column: int, usual: Sequence[Sequence[str]]) -> bool:
    """Whether a cell starts with the rest of a row and ends with the start of one, as no note does.

    Two stray quotes make one cell of all the rows between them, which is legal CSV.
    """
    if len(lines) < 2 or len(usual) < 2:
        return False
    rest, start = lines[0].split(separator), lines[-1].split(separator)
    if len(start) != column + 1 or len(rest) != len(usual) - column:
        return False
    cells = start + rest[1:]
    return all(_fits(cells[at].strip(' "'), others) for at, others in enumerate(usual) if at != column)


def _fits(cell: str, others: Sequence[str]) -> bool:
    """It is one of a column's few labels, or, like some of its many, a number or no number."""
    known = {other.strip() for other in others}
    if 4 * len(known) <= len(others) > 0 and not _is_number(cell):
        return cell in known
    return not known or any(bool(_is_number(other)) == bool(_is_number(cell)) for other in known)
