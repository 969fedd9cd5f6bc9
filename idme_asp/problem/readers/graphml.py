"""GraphML, as networkx, igraph, Gephi and yEd write it. networkx's reader would drop yEd's arrowheads."""

from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element, ParseError, fromstring

from idme_asp.problem.names import composed, excerpt
from idme_asp.problem.readers.attributes import add_edge, add_marks, folded, with_drawing
from idme_asp.problem.readers.sketch import Sketch


def read_graphml(text: str, sketch: Sketch) -> None:
    if "<!ENTITY" in text:
        raise sketch.error("this GraphML defines entities, which idme does not read; write them out")
    try:
        root = fromstring(text.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise sketch.error(f"not valid GraphML: {error}") from None
    if len(graphs := root.findall("{*}graph")) != 1 or root.find(".//{*}hyperedge") is not None:
        raise sketch.error("a GraphML file must hold one graph, whose edges each join two nodes")
    keys = {key.get("id", ""): key for key in root.findall("{*}key")}
    # A node that holds a graph only groups others.
    nodes = [node for node in root.iterfind(".//{*}node") if node.find("{*}graph") is None]
    edges = root.findall(".//{*}edge")
    sketch.check_size(len(edges))
    defaults = {kind: _defaults(keys.values(), kind) for kind in ("node", "edge")}

    name_of: dict[str | None, str] = {}
    for node in nodes:
        attributes = defaults["node"] | _attributes(node, keys)
        titled = {key.lower(): value for key, value in attributes.items()}
        drawn = (node.findtext(".//{*}NodeLabel") or "").strip()
        name = composed(titled.get("name") or titled.get("label") or drawn or node.get("id", ""))
        if name in sketch.names or node.get("id") in name_of:
            raise sketch.error(f"two nodes are named {excerpt(name)}; rename one")
        name_of[node.get("id")], sketch.names[name] = name, None
        add_marks(sketch, name, folded(attributes))
    is_directed = graphs[0].get("edgedefault", "directed") == "directed"
    for edge in edges:
        ends = [edge.get("source"), edge.get("target")]
        if unknown := [end for end in ends if end not in name_of]:
            raise sketch.error(f"an edge ends at {excerpt(unknown[0])}, which is no single node")
        arrow = "->" if edge.get("directed", str(is_directed).lower()) in ("true", "1") else "--"
        attributes = with_drawing(folded(defaults["edge"] | _attributes(edge, keys)), _drawing(edge))
        add_edge(sketch, name_of[ends[0]], arrow, name_of[ends[1]], attributes)


def _title(key: Element) -> str:
    return key.get("attr.name") or key.get("id", "")


def _defaults(keys: Iterable[Element], kind: str) -> dict[str, str]:
    own = [key for key in keys if key.get("for", "all") in (kind, "all")]
    return {_title(key): text.strip() for key in own if (text := key.findtext("{*}default"))}


def _attributes(element: Element, keys: Mapping[str, Element]) -> dict[str, str]:
    texts = {data.get("key", ""): (data.text or "").strip() for data in element.findall("{*}data")}
    return {_title(keys[key]) if key in keys else key: text for key, text in texts.items()}


def _drawing(edge: Element) -> dict[str, str]:
    """yEd's arrowheads and line, under their names in GML."""
    found = {}
    if (arrows := edge.find(".//{*}Arrows")) is not None:
        found = {f"{end}arrow": arrows.get(end, "none") for end in ("source", "target")}
    if (line := edge.find(".//{*}LineStyle")) is not None:
        found["style"] = line.get("type", "")
    return folded(found)
