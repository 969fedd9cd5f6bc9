"""A progress bar on standard error."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import TypeVar

Item = TypeVar("Item")


def with_progress(
    items: Generator[Item, None, None], total: int | None, shown: bool, done: int = 0
) -> Iterator[Item]:
    with closing(items):
        if shown:
            from tqdm import tqdm

            yield from tqdm(items, total=total, initial=done, unit=" problems", leave=False)
        else:
            yield from items
