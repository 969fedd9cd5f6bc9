"""Graph objects of networkx and y0, and GML, which networkx turns into one."""

import re
from collections.abc import Mapping
from typing import Any

import networkx

from idme_asp.problem.limits import check_nesting
from idme_asp.problem.names import composed, excerpt
from idme_asp.problem.readers.attributes import add_edge, add_marks, folded, with_drawing
from idme_asp.problem.readers.sketch import Sketch


def read_object(graph: Any, sketch: Sketch) -> None:
    if isinstance(graph, networkx.Graph):
        if not graph.is_directed():
            raise sketch.error("this networkx graph is undirected; use a DiGraph or a MultiDiGraph")
        _read_directed(graph, {node: composed(str(node)) for node in graph}, sketch)
        if isinstance(latents := getattr(graph, "latents", None), set | frozenset | list):  # pgmpy
            sketch.marks_all_hidden = True
            for node in latents:
                sketch.mark(composed(str(node)), "latent")
    elif all(isinstance(getattr(graph, part, None), networkx.Graph) for part in ("directed", "undirected")):
        # y0 keeps the bidirected edges in a second, undirected graph.
        name_of = {
            node: composed(str(getattr(node, "name", node))) for node in (*graph.directed, *graph.undirected)
        }
        _read_directed(graph.directed, name_of, sketch)
        for first, second in graph.undirected.edges():
            sketch.join(name_of[first], "<->", name_of[second])
    else:
        raise sketch.error(
            f"expected text such as 'x -> y', a file, or a networkx or y0 graph but found {excerpt(graph)}"
        )


def read_gml(text: str, sketch: Sketch) -> None:
    check_nesting(sketch.where, text)
    # A cause and a confounder may join the same two nodes.
    text = re.sub(r"(?m)^[ \t]*graph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    # igraph writes an unset number in a way that networkx does not read.
    text = re.sub(r'("[^"]*+")|\b(?:NaN|Inf)\b', lambda match: match[1] or match[0].upper(), text)
    try:
        graph = networkx.parse_gml(text, label=None)
    except (
        networkx.NetworkXError,
        RecursionError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise sketch.error(f"not valid GML: {str(error)[:200]}") from None
    if not graph.is_directed():
        raise sketch.error("this GML graph is undirected; add 'directed 1' if each source causes its target")
    for *_, attributes in graph.edges(data=True):
        looks = attributes.pop("graphics", [])
        for look in looks if isinstance(looks, list) else [looks]:
            if isinstance(look, dict):
                attributes.update(with_drawing(folded(attributes), folded(look)))
    names = {node: _gml_name(node, known) for node, known in graph.nodes(data=True)}
    _read_directed(graph, names, sketch)


def _gml_name(node: object, attributes: Mapping[str, object]) -> str:
    """Graphviz's label for a node's own name is a backslash and an N."""
    given = (str(attributes.get(key, "")) for key in ("label", "name"))
    return composed(next((name for name in given if name not in ("", "\\N")), str(node)))


def _read_directed(graph: Any, name_of: Mapping[Any, str], sketch: Sketch) -> None:
    for name in name_of.values():
        if name in sketch.names:
            raise sketch.error(f"two nodes are named {excerpt(name)}; rename one")
        sketch.names[name] = None
    sketch.check_size(graph.number_of_edges())
    for node, attributes in graph.nodes(data=True):
        add_marks(sketch, name_of[node], folded(attributes))
    for cause, effect, attributes in graph.edges(data=True):
        add_edge(sketch, name_of[cause], "->", name_of[effect], folded(attributes))
