"""The numbers in a column of counts, probabilities or survey weights."""

import re

import numpy as np

from idme_asp.data.columns import Coded, Mask, RawColumn
from idme_asp.data.numerals import number, with_mark
from idme_asp.data.sheets.sheet import Sheet
from idme_asp.errors import InputError
from idme_asp.numeric.table import Array


def counts_in(sheet: Sheet, column: int, rows: Mask | None) -> Array:
    """People come whole, so `1,449` is no fraction. `1.449` may be either, unless the file shows which."""
    cells = sheet[column]
    values = cells.numbers
    if isinstance(cells, Coded) and not cells.decimal:
        values = np.array([_people(label) for label in cells.labels], dtype=float)[cells.codes]
        if any(re.fullmatch(r"[\d.]+", label) and _people(label) is None for label in cells.labels):
            whole = np.nan_to_num(values) % 1 == 0
            values = values if whole.all() else cells.numbers
    return _checked(sheet, column, values, rows, "a number of people, without a point between thousands")


def _people(label: str) -> float | None:
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", label):
        return None
    return with_mark(label, ".") if number(label) is None else number(label)


def probabilities_in(sheet: Sheet, column: int, rows: Mask | None) -> Array:
    return _checked(sheet, column, _shares(sheet[column]), rows, "a number from 0 to 1")


def _shares(cells: RawColumn) -> Array:
    if not isinstance(cells, Coded):
        return cells.numbers
    values = np.array([number(label.removesuffix("%").strip()) for label in cells.labels], dtype=float)
    return np.asarray((values / [100 if label.endswith("%") else 1 for label in cells.labels])[cells.codes])


def weights_in(sheet: Sheet, column: int, rows: Mask | None) -> Array:
    if unclear := sheet[column].unclear:
        raise InputError(f"{sheet.name}: the column {sheet.header[column]!r} {unclear}")
    return _checked(sheet, column, sheet[column].numbers, rows, "a weight from 0 up")


def _checked(sheet: Sheet, column: int, values: Array, rows: Mask | None, wanted: str) -> Array:
    """Cells outside `rows` may hold anything, and then count as 0."""
    bad = ~((values >= 0) & (values < 1e100))
    if (wrong := bad if rows is None else bad & rows).any():
        text = sheet[column].text(int(wrong.argmax()))
        raise InputError(
            f"{sheet.name}: the column {sheet.header[column]!r} has "
            f"{repr(text[:40]) if text else 'an empty cell'}; each of its cells must be {wanted}"
        )
    return np.where(bad, 0.0, values)
