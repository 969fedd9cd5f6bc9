"""One streaming pass over a file, which counts the rows of each margin that is asked for."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from idme_asp.data.datafile import PROBABILITY, DataFile, folded
from idme_asp.data.labels import EMPTY, cleaned, in_order, number
from idme_asp.data.quotes import check_for_swallowed_rows
from idme_asp.errors import InputError
from idme_asp.numeric.table import Array

Codes = NDArray[np.intp]
Columns = frozenset[int]
BLOCKS = 2048
GLANCE = 20_000


@dataclass
class Tally:
    """Entries of counted rows. Those that hold the same rows have one unit, and are resampled as one."""

    labels: dict[int, tuple[str, ...]]  # by column
    codes: dict[int, Codes]  # by column: each entry's label, or -1 if it is summed over that column
    passes: list[Codes]  # by filter: 1, 0, or -1 for a row that it cannot judge
    amounts: Array
    units: Codes
    unit_sizes: Array
    groups: Sequence[Columns]
    blank_rows: int = 0

    def entries(self, columns: Columns) -> NDArray[np.bool_]:
        """Entries that cover each row once and tell its label in these columns."""
        group = next(group for group in self.groups if columns <= group)
        return np.asarray(np.all([self._widths == len(group), *(self.codes[c] >= 0 for c in group)], axis=0))

    @cached_property
    def _widths(self) -> Codes:
        widths = np.zeros(len(self.amounts), dtype=np.intp)
        for codes in self.codes.values():
            widths += codes >= 0
        return widths


def glance(file: DataFile, columns: Collection[int], condition: str) -> dict[int, tuple[str, ...]]:
    """The labels in the first rows. They show a hopeless table before a long pass is spent on it."""
    top = f"(SELECT * FROM {file.rows} LIMIT {GLANCE}) WHERE {condition}"
    return {c: in_order(set(map(cleaned, raw)) - {EMPTY}) for c, raw in _distinct(file, columns, top).items()}


def tally(
    file: DataFile, groups: Sequence[Columns], filters: Sequence[str], weight: int | None, blanks_count: bool
) -> Tally:
    """Counts each group of columns. A row of empty cells is passed over, unless `blanks_count`."""
    columns = sorted(frozenset().union(*groups), key=lambda column: folded(file.header[column]))
    kept = [*columns, *([] if weight is None else [weight])]
    _group(file, groups, filters, weight, "true")
    blank_rows = 0
    if file.is_text and not blanks_count and _one(file, f"count(*) FROM cells WHERE {_blank(kept)}"):
        # Only now are all the columns parsed, which is slow in a wide file.
        blank = _blank(range(len(file.header)))
        if blank_rows := _one(file, f"count(*) FROM {file.rows} WHERE {blank}"):
            _group(file, groups, filters, weight, f"NOT ({blank})")

    raw = _distinct(file, kept, "cells")
    picks = [f"coalesce(list_position(?::VARCHAR[], c{c}), 0) - 1 AS c{c}" for c in kept]
    picks += [f"coalesce(f{at}::INT, -1) AS f{at}" for at in range(len(filters))]
    found = file.query(f"SELECT {', '.join(picks)}, block, n FROM cells", list(raw.values())).fetchnumpy()
    amounts = np.asarray(found["n"], dtype=float)
    rows = int(amounts.sum()) // len(groups) + blank_rows
    check_for_swallowed_rows(file, rows, {column: raw[column] for column in columns})
    if weight is not None:
        amounts *= np.array([weight_of(file, weight, text) for text in raw[weight]])[found[f"c{weight}"]]

    labels, keys = {}, []
    for column in columns:
        texts = [cleaned(text) for text in raw[column]]
        present = set(texts)
        order = dict.fromkeys([*file.orders.get(column, ()), *in_order(present)])
        labels[column] = tuple(label for label in order if label in present)
        numbers = {label: at for at, label in enumerate(labels[column])}
        keys.append(np.array([*(numbers[text] for text in texts), -1], dtype=np.int32)[found[f"c{column}"]])
    keys += [
        np.asarray(found[name], dtype=np.int32) for name in (*(f"f{n}" for n in range(len(filters))), "block")
    ]
    # Sorted and merged, so that neither the order of the rows nor their spelling changes the resamples.
    merged, amounts = _merged(np.stack(keys), amounts)
    codes = dict(zip(columns, merged, strict=False))
    units, sizes = (merged[-1], np.ones(BLOCKS)) if len(groups) > 1 else (np.arange(len(amounts)), amounts)
    return Tally(labels, codes, list(merged[len(columns) : -1]), amounts, units, sizes, groups, blank_rows)


def _group(
    file: DataFile, groups: Sequence[Columns], filters: Sequence[str], weight: int | None, condition: str
) -> None:
    """Makes the table `cells`, in which NULL stands for a column that is summed over."""
    always = ["block", *(f"f{at}" for at in range(len(filters)))]
    weights = [] if weight is None else [weight]
    columns = [*sorted(frozenset().union(*groups)), *weights]
    sets = [", ".join([*always, *(f"c{c}" for c in (*sorted(group), *weights))]) for group in groups]
    texts = [f"CASE WHEN grouping(c{c}) = 0 THEN coalesce(c{c}::VARCHAR, '') END AS c{c}" for c in columns]
    block = f"hash(row_number() OVER ()) % {BLOCKS}" if len(groups) > 1 else "0"
    flags = "".join(f", {sql} AS f{at}" for at, sql in enumerate(filters))
    file.query(
        f"CREATE OR REPLACE TEMP TABLE cells AS SELECT {', '.join(always + texts)}, count(*) AS n "
        f"FROM (SELECT *, {block} AS block{flags} FROM {file.rows} WHERE {condition}) "
        f"GROUP BY GROUPING SETS (({'), ('.join(sets)}))"
    )


def _merged(keys: Codes, amounts: Array) -> tuple[Codes, Array]:
    order = np.lexsort(keys)
    keys = keys[:, order]
    starts = np.flatnonzero(np.diff(keys, prepend=-2).any(axis=0))
    return keys[:, starts], np.add.reduceat(amounts[order], starts)


def _blank(columns: Collection[int]) -> str:
    return " AND ".join(f"coalesce(trim(c{column}), '') = ''" for column in columns) or "false"


def _one(file: DataFile, selected: str) -> int:
    return int(file.query(f"SELECT {selected}").fetchall()[0][0])


def _distinct(file: DataFile, columns: Collection[int], rows: str) -> dict[int, list[str]]:
    lists = "".join(f", list(DISTINCT c{column}::VARCHAR)" for column in columns)
    _, *found = file.query(f"SELECT count(*){lists} FROM {rows}").fetchall()[0]
    return {
        c: [text for text in raw or () if text is not None] for c, raw in zip(columns, found, strict=True)
    }


def weight_of(file: DataFile, column: int, text: str) -> float:
    title, text = file.header[column], " ".join(text.split())
    if folded(title) == PROBABILITY:
        value = number(text.removesuffix("%").strip())
        value = value / 100 if value and text.endswith("%") else value
        wanted = "a number from 0 to 1"
    else:
        grouped = re.fullmatch(r"[1-9]\d{0,2}([, '’]\d{3})+([.]0+)?", text)
        ambiguous = file.is_text and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text)
        value = None if ambiguous else number(re.sub("[, '’]", "", text) if grouped else text)
        wanted = "a number of people, without a point between thousands"
    if value is None or not 0 <= value < math.inf:
        found = repr(text[:40]) if text else "an empty cell"
        raise InputError(f"{file.name}: the column {title!r} has {found}; each of its cells must be {wanted}")
    return value
