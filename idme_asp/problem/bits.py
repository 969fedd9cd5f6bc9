"""Sets of variables as Python ints: variable i is bit i."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations, compress, count
from operator import getitem, or_

_DIGITS = bytes.maketrans(b"01", b"\0\1")
_SMALL: list[tuple[int, ...]] = [()]
for _number in range(12):
    _SMALL += [(*lower, _number) for lower in _SMALL]


def members(mask: int) -> tuple[int, ...]:
    """The numbers of the variables in the set, lowest first."""
    if mask < 4096:
        return _SMALL[mask]
    if mask.bit_count() > 12 + mask.bit_length() // 32:
        return tuple(compress(count(), bin(mask)[:1:-1].encode().translate(_DIGITS)))
    found = []
    while mask:
        found.append(highest := mask.bit_length() - 1)
        mask ^= 1 << highest
    return tuple(found[::-1])


def members_among(size: int) -> Callable[[int], tuple[int, ...]]:
    """`members` for inner loops, where the sets hold only the first `size` variables."""
    return _SMALL.__getitem__ if 1 << size <= len(_SMALL) else members


def singletons(mask: int) -> list[int]:
    """The one-variable subsets, lowest first."""
    return [1 << number for number in members(mask)]


def subsets(mask: int, largest: int | None = None) -> Iterator[int]:
    """The subsets of at most `largest` variables, smallest first, from the empty one."""
    parts = singletons(mask)
    for size in range(len(parts) + 1 if largest is None else min(largest, len(parts)) + 1):
        yield from map(sum, combinations(parts, size))


class _Byte(dict[int, int]):
    """The unions for eight variables, so that a large set costs one look-up for each byte."""

    def __init__(self, of_variable: Sequence[int]) -> None:
        self.of_variable = of_variable

    def __missing__(self, byte: int) -> int:
        union = self[byte] = reduce(or_, map(self.of_variable.__getitem__, members(byte)), 0)
        return union


class Neighbours(dict[int, int]):
    """Maps a set of variables to the union of their neighbours, and remembers the answers."""

    MOST_REMEMBERED_BITS = 2**26

    def __init__(self, of_variable: Sequence[int]) -> None:
        self.of_variable = of_variable
        self._of_byte: list[_Byte] = []

    def __missing__(self, mask: int) -> int:
        of_variable, union = self.of_variable, 0
        if mask >= 4096 and mask.bit_count() > 8 + len(of_variable) // 24:
            self._of_byte = self._of_byte or [
                _Byte(of_variable[at : at + 8]) for at in range(0, len(of_variable), 8)
            ]
            union = reduce(or_, map(getitem, self._of_byte, mask.to_bytes(len(self._of_byte), "little")))
        else:
            for number in members(mask):
                union |= of_variable[number]
        if len(self) * (len(of_variable) + 256) > self.MOST_REMEMBERED_BITS:
            self.clear()
        self[mask] = union
        return union

    def listed(self) -> list[int]:
        """The same mapping, for all sets at once."""
        unions = [0]
        for neighbours in self.of_variable:
            unions += [union | neighbours for union in unions] if neighbours else unions
        return unions

    def reach(self, start: int, within: int) -> int:
        """`start` and all that steps inside `within` lead to."""
        reached = frontier = start
        while frontier:
            frontier = self[frontier] & within & ~reached
            reached |= frontier
        return reached


class Parents(Neighbours):
    """The parents of variables that are numbered in a topological order. To reach is to find ancestors.

    In a large graph, the same long walks recur. Once those within one set have cost as much as a table of
    each variable's ancestors there would, that table is built.
    """

    def __init__(self, of_variable: Sequence[int]) -> None:
        super().__init__(of_variable)
        self._steps_taken: dict[int, int] = {}
        self._tables: dict[int, list[int]] = {}

    def reach(self, start: int, within: int) -> int:
        if table := self._tables.get(within):
            reached = 0
            while start:
                reached |= table[start.bit_length() - 1]
                start &= ~reached
            return reached
        reached, frontier, steps = start, start, 0
        while frontier := self[frontier] & within & ~reached:
            reached, steps = reached | frontier, steps + 1
        if steps > 8:
            self._note_walk(within, steps)
        return reached

    def _note_walk(self, within: int, steps: int) -> None:
        size = len(self.of_variable)
        if len(self._steps_taken) * size > self.MOST_REMEMBERED_BITS:
            self._steps_taken.clear()
        self._steps_taken[within] = steps = self._steps_taken.get(within, 0) + steps
        if 2 * steps > size:
            if len(self._tables) * size**2 > 8 * self.MOST_REMEMBERED_BITS:
                del self._tables[next(iter(self._tables))]
            table: list[int] = []
            for number, parents in enumerate(self.of_variable):
                table.append(reduce(or_, map(table.__getitem__, members(parents & within)), 1 << number))
            self._tables[within], self._steps_taken[within] = table, 0
