"""Edges that the user declares increasing or decreasing."""

from collections.abc import Iterable, Mapping, Sequence

from idme_asp.bounding.equations.structure import Monotone
from idme_asp.errors import InputError
from idme_asp.problem.counterfactual import Counterfactual
from idme_asp.problem.declarations import check_known
from idme_asp.problem.distribution import Distribution, parse_distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import excerpt, quoted
from idme_asp.problem.readers.notation import read_notation
from idme_asp.problem.readers.sketch import Sketch

Edges = str | Iterable[str] | None


def monotone_edges(graph: Graph, increasing: Edges, decreasing: Edges) -> tuple[Monotone, ...]:
    found: dict[tuple[str, str], Monotone] = {}
    for option, sign, texts in (("increasing", 1, increasing), ("decreasing", -1, decreasing)):
        for text in texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]:
            for edge in () if text is None else _edges(graph, option, text):
                if found.setdefault(edge, Monotone(*edge, sign)).sign != sign:
                    raise InputError(
                        f"{' -> '.join(map(quoted, edge))} is declared both increasing and decreasing; "
                        "if it has no effect, take it out of the graph"
                    )
    return tuple(found.values())


def among_compliers(
    query: Distribution, monotone: Sequence[Monotone], labels: Mapping[str, Sequence[str]]
) -> Distribution | None:
    """The same effect in those who take the treatment only if encouraged, where that has one meaning."""
    edges = [edge for edge in monotone if (edge.effect,) == query.interventions]
    if len(edges) != 1 or query.counterfactuals or query.conditions or edges[0].effect not in query.axes:
        return None
    instrument, treatment, sign = edges[0]
    if instrument in query.outcomes or not len(labels[instrument]) == len(labels[treatment]) == 2:
        return None
    pins = {name: f"={quoted(state)}" for name, state in query.pins}
    outcomes = [
        f"{Counterfactual(name, ((treatment, None),))}{pins.get(name, '')}" for name in query.outcomes
    ]
    conditions = [
        f"{Counterfactual(treatment, ((instrument, offered),))}={quoted(taken)}"
        for offered, taken in zip(labels[instrument][::sign], labels[treatment], strict=True)
    ]
    return parse_distribution(
        f"{'E' if query.mean else 'P'}({','.join(outcomes)}|{','.join(conditions[::-1])})"
    )


def _edges(graph: Graph, option: str, text: object) -> Sequence[tuple[str, str]]:
    expected = InputError(f"{option}: expected an edge such as 'z -> x' but found {excerpt(text)}")
    if not isinstance(text, str):
        raise expected
    try:
        read_notation(text, sketch := Sketch(option))
    except InputError:
        raise expected from None
    declared = sketch.graph()
    if not declared.directed or declared.bidirected:
        raise expected
    for cause, effect in declared.directed:
        check_known(option, cause, graph)
        check_known(option, effect, graph)
        if not graph.parents[graph.bit[effect]] & graph.bit[cause]:
            causes = ", ".join(graph.named(graph.parents[graph.bit[effect]])) or "none"
            raise InputError(
                f"{option}: the graph has no edge {quoted(cause)} -> {quoted(effect)}; "
                f"the direct causes of {quoted(effect)} are {causes}"
            )
    return declared.directed
