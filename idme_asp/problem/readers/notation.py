"""idme's own notation, `x -> z -> y; x <-> y; w`, which includes dosearch's one edge a line."""

import re

from idme_asp.errors import InputError
from idme_asp.problem.names import BARE, QUOTED, excerpt, unquoted
from idme_asp.problem.readers.sketch import ONLY_A_CLASS, Sketch

_ARROWS = {"->": "->", "<-": "<-", "<->": "<->", "→": "->", "←": "<-", "↔": "<->"}
_tokens = re.compile(rf"#.*|(?P<name>{BARE}\*?|{QUOTED})|(?P<sign>[-<>@]+|\S|\n)").finditer
_find_circle_edge = re.compile(r"\s(o-[>o]|<-o|o--|--o|@-[>@-]|[<-]-@)\s").search
_TOKENS_BETWEEN_CHECKS = 50_000
QUOTE_NAMES = 'a name with spaces or signs needs double quotes, as in "birth-weight"'


def read_notation(text: str, sketch: Sketch) -> None:
    names = sketch.names
    last = arrow = ""
    for count, token in enumerate(_tokens(text + "\n"), 1):
        name, sign = token.groups()
        if name:
            if last and not arrow:
                raise _fault(text, token, sketch, f"an arrow or ';' after {excerpt(last)}")
            name = unquoted(name)
            names[name] = None
            if arrow:
                sketch.join(last, arrow, name)
            last, arrow = name, ""
        elif not sign:
            continue
        elif sign in ";\n" and not arrow:
            last = ""
        elif sign in _ARROWS and last and not arrow:
            arrow = _ARROWS[sign]
        else:
            raise _fault(text, token, sketch, "an arrow or ';'" if last and not arrow else "a variable")
        if not count % _TOKENS_BETWEEN_CHECKS:
            sketch.check_size()


def _fault(text: str, token: re.Match[str], sketch: Sketch, expected: str) -> InputError:
    """The error for an unexpected token, with the advice that fits what was probably meant."""
    found, at = token[0], token.start()
    start = max(text.rfind("\n", 0, at), text.rfind(";", 0, at)) + 1
    item = (text[start:at] + re.split("[;\n]", text[at:], maxsplit=1)[0]).strip()
    line = text.count("\n", 0, at) + 1
    if _find_circle_edge(item):
        return sketch.error(f"the edge {excerpt(item)} {ONLY_A_CLASS}", line)
    if found.startswith(("--", "<--")):
        return sketch.error(
            f"the edge {excerpt(item)} is unclear, since tools disagree on {found!r}; write -> for a cause, "
            "and <-> for a hidden common cause, which is what -- means in dosearch",
            line,
        )
    advice = {
        ":": "labelled edges (context-specific independence) are not supported",
        ",": "';' or a new line separates edges",
    }.get(found, f"edges look like x -> y or x <-> y, and {QUOTE_NAMES}")
    shown = "the end of the line" if found == "\n" else excerpt(found)
    return sketch.error(f"expected {expected} but found {shown} in {excerpt(item)}; {advice}", line)
