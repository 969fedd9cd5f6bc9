"""Pieces of plain sentences."""

import textwrap
from collections.abc import Iterable
from typing import Any

from idme_asp.problem.names import quoted

WIDTH = 100


class Text(str):
    """A string that IPython and Jupyter display as it prints."""

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


def joined(parts: Iterable[str], conjunction: str = "and") -> str:
    """`a`, `a and b`, `a, b and c`."""
    *others, last = list(parts) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def spoken(names: Iterable[str], conjunction: str = "and", most: int | None = None) -> str:
    """Names within a sentence. Past `most` of them, the others are only counted."""
    parts = [quoted(name) for name in names]
    if most is not None and len(parts) > most + 1:
        parts[most:] = [f"{len(parts) - most} others"]
    return joined(parts, conjunction)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def wrapped(text: str, first: str = "", later: str | None = None) -> str:
    """A paragraph within the width. Its lines start with `first` and then `later`, by default blanks."""
    later = " " * len(first) if later is None else later
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )
