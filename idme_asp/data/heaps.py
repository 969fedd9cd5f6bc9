"""Heaps: values at an end of a column that many rows share, and that stand apart from the others.

A code for missing values makes one, but so do a cap and the zeros among costs. A heap `may_be_code` only if
it also has a value that codebooks use.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from idme_asp.numeric.table import Array

MOST_CODES = 4  # side by side, as 77, 88 and 99 are for `refused`, `not asked` and `unknown`
WIDER = 3  # a gap sets a heap apart if it is this many times the others
FEW_ROWS, MANY_ROWS = 3, 10
_is_high_code = re.compile(r"[789]|77+|88+|9+[6-9](\.9+)?").fullmatch
_is_long_code = re.compile(r"-?(77+|88+|9+[6-9](\.9+)?)|-[789]").fullmatch
_is_nines = re.compile("-9+|99+").fullmatch


class Heap(NamedTuple):
    values: tuple[float, ...]
    rows: float
    others: tuple[float, float]  # the least and the most of the other values
    may_be_code: bool


def spelled(value: float) -> str:
    return f"{value:.15g}"


def heaps_in(values: Array, rows: Array, is_treatment: bool) -> Iterator[Heap]:
    """At most one for each end. `values` rise, and each has some `rows`."""
    for step in (1, -1):
        inwards, counts = values[::step], rows[::step]
        # Codes at the far end would pass for a wide gap among the other values.
        far = takewhile(lambda value: _is_long_code(spelled(value)), inwards[: -MOST_CODES - 1 : -1])
        ends = [
            _End(inwards[:stop], counts[:stop], size)
            for stop in dict.fromkeys([len(values) - len(list(far)), len(values)])
            for size in range(1, min(MOST_CODES, stop - 2) + 1)
        ]
        if codes := [end for end in ends if end.may_be_code(is_treatment)]:
            yield max(codes, key=lambda end: (len(end.own), len(end.rest))).heap(may_be_code=True)
        elif len(values) > 2 and (end := _End(inwards, counts, 1)).stands_out():
            yield end.heap(may_be_code=False)


class _End:
    """The first few values, against the rest. Values run from the end inwards."""

    def __init__(self, values: Array, rows: Array, size: int) -> None:
        self.own, self.rows = values[:size], float(rows[:size].sum())
        self.rest, self.rest_rows = values[size:], rows[size:]
        self.low, self.high = sorted((float(self.rest[0]), float(self.rest[-1])))
        self.gap = abs(float(self.own[-1] - self.rest[0]))

    def heap(self, may_be_code: bool) -> Heap:
        return Heap(tuple(sorted(self.own.tolist())), self.rows, (self.low, self.high), may_be_code)

    def stands_out(self) -> bool:
        if self.rows < MANY_ROWS:
            return False
        towers = self.rows >= 5 * self.rest_rows[0] and self.gap >= WIDER * np.median(self._gaps())
        return bool(towers) or self._is_apart() or self.own[0] < 0 <= self.low < self.high - 2

    def may_be_code(self, is_treatment: bool) -> bool:
        texts = list(map(spelled, self.own))
        is_remote = self.gap > self.high - self.low
        if is_remote and all(map(_is_nines, texts)):
            return True
        if texts == ["0"]:
            return not is_treatment and self._is_stray_zero()
        is_negative = self.own.max() < 0 <= self.low and not (self.own % 1).any()
        if not is_negative and not (self.own.min() > self.high and all(map(_is_high_code, texts))):
            return False
        if len(texts[0]) == 1 and (texts[0] != "9" or (self._gaps() != 1).any()):
            return False  # 7 days and 8 mg are common, and so are doses of 1, 3 and 9
        if self.rows < FEW_ROWS:  # a long tail has gaps too, but thins out before them
            return is_remote and bool(self.rest_rows[0] >= MANY_ROWS)
        return self._is_apart() or is_negative and self._is_below_a_count()

    def _gaps(self) -> Array:
        return np.abs(np.diff(self.rest))

    def _is_apart(self) -> bool:
        return bool(self.gap >= WIDER * self._gaps().max() or self.gap > self.high - self.low > 2)

    def _is_below_a_count(self) -> bool:
        """-1 leaves no gap before 0. But a change would thin out towards it, or go on to -2."""
        if len(self.own) > 1 or self.high < -5 * self.own[0]:
            return False
        rows_further_out = self.rows**2 / self.rest_rows[0]
        is_abrupt = rows_further_out >= MANY_ROWS or self.rest_rows[0] >= self.rest_rows[1]
        return bool(self.rows >= MANY_ROWS and is_abrupt or (self.rest % 1).any())

    def _is_stray_zero(self) -> bool:
        """A pressure or a height thins out far above 0. Costs come close to it, and doses start abruptly."""
        if self.low <= 0 or len(self.rest) <= 10 or not FEW_ROWS <= self.rows <= self.rest_rows.sum() / 3:
            return False
        mean = np.average(self.rest, weights=self.rest_rows)
        deviation = np.sqrt(np.average((self.rest - mean) ** 2, weights=self.rest_rows))
        return bool(self.gap > 3 * deviation and mean - self.low > 2 * deviation and self._is_apart())
