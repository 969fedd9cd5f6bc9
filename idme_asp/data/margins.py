"""The counts of one source over a few of its variables, checked, and their resamples."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from idme_asp.data.filters import Test
from idme_asp.data.labels import EMPTY, check_discrete, check_spellings, listed, position
from idme_asp.data.sources import Rows
from idme_asp.data.tally import Tally
from idme_asp.errors import InputError
from idme_asp.numeric.table import Array, Table

RESAMPLE = "\0resample"  # the axis of resamples; at position 0 are the data themselves
MOST_CELLS = 2**20
# A cell that stayed empty in all resamples would claim a certain zero. So it gets its share of this
# many made-up people a margin, which in a 2 by 2 table is Jeffreys' prior.
DOUBT = 2.0


def check_size(source: Rows, sizes: Mapping[str, int]) -> None:
    if (cells := math.prod(sizes.values())) > MOST_CELLS:
        raise InputError(
            f"{source}: the formula needs a table of {cells:,} or more cells, over {', '.join(sizes)}; "
            f"the limit is {MOST_CELLS:,}, so merge states, or leave out of the graph what is no confounder"
        )


class Margin:
    """`declared` holds the numbers of states that the user gave. `number` is that of the source's filter."""

    def __init__(
        self, source: Rows, axes: Sequence[str], tally: Tally, number: int, declared: Mapping[str, int]
    ) -> None:
        self.source, self.axes, self.tally = source, tuple(axes), tally
        entries = tally.entries(frozenset(source.columns[name] for name in axes))
        if unjudged := tally.amounts[entries & (tally.passes[number] < 0)].sum():
            raise InputError(
                f"{source}: in {unjudged:,.0f} rows the filter meets a cell that is empty or no number; "
                "to leave out empty cells, add a test of the form COLUMN != NA"
            )
        self.entries = np.flatnonzero(entries & (tally.passes[number] == 1))
        self.size = float(tally.amounts[self.entries].sum())
        self.file_size = float(tally.amounts[entries].sum())
        if not len(self.entries) or not (self.size or source.published):
            raise InputError(f"{source}: there are no rows{'; check the filter' * bool(source.tests)}")
        self._check_for_second_header()
        self.labels = {
            name: self._checked_labels(name, declared.get(name.removesuffix("*"))) for name in axes
        }

    def _check_for_second_header(self) -> None:
        columns = [self.source.columns[name] for name in self.axes]
        header, labels = self.source.file.header, self.tally.labels
        # With two labels, a column `treated` may well hold `treated` and `untreated`.
        if columns and all(header[c] in labels[c] and len(labels[c]) > 2 for c in columns):
            raise InputError(f"{self.source}: the header appears again among the rows; keep only the first")

    def _checked_labels(self, name: str, declared: int | None) -> tuple[str, ...]:
        source, column = self.source, self.source.columns[name]
        codes, known = self.tally.codes[column][self.entries], self.tally.labels[column]
        labels = [known[code] for code in np.unique(codes)]
        if EMPTY in labels and not name.endswith("*"):
            count = self.tally.amounts[self.entries][codes == known.index(EMPTY)].sum()
            rows = "some rows" if source.published else f"{count:,.0f} of {self.size:,.0f} rows"
            raise InputError(
                f"{source}: the column {name!r} is empty or NA in {rows}, and no row is dropped unasked; "
                f"fill them in, declare an indicator in `missing` and write {name}* in the source, "
                f"or keep the complete rows with the filter {Test(name, '!=', 'NA')}"
            )
        if name.endswith("*") and column not in source.file.orders:
            labels = self._recorded(name, labels, declared)
        labels = [label for label in labels if label != EMPTY]
        if not declared and column not in source.file.orders:
            check_discrete(str(source), name, labels, self.size if source.weight is None else math.inf)
            check_spellings(str(source), name, labels)
        return tuple(labels)

    def _recorded(self, name: str, labels: list[str], declared: int | None) -> list[str]:
        """The labels of `x*` but the one for a missing value: an empty cell, or the next number."""
        if declared and set(labels) == set(map(str, range(declared + 1))):
            return [label for label in labels if label != str(declared)]
        recorded = [label for label in labels if label != EMPTY]
        if recorded == labels and not declared and not self.source.distribution.pins:
            raise InputError(
                f"{self.source}: {name} has no empty cell, so it is unclear whether one of {listed(labels)} "
                f"stands for a missing value; leave such cells empty, or declare the states of {name[:-1]}"
            )
        return recorded

    def check_indicator(self, indicator: str, star: str) -> None:
        if {indicator, star} <= set(self.axes):
            counts = self.counts.summed(set(self.axes) - {indicator, star}).along([indicator, star])
            if counts[1, -1] or counts[0, :-1].any():
                raise InputError(
                    f"{self.source}: {star} must be empty in just the rows where {indicator} is 0"
                )

    def place(self, labels: Mapping[str, Sequence[str]]) -> None:
        """Lays the counts out along the labels that all sources share."""
        sizes = {name: len(labels[name.removesuffix("*")]) + name.endswith("*") for name in self.axes}
        check_size(self.source, sizes)
        cells = np.zeros(len(self.entries), dtype=np.intp)
        for name, size in sizes.items():
            column, shared = self.source.columns[name], labels[name.removesuffix("*")]
            own = set(self.labels[name])
            states = [
                position(label, shared) if label in own else size - 1 for label in self.tally.labels[column]
            ]
            cells = cells * size + np.array(states)[self.tally.codes[column][self.entries]]
        order = cells.argsort(kind="stable")
        self.entries = self.entries[order]
        self._cells, self._starts = np.unique(cells[order], return_index=True)
        totals = np.bincount(cells[order], self.tally.amounts[self.entries], math.prod(sizes.values()))
        self.counts = Table(self.axes, totals.reshape(list(sizes.values())))
        self.present = Table(
            self.axes, np.bincount(cells, minlength=totals.size).reshape(list(sizes.values()))
        )

    def resampled(self, factors: Array, generator: np.random.Generator) -> Table:
        """The counts when the rows of each unit are weighted by its row of `factors`."""
        counts, number = self.counts.values.ravel(), factors.shape[1]
        weighted = factors[self.tally.units[self.entries]]
        weighted *= self.tally.amounts[self.entries, None]
        values = np.zeros((counts.size, 1 + number))
        values[:, 0] = counts
        values[self._cells, 1:] = np.add.reduceat(weighted, self._starts)
        empty = np.flatnonzero(counts == 0)
        values[empty, 1:] = generator.standard_gamma(DOUBT / counts.size, (len(empty), number)) + 1e-30
        return Table([*self.axes, RESAMPLE], values.reshape([*self.counts.values.shape, -1]))


def draw_factors(tally: Tally, number: int, generator: np.random.Generator) -> Array:
    """Rubin's Bayesian bootstrap: each person gets an exponential weight, so no stratum ever runs empty."""
    sizes = tally.unit_sizes[:, None]
    return np.asarray(generator.standard_gamma(sizes, (len(sizes), number)) / np.where(sizes > 0, sizes, 1))
