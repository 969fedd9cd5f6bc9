"""Drawings of the graph and of the derivation. They are DOT, which Graphviz lays out as SVG or PNG."""

import re
from collections.abc import Iterable
from html import escape
from typing import Literal, overload

from idme_asp.errors import InputError
from idme_asp.explanation.independences import are_c_factors
from idme_asp.explanation.steps import explained_steps
from idme_asp.kernel.rules.calculus import margin, product
from idme_asp.kernel.step import in_order
from idme_asp.problem.graph import Graph
from idme_asp.problem.readers.formats import read_graph
from idme_asp.problem.term import Term, c_factors, distribution_of, term_of
from idme_asp.result import Result

PARTS, FORMATS = ("graph", "derivation"), ("svg", "dot", "png")
# Past this, Graphviz takes minutes, for a picture that nobody can read.
MOST_EDGES_LAID_OUT = 1500
LONGEST_LINE = 70

_MARKS = ("exposure", "outcome", "selected")
_FILLS = ("#cfe3f7", "#fbd9c9", "#d5edcf", "#f9efb9", "#e3d6f2", "#c9eeea", "#f7d4e6", "#e4e0cf")
_GREY, _CONDITIONAL = "#666666", "#fbd9c9"
_STYLE = [
    'graph [fontname="Helvetica", fontsize=12, pad=0.15, nodesep=0.4, ranksep=0.45]',
    'node [fontname="Helvetica", fontsize=14, margin=0.02, style=filled, fillcolor=white]',
    "edge [arrowsize=0.75]",
]


@overload
def draw(result: object, part: str = ..., format: Literal["svg", "dot"] = ...) -> str: ...
@overload
def draw(result: object, part: str = ..., format: str = ...) -> str | bytes: ...
def draw(result: object, part: str = "graph", format: str = "svg") -> str | bytes:
    """The graph, with hidden variables, factors and proxy roles marked, or the derivation.

    In place of a result it takes a graph alone. SVG and DOT are text, and PNG is bytes.
    """
    if part not in PARTS or format not in FORMATS:
        raise InputError(f"draw: expected a part among {PARTS} and a format among {FORMATS}")
    if isinstance(result, Result):
        nodes, edges = _solved_graph(result) if part == "graph" else _derivation(result)
    elif part == "graph":
        sketch = read_graph(result)
        roles = {n: [r for r in _MARKS if n in sketch.roles.get(r, ())] for n in sketch.names}
        nodes, edges = _graph(sketch.graph(), set(sketch.marked("latent")), roles, {})
    else:
        raise InputError("draw: a graph alone has no derivation; give data and a query too")
    dot = "digraph {\n" + "".join(f"  {line};\n" for line in [*_STYLE, *nodes, *edges]) + "}\n"
    if format == "dot":
        return dot
    if len(edges) > MOST_EDGES_LAID_OUT:
        raise InputError(
            f"draw: {format.upper()} takes at most {MOST_EDGES_LAID_OUT} edges, not {len(edges)}; ask for DOT"
        )
    import pygraphviz

    try:
        picture: bytes = pygraphviz.AGraph(string=dot).draw(format=format, prog="dot")
    except (OSError, ValueError) as error:
        raise InputError(
            f"draw: Graphviz cannot write {format.upper()} here ({error}); ask for DOT"
        ) from None
    return picture if format == "png" else picture.decode()


def _id(name: str) -> str:
    """DOT has no way to write one backslash before a quote or at the end, so there it is doubled."""
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", name).replace('"', '\\"') + '"'


def _text(words: str) -> str:
    """For Graphviz's HTML-like labels, where a backslash starts an escape too."""
    shown = "".join(character if character.isprintable() else "\ufffd" for character in words)
    return escape(shown.replace("\\", "\\\\"), quote=False).replace("]", "&#93;")


def _cut(line: str) -> str:
    return _text(line if len(line) <= LONGEST_LINE else line[: LONGEST_LINE - 1] + "…")


def _label(lines: list[str], notes: Iterable[str]) -> str:
    """The lines, which are escaped already, above the notes in small print."""
    small = [f'<font point-size="9" color="{_GREY}">{_cut(note)}</font>' for note in notes]
    rows = "".join(f"<tr><td>{line}</td></tr>" for line in lines + small)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>'


