"""Tell which format a graph is in, from its content, and call that format's reader."""

import os
import re
from pathlib import Path

from idme_asp.errors import InputError
from idme_asp.problem.limits import LIMITS, check_limit
from idme_asp.problem.names import composed
from idme_asp.problem.readers.encodings import encoding_of
from idme_asp.problem.readers.notation import read_notation
from idme_asp.problem.readers.sketch import Sketch

_has_graph_syntax = re.compile(r"->|<-|[;{\n→←↔]").search
_has_arrow = re.compile(r"->|<-|--|[→←↔]").search
_looks_like_a_path = re.compile(r'(?i)^[^"#]*(?:/|\.[a-z]\w*$)').match


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            saved = file.read(4 * LIMITS["characters"] + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
    check_limit(str(path), (len(saved) + 3) // 4, "characters")
    text = saved.decode(encoding_of(saved, str(path)))
    check_limit(str(path), len(text), "characters")
    return _with_plain_line_ends(text)


def _with_plain_line_ends(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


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
        _read_any_text(_with_plain_line_ends(graph), sketch)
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
    if "<graphml" in text and text.lstrip().startswith("<"):
        from idme_asp.problem.readers.graphml import read_graphml

        read_graphml(text, sketch)
    elif "<" in text and re.search(r"(?im)^[ \t]*<nodes>[ \t]*$", text):
        from idme_asp.problem.readers.causalfusion import read_causalfusion

        read_causalfusion(text, sketch)
    elif ":" in text and re.search(r"(?im)^[ \t]*graph nodes:", text):
        from idme_asp.problem.readers.tetrad import read_tetrad

        read_tetrad(text, sketch)
    elif "[" in text and re.match(r"(?:\s|#.*|(?:Creator|Version)\s.*)*+graph\s*\[", text):
        from idme_asp.problem.readers.objects import read_gml

        read_gml(text, sketch)
    elif _is_spreadsheet(text, sketch.where):
        from idme_asp.problem.readers.spreadsheets import read_spreadsheet

        read_spreadsheet(text, sketch)
    elif _has_braces(text):
        from idme_asp.problem.readers.braces import read_braces

        read_braces(text, sketch)
    else:
        read_notation(text, sketch)


def _has_braces(text: str) -> bool:
    if not ("{" in text or "[" in text or "=" in text):
        return False
    return bool(re.search(r"[{[]|\bbb\s*=", _unquoted(text)) or re.search(r"dagitty\(\s*\"", text))


def _is_spreadsheet(text: str, where: str) -> bool:
    """idme's own notation has no commas, and no tabs between names."""
    first = re.search(r"(?m)^[ \t]*+[^#\s].*", text)
    if not first or _has_arrow(line := _unquoted(first[0], "q")) or "{" in line:
        return False
    if where.lower().endswith((".csv", ".tsv")):
        return True
    return bool(re.search(r",|\w\t\w", line)) and "\n" in text.strip() and not _has_braces(text)


def _unquoted(text: str, stand_in: str = "") -> str:
    """Without comments, and with `stand_in` for each quoted name."""
    return re.sub(r'"(?:[^"\\\n]|\\.)*+"?|(#.*)', lambda match: "" if match[1] else stand_in, text)
