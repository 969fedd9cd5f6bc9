"""The rows of a sheet that belong to one source, and how much each counts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from idme_asp.data.columns import Coded, Codes, Mask, recoded
from idme_asp.data.sheets.sheet import Sheet
from idme_asp.data.sources.amounts import counts_in, probabilities_in, weights_in
from idme_asp.data.sources.filters import Test, check_values, passing
from idme_asp.data.sources.roles import Roles
from idme_asp.errors import InputError
from idme_asp.numeric.table import Array
from idme_asp.problem.distribution import Distribution


@dataclass(frozen=True, eq=False)
class Source:
    """Its arrays have an entry for each row of the sheet, and are None where all entries would be alike."""

    distribution: Distribution
    sheet: Sheet
    file: int  # equal for sources that share a sheet
    columns: Mapping[str, int]
    tests: Sequence[Test]
    roles: Roles
    is_belief: bool = False  # its counts are the parameters of beta distributions

    def __str__(self) -> str:
        return self.sheet.name + (f" where {' and '.join(map(str, self.tests))}" if self.tests else "")

    @property
    def is_exact(self) -> bool:
        return self.roles.probability is not None

    def columns_for(self, axes: Iterable[str]) -> set[int]:
        """All that has to be read for these variables, so that one pass will do."""
        filtered = {self.sheet.column(test.column, "a filter") for test in self.tests}
        return {self.columns[axis] for axis in axes} | filtered | {at for at in self.roles if at is not None}

    @cached_property
    def blank_rows(self) -> Mask | None:
        """A row of empty cells is an observation if every column may be missing."""
        self.sheet.read(self.columns_for(()))
        starred = sum(axis.endswith("*") for axis in self.columns)
        return None if starred == len(self.sheet.header) else self.sheet.blank_rows

    @cached_property
    def rows(self) -> Mask | None:
        kept = None if self.blank_rows is None else ~self.blank_rows
        if self.tests:
            passes, unjudged = passing(self.sheet, self.tests)
            if number := np.count_nonzero(unjudged if kept is None else unjudged & kept):
                raise InputError(
                    f"{self}: in {number:,} rows the filter meets a cell that is empty or no number; "
                    "to leave out empty cells, add a test of the form COLUMN != NA"
                )
            kept = passes if kept is None else passes & kept
        return kept

    def check_rows(self) -> None:
        check_values(self.sheet, self.tests, "!=")
        if not self.total() and not (self.is_exact and self.picked(np.arange(len(self.sheet))).size):
            check_values(self.sheet, self.tests, "=")
            raise InputError(f"{self}: there are no rows{'; check the filter' * bool(self.tests)}")

    def picked(self, values: np.ndarray) -> np.ndarray:
        return values if self.rows is None else values[self.rows]

    @cached_property
    def counts(self) -> Array | None:
        """The observations that each row stands for, or its probability."""
        if self.roles.probability is not None:
            return probabilities_in(self.sheet, self.roles.probability, self.rows)
        return None if self.roles.counts is None else counts_in(self.sheet, self.roles.counts, self.rows)

    def total(self, among: Mask | None = None) -> float:
        """The observations of the source, or of those of its rows that are `among` some."""
        rows = self.rows if among is None else among if self.rows is None else among & self.rows
        if self.counts is None:
            return len(self.sheet) if rows is None else int(np.count_nonzero(rows))
        return float((self.counts if rows is None else self.counts[rows]).sum())

    @cached_property
    def weights(self) -> Array | None:
        """Scaled to a mean of 1 over the source's observations."""
        if self.roles.weights is None:
            return None
        weights = weights_in(self.sheet, self.roles.weights, self.rows)
        if not (total := self.picked(weights if self.counts is None else weights * self.counts).sum()):
            raise InputError(f"{self}: every weight in {self.sheet.header[self.roles.weights]!r} is 0")
        return np.asarray(weights * (self.total() / total))

    @cached_property
    def clusters(self) -> Codes | None:
        """Numbered over the whole sheet, in an order that does not depend on that of the rows."""
        if self.roles.clusters is None:
            return None
        column, title = self.sheet[self.roles.clusters], self.sheet.header[self.roles.clusters]
        if gaps := np.count_nonzero(self.picked(column.empty)):
            raise InputError(f"{self}: the clusters' column {title!r} is empty in {gaps:,} rows; fill it in")
        if isinstance(column, Coded):
            present = sorted(column.present(), key=lambda at: (len(column.labels[at]), column.labels[at]))
            numbers = {at: number for number, at in enumerate(present)}
            codes = recoded(column.codes, [numbers.get(at, 0) for at in range(len(column.labels))])
        else:
            codes = column.ranks()
        if len(np.unique(self.picked(codes))) < 2:
            raise InputError(f"{self}: the column {title!r} names just one cluster; intervals need several")
        return codes

    @cached_property
    def cluster_count(self) -> int | None:
        return None if self.clusters is None else len(np.unique(self.picked(self.clusters)))
