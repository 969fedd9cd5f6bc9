"""Filters that pick the rows of a source, such as `in.subcohort = TRUE and age < 24`."""

import re
from typing import NamedTuple

from idme_asp.errors import InputError
from idme_asp.estimation.labels import cleaned, loose, number

_TEXT = r"""("[^"]*"|'[^']*'|[^<>=!&|"']+?)"""
_test = re.compile(
    rf"\s*{_TEXT}\s*(<=|>=|!=|==?|<|>)\s*{_TEXT}\s*(?:(?<=\s)and\s|&&?|$)", re.IGNORECASE
).match


class Test(NamedTuple):
    column: str
    operator: str
    value: str

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {self.value}"

    def sql(self, column: int) -> str:
        """True or false for a row, or NULL if its cell cannot be compared. An empty cell equals nothing."""
        text = f"lower(trim(c{column}::VARCHAR))"
        parsed = f"try_cast(replace({text}, ',', '.') AS DOUBLE)"
        numeric = f"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {parsed} END"
        value = number(loose(self.value))
        if value is None:
            literal = self.value.replace("'", "''")
            compared = f"nullif({text}, '') {self.operator} lower('{literal}')"
        else:
            compared = f"nullif({numeric}, 'nan'::DOUBLE) {self.operator} '{value!r}'::DOUBLE"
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
