"""A progress bar on standard error."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def progress_bar(
    total: int | None, shown: bool, unit: str, delay: float = 2.0, done: int = 0
) -> Iterator[Callable[..., object]]:
    """Gives `advance(steps=1)`. Work that ends within `delay` seconds shows no bar."""
    if not shown:
        yield lambda steps=1: None
        return
    from tqdm import tqdm

    with tqdm(total=total, initial=done, unit=f" {unit}", leave=False, delay=delay) as bar:
        yield bar.update


def with_progress(
    items: Generator[Item, None, None], total: int | None, shown: bool, done: int = 0
) -> Iterator[Item]:
    """The items, each counted as a problem."""
    with closing(items), progress_bar(total, shown, "problems", 0, done) as advance:
        for item in items:
            advance()
            yield item
