"""LaTeX that needs only amsmath, and that both pdflatex and MathJax accept whatever the names are."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from idme_asp.printing.latex_lines import broken, fits, stacked
from idme_asp.printing.notation import Notation

ROWS_KEPT_TOGETHER = 12

_SPELLED = {
    **{special: "\\" + special for special in "_%&#${} "},
    **{sign: "{" + sign + "}" for sign in ".,;:!?()[]<>=+*/|@"},
    **{letter: rf"\text{{{letter}}}" for letter in "-'`\"ßæÆøØœŒłŁçÇ"},
    "\\": r"{\backslash}",
    "~": r"{\sim}",
    "…": r"{\ldots}",
    "×": r"{\times}",
    "^": r"{\wedge}",
}
_ACCENTS = {
    "\u0300": "grave",
    "\u0301": "acute",
    "\u0302": "hat",
    "\u0303": "tilde",
    "\u0304": "bar",
    "\u0306": "breve",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u030a": "mathring",
    "\u030c": "check",
}
# The other Greek letters look like Latin ones, and have no command.
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def _character(character: str, foreign: Callable[[str], str]) -> str:
    if character.isascii() and character.isalnum():
        return character
    if character in _SPELLED:
        return _SPELLED[character]
    if character in _GREEK:
        letter = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        return "{\\" + (letter.lower() if character.islower() else letter.title()) + "}"
    decomposed = unicodedata.normalize("NFD", character)
    base, accent = decomposed[0], decomposed[1:]
    if base.isascii() and base.isalpha() and accent in _ACCENTS:
        return rf"\{_ACCENTS[accent]}{{{base}}}"
    return foreign(character)


def _code_point(character: str) -> str:
    """pdflatex has no font for it."""
    return rf"\text{{[U+{ord(character):04X}]}}"


def _as_it_is(character: str) -> str:
    return rf"\text{{{character}}}" if character.isprintable() else _code_point(character)


def _name(name: str, foreign: Callable[[str], str]) -> str:
    if re.fullmatch("[A-Za-z]|[0-9]+", name):
        return name
    if re.fullmatch("[A-Za-z][0-9]+", name):
        return f"{name[0]}_{{{name[1:]}}}"
    spelled = r"\mathit{" + "".join(_character(character, foreign) for character in name) + "}"
    could_be_notation = re.search(r"[,|=()\[\]'*]", name)
    return rf"\text{{“}}{spelled}\text{{”}}" if could_be_notation else spelled


def as_words(text: str) -> str:
    """Any text, upright, for use outside mathematics."""
    spelled = "".join(_character(character, _code_point) for character in text)
    return r"$\mathrm{" + spelled.replace(r"{\wedge}", r"\hat{\ }") + "}$"


def _group(inside: str, below: str = "") -> str:
    """Brackets that size themselves allow no break inside."""
    subscript = below and f"_{{{stacked(below)}}}"
    grown = rf"\left[{inside}\right]{subscript}"
    return grown if fits(grown) else rf"\Bigl[{inside}\Bigr]{subscript}"


def _shape(matrix: str, rows: str, columns: str) -> str:
    sides = stacked(rf"{rows} \times {columns}")
    return f"{matrix}_{{{sides}}}"


def _stacked_fraction(above: str, below: str) -> str | None:
    fraction = rf"\frac{{{above}}}{{{below}}}"
    return fraction if fits(fraction) else None


def _rows(lines: Sequence[str]) -> list[str]:
    return [row for number, line in enumerate(lines) for row in broken(line, 10 * bool(number))]


def _environment(name: str, rows: Sequence[str]) -> str:
    return f"\\begin{{{name}}}\n&" + " \\\\\n&\\quad ".join(rows) + f"\n\\end{{{name}}}"


def aligned(lines: Sequence[str]) -> str:
    """One piece of mathematics that holds all the lines, broken to fit a page."""
    rows = _rows(lines)
    return rows[0] if len(rows) == 1 else _environment("aligned", rows)


def display(lines: Sequence[str], has_pages: bool) -> str:
    rows = _rows(lines)
    if has_pages and len(rows) > ROWS_KEPT_TOGETHER:
        return "{\\allowdisplaybreaks\n" + _environment("align*", rows) + "}"
    return f"$${rows[0] if len(rows) == 1 else _environment('aligned', rows)}$$"


LATEX = Notation(
    name=partial(_name, foreign=_code_point),
    words=r"\text{%s}".__mod__,
    sum=lambda listed: rf"\sum_{{{stacked(listed)}}}",
    product=r"\, ".join,
    numbered="%s_{%d}",
    marked=r"\langle %s\rangle",
    starred="{%s}^{*}",
    bar=r" \mid ",
    do=r"\mathrm{do}(%s)",
    world="{%s}_{%s}",
    bundle=r"\mathbf{%s}",
    group=_group,
    subscripted=_group,
    stacked_fraction=_stacked_fraction,
    fraction=r"%s \Big/ %s",
    shape=_shape,
    pseudoinverse="%s^{+}",
    operator=r"\operatorname{%s}_{%s}",
    times=r"\cdot ",
    ellipsis=r"{\ldots}",
)
# A browser has fonts for every script.
MATHJAX = replace(LATEX, name=partial(_name, foreign=_as_it_is))
