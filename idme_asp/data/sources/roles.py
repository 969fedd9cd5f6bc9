"""What a row stands for: one observation, a count of them, or a cell's probability; weights and clusters."""

import re
from collections.abc import Collection, Mapping, Sequence
from shlex import quote
from typing import NamedTuple

import numpy as np

from idme_asp.data.columns import Coded, RawColumn
from idme_asp.data.grouping import Key, grouped
from idme_asp.data.sheets.sheet import Sheet, folded
from idme_asp.errors import InputError

COUNT, PROBABILITY = "count", "probability"
_names_a_count = re.compile(r"n|n ?(obs|people|persons|patients|subjects)|counts?|freq(uency)?").fullmatch
_names_a_weight = re.compile(
    r"(sampl(e|ing)|samp|survey|svy|design|case|final|fin|per(son)?|llcp|freq(uency)?|ipt?|[apfs])? ?"
    r"(weights?|wg?t)|ipt?w|pwgtp|wt(mec|int|saf).*"
).fullmatch
_names_a_group = re.compile(
    r"id\b|cluster|psu|site|cent(er|re)|clinic|hospital|practice|ward|school|class|village|household|family"
).search
_names_a_total = re.compile(r"(n )?(totals?|pop(ulation)?|denom(inator)?|trials|at ?risk)").fullmatch
MOST_SPARE_COLUMNS = 16  # a table of counts has few other columns
MOST_ROWS_A_PATTERN = 5  # as when a few tables of counts are stacked


class Roles(NamedTuple):
    """The numbers of the columns that say what a row is."""

    counts: int | None = None
    probability: int | None = None
    weights: int | None = None
    clusters: int | None = None


def settled(
    sheet: Sheet, given: Roles, variables: Sequence[int], known: Collection[int], ignored: Collection[int]
) -> tuple[Roles, list[str]]:
    """The roles with `count` or `probability` filled in, and notes. It stops where the user has to say.

    `variables` are the columns of the sources, causes first. `known` ones have some other meaning.
    """
    spare = [at for at in range(len(sheet.header)) if at not in (*variables, *known, *ignored, *given)]
    titles = {at: folded(sheet.header[at]) for at in spare}
    if not spare:
        return given, []
    rows = _Patterns(sheet.top, variables, [at for at in known if at not in given], spare)
    if given.counts is None:
        given = _with_count(sheet, given, titles, rows)
    notes = []
    for at in (at for at in spare if at not in given and given.probability is None):
        may_count = given.counts is None and _names_a_count(titles[at])
        may_weight = given.weights is None and _names_a_weight(titles[at])
        if (may_count or may_weight) and _are_amounts(sheet.top[at]):
            if titles[at] not in ("weight", "wt") or not _are_body_weights(sheet.top[at]):
                raise _unused(sheet, at, "would not be used, but is named like a count or a weight")
            notes.append(
                f"{sheet.name}: {sheet.header[at]!r} looks like body weight and is not used; "
                "survey weights need --weights"
            )
    if given.counts is None and given.probability is None and len(spare) <= MOST_SPARE_COLUMNS:
        for at in rows.amounts():
            if rows.lists_each_once(at, least_merged=0.1):
                raise _unused(sheet, at, "would not be used, but each pattern of values has one row")
    return given, notes


def check_for_cases(
    sheet: Sheet, given: Roles, outcome: int, explained: Collection[int], ignored: Collection[int]
) -> None:
    """Stops at a table with one row for each group, whose outcome counts the cases out of a total."""
    titles = {at: folded(title) for at, title in enumerate(sheet.header) if at not in (*explained, *ignored)}
    totals = [
        at
        for at, title in titles.items()
        if at in (given.counts, given.weights) or _names_a_count(title) or _names_a_total(title)
    ]
    groups = [at for at in explained if at != outcome]
    rows = _Patterns(sheet.top, groups, [], [at for at in titles if at not in totals])
    for total in totals:
        if rows.has_cases_out_of(outcome, total):
            cases, people = sheet.header[outcome], sheet.header[total]
            raise InputError(
                f"{sheet.name} looks like a table of cases and totals: each group has one row, with "
                f"{cases!r} cases out of {people!r}. Give each group two rows, and a column called count: "
                f"one with {cases} = 1 and the cases, one with {cases} = 0 and the total less the cases. "
                f"If {cases} is a measurement, say so with --states {quote(f'{cases}=continuous')}"
            )


def cluster_notes(sheet: Sheet, treatments: Collection[int], explained: Collection[int | None]) -> list[str]:
    """One for an unused column of groups, in each of which everyone got the same treatment."""
    named = [at for at, title in enumerate(sheet.header) if _names_a_group(folded(title))]
    rows = _Patterns(sheet.top, [], [], [])
    return [
        f"{sheet.name}: rows with one {sheet.header[at]!r} all have the same {sheet.header[treatment]!r}; "
        f"if it was assigned by group, the intervals need --clusters {sheet.header[at]}"
        for at in named[:MOST_SPARE_COLUMNS]
        for treatment in treatments
        if at not in explained and rows.is_set_by_group(treatment, at)
    ]


