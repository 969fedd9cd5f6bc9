"""The sizes past which bounds are refused, and the time that is left."""

import time
from collections.abc import Collection

from idme_asp.errors import InputError

MOST_CELLS = 2**15  # in a source's table, or joint states of all that a query depends on
MOST_VALUES = 2**24  # those cells times their resamples
MOST_TYPES = 2**21  # rows in all the tables of response types together
MOST_ROWS = 400  # of the answer


class TooLargeToBound(InputError):
    """The problem is past a stated size."""


def most_cells(draws: int) -> int:
    return min(MOST_CELLS, MOST_VALUES // draws)


def check_cells(cells: int, draws: int, names: Collection[str]) -> None:
    if cells > most_cells(draws):
        raise TooLargeToBound(
            f"{', '.join(sorted(names))} make {cells:,} cells, and the limit is {most_cells(draws):,}"
        )


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(self.end - time.monotonic(), 0.0)

    def share(self, share: float) -> "Deadline":
        return Deadline(share * self.left)
