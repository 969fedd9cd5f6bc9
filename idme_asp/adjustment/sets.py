"""Valid adjustment sets: the minimal ones, and the most precise. The kernel says what is valid."""

import heapq
from collections.abc import Iterator

from idme_asp.explanation.paths import Edges
from idme_asp.kernel.rules.adjustment import Effect
from idme_asp.problem.bits import Neighbours, members, singletons
from idme_asp.problem.graph import Graph


def minimal_sets(graph: Graph, effect: Effect, available: int, held: int = 0) -> Iterator[int]:
    """Each least set that is valid together with `held`, once. The wait for the next is polynomial.

    They are the minimal separators of the criterion's moral graph (van der Zander, Liśkiewicz and Textor
    2019). Each gives others when one of its members moves over to the outcomes' side.
    """
    forbidden, held = effect.forbidden(graph), held | effect.conditions
    if held & forbidden:
        return
    adjacent = [0] * len(graph.names)
    for clique in effect.cliques(graph, held):
        for number in members(clique):
            adjacent[number] |= clique & ~held
    neighbours, unavailable = Neighbours(adjacent), forbidden | ~available

    def separator_around(side: int) -> int | None:
        side = neighbours.reach(side, unavailable)
        if side & effect.treatments:
            return None
        border = neighbours[side] & ~side
        return border & neighbours[neighbours.reach(effect.treatments, ~border)]

    if (first := separator_around(effect.outcomes)) is None:
        return
    seen, waiting = {first}, [(first.bit_count(), first)]
    while waiting:
        _, separator = heapq.heappop(waiting)
        yield separator
        side = neighbours.reach(effect.outcomes, ~separator)
        for variable in singletons(separator):
            if (other := separator_around(side | variable)) is not None and other not in seen:
                seen.add(other)
                heapq.heappush(waiting, (other.bit_count(), other))


def most_precise(graph: Graph, effect: Effect, available: int, held: int = 0) -> int | None:
    """The valid set that predicts the outcomes best and the treatments least, or None if no set is valid.

    With all variables available it has the least variance of all (Henckel, Perković and Maathuis 2022).
    Otherwise no set need be best in every model, and this one is never worse than all the available causes.
    """
    edges = Edges.of(graph).cut(into=graph.everything & ~effect.active)
    held |= effect.conditions
    allowed = available & ~effect.forbidden(graph) & ~held
    causes = allowed & edges.ancestors(effect.outcomes | effect.treatments | held)
    if not effect.is_adjusted_by(graph, causes | held):
        return None
    given = held | graph.everything & ~effect.active
    # What says no more about the treatments can only add precision.
    harmless = allowed & ~edges.reached(effect.treatments, causes | given)
    return edges.boundary(effect.outcomes, causes | harmless, effect.treatments | given)
