"""How the names of variables are written: bare, or in double quotes."""

import re
from collections.abc import Collection

BARE = r"[\w.]+"
QUOTED = r'"(?:[^"\\]|\\.)+"'
_is_bare = re.compile(BARE + r"\*?").fullmatch


def quoted(name: str) -> str:
    """The name as idme's notation writes it."""
    return name if _is_bare(name) else '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] == '"' else token


def nearest_hint(name: str, known: Collection[str]) -> str:
    """What to tell someone who wrote `name`, which is not among `known`."""
    import difflib

    by_folded = {other.casefold(): other for other in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    if close:
        return f"did you mean {by_folded[close[0]]!r}?"
    listed = [quoted(other) for other in known]
    return "the choices are " + ", ".join(listed[:12]) + (", ..." if len(listed) > 12 else "")
