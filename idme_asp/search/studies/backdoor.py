"""Adjustment for a smallest set of covariates: a minimum cut between treatments and outcomes."""

from collections.abc import Iterator
from functools import cache, partial, reduce
from operator import or_
from typing import NamedTuple

from idme_asp.kernel.pins import pinned
from idme_asp.kernel.rules.adjustment import Effect, adjust
from idme_asp.kernel.rules.calculus import product, source
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.kernel.views import View
from idme_asp.problem.bits import members
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import canon, free
from idme_asp.search.budget import Budget
from idme_asp.search.studies.pool import Pool

Node = tuple[str, int]
Network = dict[Node, dict[Node, int]]  # the capacity that is left on each edge
START, END = ("start", 0), ("end", 0)


class Design(NamedTuple):
    """Where an adjustment formula takes its two terms from, and the covariates that both places have."""

    effect: Effect
    strata: View
    weights: View
    available: int

    def adjusted(self, setting: Setting, covariates: int) -> Step | None:
        graph, (effect, strata, weights, _) = setting.graph, self
        given = effect.conditions | pinned(graph, weights.pins)
        first = source(setting, (), weights, covariates, given & weights.outcomes)
        given = effect.conditions | effect.treatments | covariates | pinned(graph, strata.pins)
        second = source(setting, (), strata, effect.outcomes, given & strata.outcomes)
        step = first and second and adjust(setting, (first, second), effect)
        return (
            step if step and step.term == setting.goal and setting.goal_pins.issuperset(step.pins) else None
        )


def _effect(setting: Setting, intervened: int) -> Effect | None:
    """The query as an effect within a study that intervenes on these variables, if it is one."""
    graph, query, goal = setting.graph, setting.problem.query, setting.goal
    relevant, active = free(graph, goal), graph.everything & ~intervened
    treatments, conditions = (
        graph.mask(query.interventions) & relevant & active,
        graph.mask(query.conditions) & relevant,
    )
    if treatments and canon(graph, goal.outcomes, conditions, active & ~treatments) == goal:
        return Effect(goal.outcomes, treatments, conditions, active)
    return None


def designs(setting: Setting) -> Iterator[Design]:
    graph = setting.graph
    for strata in setting.views:
        observed = strata.outcomes | strata.conditions
        effect = None if setting.goal.outcomes & ~strata.outcomes else _effect(setting, strata.interventions)
        if effect and not (effect.treatments | effect.conditions) & ~observed:
            allowed = observed & ~effect.forbidden(graph) & ~effect.conditions & ~pinned(graph, strata.pins)
            for weights in dict.fromkeys([strata, *setting.views]):
                if available := allowed & weights.outcomes & ~pinned(graph, weights.pins):
                    yield Design(effect, strata, weights, available)


def adjustment_in_joins(pool: Pool) -> Step | None:
    """Adjustment for a smallest set within a distribution that several sources give together."""
    setting, graph = pool.setting, pool.graph
    for known, origin in pool.studies:
        intervened = free(graph, known.term) & ~known.term.variables
        effect = None if known.term.conditions or isinstance(origin, View) else _effect(setting, intervened)
        if effect and (
            cut := minimum_cut(
                graph, effect, known.term.outcomes & ~effect.forbidden(graph) & ~effect.conditions
            )
        ):
            outcomes, treatments, conditions, active = effect
            terms = (
                canon(graph, cut, conditions, active),
                canon(graph, outcomes, treatments | cut | conditions, active),
            )
            weights, strata = (pool.read(term, setting.goal_pins) for term in terms)
            step = weights and strata and product(setting, (weights, strata), cut)
            if step and step.term == setting.goal:
                return step
    return None


def smallest_adjustment(setting: Setting, budget: Budget) -> Step | None:
    graph, found = setting.graph, list(budget.each(designs(setting)))
    offered: dict[Effect, int] = {}
    for design in found:
        offered[design.effect] = offered.get(design.effect, 0) | design.available
    cut = cache(partial(minimum_cut, graph))
    steps = (
        design.adjusted(setting, covariates)
        for design in budget.each(found)
        if cut(design.effect, offered[design.effect]) is not None
        and (covariates := cut(design.effect, design.available))
    )
    return min(filter(None, steps), key=lambda step: step.premises[0].term.outcomes.bit_count(), default=None)


def minimum_cut(graph: Graph, effect: Effect, available: int) -> int | None:
    """Menger's theorem by augmenting paths, which run from clique to clique through shared variables.

    A covariate carries one path, from its entrance to its exit. Of the smallest cuts
    this finds the one nearest the outcomes, which estimates best.
    """
    # If any available set is valid, then so is the set of all the available ancestors.
    available &= graph.parents.reach(effect.outcomes | effect.treatments | effect.conditions, effect.active)
    if not effect.is_adjusted_by(graph, available):
        return None
    cliques = [clique & ~effect.conditions for clique in effect.cliques(graph, 0)]
    starts, ends = (
        [clique for clique in cliques if clique & side] for side in (effect.outcomes, effect.treatments)
    )
    # A neighbour of both sides is in every cut.
    forced = reduce(or_, starts, 0) & reduce(or_, ends, 0) & available
    room: Network = {START: {}, END: {}}

    def connect(tail: Node, head: Node, capacity: int = len(graph.names) + 1) -> None:
        room.setdefault(tail, {})[head] = capacity
        room.setdefault(head, {}).setdefault(tail, 0)

    for number, clique in enumerate(cliques):
        node = (
            START if clique & effect.outcomes else END if clique & effect.treatments else ("clique", number)
        )
        for variable in members(clique & ~(effect.outcomes | effect.treatments | forced)):
            connect(node, ("entrance", variable))
            connect(("entrance", variable), ("exit", variable), *[1] * (available >> variable & 1))
            connect(("exit", variable), node)
    reached = _saturated(room)
    return forced | sum(
        1 << v for v in members(available) if ("entrance", v) in reached and ("exit", v) not in reached
    )


def _saturated(room: Network) -> dict[Node, Node]:
    """Sends as much as it can from start to end. Returns the nodes that the start still reaches."""
    while True:
        came_from = {START: START, END: END}
        for node in (queue := [START]):
            for head, capacity in room[node].items():
                if capacity and head not in came_from:
                    came_from[head] = node
                    queue.append(head)
        lasts = [node for node in room[END] if node in came_from and room[node][END]]
        if not lasts:
            return came_from
        for node in lasts:
            path = [(node, END)]
            while node != START:
                path.append((came_from[node], node))
                node = came_from[node]
            if all(room[tail][head] for tail, head in path):
                for tail, head in path:
                    room[tail][head] -= 1
                    room[head][tail] += 1