def _with_count(sheet: Sheet, given: Roles, titles: Mapping[int, str], rows: "_Patterns") -> Roles:
    found = [at for at, title in titles.items() if title in (COUNT, PROBABILITY)]
    if len(found) > 1:
        first, second = (sheet.header[at] for at in found[:2])
        raise InputError(f"{sheet.name} has both {first!r} and {second!r}; keep one, or --ignore the other")
    if not found:
        return given
    if rows.are_people(found[0]):
        raise _unused(sheet, found[0], "may be a measurement, since the rows look like single people")
    return (
        given._replace(counts=found[0]) if titles[found[0]] == COUNT else given._replace(probability=found[0])
    )


def _unused(sheet: Sheet, column: int, why: str) -> InputError:
    title = sheet.header[column]
    word = title if re.fullmatch(r"[\w.-]+", title) else repr(title)
    return InputError(
        f"{sheet.name}: the column {title!r} {why}. Say what it is: --count {word} if it is the number of "
        f"people that a row stands for, --weights {word} for survey weights, or --ignore {word} "
        f"(in Python: count=, weights= or ignore=). If it holds probabilities, call it {PROBABILITY}"
    )


def _are_amounts(column: RawColumn) -> bool:
    """Numbers from 0 up, other than flags."""
    if isinstance(column, Coded):
        texts = [label for label in column.labels if label]
        is_numeric = all(re.fullmatch(r"[+.,'’% \d]+([eE][-+]?\d+)?", text) for text in texts)
        return is_numeric and not set(texts) <= {"0", "1"}
    return not (column.numbers < 0).any()


def _are_body_weights(column: RawColumn) -> bool:
    """In kilograms or pounds. Survey weights spread wider, are smaller or larger, or take few values."""
    values = column.numbers[~np.isnan(column.numbers)]
    if len(np.unique(values)) <= 10:
        return False
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    return bool(30 <= middle <= 300 and high < 2.5 * low)


class _Patterns:
    """Tells a table, which lists patterns of values, from a list of people."""

    def __init__(
        self, sheet: Sheet, variables: Sequence[int], known: Collection[int], spare: Sequence[int]
    ) -> None:
        self.sheet, self.variables, self.known, self.spare = sheet, variables, known, spare

    def amounts(self) -> list[int]:
        self.sheet.read([*self.variables, *self.known, *self.spare])
        # A column without a name, or one that runs 1, 2, 3, numbers the rows.
        return [
            at
            for at in self.spare
            if self.sheet.header[at]
            and _are_amounts(self.sheet[at])
            and not (np.diff(self.sheet[at].numbers) == 1).all()
        ]

    def are_people(self, count: int) -> bool:
        others = [at for at in self.spare[:MOST_SPARE_COLUMNS] if at != count]
        self.sheet.read([*self.variables, *self.known, *others, count])
        keys = [*self.variables, *self.known, *filter(self._repeats, others)]
        labelled = [at for at in keys if not _is_measurement(self.sheet[at])]
        are_many = self._rows() > MOST_ROWS_A_PATTERN * self._count(labelled)
        return are_many and not self.lists_each_once(count, least_merged=0)

    def lists_each_once(self, amount: int, least_merged: float) -> bool:
        """The rows all differ, and only thanks to the last variable. People differ by who they are."""
        others = self._strata(amount)
        if not self.variables or not isinstance(self.sheet[self.variables[-1]], Coded):
            return False
        keys, rows = {*self.variables, *self.known, *others}, self._rows()
        return (
            self._count(keys) == rows and self._count(keys - {self.variables[-1]}) < (1 - least_merged) * rows
        )

    def has_cases_out_of(self, outcome: int, total: int) -> bool:
        cases, people = (column.numbers for column in self.sheet.read([outcome, total]))
        cases, people = cases[known := np.isfinite(cases + people)], people[known]
        if not (cases > 1).any() or ((cases < 0) | (cases > people) | (cases % 1 > 0)).any():
            return False
        return self._count([*self.variables, *self._strata(min(outcome, total))]) == self._rows()

    def _strata(self, amount: int) -> list[int]:
        """The spare columns that may split a table further. Numbers after its amount are other amounts."""
        others = [at for at in self.spare[:MOST_SPARE_COLUMNS] if at != amount and self._repeats(at)]
        return [at for at in others if at < amount or not _are_amounts(self.sheet[at])]

    def is_set_by_group(self, treatment: int, group: int) -> bool:
        self.sheet.read([treatment, group])
        groups = self._count([group])
        return (
            self._count([treatment]) < groups <= self._rows() / 2
            and self._count([group, treatment]) == groups
        )

    def _repeats(self, column: int) -> bool:
        return self._count([column]) < self._rows()

    def _rows(self) -> int:
        blank = self.sheet.blank_rows
        return len(self.sheet) - (0 if blank is None else int(blank.sum()))

    def _count(self, columns: Collection[int]) -> int:
        keys = [_key(column) for column in self.sheet.read(columns)]
        one_row, _ = grouped(keys, len(self.sheet), [])
        blank = self.sheet.blank_rows
        return len(one_row) if blank is None or not keys else int((~blank[one_row]).sum())


def _key(column: RawColumn) -> Key:
    if isinstance(column, Coded):
        return column.codes, len(column.labels)
    return (ranks := column.ranks()), int(ranks.max()) + 1


def _is_measurement(column: RawColumn) -> bool:
    return not isinstance(column, Coded) or np.isfinite(column.label_values).sum() > 30
