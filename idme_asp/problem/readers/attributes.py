"""What the attributes of nodes and edges mean in DOT, GML and networkx graphs."""

import re
from collections.abc import Mapping
from typing import Any

from idme_asp.problem.readers.sketch import ONLY_A_CLASS, Sketch

ROLES = {
    "exposure": "exposure",
    "outcome": "outcome",
    "latent": "latent",
    "unobserved": "latent",
    "hidden": "latent",
    "selected": "selected",
    "adjusted": "adjusted",
}
FALSE = ("false", "f", "no", "n", "0", "0.0")
# pandas and R fill a blank cell with these.
_UNSET = ("", "nan", "na", "<na>", "nat")
_DIRS_BY_GML = {"first": "back"}
_ARROWS_BY_DIR = {"forward": "->", "back": "<-", "both": "<->", "none": "--"}
_ARROWS_BY_HEADS = {(False, True): "->", (True, False): "<-", (True, True): "<->"}
_POINTED = ("normal", "vee", "open", "empty", "onormal", "standard", "delta")


def folded(attributes: Mapping[Any, Any]) -> dict[str, str]:
    """Keys and values as lower-case text, without the quotes that pydot leaves on them, or unset values."""
    texts = {
        str(key).lower(): str(value).strip('" ').lower()
        for key, value in attributes.items()
        if value is not None
    }
    return {key: text for key, text in texts.items() if text not in _UNSET}


def with_drawing(attributes: Mapping[str, str], drawing: Mapping[str, str]) -> dict[str, str]:
    """An edge's attributes, with the arrowheads and the line that Graphviz and yEd keep apart from them."""
    drawn = {"style": drawing["style"]} if "style" in drawing else {}
    tail, head = drawing.get("sourcearrow", "none"), drawing.get("targetarrow", "normal")
    if drawing.get("arrow", "last") != "last":
        drawn["dir"] = _DIRS_BY_GML.get(drawing["arrow"], drawing["arrow"])
    elif tail != "none":
        drawn |= {"dir": "both", "arrowtail": tail, "arrowhead": head}
    elif "dir" not in attributes:
        drawn["arrowhead"] = head
    return drawn | dict(attributes)


def add_marks(sketch: Sketch, name: str, attributes: Mapping[str, str]) -> None:
    for key, value in attributes.items():
        if key in ROLES and value not in FALSE:
            sketch.mark(name, ROLES[key])
        elif key == "observed" and value in FALSE:
            sketch.mark(name, "latent")
        elif key in ("role", "roles"):
            # pgmpy keeps a set of them, some in the plural.
            for word in re.findall("[a-z]+", value):
                if role := ROLES.get(word.removesuffix("s").replace("adjustment", "adjusted")):
                    sketch.mark(name, role)


def add_edge(
    sketch: Sketch, left: str, arrow: str, right: str, attributes: Mapping[str, str], line: int | None = None
) -> None:
    """Adds the edge that the arrow and its attributes draw. Nodes must have their marks by now."""
    meant = _meant_arrow(arrow, attributes, from_latent=left in sketch.roles.get("latent", ()))
    if meant not in _ARROWS_BY_HEADS.values():
        raise sketch.edge_error(left, arrow, right, meant, line)
    sketch.join(left, meant, right)


def _meant_arrow(arrow: str, attributes: Mapping[str, str], from_latent: bool) -> str:
    """`->`, `<-` or `<->`; or else what is wrong with the edge."""
    kind = attributes.get("type") or attributes.get("edge_type")
    # The R package causaleffect describes both arrows of a confounder as U.
    if attributes.get("description") == "u" or kind in ("bidirected", "<->"):
        return "<->"
    if attributes.get("bidirected", "no") not in FALSE:
        return "<->"
    drawn = _ARROWS_BY_DIR.get(attributes["dir"]) if "dir" in attributes else arrow
    if drawn is None:
        return f"has dir={attributes['dir']}; the choices are forward, back and both"
    ends = [attributes.get(key, "normal") for key in ("arrowtail", "arrowhead")]
    if kind in ("undirected", "circle") or drawn not in _ARROWS_BY_HEADS.values() or "odot" in ends:
        return ONLY_A_CLASS
    if odd := [end for end in ends if end not in (*_POINTED, "none")]:
        return f"ends in {odd[0]!r}, which has no fixed causal meaning; use plain arrowheads"
    meant = _ARROWS_BY_HEADS.get(
        (drawn[0] == "<" and ends[0] != "none", drawn[-1] == ">" and ends[1] != "none")
    )
    if meant == "->" and "dir" not in attributes:
        style = attributes.get("style", "")
        advice = "add dir=forward if it is a cause, or dir=both if it is a hidden common cause"
        if attributes.get("arrowtail", "none") != "none":
            return f"has an arrowtail but no dir; {advice}"
        if "invis" in style or (("dashed" in style or "dotted" in style) and not from_latent):
            return f"has style={style}, which has no fixed causal meaning; {advice}"
    return meant or ONLY_A_CLASS
