"""How the names of variables are written: bare, or in double quotes."""

import re
import reprlib
import unicodedata
from collections.abc import Collection

# `\w` leaves out combining accents and the vowel signs of South Asian scripts.
BARE = r"[\w.\u0300-\u036f\u0900-\u0e7f]+"
QUOTED = r'"(?:[^"\\\n]|\\.)++"'
_is_bare = re.compile(BARE + r"\*?").fullmatch


def quoted(name: str) -> str:
    """The name as idme's notation writes it."""
    return name if _is_bare(name) else '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] == '"' else token


def composed(text: str) -> str:
    """One spelling for each accented letter, so that names that look the same are the same."""
    return unicodedata.normalize("NFC", text)


def excerpt(value: object) -> str:
    """A user's value, short enough for a message."""
    if isinstance(value, str):
        return repr(value if len(value) <= 80 else value[:77] + "...")
    return reprlib.repr(value)


def nearest_hint(name: str, known: Collection[str]) -> str:
    """What to tell someone who wrote `name`, which is not among `known`."""
    import difflib

    by_folded = {other.casefold(): other for other in known}
    close = difflib.get_close_matches(name[:500].casefold(), by_folded, n=1, cutoff=0.5)
    if close:
        return f"did you mean {by_folded[close[0]]!r}?"
    listed = [quoted(other) for other in known]
    return "the choices are " + ", ".join(listed[:12]) + (", ..." if len(listed) > 12 else "")
