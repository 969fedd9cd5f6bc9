"""Looks for a change that no source shows and that moves a cell of the query."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, count, cycle, islice, product
from typing import NamedTuple

from idme_asp.errors import InputError
from idme_asp.kernel.views import fully_recorded
from idme_asp.kernel.worlds.factors import Responses, cancelled
from idme_asp.models.states import state_counts
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import quoted
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import distribution_of, term_of
from idme_asp.problem.worlds import Joint, Kind, Value, joints_of, simplified
from idme_asp.refutation.worlds.changes import Change, Hedge, couplings, expanded, hedges, mismatches
from idme_asp.refutation.worlds.reasons import reason_for
from idme_asp.refutation.worlds.slope import moves

MOST_CELLS, MOST_TRIED_CELLS = 8, 64  # the others may be impossible
MOST_CHANGES = 8  # of each kind, at each cell
SPARE_STATES = 2


class Proof(NamedTuple):
    reason: str
    lacking: Distribution | None = None  # the ordinary query that no source gives, if that is the reason


def final_proof(problem: Problem) -> Proof | None:
    """Why no formula exists, not even under rank conditions; None if no proof is found.

    Undeclared variables get as few states as they can have, since a change at those is one at more.
    """
    try:
        return _proof(problem, state_counts(problem))
    except InputError:  # the conditions are impossible with so few states
        return None


def _proof(problem: Problem, states: Mapping[str, int]) -> Proof | None:
    graph, domains = problem.graph, _domains(problem, states)
    spans = [
        term_of(graph, fully_recorded(problem, source) if problem.missing else source).variables
        for source in problem.sources
    ]

    for above, below in islice(cells_of(problem, states, domains), MOST_CELLS):
        upper, lower = [(1, above.responses)], [(1, below.responses)]
        changes: Iterator[Change] = chain(
            islice(couplings(above.responses), MOST_CHANGES),
            islice(mismatches(graph, above.responses, states), MOST_CHANGES),
        )
        for change in changes:
            if moves(graph, change, upper, lower, domains):
                return _found(problem, change, above.responses)
        upper, lower = (expanded(graph, side.responses, states, domains) for side in (above, below))
        for change in islice(hedges(graph, upper + lower, spans), MOST_CHANGES):
            if moves(graph, change, upper, lower, domains):
                return _found(problem, change, above.responses)
    return None


def _found(problem: Problem, change: Change, responses: Responses) -> Proof:
    lacking = distribution_of(problem.graph, change.obstacle.factor) if isinstance(change, Hedge) else None
    return Proof(reason_for(problem, change, responses), lacking)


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


def cells_of(
    problem: Problem, states: Mapping[str, int], domains: Mapping[str, tuple[str, ...]]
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
    # Unless a source or another value tells the states of a variable apart, one stands for all.
    pinned = {name for source in problem.sources for name, _ in source.pins}
    choices = []
    for name, held in values.items():
        backwards = domains[name][::-1]
        tried = len(backwards) if len(held) > 1 or name in pinned else 1
        for place, axis in enumerate(sorted(value for value in held if value.kind == Kind.AXIS)):
            order = islice(cycle(backwards), place, place + tried)
            choices.append([(axis, Value(name, Kind.STATE, state)) for state in order])
    for cell in islice(product(*choices), MOST_TRIED_CELLS):
        upper, lower = (simplified(side.responses, [*side.ties, *cell], states) for side in (above, below))
        if upper and lower:
            yield cancelled(graph, Joint(upper.responses), Joint(lower.responses))


def proof_at_open_states(problem: Problem) -> Proof | None:
    """Why no formula holds at all numbers of states of the undeclared variables. One may hold at some."""
    graph = problem.graph
    named = named_in((*problem.sources, problem.query)).keys() | {*problem.missing, *problem.missing.values()}
    hidden = [name for name in graph.names if name not in named and name not in problem.states]
    if hidden:
        projected = replace(problem, graph=_projected(graph, graph.mask(hidden)))
        shown = ", ".join(map(quoted, hidden[:8])) + (", ..." if hidden[8:] else "")
        proof = final_proof(projected) or _proof(projected, problem.states)
        remark = f"No distribution names {shown}; such a variable may have any number of states."
        return proof and proof._replace(reason=f"{proof.reason} {remark}")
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
