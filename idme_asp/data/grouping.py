"""Rows that are alike in some columns, found and summed."""

import math
from collections.abc import Sequence

import numpy as np

from idme_asp.data.columns import Codes, parts
from idme_asp.numeric.table import Array

Key = tuple[Codes, int]  # a code for each row, and a number above all of them
DENSE = 2**16  # up to this many possible patterns, counting them all is faster than sorting


def joint(keys: Sequence[Key], rows: int) -> Key:
    """One code for each pattern of the keys. Codes rise as the patterns do."""
    fits = (possible := math.prod(size for _, size in keys)) <= DENSE
    codes, size = np.zeros(rows, np.min_scalar_type(possible) if fits else np.int64), 1
    for own, own_size in keys:
        if size * own_size >= 2**62:
            codes, size = _renumbered(codes)
        codes *= own_size
        np.add(codes, own, out=codes, casting="unsafe")
        size *= own_size
    return (codes, size) if fits else _renumbered(codes)


def _renumbered(codes: Codes) -> Key:
    distinct, positions = np.unique(codes, return_inverse=True)
    return positions, len(distinct)


def grouped(keys: Sequence[Key], rows: int, amounts: Sequence[Array | None]) -> tuple[Codes, list[Array]]:
    """One row of each pattern that occurs, and each amount's sums over them. None counts the rows."""
    codes, size = joint(keys, rows)
    one_row, sums = np.full(size, -1), np.zeros((len(amounts), size))
    for part in parts(rows):
        some = codes[part].astype(np.intp)
        one_row[some] = np.arange(part.start, part.start + len(some))
        for total, amount in zip(sums, amounts, strict=True):
            total += np.bincount(some, None if amount is None else amount[part], size)
    occurs = one_row >= 0
    return one_row[occurs], list(sums[:, occurs])
