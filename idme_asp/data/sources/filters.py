"""Filters that pick the rows of a source, such as `in.subcohort = TRUE and age < 24`."""

import re
from collections.abc import Callable, Iterable
from operator import ge, gt, le, lt
from typing import NamedTuple

import numpy as np

from idme_asp.data.columns import Mask, Measured, RawColumn
from idme_asp.data.labels import cleaned, in_order, loose
from idme_asp.data.numerals import number, two_readings
from idme_asp.data.sheets.sheet import Sheet
from idme_asp.errors import InputError
from idme_asp.problem.names import excerpt, nearest_hint

_TEXT = r"""("[^"]*"|'[^']*'|[^<>=!&|"']+?)"""
_test = re.compile(
    rf"\s*{_TEXT}\s*(<=|>=|!=|==?|<|>)\s*{_TEXT}\s*(?:(?<=\s)and\s|&&?|$)", re.IGNORECASE
).match
_COMPARISONS: dict[str, Callable[..., Mask]] = {"<": lt, "<=": le, ">": gt, ">=": ge}
MOST_CHARACTERS = 1000


class Test(NamedTuple):
    column: str
    operator: str
    value: str

    def __str__(self) -> str:
        value = self.value or '""'
        return f"{self.column} {self.operator} {value}"

    def judge(self, sheet: Sheet) -> tuple[Mask, Mask]:
        """The rows that pass, and those whose cell can be compared."""
        column = sheet[sheet.column(self.column, "a filter")]
        everywhere = np.ones(len(column.empty), dtype=bool)
        if not cleaned(self.value):
            return ~column.empty if self.operator == "!=" else column.empty, everywhere
        value = number(loose(self.value))
        if self.operator in ("=", "!="):
            equal = self._equal(column, value)
            return (equal, everywhere) if self.operator == "=" else (~equal, ~column.empty)
        if column.unclear:
            raise InputError(f"{sheet.name}: for the filter {self}, {self.column!r} {column.unclear}")
        numbers = column.numbers
        return _COMPARISONS[self.operator](numbers, value), ~np.isnan(numbers)

    def _equal(self, column: RawColumn, value: float | None) -> Mask:
        if isinstance(column, Measured):
            return column.equal_to(np.nan if value is None else value)
        alike = np.array([loose(label) == loose(self.value) for label in column.labels])
        if value is not None and not column.unclear and (column.has_values or not alike.any()):
            alike |= column.label_values == value
        return alike[column.codes]


def parse_filter(text: object) -> list[Test]:
    if isinstance(text, str) and len(text) > MOST_CHARACTERS:
        raise InputError(f"the filter {excerpt(text)} is longer than {MOST_CHARACTERS:,} characters")
    tests, at = [], 0
    while isinstance(text, str) and (match := _test(text, at)):
        column, operator, value = (part.strip().strip("\"'") for part in match.groups())
        tests.append(Test(column, operator.replace("==", "="), cleaned(value) or value))
        if operator[0] in "<>" and number(value) is None:
            how = ", without a mark between thousands" if two_readings(value) else ""
            raise InputError(f"the filter {excerpt(text)} needs a number after {operator}{how}")
        at = match.end()
        if at == len(text):
            return tests
    raise InputError(
        f"the filter {excerpt(text)} is not understood; write one like: site = Leeds and age < 24"
    )


def passing(sheet: Sheet, tests: Iterable[Test]) -> tuple[Mask, Mask]:
    """The rows that pass every test, and those that fail none but have a cell that cannot be compared."""
    open_rows, judged = np.ones(len(sheet), dtype=bool), np.ones(len(sheet), dtype=bool)
    for test in tests:
        passes, comparable = test.judge(sheet)
        open_rows &= passes | ~comparable
        judged &= comparable
    return open_rows & judged, open_rows & ~judged


def check_values(sheet: Sheet, tests: Iterable[Test], operator: str) -> None:
    """A misspelt label after `!=` would keep the very rows that it is to leave out."""
    for test in tests:
        if test.operator == operator and cleaned(test.value):
            if test._replace(operator="=").judge(sheet)[0].any():
                continue
            column = sheet[sheet.column(test.column, "a filter")].coded
            labels = in_order(column.labels[at] for at in column.present()[:1000])
            hint = nearest_hint(test.value, labels) if labels else "it is empty"
            effect = "leaves no rows" if operator == "=" else "leaves out nothing"
            raise InputError(
                f"{sheet.name}: the filter {test} {effect}, "
                f"since the column {test.column!r} never has {test.value!r}; {hint}"
            )