def _solved_graph(result: Result) -> tuple[list[str], list[str]]:
    problem, graph = result.problem, result.problem.graph
    measured = {name.removesuffix("*") for source in problem.sources for name in source.variables}
    measured.update(r for r, name in problem.missing.items() if name in measured)
    factors = _factors(result, graph.mask(measured))
    fills = {
        name: _FILLS[at % len(_FILLS)] for at, f in enumerate(factors) for name in graph.named(f.outcomes)
    }
    nodes, edges = _graph(graph, set(graph.names) - measured, _roles(result), fills)
    return [*nodes, f"label={_legend(result, factors)}"], edges


def _graph(
    graph: Graph, unmeasured: set[str], roles: dict[str, list[str]], fills: dict[str, str]
) -> tuple[list[str], list[str]]:
    nodes = []
    for name in graph.names:
        hidden = name in unmeasured
        look = f'latent=true, style="filled,dashed", color="{_GREY}"' if hidden else "style=filled"
        label = _label([_text(name)], filter(None, [", ".join(["hidden"] * hidden + roles[name])]))
        nodes.append(f'{_id(name)} [label={label}, {look}, fillcolor="{fills.get(name, "white")}"]')
    edges = [f"{_id(cause)} -> {_id(effect)}" for cause, effect in graph.directed]
    confounded = f'[dir=both, style=dashed, color="{_GREY}", constraint=false]'
    return nodes, edges + [f"{_id(a)} -> {_id(b)} {confounded}" for a, b in graph.bidirected]


def _factors(result: Result, measured: int) -> list[Term]:
    """The c-factors that the derivation multiplies last, or else the query's over all measured variables."""
    graph = result.problem.graph
    if result.derivation:
        used, step = result.derivation.setting.graph, result.derivation.last
        while step.rule is margin:
            step = step.premises[0]
        if step.rule is product and are_c_factors(used, terms := [p.term for p in step.premises]):
            return [term_of(graph, distribution_of(used, term)) for term in terms]
    goal = term_of(graph, result.problem.query)
    hidden = goal.summed & ~measured
    return c_factors(graph, Term(goal.variables & ~hidden, 0, hidden))


def _roles(result: Result) -> dict[str, list[str]]:
    graph, query = result.problem.graph, result.problem.query
    marked = {
        "treatment": graph.mask(query.interventions),
        "outcome": graph.mask(query.outcomes),
        "condition": graph.mask(query.conditions),
    }
    if derivation := result.derivation:
        for step in in_order(derivation.last):
            for role, variables in step.rule.roles(step).items():
                marked[role] = marked.get(role, 0) | graph.mask(derivation.setting.graph.named(variables))
    return {name: [role for role, mask in marked.items() if mask & bit] for name, bit in graph.bit.items()}


def _legend(result: Result, factors: list[Term]) -> str:
    graph = result.problem.graph
    rows = [f'<td colspan="2">{_cut(f"{result.problem.query}: {result.status}")}</td>']
    for fill, factor in zip(_FILLS, factors, strict=False):
        name = _cut(f"factor {distribution_of(graph, factor)}")
        rows.append(f'<td bgcolor="{fill}" border="1" width="16"></td><td align="left">{name}</td>')
    if len(factors) > len(_FILLS):
        rows.append(
            f'<td></td><td align="left">and {len(factors) - len(_FILLS)} more, in the same colours</td>'
        )
    return '<<table border="0" cellspacing="4">' + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>>"


def _derivation(result: Result) -> tuple[list[str], list[str]]:
    if not result.derivation:
        raise InputError(f"draw: the status is {result.status}, so there is no derivation to draw")
    nodes, edges = ['node [shape=box, style="filled,rounded", fontsize=12, margin="0.15,0.08"]'], []
    for number, step in enumerate(explained_steps(result.derivation), 1):
        head = str(step.formula.query)
        body = step.lines()[0].removeprefix(head).strip()
        notes = [f"source {step.source}" if step.source else step.rule]
        notes += [f"needs the rank of {step.formula.describe(each.node)}" for each in step.formula.conditions]
        label = _label([f"<b>{number}. {_cut(head)}</b>", *filter(None, [_cut(body)])], notes)
        fill = _CONDITIONAL if step.formula.conditions else "white" if step.premises else _FILLS[0]
        nodes.append(f's{number} [label={label}, fillcolor="{fill}"]')
        edges += [f"s{premise} -> s{number}" for premise in step.premises]
    return nodes, edges
