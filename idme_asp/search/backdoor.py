"""Adjustment for a smallest set of covariates: a minimum cut between treatments and outcomes."""

from collections.abc import Iterator
from typing import NamedTuple

from idme_asp.problem.bits import singletons
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import canon, free
from idme_asp.rules.adjustment import Effect, adjust
from idme_asp.rules.calculus import source
from idme_asp.rules.pins import pinned
from idme_asp.rules.setting import Setting
from idme_asp.rules.step import Step
from idme_asp.rules.views import View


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


def designs(setting: Setting) -> Iterator[Design]:
    graph, query, goal = setting.graph, setting.problem.query, setting.goal
    relevant = free(graph, goal)
    treatments, conditions = (
        graph.mask(query.interventions) & relevant,
        graph.mask(query.conditions) & relevant,
    )
    for strata in setting.views:
        observed = strata.outcomes | strata.conditions
        effect = Effect(
            goal.outcomes,
            treatments & ~strata.interventions,
            conditions,
            graph.everything & ~strata.interventions,
        )
        if (
            not effect.treatments
            or goal.outcomes & ~strata.outcomes
            or (effect.treatments | conditions) & ~observed
        ):
            continue
        if canon(graph, goal.outcomes, conditions, effect.active & ~treatments) == goal:
            allowed = observed & ~effect.forbidden(graph) & ~conditions & ~pinned(graph, strata.pins)
            for weights in dict.fromkeys([strata, *setting.views]):
                if available := allowed & weights.outcomes & ~pinned(graph, weights.pins):
                    yield Design(effect, strata, weights, available)


def smallest_adjustment(setting: Setting) -> Step | None:
    cuts: dict[tuple[Effect, int], int | None] = {}
    steps = []
    for design in designs(setting):
        key = design.effect, design.available
        if key not in cuts:
            cuts[key] = _minimum_cut(setting.graph, *key)
        if (covariates := cuts[key]) and (step := design.adjusted(setting, covariates)):
            steps.append(step)
    return min(steps, key=lambda step: step.link.bit_count(), default=None)


def _minimum_cut(graph: Graph, effect: Effect, available: int) -> int | None:
    """Menger's theorem by augmenting paths, which run from clique to clique through shared variables.

    A covariate carries one path, from its entrance (its bit) to its exit (minus its bit). Of the smallest cuts
    this finds the one nearest the outcomes, which estimates best.
    """
    # If any available set is valid, then so is the set of all the available ancestors.
    available &= graph.parents.reach(effect.outcomes | effect.treatments | effect.conditions, effect.active)
    if not effect.is_adjusted_by(graph, available):
        return None
    cliques = [clique & ~effect.conditions for clique in effect.cliques(graph, 0)]
    unlimited = len(graph.names) + 1
    room: dict[object, dict[object, int]] = {}

    def connect(tail: object, head: object, capacity: int) -> None:
        room.setdefault(tail, {})[head] = capacity
        room.setdefault(head, {}).setdefault(tail, 0)

    for number, clique in enumerate(cliques):
        if clique & effect.outcomes:
            connect("start", (number,), unlimited)
        if clique & effect.treatments:
            connect((number,), "end", unlimited)
        for variable in singletons(clique & ~effect.outcomes & ~effect.treatments):
            connect((number,), variable, unlimited)
            connect(variable, -variable, 1 if variable & available else unlimited)
            connect(-variable, (number,), unlimited)
    while True:
        came_from: dict[object, object] = {"start": None}
        for node in (queue := ["start"]):
            for head, capacity in room[node].items():
                if capacity and head not in came_from:
                    came_from[head] = node
                    queue.append(head)
            if "end" in came_from:
                break
        else:
            return sum(v for v in singletons(available) if v in came_from and -v not in came_from)
        path, node = [], "end"
        while (tail := came_from[node]) is not None:
            path.append((tail, node))
            node = tail
        for tail, head in path:
            room[tail][head] -= 1
            room[head][tail] += 1
