"""The largest input that idme reads. Anything larger is refused before work is spent on it."""

import re

from idme_asp.errors import InputError

LIMITS = {
    "characters": 10_000_000,
    "variables": 20_000,
    "edges": 500_000,
    "distributions": 10_000,
    "states": 10_000,
    "characters in a name": 500,
    "levels of nesting": 50,
}


def check_limit(where: str, count: int, unit: str) -> None:
    if count > LIMITS[unit]:
        raise InputError(f"{where}: more than {LIMITS[unit]:,} {unit}, which is the most that idme reads")


def check_nesting(where: str, text: str) -> None:
    """Counts open brackets and braces, outside quotes and comments."""
    depth = 0
    for token in re.finditer(r'"(?:[^"\\]|\\.)*+"?|#.*|//.*|/\*(?s:.*?)(?:\*/|\Z)|([{[])|([]}])', text):
        depth = max(0, depth + bool(token[1]) - bool(token[2]))
        check_limit(where, depth, "levels of nesting")
