"""Tetrad's text: a section `Graph Nodes:`, then a section `Graph Edges:`."""

import re

from idme_asp.problem.names import excerpt, nearest_hint
from idme_asp.problem.readers.sketch import ONLY_A_CLASS, Sketch

_ARROWS = {"-->": "->", "<--": "<-", "<->": "<->"}
_ROLES_BY_BRACKETS = {"()": "latent", "[]": "selected"}
_match_edge = re.compile(r"(?:[0-9]+\.\s+)?(\S+)\s+([<o-]-[>o-])\s+(\S+)(.*)").fullmatch


def read_tetrad(text: str, sketch: Sketch) -> None:
    sketch.marks_all_hidden = True
    section, has_edges = "", False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        title, colon, rest = line.partition(":")
        if colon and (not rest or title.lower() in ("graph nodes", "graph edges")):
            section, line = title.lower(), rest.strip()
            has_edges |= section == "graph edges"
        if line and section == "graph nodes":
            _read_nodes(line, sketch)
        elif line and section == "graph edges":
            _read_edge(line, number, sketch)
    if not has_edges:
        raise sketch.error("Tetrad text needs the line 'Graph Edges:' after its nodes")


def _read_nodes(line: str, sketch: Sketch) -> None:
    for written in re.findall(r"[^\s;,]+", line):
        name = _bare(written)
        sketch.names[name] = None
        if name != written:
            sketch.mark(name, _ROLES_BY_BRACKETS[written[0] + written[-1]])
    sketch.check_size()


def _read_edge(line: str, number: int, sketch: Sketch) -> None:
    match = _match_edge(line)
    if not match:
        raise sketch.error(f"expected an edge such as '1. A --> B' but found {excerpt(line)}", number)
    left, arrow, right = _bare(match[1]), match[2], _bare(match[3])
    for name in (left, right):
        if name not in sketch.names:
            hint = nearest_hint(name, sketch.names)
            raise sketch.error(f"{excerpt(name)} is not among the graph's nodes; {hint}", number)
    # Tetrad tags the edges of a PAG: pl is "possibly latent", pd "possibly direct".
    if arrow not in _ARROWS or {"pl", "pd"} & set(match[4].split()):
        raise sketch.edge_error(left, arrow, right, ONLY_A_CLASS, number)
    sketch.join(left, _ARROWS[arrow], right)


def _bare(written: str) -> str:
    return written[1:-1] if written[0] + written[-1] in _ROLES_BY_BRACKETS else written
