"""Checks that each row stands for as many people as it is taken to: no unused weights, and no subtotals."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from idme_asp.data.datafile import COUNT, PROBABILITY, DataFile, folded
from idme_asp.data.filters import Test
from idme_asp.data.labels import MOST_NUMBERS, cleaned
from idme_asp.data.tally import GLANCE, weight_of
from idme_asp.errors import InputError

FEW_COLUMNS = 16
_WEIGHT_NAMES = {"n", "counts", "freq", "frequency", "number", "total", "weight", "weights", "wt"}
_WEIGHT_NAMES |= {"p", "pr", "prob", "probs", "probabilities", "proportion", "percent", "share", "value"}
_is_weight = re.compile(
    r"(sampl(e|ing)|survey|design|case|freq(uency)?|ipt?|[apfs])? ?(weights?|wg?t)|ipt?w|counts|freq(uency)?"
).fullmatch
_is_total = re.compile(r"((grand|sub) ?)?totals?|sum|overall|both|all( .*)?").fullmatch
_NUMBER = "[-+.,% 0-9eE]+"
GRID_ROWS = 1000
# In fewer strata, one count may be the sum of the others by chance.
TELLING_STRATA = 4


def check_for_survey_weights(file: DataFile, names: Iterable[str]) -> None:
    """`names` have a meaning in the problem, so a variable may well be called weight."""
    explained = set(map(folded, names))
    for title in file.header:
        if _is_weight(folded(title)) and folded(title) not in explained:
            raise InputError(
                f"{file.name}: the column {title!r} would not be used. If it says how many people a row "
                f"stands for, call it {COUNT} (survey weights are not supported); if it is a measurement, "
                f"rename it, or name it in the graph, if only as a lone variable"
            )


def check_for_misnamed_weights(file: DataFile, taken: Collection[int | None]) -> None:
    """Read as one person a row, a table of counts would give numbers that look fine and are wrong."""
    for find in (_lone_weight, _weight_beside_grid):
        if (suspect := find(file, taken)) is not None:
            raise InputError(
                f"{file.name}: each pattern of values has one row, so the column {file.header[suspect]!r} "
                f"seems to be its weight; call it {COUNT} or {PROBABILITY}, "
                "or remove it if a row is one person"
            )


def _lone_weight(file: DataFile, taken: Collection[int | None]) -> int | None:
    """A column of numbers without which the rows still all differ, however many patterns are absent."""
    spare = [at for at in range(len(file.header)) if at not in taken]
    if not spare or len(file.header) > FEW_COLUMNS:
        return None
    suspect = next((at for at in spare if folded(file.header[at]) in _WEIGHT_NAMES), spare[-1])
    others = [f"c{at}" for at in range(len(file.header)) if at != suspect]
    if not others or suspect < len(others) and folded(file.header[suspect]) not in _WEIGHT_NAMES:
        return None
    rows, patterns, numbers, *labels = file.query(
        f"SELECT count(*), count(DISTINCT ({', '.join(others)})), "
        f"count(*) FILTER (regexp_full_match(c{suspect}::VARCHAR, '{_NUMBER}')), "
        + ", ".join(f"count(DISTINCT {other})" for other in others)
        + f" FROM (FROM {file.rows} LIMIT {GLANCE}) WHERE {others[0]} IS NOT NULL"
    ).fetchall()[0]
    # Rows of people are all different too, if a column identifies or measures them.
    is_grid = len(others) == 1 and rows <= MOST_NUMBERS or max(labels) <= min(rows * 2 / 3, MOST_NUMBERS)
    return suspect if 0 < rows == patterns == numbers and is_grid else None


def _weight_beside_grid(file: DataFile, taken: Collection[int | None]) -> int | None:
    """A column of numbers beside others that hold most of their possible patterns, each just once.

    People do not fall so. Even in a matched or factorial design, the outcome leaves half the patterns out.
    """
    spare = [at for at in range(len(file.header)) if at not in taken]
    keys = [at for at in range(len(file.header)) if at in taken]
    rows = [row for row in _first_rows(file, GRID_ROWS) if any(row)] if spare and keys else []
    if not rows:
        return None
    columns = list(zip(*rows, strict=True))
    possible = math.prod(len(set(columns[at])) for at in keys)
    patterns: Sequence[object] = list(zip(*(columns[at] for at in keys), strict=True))
    for at in spare:
        finer, size = list(zip(patterns, columns[at], strict=True)), possible * len(set(columns[at]))
        if len(set(finer)) > len(set(patterns)) and 2 * len(set(finer)) > size:
            keys, patterns, possible = [*keys, at], finer, size
    if len(set(patterns)) < len(rows) or 2 * len(rows) <= possible:
        return None
    amounts = [at for at in spare if at not in keys and _are_amounts(columns[at])]
    return min(amounts, key=lambda at: folded(file.header[at]) not in _WEIGHT_NAMES, default=None)


def _are_amounts(cells: Sequence[str]) -> bool:
    """Numbers that are neither flags nor the numbers of the rows."""
    values = set(cells) - {""}
    numbered = any(values == set(map(str, range(first, first + len(cells)))) for first in (0, 1))
    return not values <= {"0", "1"} and not numbered and all(re.fullmatch(_NUMBER, each) for each in values)


def check_for_subtotals(
    file: DataFile, condition: str, weight: int, used: Collection[int], exempt: Collection[int]
) -> None:
    """Subtotals count people twice, whether or not their column is among the `used` ones."""
    if file.query(f"SELECT count(*) > {GLANCE} FROM (FROM {file.rows} LIMIT {GLANCE + 1})").fetchall()[0][0]:
        return
    rows = [row for row in _first_rows(file, GLANCE, condition) if row[weight].strip()]
    amounts = {text: weight_of(file, weight, text) for text in {row[weight] for row in rows}}
    for column in sorted(set(range(len(file.header))) - {weight, *exempt}):
        strata: dict[object, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        others = [at for at in used if at != column]
        for row in rows:
            if amount := amounts[row[weight]]:
                strata[tuple(row[at] for at in others)][row[column]] += amount
        if (label := _sum_of_the_rest(list(strata.values()))) is not None:
            title = file.header[column]
            advice = f", or declare the states of {title} if it is one" if column in used else ""
            raise InputError(
                f"{file.name}: the counts where {Test(title, '=', cleaned(label))} are the sums of the "
                "others, so these rows seem to be subtotals, which would count people twice; remove them, "
                f"or leave them out with the filter {Test(title, '!=', cleaned(label))}{advice}"
            )


def _sum_of_the_rest(strata: Sequence[Mapping[str, float]]) -> str | None:
    """The label with half of each stratum, unless that may be chance or a design such as 2:1:1."""
    split = [counts for counts in strata if len(counts) > 2]
    if not split:
        return None
    label = max(split[0], key=split[0].__getitem__)
    for counts in strata:
        if counts.keys() != {label} and abs(2 * counts.get(label, 0) / sum(counts.values()) - 1) > 1e-9:
            return None
    shares = {frozenset((other, round(n / each[label], 9)) for other, n in each.items()) for each in split}
    return label if _is_total(folded(label)) or len(shares) >= TELLING_STRATA else None


def _first_rows(file: DataFile, limit: int, condition: str = "true") -> list[tuple[str, ...]]:
    top = f"(FROM {file.rows} LIMIT {limit}) WHERE {condition}"
    return file.query(f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {top}").fetchall()
