"""Graph objects of networkx and y0, and GML, which networkx turns into one."""

import re
from collections.abc import Mapping
from typing import Any

import networkx

from idme_asp.problem.limits import check_nesting
from idme_asp.problem.names import composed, excerpt
from idme_asp.problem.readers.attributes import add_edge, add_marks, folded
from idme_asp.problem.readers.sketch import Sketch


def read_object(graph: Any, sketch: Sketch) -> None:
    if isinstance(graph, networkx.Graph):
        if not graph.is_directed():
            raise sketch.error("this networkx graph is undirected; use a DiGraph or a MultiDiGraph")
        _read_directed(graph, {node: composed(str(node)) for node in graph}, sketch)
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
        # yEd keeps an edge's look in a list of its own.
        if isinstance(look := attributes.get("graphics"), dict):
            attributes["arrowtail"] = look.get("sourceArrow", "none")
            attributes["dir"] = "both"
            attributes["arrowhead"] = look.get("targetArrow", "normal")
    names = {node: str(known.get("label", known.get("name", node))) for node, known in graph.nodes(data=True)}
    _read_directed(graph, names, sketch)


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
