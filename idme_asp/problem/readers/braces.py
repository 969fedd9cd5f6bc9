"""dagitty text and DOT. Their syntax is nearly the same, but their attributes mean different things."""

import re
from itertools import pairwise, product
from typing import NamedTuple

from idme_asp.problem.limits import check_limit, check_nesting
from idme_asp.problem.names import BARE, QUOTED, excerpt, nearest_hint, quoted
from idme_asp.problem.readers.attributes import FALSE, ROLES, add_edge, add_marks, folded
from idme_asp.problem.readers.sketch import Sketch
from idme_asp.problem.readers.syntax import Chain, Node, parse_statements

_find_header = re.compile(
    rf"(?i)(?:\s|#.*|//.*|/\*(?s:.*?)\*/)*+(strict\s+)?(dag|c?pdag|mag|pag|digraph|graph)"
    rf'(?:\s+{BARE}|\s*(?:{QUOTED}|""))?\s*(?=\{{)'
).match
_find_late_start = re.compile(
    r"""(?im)(?:^|(?<![\w.:])(?:[\w.]++[ \t]*+<-[ \t]*+)?(?:dagitty::)?dagitty\(\s*+["'])[ \t]*+"""
    r"(?=(?:strict[ \t]++)?(?:c?p?dag|mag|pag|digraph)(?:[ \t]++\w++)?\s*+\{)"
).search
_DAGITTY_ROLES = ROLES | {
    **dict.fromkeys(("source", "e"), "exposure"),
    **dict.fromkeys(("target", "o"), "outcome"),
    **dict.fromkeys(("l", "u"), "latent"),
    "s": "selected",
    "a": "adjusted",
}
Attributes = dict[str, str | None]


class _Link(NamedTuple):
    left: str
    arrow: str
    right: str
    attributes: Attributes
    line: int | None


def read_braces(text: str, sketch: Sketch) -> None:
    text = _without_surroundings(text, sketch)
    header = _find_header(text)
    kind = header[2].lower() if header else "dag"
    if kind not in ("dag", "digraph", "graph"):
        raise sketch.error(
            f"a {kind} stands for an equivalence class of graphs, and idme needs one graph; "
            "choose one and write it as dag { ... }"
        )
    if header:
        text = "\n" * header[0].count("\n") + text[header.end() :]
    _refuse_if_too_large(text, sketch)
    statements = parse_statements(text, sketch)
    if header and (len(statements) > 1 or statements[0].arrows):
        raise sketch.error("there is more after the graph's closing '}'; a file holds one graph")
    walk = _Walk(sketch, is_dot=kind != "dag", is_strict=bool(header and header[1]))
    walk.block(statements, {"node": {}, "edge": {}})
    # dagitty also takes the header digraph, and only dagitty has marks without a value.
    has_bare_marks = any(None in attributes.values() for attributes in walk.nodes.values())
    (_read_dot if walk.is_dot and not has_bare_marks else _read_dagitty)(walk.nodes, walk.links, sketch)


def _without_surroundings(text: str, sketch: Sketch) -> str:
    """Passes over a title above the graph, and the R call or the fences that it was copied with."""
    if _find_header(text) or not (start := _find_late_start(text)):
        return text
    above = re.sub(r"#.*|//.*", "", text[: start.start()])
    if said := next((line for line in above.split("\n") if re.search(r"->|<-|[{[]", line)), None):
        line = text.count("\n", 0, start.end()) + 1
        raise sketch.error(
            f"{excerpt(said.strip())} stands above the graph, which starts on line {line}; "
            "move it between the braces, or make it a comment with #"
        )
    body = text[start.end() :].rstrip(" \t\n`;)'\"")
    return "\n" * text.count("\n", 0, start.end()) + body


