"""LaTeX that needs only amsmath, and that both pdflatex and MathJax accept whatever the names are."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from idme_asp.printing.notation import Notation

FACTORS_A_LINE = 5

_SPELLED = {
    **{special: "\\" + special for special in "_%&#${} "},
    **{sign: "{" + sign + "}" for sign in ".,;:!?()[]<>=+*/|@"},
    **{letter: rf"\text{{{letter}}}" for letter in "-'`\"ßæÆøØœŒłŁçÇ"},
    "\\": r"{\backslash}",
    "~": r"{\sim}",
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


def _product(factors: Sequence[str]) -> str:
    rows = [r"\, ".join(factors[at : at + FACTORS_A_LINE]) for at in range(0, len(factors), FACTORS_A_LINE)]
    return rows[0] if len(rows) == 1 else r"\begin{aligned}&" + r" \\ &\times ".join(rows) + r"\end{aligned}"


def aligned(lines: Sequence[str]) -> str:
    """One piece of mathematics that holds all the lines."""
    if len(lines) == 1:
        return lines[0]
    return "\\begin{aligned}\n&" + " \\\\\n&\\quad ".join(lines) + "\n\\end{aligned}"


LATEX = Notation(
    name=partial(_name, foreign=_code_point),
    words=r"\text{%s}".__mod__,
    sum=lambda symbols: r"\sum_{" + ",".join(symbols) + "}",
    product=_product,
    numbered="%s_{%d}",
    marked=r"\langle %s\rangle",
    starred="{%s}^{*}",
    bar=r" \mid ",
    do=r"\mathrm{do}(%s)",
    group=r"\left[%s\right]",
    fraction=r"\frac{%s}{%s}",
    stacks_fractions=True,
    shape=r"%s_{%s \times %s}",
    pseudoinverse="%s^{+}",
    operator=r"\operatorname{%s}_{%s}",
    times=r"\cdot ",
)
# A browser has fonts for every script.
MATHJAX = replace(LATEX, name=partial(_name, foreign=_as_it_is))
