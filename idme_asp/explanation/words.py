"""Pieces of plain sentences."""

import re
import textwrap
from collections.abc import Iterable
from typing import Any

from idme_asp.printing.wrapping import WIDTH
from idme_asp.problem.names import quoted

_PATH = re.compile(r"(?<!\S)\S++(?: (?:->|<-|<->) \S++)+")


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


def in_markdown(text: str) -> str:
    """Numeric references keep users' names from being read as Markdown, HTML or mathematics."""
    return re.sub(r"[^\w\s,.()]|_", lambda sign: f"&#{ord(sign[0])};", text)


def wrapped(text: str, first: str = "", later: str | None = None) -> str:
    """A paragraph within the width. Its lines start with `first` and then `later`, by default blanks."""
    later = " " * len(first) if later is None else later
    # A path stays on one line if it can: its blanks are masked while the lines are broken.
    text = _PATH.sub(lambda path: path[0].replace(" ", "\0") if len(path[0]) < 80 else path[0], text)
    wrapper = textwrap.TextWrapper(WIDTH, first, later, break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text).replace("\0", " ")
