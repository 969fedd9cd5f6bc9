"""Long lines of text, broken between factors where that is possible."""

import re

from idme_asp.problem.names import QUOTED

WIDTH = 100
_quoted, _space = re.compile(QUOTED), re.compile(" ")


def wrapped(line: str, indent: int = 6, width: int = WIDTH) -> str:
    """The line, with `indent` spaces before each continuation. Only a very long name can pass the width."""
    if len(line) <= width:
        return line
    masked = _quoted.sub(lambda name: "_" * len(name[0]), line) if '"' in line else line
    rows, start, room = [], 0, width
    while len(line) - start > room and (end := _best_end(masked, start, start + room)):
        rows.append(line[start:end].rstrip(" "))
        start, room = end, width - indent
    return ("\n" + " " * indent).join([*rows, line[start:]])


def _best_end(line: str, start: int, limit: int) -> int:
    """After the last space that lies in the fewest brackets, or else after a comma; 0 without either."""
    best, least, depth, before = 0, 0, 0, start + (limit - start) // 3
    for space in _space.finditer(line, before, limit + 1):
        piece = line[before : space.start()]
        depth += piece.count("[") - piece.count("]")
        before = space.end()
        # A sum sign stays with its first factor.
        cost = 2 * depth + ("Σ" in piece)
        if not best or cost <= least:
            best, least = before, cost
    best = best or max(line.rfind(mark, start + 1, limit) for mark in ",| ") + 1
    if best > start and line[start:best].strip():
        return best
    return min(filter(None, (line.find(mark, limit, len(line) - 1) + 1 for mark in ", ")), default=0)
