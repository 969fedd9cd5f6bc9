"""How wide a piece of LaTeX is, and where to break it. Widths are estimates in points, at 10 pt."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

# The text of a standard article is 345 pt wide, and a continuation is indented.
LINE, CONTINUATION = 335, 45
SCRIPT, TEXT = 0.82, 0.92  # against mathematics of full size
# What a row costs, and a break inside a pair of square brackets or inside a probability.
ROW, IN_BRACKETS, IN_TERM = 3, 2, 6

_tokens = re.compile(r"\\text\{[^{}\\]*\}|\\[a-zA-Z]+|\\.|.", re.DOTALL).findall
_WIDTHS = {
    **dict.fromkeys(" '", 2.8),
    **dict.fromkeys("ijlt()[]|,;.", 4.2),
    **dict.fromkeys("ABCDEFGHIJKLNOPQRSTUVXYZmw", 8.6),
    **dict.fromkeys("MW=+-<>", 11.0),
    **dict.fromkeys([r"\mathit", r"\mathrm", r"\mathbf", r"\operatorname", r"\substack", r"\text"], 0.0),
    **dict.fromkeys([r"\left", r"\right", r"\Bigl", r"\Bigr", r"\Big", r"\,", r"\mid", r"\cdot"], 3.0),
    **dict.fromkeys([r"\_", r"\langle", r"\rangle", r"\ "], 4.5),
    r"\quad": 10.0,
}
_DEEPER = {"(": 1, "[": 1, ")": -1, "]": -1}
_OPENING, _CLOSING = ("{", r"\left"), ("}", r"\right")


def width(latex: str) -> float:
    return _group_width(iter(_tokens(latex)), True)


def fits(latex: str) -> bool:
    """Whether it may stay in one piece on any line."""
    return len(latex) < 25 or len(latex) < 2000 and width(latex) <= LINE - CONTINUATION


def _group_width(tokens: Iterator[str], is_displayed: bool) -> float:
    rows = [0.0]
    for token in tokens:
        if token == "}":
            break
        if token == "\\\\":
            rows.append(0.0)
        else:
            rows[-1] += _item_width(token, tokens, is_displayed)
    return max(rows)


def _item_width(token: str, tokens: Iterator[str], is_displayed: bool) -> float:
    def argument() -> float:
        return _item_width(next(tokens, "}"), tokens, False)

    match token:
        case "{":
            return _group_width(tokens, is_displayed)
        case "_" | "^":
            return SCRIPT * argument()
        case r"\frac":
            return 3 + max(argument(), argument())
        case r"\sum":
            return max(15, argument()) if is_displayed else 11 + argument()
    if token.startswith(r"\text{"):
        return TEXT * sum(_WIDTHS.get(letter, 5.4 if letter.isascii() else 11) for letter in token[6:-1])
    return _WIDTHS.get(token, 5.4 if len(token) == 1 else 8.0)


class _Piece(NamedTuple):
    latex: str
    cost: int  # of a break after it


def _pieces(latex: str) -> Iterator[_Piece]:
    """Cut after each space and comma that stands outside all groups, and between words."""
    piece, groups, cost, previous = "", 0, 0, ""
    for token in _tokens(latex):
        if not groups and token.startswith(r"\text{") and " " in token:
            for word in re.findall(r" *[^ ]+ *| +", token[6:-1]):
                piece += rf"\text{{{word}}}"
                if word.endswith(" ") and word.strip():
                    yield _Piece(piece, int(not word.endswith(", ")))
                    piece = ""
            continue
        if token == r"\Bigr" and not groups:
            yield _Piece(piece, cost + 2 * IN_TERM)  # a wide subscript may need a row of its own
            piece = ""
        piece += token
        groups += (token in _OPENING) - (token in _CLOSING)
        if not groups and previous != r"\right":
            cost += (IN_BRACKETS if previous.startswith(r"\Big") else IN_TERM) * _DEEPER.get(token, 0)
            if token == "," or token == " " and previous not in (r"\quad", r"\langle"):
                yield _Piece(piece, cost + (previous != r"\,") + (r"\sum" in piece))
                piece = ""
        previous = token
    if piece:
        yield _Piece(piece, 0)


def broken(latex: str, indent: float = 0) -> list[str]:
    """Rows that each fit on a line: few, and cut where few brackets are open."""
    if len(latex) < 25 or len(latex) < 2000 and width(latex) <= LINE - indent:
        return [latex]
    pieces = list(_pieces(latex))
    reach = [0.0, *accumulate(width(piece.latex) for piece in pieces)]
    best = [(0, 0)]  # for the pieces up to each place: their least cost, and the start of their last row
    for end, last in enumerate(pieces, 1):
        earliest = bisect_left(reach, reach[end] - LINE + CONTINUATION)
        starts = [*[0] * (reach[end] <= LINE - indent), *range(end - 1, min(earliest, end - 1) - 1, -1)]
        start = min(starts, key=lambda start: best[start][0])
        best.append((best[start][0] + ROW + last.cost, start))
    rows, end = [], len(pieces)
    while end:
        start = best[end][1]
        lead = r"\quad " * bool(start) + r"{}\times " * (start and pieces[start - 1].latex.endswith(r"\, "))
        rows.append(lead + _words_joined("".join(piece.latex for piece in pieces[start:end])))
        end = start
    return rows[::-1]


def _words_joined(latex: str) -> str:
    return latex.replace(r" }\text{", " ").rstrip(" ").removesuffix(r"\,")


def stacked(latex: str) -> str:
    """A subscript, in several rows if it is wide."""
    if len(latex) < 25:
        return latex
    pieces = [(piece.latex, width(piece.latex)) for piece in _pieces(latex)]
    total = sum(size for _, size in pieces)
    room = min(max(110.0, total / 3), LINE - 2 * CONTINUATION)
    rows, filled = [""], 0.0
    for piece, size in pieces:
        if filled and filled + size > room:
            rows.append("")
            filled = 0
        rows[-1] += piece
        filled += size
    return r"\substack{" + r" \\ ".join(rows) + "}" if len(rows) > 1 else latex
