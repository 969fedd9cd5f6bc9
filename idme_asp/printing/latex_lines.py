"""How wide a piece of LaTeX is, and where to break it. Widths are estimates in points, at 10 pt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# The text of a standard article is 345 pt wide, and a continuation is indented.
LINE, CONTINUATION = 335, 45
SCRIPT, TEXT = 0.82, 0.92  # against mathematics of full size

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
    piece, groups, brackets = "", 0, 0
    for token in _tokens(latex):
        if not groups and token.startswith(r"\text{") and " " in token:
            for word in re.findall(r" *[^ ]+ *| +", token[6:-1]):
                piece += rf"\text{{{word}}}"
                if word.endswith(" ") and word.strip():
                    yield _Piece(piece, 0)
                    piece = ""
            continue
        piece += token
        groups += (token in _OPENING) - (token in _CLOSING)
        if groups:
            continue
        brackets += (token in ("(", "[")) - (token in (")", "]"))
        if token == r"\right":
            brackets += 1  # its delimiter follows, and the opening one was not counted
        if token == "," or token == " " and not piece.endswith((r"\quad ", r"\langle ")):
            yield _Piece(piece, 3 * brackets + (token == ",") + piece.startswith(r"\sum"))
            piece = ""
    if piece:
        yield _Piece(piece, 0)


def broken(latex: str, indent: float = 0) -> list[str]:
    """Rows that each fit on a line, cut where the fewest brackets are open."""
    if len(latex) < 25 or len(latex) < 2000 and width(latex) <= LINE - indent:
        return [latex]
    pieces = list(_pieces(latex))
    widths = [width(piece.latex) for piece in pieces]
    rows: list[str] = []
    start, room = 0, LINE - indent
    while start < len(pieces):
        end, filled, ends = start + 1, widths[start], []
        while end < len(pieces) and filled + widths[end] <= room:
            if filled > room / 3:
                ends.append(end)
            filled += widths[end]
            end += 1
        if end < len(pieces):
            end = min([end, *reversed(ends)], key=lambda end: pieces[end - 1].cost)
        lead = (
            "" if not rows else r"\quad {}\times " if pieces[start - 1].latex.endswith(r"\, ") else r"\quad "
        )
        rows.append(lead + _words_joined("".join(piece.latex for piece in pieces[start:end])))
        start, room = end, LINE - CONTINUATION
    return rows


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
