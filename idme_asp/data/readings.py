"""One variable as one source shows it: labels or numbers, its gaps, and what is wrong with it."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from shlex import quote

import numpy as np

from idme_asp.data.columns import Coded, Codes, Mask, RawColumn, recoded
from idme_asp.data.grouping import grouped
from idme_asp.data.heaps import Heap, heaps_in, spelled
from idme_asp.data.labels import in_order, listed, loose, position
from idme_asp.data.sources.filters import Test
from idme_asp.data.sources.source import Source
from idme_asp.numeric.table import Array

# Past these counts a column of numbers is a measurement, and one of words an identifier.
MOST_NUMBERS, MOST_FRACTIONS, MOST_LABELS = 30, 10, 1000
_is_date = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}"
    r"|\d\d?[- ]?[A-Za-z]{3}[- ]?(\d\d){1,2})([ T]\d.*)?"
).fullmatch


class Reading:
    """`indicator` is the column that says where the variable was recorded, if the source has one."""

    def __init__(self, source: Source, axis: str, indicator: tuple[str, int] | None) -> None:
        self.source, self.axis, self.name = source, axis, axis.removesuffix("*")
        self.column: RawColumn = source.sheet[source.columns[axis]]
        self.gaps: Mask = self.column.empty
        self.mismatch: str | None = None
        if indicator:
            self._follow(indicator[0], source.sheet[indicator[1]].numbers == 0)
        has_gaps = self.gaps.any()
        self._recorded = source.rows
        if has_gaps:
            self._recorded = ~self.gaps if source.rows is None else ~self.gaps & source.rows
        self.has_gaps = bool(has_gaps and source.picked(self.gaps).any())

    def _follow(self, indicator: str, unrecorded: Mask) -> None:
        """Where the indicator is 0, cells are empty or hold a code that no recorded cell has."""
        source, empty = self.source, self.column.empty
        if source.total(unrecorded != empty):
            codes = self.column.coded.codes
            stand_ins = np.unique(source.picked(codes)[source.picked(unrecorded & ~empty)])
            if len(stand_ins) > 1 or source.total((np.isin(codes, stand_ins) | empty) != unrecorded):
                self.mismatch = f"{source}: {self.axis} must be empty in just the rows where {indicator} is 0"
        self.gaps = unrecorded | empty

    @cached_property
    def _present(self) -> dict[str, int]:
        """The recorded labels, each with its position in the column."""
        coded = self.column.coded
        return {coded.labels[at]: at for at in coded.present(self._recorded)}

    @cached_property
    def values(self) -> Array:
        """The different numbers among the recorded cells, rising."""
        if not isinstance(self.column, Coded):
            return self._tally[0]
        values = self.column.label_values[list(self._present.values())]
        return np.unique(values[np.isfinite(values)])

    @cached_property
    def _tally(self) -> tuple[Array, Array]:
        """The different numbers that someone has, rising, and the observations of each."""
        column, amounts = self.column, self.source.counts
        kept = slice(None) if self._recorded is None else self._recorded
        amounts = None if amounts is None else amounts[kept]
        if isinstance(column, Coded):
            codes = column.codes[kept]
            one_row, (amounts,) = grouped([(codes, len(column.labels))], len(codes), [amounts])
            numbers = column.label_values[codes[one_row]]
        else:
            numbers = column.numbers[kept]
        if amounts is None:
            values, rows = np.unique(numbers, return_counts=True)
        else:
            values, places = np.unique(numbers, return_inverse=True)
            rows = np.bincount(places, amounts)
        occurs = np.isfinite(values) & (rows > 0)
        return values[occurs], rows[occurs].astype(float)

    @property
    def distinct(self) -> int:
        return len(self._present) if isinstance(self.column, Coded) else len(self.values)

    @property
    def looks_measured(self) -> bool:
        if self.column.ordered or self.source.is_exact or self.distinct <= MOST_FRACTIONS:
            return False
        fractions = 0 if self.column.unclear else np.count_nonzero(self.values[: MOST_NUMBERS + 1] % 1)
        return len(self.values) > MOST_NUMBERS or int(fractions) > MOST_FRACTIONS

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._present) if self.column.ordered else in_order(self._present)

    def label_numbers(self) -> dict[str, float]:
        """The value of each label that is a number."""
        coded = self.column.coded
        values = {label: float(coded.label_values[at]) for label, at in self._present.items()}
        return (
            {} if coded.unclear else {label: value for label, value in values.items() if np.isfinite(value)}
        )

    def states(self, labels: Sequence[str]) -> Codes:
        """For each row of the sheet, its position among `labels`; after them comes a missing value."""
        coded, places = self.column.coded, {label: at for at, label in enumerate(labels)}
        new = [len(labels)] * len(coded.labels)
        for label, at in self._present.items():
            new[at] = places[label] if label in places else position(label, labels) or 0
        return recoded(coded.codes, new)

    def numbers(self) -> Array:
        """For each row of the source, with NaN for a missing value."""
        values = self.column.numbers
        return self.source.picked(np.where(self.gaps, np.nan, values) if self.has_gaps else values)

    def fault_of_gaps(self) -> str | None:
        if self.mismatch or not self.has_gaps or self.axis.endswith("*"):
            return self.mismatch
        source, name = self.source, self.name
        rows = "some" if source.is_exact else f"{source.total(self.gaps):,.0f} of {source.total():,.0f}"
        return (
            f"{source}: the column {name!r} is empty or NA in {rows} rows, and no row is dropped unasked; "
            f"keep the complete rows with --where {quote(str(Test(name, '!=', 'NA')))}, or model the gaps "
            f"with --missing {quote(f'r={name}')}, where r is a node of the graph, with an arrow from each "
            f"cause of being recorded. A source that you name then has {name}* and r in place of {name}"
        )

    def fault_as_numbers(self) -> str | None:
        start = f"{self.source}: the column {self.name!r}"
        if self.column.unclear:
            return f"{start} {self.column.unclear}"
        wrong = ~np.isfinite(self.column.numbers) & (True if self._recorded is None else self._recorded)
        if wrong.any():
            text = self.column.text(int(wrong.argmax()))
            if text == self.source.sheet.header[self.source.columns[self.axis]]:
                return self._second_header()
            if _is_date(text):
                return self._dates(text)
            return (
                f"{start} is taken to hold numbers, but has {text[:40]!r}; write a number there, "
                "leave the cell empty if the value is missing, or declare its states if these are codes"
            )
        return None

    def heaps(self, is_treatment: bool) -> list[Heap]:
        """Only a column of nothing but numbers has any."""
        if self.column.ordered or self.source.is_exact or not 2 < len(self.values) >= self.distinct:
            return []
        return list(heaps_in(*self._tally, is_treatment))

    def fault_of_heaps(self, heaps: Sequence[Heap], states: object) -> str | None:
        """`states` is what to declare if the values are true."""
        if not (heaps := [heap for heap in heaps if heap.may_be_code]):
            return None
        codes = [spelled(value) for heap in heaps for value in heap.values]
        low, high = max(heap.others[0] for heap in heaps), min(heap.others[1] for heap in heaps)
        where = " and ".join(str(Test(self.name, "!=", code)) for code in codes)
        return (
            f"{self.source}: the column {self.name!r} has {' or '.join(codes)} in "
            f"{sum(heap.rows for heap in heaps):,.0f} of {self.source.total():,.0f} rows, apart from its "
            f"other values ({low:g} to {high:g}). If that stands for a missing value, empty those cells, "
            f"or drop those rows with --where {quote(where)}; if it is a true value, say so "
            f"with --states {quote(f'{self.name}={states}')}"
        )

    def fault_as_labels(self, is_declared: bool, has_indicator: bool) -> str | None:
        """`is_declared` says that the user gave the number of states."""
        start, column = f"{self.source}: the column {self.name!r}", self.source.columns[self.axis]
        if self.distinct > MOST_NUMBERS and not is_declared and not self.column.ordered:
            some = list(islice(self._present, MOST_NUMBERS))
            if all(map(_is_date, some)):
                return self._dates(some[0])
        if self.distinct > MOST_LABELS and not is_declared and not self.column.ordered:
            return (
                f"{start} looks like an identifier, with {self.distinct:,} different values; "
                "merge them into a few groups, or declare its number of states if each value is one"
            )
        if _has_second_header(self.source, column, self.labels):
            return self._second_header()
        if is_declared or self.column.ordered:
            return None
        if self.axis.endswith("*") and not (self.has_gaps or has_indicator or self.source.distribution.pins):
            return (
                f"{self.source}: {self.axis} has no empty cell, so it is unclear whether one of "
                f"{listed(self.labels)} stands for a missing value; leave such cells empty, "
                f"or, if none is missing, declare the states {self.name}={len(self.labels)}"
            )
        # `yes` and `Yes` are a slip, but `AA` and `Aa` are two genotypes, so neither may be guessed.
        seen: dict[str, str] = {}
        for label in self.labels:
            if (other := seen.setdefault(loose(label), label)) != label:
                return (
                    f"{start} has both {other!r} and {label!r}; spell each state one way, "
                    f"or declare the states {self.name}={len(self.labels)} if they differ"
                )
        return None

    def _dates(self, example: str) -> str:
        return (
            f"{self.source}: the column {self.name!r} holds dates, such as {example[:40]!r}; turn them into "
            "numbers, such as the age in years or the days since the study began, or into a few periods"
        )

    def _second_header(self) -> str:
        return f"{self.source}: the header appears again among the rows; keep only the first"


def _has_second_header(source: Source, column: int, labels: Sequence[str]) -> bool:
    """With two labels, a column `treated` may well hold `treated` and `untreated`."""
    sheet = source.sheet
    if len(labels) < 3 or sheet.header[column] not in labels:
        return False
    coded = sheet[column].coded
    row = int((coded.codes == coded.labels.index(sheet.header[column])).argmax())
    columns: Mapping[str, int] = source.columns
    cells = zip(columns.values(), sheet.read(columns.values()), strict=True)
    # Among numbers, a title reads as an empty cell.
    return all(each.text(row) in (sheet.header[at], "") for at, each in cells)
