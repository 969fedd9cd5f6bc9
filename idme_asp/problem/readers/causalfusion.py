"""CausalFusion's text: the sections `<NODES>`, `<EDGES>` and perhaps `<TASK>`."""

import re

from idme_asp.problem.names import excerpt, nearest_hint
from idme_asp.problem.readers.sketch import ONLY_A_CLASS, Sketch

_ARROWS = {"->": "->", "<-": "<-", "--": "<->", "<->": "<->"}
_MARKS = {"treatment": "exposure", "outcome": "outcome", "adjusted": "adjusted"}
_match_node = re.compile(
    r'([^\s"]++)\s*+(?:"[^"]*+")?\s*+([a-zA-Z]++)?\s*+([-+.\d]++\s*+,\s*+[-+.\d]++)?'
).fullmatch
# A label and a curvature may follow.
_match_edge = re.compile(
    r'([^\s<>]+?)\s*+(<->|->|<-|--|(?<=\s)-(?=\s))\s*+([^\s<>]++)(?:\s++"[^"]*+")?(?:\s++[-+.\d]++)?'
).fullmatch
LONGEST_LINE = 2000


def read_causalfusion(text: str, sketch: Sketch) -> None:
    sketch.marks_all_hidden = True
    section = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if re.fullmatch(r"<\w+>", line):
            section = line.upper()
        elif not line or not section or line.startswith("#"):
            continue
        elif section == "<NODES>":
            _read_node(line, number, sketch)
        elif section == "<EDGES>":
            _read_edge(line, number, sketch)
        elif section == "<TASK>":
            _read_task(line, number, sketch)
        else:
            raise sketch.error(
                f"idme does not read the section {section}; remove it, and state the studies and the "
                "query as distributions, such as P(y|do(x))",
                number,
            )


def _read_node(line: str, number: int, sketch: Sketch) -> None:
    if not (match := _match_node(line)):
        raise sketch.error(
            f'expected a node such as X, or U "label" latent, but found {excerpt(line)}', number
        )
    name, kind, position = match[1], (match[2] or "basic").lower(), match[3]
    if kind not in ("basic", "latent"):
        raise sketch.error(
            f"{excerpt(name)} is of the kind {excerpt(kind)}, but idme reads only basic and latent nodes; "
            f"make a selection or population node basic, and pin it in the data, as in P(x,y|{name[:40]}=1)",
            number,
        )
    sketch.names[name] = None
    sketch.place(name, position or "")
    if kind == "latent":
        sketch.mark(name, "latent")
    sketch.check_size()


def _read_edge(line: str, number: int, sketch: Sketch) -> None:
    if not (match := _match_edge(line[:LONGEST_LINE])):
        raise sketch.error(f"expected an edge such as X -> Y or X -- Y but found {excerpt(line)}", number)
    left, arrow, right = (match[1], match[2], match[3])
    for name in (left, right):
        _check_listed(name, number, sketch)
    if arrow not in _ARROWS:
        raise sketch.edge_error(left, arrow, right, ONLY_A_CLASS, number)
    sketch.join(left, _ARROWS[arrow], right)


def _read_task(line: str, number: int, sketch: Sketch) -> None:
    key, _, names = (part.strip() for part in line.partition(":"))
    if key.lower() not in _MARKS:
        raise sketch.error(f"expected treatment:, outcome: or adjusted: but found {excerpt(line)}", number)
    for name in names.replace(",", " ").split():
        _check_listed(name, number, sketch)
        sketch.mark(name, _MARKS[key.lower()])


def _check_listed(name: str, number: int, sketch: Sketch) -> None:
    if name not in sketch.names:
        hint = nearest_hint(name, sketch.names)
        raise sketch.error(f"{excerpt(name)} is not among the graph's nodes; {hint}", number)
