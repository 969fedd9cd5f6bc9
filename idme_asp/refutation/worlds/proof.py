"""Looks for a change that no source shows and that moves a cell of the query."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, count, islice, product

from idme_asp.errors import InputError
from idme_asp.kernel.views import fully_recorded
from idme_asp.kernel.worlds.factors import cancelled
from idme_asp.models.states import state_counts
from idme_asp.problem.distribution import named_in
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import quoted
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import term_of
from idme_asp.problem.worlds import Joint, Kind, Value, joints_of, simplified
from idme_asp.refutation.worlds.changes import Change, couplings, expanded, hedges, mismatches
from idme_asp.refutation.worlds.reasons import reason_for
from idme_asp.refutation.worlds.slope import moves

MOST_CELLS = 8
MOST_CHANGES = 8  # of each kind, at each cell
SPARE_STATES = 2


def final_proof(problem: Problem) -> str | None:
    """Why no formula exists, not even under rank conditions; None if no proof is found.

    Undeclared variables get as few states as they can have, since a change at those is one at more.
    """
    try:
        return _proof(problem, state_counts(problem))
    except InputError:  # the conditions are impossible with so few states
        return None


def _proof(problem: Problem, states: Mapping[str, int]) -> str | None:
    graph, domains = problem.graph, _domains(problem, states)
    spans = [
        term_of(graph, fully_recorded(problem, source) if problem.missing else source).variables
        for source in problem.sources
    ]

    def opposite(value: Value) -> Value:
        return value._replace(label=next(state for state in domains[value.variable] if state != value.label))

    for above, below in islice(_cells(problem, states, domains), MOST_CELLS):
        upper, lower = [(1, above.responses)], [(1, below.responses)]
        found: Iterator[Change]
        for found in (couplings(above.responses), mismatches(graph, above.responses, states)):
            for change in islice(found, MOST_CHANGES):
                if moves(graph, change, upper, lower, domains):
                    return reason_for(problem, change, above.responses)
        upper, lower = (expanded(graph, side.responses, states, opposite) for side in (above, below))
        for change in islice(hedges(graph, upper + lower, spans), MOST_CHANGES):
            if moves(graph, change, upper, lower, domains):
                return reason_for(problem, change, above.responses)
    return None


def _domains(problem: Problem, states: Mapping[str, int]) -> dict[str, tuple[str, ...]]:
    """For each variable, the states that the query names and a few more. A model need not use the rest."""
    named: dict[str, list[str]] = {name: [] for name in problem.graph.names}
    for name, state in problem.query.named_states:
        named[name].append(state)
    for name, own in named.items():
        wanted = len(own) + SPARE_STATES + (name in problem.query.interventions)
        unused = (state for state in map(str, count()) if state not in own)
        own += list(islice(unused, min(wanted, states.get(name, wanted)) - len(own)))
    return {name: tuple(own) for name, own in named.items()}


def _cells(
    problem: Problem, states: Mapping[str, int], domains: dict[str, tuple[str, ...]]
) -> Iterator[tuple[Joint, Joint]]:
    """The query at some states of its axes, in lowest terms. Those at which values differ come first."""
    graph = problem.graph
    above, below = joints_of(graph, problem.query, states)
    if above is None:
        return
    values: dict[str, set[Value]] = {}
    for side in (above, below):
        own = (value for each in side.responses for value in (each.value, *each.inputs))
        for value in chain(own, *side.ties):
            values.setdefault(value.variable, set()).add(value)
    choices = []
    for name, held in values.items():
        for place, axis in enumerate(sorted(value for value in held if value.kind == Kind.AXIS)):
            order = domains[name][::-1]
            order = (order[place % len(order) :] + order)[: len(order) if len(held) > 1 else 1]
            choices.append([(axis, Value(name, Kind.STATE, state)) for state in order])
    for cell in islice(product(*choices), MOST_CELLS**2):
        upper, lower = (simplified(side.responses, [*side.ties, *cell], states) for side in (above, below))
        if upper and lower:
            yield cancelled(graph, Joint(upper.responses), Joint(lower.responses))


def proof_at_open_states(problem: Problem) -> str | None:
    """Why no formula holds at all numbers of states of the undeclared variables. One may hold at some."""
    graph = problem.graph
    named = named_in((*problem.sources, problem.query)).keys() | {*problem.missing, *problem.missing.values()}
    hidden = [name for name in graph.names if name not in named and name not in problem.states]
    if hidden:
        projected = replace(problem, graph=_projected(graph, graph.mask(hidden)))
        shown = ", ".join(map(quoted, hidden[:8])) + (", ..." if hidden[8:] else "")
        reason = final_proof(projected) or _proof(projected, problem.states)
        return reason and (
            f"{reason} No distribution names {shown}, and this takes such a variable for an unknown cause "
            "with any number of states."
        )
    return _proof(problem, problem.states) if len(problem.states) < len(graph.names) else None


def _projected(graph: Graph, hidden: int) -> Graph:
    """Each model of this graph over the other variables is one of the whole, given enough hidden states."""

    def reached(name: str) -> tuple[str, ...]:
        return graph.named(graph.children[graph.children.reach(graph.bit[name], hidden)] & ~hidden)

    def ends(name: str) -> tuple[str, ...]:
        return reached(name) if graph.bit[name] & hidden else (name,)

    shown = graph.named(graph.everything & ~hidden)
    confounded = [*graph.bidirected, *((name, name) for name in graph.named(hidden))]
    return Graph(
        shown,
        [(name, child) for name in shown for child in reached(name)],
        [(a, b) for first, second in confounded for a, b in product(ends(first), ends(second)) if a != b],
    )
