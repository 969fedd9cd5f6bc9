"""Filters that pick the rows of a source, such as `in.subcohort = TRUE and age < 24`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from idme_asp.data.datafile import DataFile
from idme_asp.data.labels import NO_VALUE, cleaned, in_order, loose, number
from idme_asp.data.tally import GLANCE
from idme_asp.errors import InputError
from idme_asp.problem.names import nearest_hint

_TEXT = r"""("[^"]*"|'[^']*'|[^<>=!&|"']+?)"""
_test = re.compile(
    rf"\s*{_TEXT}\s*(<=|>=|!=|==?|<|>)\s*{_TEXT}\s*(?:(?<=\s)and\s|&&?|$)", re.IGNORECASE
).match


class Test(NamedTuple):
    column: str
    operator: str
    value: str

    def __str__(self) -> str:
        value = self.value or '""'
        return f"{self.column} {self.operator} {value}"

    def sql(self, column: int) -> str:
        """True or false for a row, or NULL if its cell cannot be compared."""
        text = f"lower(trim(c{column}::VARCHAR))"
        empty = f"coalesce({text}, '') IN ({', '.join(map(repr, sorted(NO_VALUE)))})"
        if self.operator == "!=" and not cleaned(self.value):
            return f"(NOT {empty})"
        if not self.value:
            return f"({empty})"
        parsed = f"try_cast(replace({text}, ',', '.') AS DOUBLE)"
        numeric = f"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {parsed} END"
        value = number(loose(self.value))
        if value is None:
            literal = self.value.replace("'", "''")
            compared = f"nullif({text}, '') {self.operator} lower('{literal}')"
        else:
            compared = f"nullif({numeric}, 'nan'::DOUBLE) {self.operator} '{value!r}'::DOUBLE"
            if self.operator == "!=":
                compared = f"coalesce({compared}, CASE WHEN NOT {empty} THEN true END)"
        return f"coalesce({compared}, false)" if self.operator == "=" else f"({compared})"


def parse_filter(text: object) -> list[Test]:
    tests, at = [], 0
    while isinstance(text, str) and (match := _test(text, at)):
        column, operator, value = (part.strip().strip("\"'") for part in match.groups())
        tests.append(Test(column, operator.replace("==", "="), cleaned(value) or value))
        if operator[0] in "<>" and number(value) is None:
            raise InputError(f"the filter {text!r} needs a number after {operator}")
        at = match.end()
        if at == len(text):
            return tests
    raise InputError(f"the filter {text!r} is not understood; write one like: site = Leeds and age < 24")


def check_exclusions(file: DataFile, tests: Iterable[Test]) -> None:
    """A misspelt label after `!=` would keep the very rows that it is to leave out."""
    for test in tests:
        if test.operator == "!=" and cleaned(test.value):
            column = file.column(test.column, "a filter")
            if not file.has_row(test._replace(operator="=").sql(column)):
                found = file.query(f"SELECT DISTINCT c{column}::VARCHAR FROM {file.rows} LIMIT {GLANCE}")
                labels = in_order({cleaned(text or "") for (text,) in found.fetchall()} - {""})
                hint = nearest_hint(test.value, labels) if labels else "it is empty"
                raise InputError(
                    f"{file.name}: the filter {test} leaves out nothing, "
                    f"since the column {test.column!r} never has {test.value!r}; {hint}"
                )
