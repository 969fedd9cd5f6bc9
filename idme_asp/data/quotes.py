"""Two stray quotes make one cell of all the rows between them. That is legal CSV, and loses those rows."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np

from idme_asp.data.datafile import DataFile
from idme_asp.errors import InputError

SEPARATORS = ",;|\t"


def check_for_swallowed_rows(file: DataFile, rows: int, labels: Mapping[int, Collection[str]]) -> None:
    """`rows` were read, with these `labels` in some columns. A note of several lines is no fault."""
    path, width = file.text_path, len(file.header)
    # Parsing every column is slow, so it waits until some lines are unaccounted for.
    if path is None or width < 2 or not any(b'"' in chunk for chunk in _chunks(path)):
        return
    if _line_count(path) == file.lines_above + rows:
        return
    cells = ", ".join(f"CASE WHEN contains(c{at}, chr(10)) THEN c{at} END" for at in range(width))
    broken = " OR ".join(f"contains(c{at}, chr(10))" for at in range(width))
    found = file.query(f"SELECT {cells} FROM {file.rows} WHERE {broken}")
    known = {at: set(each) for at, each in labels.items()}
    while row := found.fetchone():
        for column, cell in enumerate(row):
            if cell and _holds_rows(lines := cell.replace("\r", "").split("\n"), column, width, known):
                raise InputError(
                    f"{file.name}: a stray quote in the column {file.header[column]!r} joins {len(lines):,} "
                    f"rows into one, up to the line that starts {lines[-1][:60]!r}; remove the quotes, "
                    'or write each as "" within a quoted cell'
                )


def _holds_rows(lines: list[str], column: int, width: int, labels: Mapping[int, Collection[str]]) -> bool:
    """Whether the cell starts with the rest of a row, and ends with the start of another."""
    for separator in SEPARATORS:
        rest, start = lines[0].split(separator), lines[-1].split(separator)
        if len(start) == column + 1 and len(rest) == width - column:
            cells = start + rest[1:]
            if all(cells[at] in known for at, known in labels.items() if at != column):
                return True
    return False


def _line_count(path: Path) -> int:
    """Without the empty lines at the end."""
    ends, chunk = 0, b""
    for chunk in _chunks(path):
        ends += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))  # faster than bytes.count
    return ends + 1 - chunk[len(chunk.rstrip(b"\r\n")) :].count(b"\n")


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        while chunk := stream.read(2**18):
            yield chunk
