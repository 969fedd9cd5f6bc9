"""Numbers as people write them. A comma may be a decimal mark or stand between thousands."""

import math
import re
from collections.abc import Iterable

_PATTERNS = {
    ".": r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?",
    ",": r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d{1,3})?",
}
_fits = {mark: re.compile(pattern, re.ASCII).fullmatch for mark, pattern in _PATTERNS.items()}
_PLAIN = {
    ".": str.maketrans("", "", ", '’"),
    ",": str.maketrans(",", ".", ". '’"),
}
DECIMAL_MARKS = tuple(_PATTERNS)


def with_mark(text: str, mark: str) -> float | None:
    """The number, if `mark` is the decimal mark."""
    text = text.replace("\N{MINUS SIGN}", "-")
    value = float(text.translate(_PLAIN[mark])) if _fits[mark](text) else math.nan
    return value if math.isfinite(value) else None


def number(text: str) -> float | None:
    """The number that a text stands for by itself. `45,500` stands for none, as it could be either of two."""
    if (value := with_mark(text, ".")) is None:
        return with_mark(text, ",")
    return None if "," in text and with_mark(text, ",") is not None else value


def shown_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark that most texts demand, as `0.25` and `1,234,567` do."""
    lead = sum(bool(_fits["."](text)) - bool(_fits[","](text)) for text in texts)
    return "." if lead > 0 else "," if lead < 0 else None


def two_readings(text: str) -> tuple[float, float] | None:
    first, second = with_mark(text, "."), with_mark(text, ",")
    return None if first is None or second is None or first == second else (first, second)
