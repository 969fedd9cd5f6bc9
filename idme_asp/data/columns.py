"""A column as it was read, before it has a role: labels with a code for each row, or plain numbers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from idme_asp.data.labels import EMPTY, cleaned
from idme_asp.data.numerals import shown_mark, two_readings, with_mark
from idme_asp.numeric.table import Array

Codes: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
FEW_VALUES = 127  # numbers with no more values than this take a byte a row
_TRUTHS = {"false": 0.0, "true": 1.0}


class Coded:
    """Each row has the position of its label. An empty cell has the label `EMPTY`.

    `ordered` says that the file lists its categories, so that they are states, in this order.
    `decimal` is the file's decimal mark, "" if only the cells can show it, or None if a point goes without
    saying. `values` are the numbers that a file keeps behind its labels.
    """

    def __init__(
        self,
        texts: Sequence[str],
        codes: Codes,
        *,
        ordered: bool = False,
        decimal: str | None = None,
        values: Sequence[float] | None = None,
    ) -> None:
        """A code of -1 is an empty cell."""
        positions: dict[str, int] = {}
        merged = [positions.setdefault(label, len(positions)) for label in (*map(cleaned, texts), EMPTY)]
        self.labels, self.ordered, self.decimal = tuple(positions), ordered, decimal
        self.codes = recoded(codes, merged)
        self.has_values = values is not None
        self._values = dict(zip(merged, values or (), strict=False))

    @cached_property
    def empty(self) -> Mask:
        found: Mask = self.codes == self.labels.index(EMPTY)
        return found if found.any() else np.zeros(len(found), dtype=bool)  # untouched zeros take no memory

    @cached_property
    def _mark(self) -> str | None:
        shown = self.decimal or shown_mark(self.labels)
        has_comma = any("," in label for label in self.labels)
        return shown or ("." if self.decimal is None and not has_comma else None)

    @cached_property
    def unclear(self) -> str | None:
        """What to say about a cell such as `45,500`, unless other cells show the decimal mark."""
        for label in () if self._mark else self.labels:
            if readings := two_readings(label):
                return (
                    f"has {label!r}, which may be {min(readings):g} or {max(readings):g}; "
                    "give the file's decimal mark, with --decimal . or --decimal ,"
                )
        return None

    @cached_property
    def label_values(self) -> Array:
        """NaN for a label that is no number."""
        if self.has_values:
            found = [self._values.get(at) if label else None for at, label in enumerate(self.labels)]
        else:
            mark = self._mark or "."
            found = [_TRUTHS.get(label.lower(), with_mark(label, mark)) for label in self.labels]
        return np.array(found, dtype=float)

    @property
    def numbers(self) -> Array:
        return self.label_values[self.codes]

    @property
    def coded(self) -> "Coded":
        return self

    def present(self, rows: Mask | None = None) -> list[int]:
        """The positions of the labels that occur in these rows, without that of an empty cell."""
        codes = self.codes if rows is None else self.codes[rows]
        if len(self.labels) < 16:
            return [at for at, label in enumerate(self.labels) if label and (codes == at).any()]
        seen = np.zeros(len(self.labels), dtype=bool)
        seen[codes] = True
        return [at for at in np.flatnonzero(seen).tolist() if self.labels[at]]

    def text(self, row: int) -> str:
        return self.labels[int(self.codes[row])]


class Measured:
    """Numbers of many different values, with NaN for an empty cell."""

    ordered, unclear, decimal = False, None, "."

    def __init__(self, values: NDArray[Any]) -> None:
        self._values = values

    @property
    def numbers(self) -> Array:
        return np.asarray(self._values, dtype=float)

    @cached_property
    def empty(self) -> Mask:
        return np.asarray(np.isnan(self._values))

    @cached_property
    def coded(self) -> Coded:
        return _coded(self._values, np.unique(self._values))

    def ranks(self) -> Codes:
        """The position of each row's value among the different values."""
        return np.unique(self._values, return_inverse=True)[1]

    def equal_to(self, value: float) -> Mask:
        return np.asarray(self._values == value)

    def text(self, row: int) -> str:
        return cleaned(str(self._values[row]))


RawColumn: TypeAlias = Coded | Measured


def of_numbers(values: NDArray[Any]) -> RawColumn:
    if values.dtype == bool:
        return Coded(("false", "true"), values.view(np.uint8))
    if values.dtype.kind in "iu" and len(values) and int(values.max()) - int(low := values.min()) < 10:
        codes = np.subtract(values, low, out=np.empty(len(values), np.uint8), casting="unsafe")
        return Coded([str(int(low) + step) for step in range(codes.max() + 1)], codes, decimal=".")
    if len(np.unique(values[: 4 * FEW_VALUES])) > FEW_VALUES:
        return Measured(values)
    distinct = np.unique(values)
    return Measured(values) if len(distinct) > FEW_VALUES else _coded(values, distinct)


def _coded(values: NDArray[Any], distinct: NDArray[Any]) -> Coded:
    codes = np.empty(len(values), np.min_scalar_type(len(distinct)))
    for part in parts(len(values)):
        codes[part] = np.searchsorted(distinct, values[part])
    return Coded([str(value + 0) for value in distinct], codes, decimal=".")  # adding 0 turns -0.0 into 0.0


def recoded(codes: Codes, new: Sequence[int]) -> Codes:
    """`new[code]` for each row, in the smallest type that holds it."""
    if codes.dtype.kind == "u" and list(new) == list(range(len(new))):
        return codes
    if codes.itemsize == 1 and max(len(new), *new) < 256:  # several times faster than indexing
        table = bytes(new).ljust(255, b"\0") + bytes(new[-1:])  # the code -1 is the byte 255
        return np.frombuffer(codes.tobytes().translate(table), np.uint8)
    return np.array(new, dtype=np.min_scalar_type(max(new)))[codes]


def parts(rows: int) -> list[slice]:
    """Pieces of a column, small enough that work on one needs no memory to speak of."""
    return [slice(start, start + 2**18) for start in range(0, rows, 2**18)]
