"""A picture as TikZ, at the places that Graphviz finds. It needs no TikZ library."""

import json
import math
from typing import Any

from idme_asp.drawing.dot import rendered
from idme_asp.drawing.picture import FONT, GREY, WHITE, Arrow, Box, Picture, Point
from idme_asp.printing.latex import as_words

SHRINK = 10 / FONT  # to the size of a document's text
PAGE = 340, 500  # points
STRAIGHT = 2  # an edge that strays by fewer points is a plain line between its nodes


def to_tikz(picture: Picture) -> str:
    # Numbers stand for the names, which neither Graphviz nor TikZ would keep as they are.
    key = {box.name: f"n{number}" for number, box in enumerate(picture.boxes)}
    numbered = Picture(
        [box._replace(name=key[box.name]) for box in picture.boxes],
        [Arrow(key[tail], key[head], both) for tail, head, both in picture.arrows],
        positions={key[name]: point for name, point in picture.positions.items()},
    )
    layout = json.loads(rendered(numbered, "json0"))
    left, bottom, right, top = (SHRINK * float(number) for number in layout["bb"].split(","))
    nodes = {node["name"]: node for node in layout["objects"]}
    lines = [_node(box, nodes[box.name]) for box in numbered.boxes]
    lines += [_edge(edge, layout["objects"]) for edge in layout.get("edges", ())]
    for row, (fill, words) in enumerate(picture.legend, 1):
        y = bottom - 4 - 12 * row
        if fill:
            lines.append(rf"\draw[fill={_colour(fill)}] {_written((left, y - 3))} rectangle +(8,6);")
        place = _written((left + 8 * bool(fill), y))
        lines.append(rf"\node[anchor=west, font=\footnotesize] at {place} {{{as_words(words)}}};")
    scale = min(1, PAGE[0] / (right - left + 6), PAGE[1] / (top - bottom + 12 * len(picture.legend) + 12))
    options = [
        f"x=1pt, y=1pt, scale={scale:.3f}, transform shape, >=stealth",
        f"box/.style={{draw, rounded corners={max(1, 4 * scale):.1f}pt, align=center, inner sep=2pt}}",
    ]
    head = "\\begin{tikzpicture}[" + ",\n    ".join(options) + "]\n"
    return head + "".join(f"  {line}\n" for line in lines) + "\\end{tikzpicture}\n"


def _colour(code: str) -> str:
    red, green, blue = bytes.fromhex(code[1:])
    return f"{{rgb,255:red,{red};green,{green};blue,{blue}}}"


def _point(text: str) -> Point:
    x, y = text.split(",")[-2:]
    return SHRINK * float(x), SHRINK * float(y)


def _written(point: Point) -> str:
    return "({:.1f},{:.1f})".format(*point)


def _node(box: Box, laid_out: dict[str, Any]) -> str:
    style = [
        "box",
        *(f"minimum {side}={72 * SHRINK * float(laid_out[side]):.0f}pt" for side in ("width", "height")),
    ]
    style += [f"fill={_colour(box.fill)}"] * (box.fill != WHITE) + ["dashed"] * ("latent" in box.marks)
    if box.emphasis:
        style += ["very thick", f"draw={_colour(box.emphasis)}"]
    rows = [*map(as_words, box.lines), *(rf"{{\tiny {as_words(note)}}}" for note in box.notes)]
    text = r"\\[-3pt]".join(rows)
    return rf"\node[{', '.join(style)}] ({box.name}) at {_written(_point(laid_out['pos']))} {{{text}}};"


def _edge(edge: dict[str, Any], nodes: list[dict[str, Any]]) -> str:
    style = f"<->, dashed, draw={_colour(GREY)}" if edge.get("dir") == "both" else "->"
    tail, head = nodes[edge["tail"]], nodes[edge["head"]]
    parts = edge.get("pos", "").split()
    curve = [_point(part) for part in parts if part[0] not in "se"]
    (ax, ay), (bx, by) = _point(tail["pos"]), _point(head["pos"])
    reach = STRAIGHT * math.hypot(bx - ax, by - ay)
    if all(abs((bx - ax) * (y - ay) - (by - ay) * (x - ax)) <= reach for x, y in curve):
        return rf"\draw[{style}] ({tail['name']}) -- ({head['name']});"
    # Graphviz ends a curve where the arrowhead begins, and TikZ at its tip.
    tips = {part[0]: _point(part) for part in parts if part[0] in "se"}
    curve[0], curve[-1] = tips.get("s", curve[0]), tips.get("e", curve[-1])
    start, *rest = map(_written, curve)
    path = "".join(" .. controls {} and {} .. {}".format(*rest[at : at + 3]) for at in range(0, len(rest), 3))
    return rf"\draw[{style}] {start}{path};"
