"""A picture in Graphviz's language, and Graphviz's work on it."""

import re
from html import escape
from typing import Any

from idme_asp.drawing.picture import BLACK, FONT, GREY, SMALL_FONT, Box, Picture
from idme_asp.errors import InputError

# Past this, Graphviz takes minutes, for a picture that nobody can read.
MOST_EDGES_LAID_OUT = 1500
MOST_EDGES_ROUTED = 300  # round boxes whose places are fixed

_STYLE = [
    'graph [fontname="Helvetica", fontsize=12, pad=0.15, nodesep=0.35, ranksep=0.45]',
    f'node [fontname="Helvetica", fontsize={FONT}, shape=box, margin="0.1,0.04", width=0.42, height=0.38]',
    "edge [arrowsize=0.75]",
]


def to_dot(picture: Picture) -> str:
    lines = [*_STYLE, *(_node(box, picture) for box in picture.boxes)]
    if picture.positions:
        lines.append(f"graph [layout=nop, splines={len(picture.arrows) <= MOST_EDGES_ROUTED}]")
    if picture.legend:
        lines.append(f"label={_legend(picture)}")
    confounded = f' [dir=both, style=dashed, color="{GREY}", constraint=false]'
    lines += [f"{_id(tail)} -> {_id(head)}{confounded * both}" for tail, head, both in picture.arrows]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def rendered(picture: Picture, format: str) -> bytes:
    if (count := len(picture.arrows)) > MOST_EDGES_LAID_OUT:
        raise InputError(
            f"draw: a picture takes at most {MOST_EDGES_LAID_OUT} edges, not {count}; ask for DOT"
        )
    import pygraphviz

    graph: Any = pygraphviz.AGraph(string=to_dot(picture))
    try:
        return bytes(graph.draw(format=format, prog="nop" if picture.positions else "dot"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"draw: Graphviz cannot write {format.upper()} here ({error}); ask for DOT"
        ) from None


def _node(box: Box, picture: Picture) -> str:
    is_hidden = "latent" in box.marks
    attributes = [
        f"label={_label(box)}",
        f'style="rounded,filled{",dashed" * is_hidden}"',
        f'color="{box.emphasis or (GREY if is_hidden else BLACK)}"',
        f'fillcolor="{box.fill}"',
        *["penwidth=2.5"] * bool(box.emphasis),
        *(f"{mark}=true" for mark in box.marks),
    ]
    if picture.positions:
        attributes.append('pos="{:.1f},{:.1f}"'.format(*picture.positions[box.name]))
    return f"{_id(box.name)} [{', '.join(attributes)}]"


def _id(name: str) -> str:
    """DOT has no way to write one backslash before a quote or at the end, so there it is doubled."""
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", name).replace('"', '\\"') + '"'


def _text(words: str) -> str:
    """For Graphviz's HTML-like labels, where a backslash starts an escape too."""
    shown = "".join(character if character.isprintable() else "\ufffd" for character in words)
    return escape(shown.replace("\\", "\\\\"), quote=False).replace("]", "&#93;")


def _label(box: Box) -> str:
    small = [f'<font point-size="{SMALL_FONT}" color="#444444">{_text(note)}</font>' for note in box.notes]
    rows = "".join(f"<tr><td>{line}</td></tr>" for line in [*map(_text, box.lines), *small])
    return f'<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>'


def _legend(picture: Picture) -> str:
    rows = [
        f'<td bgcolor="{fill}" border="1" width="16"></td><td align="left">{_text(line)}</td>'
        if fill
        else f'<td colspan="2">{_text(line)}</td>'
        for fill, line in picture.legend
    ]
    return '<<table border="0" cellspacing="4">' + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>>"