def _refuse_if_too_large(text: str, sketch: Sketch) -> None:
    """Rough counts, since parsing is slow. The exact ones follow."""
    check_nesting(sketch.where, text)
    sketch.check_size(text.count("->"))
    words = re.findall(rf'\[(?:"[^"]*"|[^]])*+|#.*|//.*|("[^"]*"|{BARE})', text)
    # Keywords and settings are words too, hence the margin.
    check_limit(sketch.where, len(set(words)) // 2, "variables")


class _Walk:
    """Flattens groups and chains into nodes and links, with DOT's default attributes applied."""

    def __init__(self, sketch: Sketch, is_dot: bool, is_strict: bool) -> None:
        self.sketch, self.is_dot, self.is_strict = sketch, is_dot, is_strict
        self._joined: dict[tuple[str, str], _Link] = {}
        self.nodes: dict[str, Attributes] = {}
        self.links: list[_Link] = []

    def block(
        self, statements: list[Chain], defaults: dict[str, Attributes], depth: int = 0
    ) -> dict[str, None]:
        """Returns the names that occur in the statements."""
        # The count on the text is quick, but a quote inside an HTML label can mislead it.
        check_limit(self.sketch.where, depth, "levels of nesting")
        inside: dict[str, None] = {}
        for ends, arrows, attributes in statements:
            first = ends[0]
            keyword = (
                first.name.lower() if isinstance(first, Node) and first.is_bare and len(ends) == 1 else ""
            )
            if self.is_dot and keyword in ("node", "edge", "graph") or keyword == "graph" and attributes:
                defaults = defaults | {keyword: defaults.get(keyword, {}) | attributes}
                continue
            groups = [
                self.node(end, defaults) if isinstance(end, Node) else self.block(end, defaults, depth + 1)
                for end in ends
            ]
            for group in groups:
                inside |= group
                for name in () if arrows else group:
                    self.nodes[name] |= attributes
            line = ends[0].line if isinstance(ends[0], Node) else None
            shared = defaults["edge"] | attributes
            for arrow, (lefts, rights) in zip(arrows, pairwise(groups), strict=False):
                check_limit(self.sketch.where, len(self.links) + len(lefts) * len(rights), "edges")
                for left, right in product(lefts, rights):
                    self.link(_Link(left, arrow, right, shared, line), attributes)
        return inside

    def link(self, link: _Link, stated: Attributes) -> None:
        """In a strict graph, an edge that is named again is the same edge, with more attributes."""
        if not self.is_strict or link.arrow != "->":
            self.links.append(link)
        elif first := self._joined.get((link.left, link.right)):
            first.attributes.update(stated)
        else:
            self.links.append(link._replace(attributes=dict(link.attributes)))
            self._joined[link.left, link.right] = self.links[-1]

    def node(self, node: Node, defaults: dict[str, Attributes]) -> dict[str, None]:
        if node.has_port and not self.is_dot:
            raise self.sketch.error(
                f"unexpected ':' after {excerpt(node.name)}; quote the whole name", node.line
            )
        if node.name not in self.nodes:
            self.nodes[node.name] = dict(defaults["node"])
            check_limit(self.sketch.where, len(self.nodes), "variables")
        return {node.name: None}


def _read_dagitty(nodes: dict[str, Attributes], links: list[_Link], sketch: Sketch) -> None:
    sketch.marks_all_hidden = True
    for name, attributes in nodes.items():
        sketch.names[name] = None
        sketch.place(name, attributes.get("pos") or "")
        for key, value in attributes.items():
            if key not in _DAGITTY_ROLES:
                if value is None:
                    hint = nearest_hint(key, ROLES)
                    raise sketch.error(f"{quoted(name)} has the unknown mark {excerpt(key)}; {hint}")
            elif value is not None and value.lower() in FALSE:
                raise sketch.error(
                    f"{quoted(name)} [{key}={value}] is unclear, since dagitty takes it for [{key}]; "
                    f"write [{key}] or leave it out"
                )
            else:
                sketch.mark(name, _DAGITTY_ROLES[key])
    for left, arrow, right, attributes, line in links:
        for key in attributes:
            if key in ROLES:
                fault = f"is marked {key}; marks belong to variables, as in {quoted(right)} [{key}]"
                raise sketch.edge_error(left, arrow, right, fault, line)
            if key == "dir":
                fault = "has dir, which dagitty ignores and DOT obeys; write ->, <- or <-> without it"
                raise sketch.edge_error(left, arrow, right, fault, line)
        add_edge(sketch, left, arrow, right, {}, line)


def _read_dot(nodes: dict[str, Attributes], links: list[_Link], sketch: Sketch) -> None:
    name_of = {node: node for node in nodes}
    # Programs often number the nodes, and keep the names in attributes.
    for key in ("name", "label") if all(node.isdecimal() for node in nodes) else ():
        given = {node: attributes.get(key) or "" for node, attributes in nodes.items()}
        if len({name for name in given.values() if name and name[0] + name[-1] != "<>"}) == len(nodes):
            name_of = given
    for node, attributes in nodes.items():
        sketch.names[name_of[node]] = None
        add_marks(sketch, name_of[node], folded(attributes))
    for left, arrow, right, attributes, line in links:
        add_edge(sketch, name_of[left], arrow, name_of[right], folded(attributes), line)
