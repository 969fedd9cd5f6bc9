"""Subtotals in a table of counts would count people twice."""

import re
from collections.abc import Collection

import numpy as np

from idme_asp.data.columns import Coded
from idme_asp.data.grouping import joint
from idme_asp.data.sheets.sheet import Sheet, folded
from idme_asp.data.sources.filters import Test
from idme_asp.errors import InputError
from idme_asp.numeric.table import Array

_is_total = re.compile(r"((grand|sub) ?)?totals?|sum|overall|both|all( .*)?").fullmatch
# In fewer strata, one count may be the sum of the others by chance.
TELLING_STRATA = 4
MOST_CELLS, MOST_COLUMNS = 2**22, 40


def check_for_subtotals(sheet: Sheet, counts: Array, used: Collection[int], exempt: Collection[int]) -> None:
    """They may hide in a column that is not `used`. Rows that are left out have the count 0."""
    if len(sheet.header) > MOST_COLUMNS:
        return
    wanted = [at for at in range(len(sheet.header)) if at not in exempt or at in used]
    columns = dict(zip(wanted, sheet.read(wanted), strict=True))
    for at, column in columns.items():
        # It takes two labels and their total, beside the label of an empty cell.
        if at in exempt or not isinstance(column, Coded) or len(column.present()) + column.empty.any() < 3:
            continue
        others = [columns[other].coded for other in used if other != at]
        strata, size = joint([(other.codes, len(other.labels)) for other in others], len(counts))
        if size * (width := len(column.labels)) > MOST_CELLS:
            continue
        table = np.bincount(strata.astype(np.intp) * width + column.codes, counts, size * width)
        if (label := _sum_of_the_rest(table.reshape(size, width).astype(float), column.labels)) is not None:
            title = sheet.header[at]
            advice = f", or declare the states of {title} if it is one" if at in used else ""
            raise InputError(
                f"{sheet.name}: the counts where {Test(title, '=', label)} are the sums of the "
                "others, so these rows seem to be subtotals, which would count people twice; remove them, "
                f"or leave them out with the filter {Test(title, '!=', label)}{advice}"
            )


def _sum_of_the_rest(table: Array, labels: tuple[str, ...]) -> str | None:
    """The label with half of each stratum, unless that may be chance or a design such as 2:1:1."""
    split = table[np.count_nonzero(table, axis=1) > 2]
    if not len(split):
        return None
    top = int(split[0].argmax())
    totals = table.sum(axis=1)
    if not (np.isclose(2 * table[:, top], totals, rtol=1e-9) | (table[:, top] == totals)).all():
        return None
    shares = np.unique((split / split[:, [top]]).round(9), axis=0)
    return labels[top] if _is_total(folded(labels[top])) or len(shares) >= TELLING_STRATA else None
