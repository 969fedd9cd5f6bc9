"""Tell which format a graph is in, from its content, and call that format's reader."""

import os
import re
from pathlib import Path

from idme_asp.errors import InputError
from idme_asp.problem.limits import LIMITS, check_limit
from idme_asp.problem.names import QUOTED, composed
from idme_asp.problem.readers.notation import read_notation
from idme_asp.problem.readers.sketch import Sketch

_has_graph_syntax = re.compile(r"->|<-|[;{\n→←↔]").search
_looks_like_a_path = re.compile(r'(?i)^[^"#]*(?:/|\.[a-z]\w*$)').match


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LIMITS["characters"] + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it with the encoding UTF-8") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
    check_limit(str(path), len(text), "characters")
    return text


def located(graph: object, folder: str | Path = "") -> object:
    """The graph's file, if `graph` is text that names one from `folder`; otherwise `graph` itself."""
    if not isinstance(graph, str) or _has_graph_syntax(graph):
        return graph
    path = Path(folder, graph)
    return path if _looks_like_a_path(graph) or os.path.isfile(path) else graph


def read_graph(graph: object) -> Sketch:
    """Reads text, a file, or a graph object of networkx or y0."""
    if isinstance(graph, Sketch):
        return graph
    graph = located(graph)
    if isinstance(graph, str):
        check_limit("graph", len(graph), "characters")
        sketch = Sketch("graph")
        _read_any_text(graph.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), sketch)
    elif isinstance(graph, os.PathLike):
        sketch = Sketch(os.fspath(graph))
        _read_any_text(read_text(Path(graph)), sketch)
    else:
        from idme_asp.problem.readers.objects import read_object

        sketch = Sketch("graph")
        read_object(graph, sketch)
    return sketch


def _read_any_text(text: str, sketch: Sketch) -> None:
    text = composed(text)
    # Each reader is imported only when needed: lark and networkx are slow to load.
    if ":" in text and re.search(r"(?im)^[ \t]*graph nodes:", text):
        from idme_asp.problem.readers.tetrad import read_tetrad

        read_tetrad(text, sketch)
    elif "[" in text and re.match(r"(?:\s|#.*|(?:Creator|Version)\s.*)*+graph\s*\[", text):
        from idme_asp.problem.readers.objects import read_gml

        read_gml(text, sketch)
    elif ("{" in text or "[" in text or "=" in text) and re.search(
        r"[{[]|\bbb\s*=", re.sub(f"{QUOTED}?|#.*", "", text)
    ):
        from idme_asp.problem.readers.braces import read_braces

        read_braces(text, sketch)
    else:
        read_notation(text, sketch)
