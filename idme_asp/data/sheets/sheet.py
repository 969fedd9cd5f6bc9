"""A header with columns below it, which are read only when they are asked for."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from idme_asp.data.columns import Mask, RawColumn
from idme_asp.errors import InputError
from idme_asp.problem.names import composed, nearest_hint

TITLE_ROWS = 50
GLANCE = 20_000
# The columns with these numbers, down to a number of rows, or whole.
Reader = Callable[[Sequence[int], int | None], Sequence[RawColumn]]


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    return re.sub(r"[\s_.-]+", " ", composed(name)).strip().casefold()


def matches(row: Iterable[str], expected: Collection[str]) -> int:
    """How many of the expected names a row holds. A header is the first row with the most."""
    names = {folded(name.removesuffix("*")) for name in expected}
    return len(names.intersection(folded(cell.strip().removesuffix("*")) for cell in row))


def header_row(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    top = rows[:TITLE_ROWS]
    return max(range(len(top)), key=lambda at: (matches(top[at], expected), any(top[at])))


class Sheet:
    """`may_have_blank_rows` suits files that people edit. `rows` is their number, if it is known."""

    def __init__(
        self,
        name: str,
        header: Iterable[object],
        reader: Reader,
        *,
        rows: int | None = None,
        may_have_blank_rows: bool = False,
    ) -> None:
        self.name, self.header = name, [composed(str(title)).strip() for title in header]
        self.may_have_blank_rows = may_have_blank_rows
        self._reader, self._rows = reader, rows
        self._whole: dict[int, RawColumn] = {}
        self._places: dict[str, list[int]] = {}
        for at, title in enumerate(self.header):
            self._places.setdefault(folded(title), []).append(at)

    def read(self, columns: Collection[int]) -> list[RawColumn]:
        """Those that are not at hand take one pass over the file together."""
        if wanted := sorted(set(columns) - self._whole.keys()):
            self._whole.update(zip(wanted, self._reader(wanted, None), strict=True))
            self._rows = len(self._whole[wanted[0]].empty)
        return [self._whole[at] for at in columns]

    def __getitem__(self, column: int) -> RawColumn:
        return self.read([column])[0]

    def __len__(self) -> int:
        return len(self[0].empty) if self._rows is None else self._rows

    @property
    def is_short(self) -> bool:
        return self._rows is not None and self._rows <= GLANCE

    @cached_property
    def top(self) -> "Sheet":
        """The first rows, which are all of a short sheet."""

        def read(columns: Sequence[int], _: int | None) -> Sequence[RawColumn]:
            if self.is_short:
                return self.read(columns)
            found = self._reader(columns, GLANCE)
            if (rows := len(found[0].empty)) < GLANCE:
                self._rows = rows
                self._whole.update(zip(columns, found, strict=True))
            return found

        if self.is_short:
            return self
        return Sheet(self.name, self.header, read, may_have_blank_rows=self.may_have_blank_rows)

    @cached_property
    def blank_rows(self) -> Mask | None:
        """The rows in which every cell is empty, if there are any."""
        if not self.may_have_blank_rows:
            return None
        blank = np.ones(len(self), dtype=bool)
        # A few columns mostly settle it, and reading them all is slow in a wide file.
        for columns in (list(self._whole), range(len(self.header))[:4], range(len(self.header))):
            for column in self.read(columns):
                blank &= column.empty
            if not blank.any():
                return None
        return blank

    def find(self, name: str, others: Collection[str] = ()) -> int | None:
        """The column with this name. Failing that, one in another letter case, unless `others` name it."""
        alike = self._places.get(folded(name), ())
        found = [at for at in alike if self.header[at] == name] or [
            at for at in alike if self.header[at] not in others
        ]
        if len(found) > 1:
            raise InputError(f"{self.name}: {len(found)} columns are called {name!r}; keep one")
        return found[0] if found else None

    def column(self, name: str, purpose: str, others: Collection[str] = ()) -> int:
        """As `find`, but it must be there. The column of `x*` may be called `x`."""
        for spelling in (name, name.removesuffix("*")):
            if (found := self.find(spelling, others)) is not None:
                return found
        hint = nearest_hint(name, [title for title in self.header if title])
        raise InputError(f"{self.name} has no column {name!r} for {purpose}; {hint}")
