"""`draw`: from a result, a problem or a graph to a drawing in some format."""

from typing import Literal, overload

from idme_asp.drawing.derivations import derivation_picture
from idme_asp.drawing.dot import rendered, to_dot
from idme_asp.drawing.graphs import graph_picture, problem_picture
from idme_asp.drawing.picture import Picture
from idme_asp.drawing.tikz import to_tikz
from idme_asp.errors import InputError
from idme_asp.problem.marks import marks_of
from idme_asp.problem.problem import Problem
from idme_asp.problem.readers.formats import read_graph
from idme_asp.result import Result

PARTS, FORMATS = ("graph", "derivation"), ("svg", "png", "pdf", "tikz", "dot")


class Svg(str):
    """Text that Jupyter shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


class Png(bytes):
    def _repr_png_(self) -> bytes:
        return bytes(self)


@overload
def draw(result: object, part: str = ..., format: Literal["svg", "dot", "tikz"] = ...) -> str: ...
@overload
def draw(result: object, part: str = ..., format: str = ...) -> str | bytes: ...
def draw(result: object, part: str = "graph", format: str = "svg") -> str | bytes:
    """The graph, with hidden variables, factors and proxy roles marked, or the derivation.

    In place of a result it takes a problem, or a graph alone. PNG and PDF are bytes, and the others text.
    """
    if part not in PARTS or format not in FORMATS:
        raise InputError(f"draw: expected a part among {PARTS} and a format among {FORMATS}")
    picture = _picture(result, part)
    match format:
        case "dot":
            return to_dot(picture)
        case "tikz":
            return to_tikz(picture)
        case "svg":
            return Svg(rendered(picture, format).decode())
        case "png":
            return Png(rendered(picture, format))
    return rendered(picture, format)


def _picture(subject: object, part: str) -> Picture:
    if part == "derivation":
        if not isinstance(subject, Result):
            raise InputError("draw: a graph alone has no derivation; give data and a query too")
        if subject.formula and not subject.derivations:
            raise InputError("draw: the answer needs no data, so there is no derivation to draw")
        if not subject.derivations:
            raise InputError(f"draw: the status is {subject.status}, so there is no derivation to draw")
        return derivation_picture(subject)
    if isinstance(subject, Result):
        return problem_picture(subject.problem, subject)
    if isinstance(subject, Problem):
        return problem_picture(subject)
    sketch = read_graph(subject)
    return graph_picture(sketch.graph(), marks_of(sketch))
