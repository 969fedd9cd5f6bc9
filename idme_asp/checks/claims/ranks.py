"""Tables whose rank a hidden variable's declared states limit."""

from collections.abc import Iterator, Mapping
from math import prod

from idme_asp.checks.claims.claim import Rank
from idme_asp.checks.claims.frame import Frame
from idme_asp.problem.bits import singletons, subsets

MOST_CHILDREN = 8
MOST_CLAIMS = 3  # for each hidden variable
MOST_LEVELS = 24  # of one side of a table


def ranks_in(frame: Frame, states: Mapping[str, int]) -> Iterator[Rank]:
    """A variable without declared states is taken to have enough of them."""
    graph = frame.graph
    named = (
        frame.columns | frame.pinned | graph.mask(name.removesuffix("*") for name in frame.source.variables)
    )
    for hidden in graph.named(graph.everything & ~named):
        if hidden in states:
            claims = sorted(
                _claims(frame, hidden, states), key=lambda each: (len(each.given), -len(each.variables))
            )
            yield from claims[:MOST_CLAIMS]


def levels_of(name: str, states: Mapping[str, int], rank: int) -> int:
    """A measurement is cut into this many groups, which cannot raise the rank."""
    return states.get(name, rank + 1)


def _claims(frame: Frame, hidden: str, states: Mapping[str, int]) -> Iterator[Rank]:
    graph, edges, rank, link = frame.graph, frame.edges, states[hidden], frame.graph.bit[hidden]
    usable = frame.columns & ~frame.gappy
    if frame.design & ~usable:
        return
    children = sum(singletons(edges.children[link] & usable & ~frame.design)[:MOST_CHILDREN])
    for held in subsets(children, 1):
        rest = children & ~held
        causes = usable & edges.ancestors(children | frame.design) & ~rest
        given = edges.boundary(rest, causes, link | frame.pinned) | frame.design
        if held & ~given:
            continue
        for rows in subsets(rest & rest - 1):
            columns = rest & ~rows
            sides = [graph.named(side) for side in (columns, rows)]
            levels = [prod(levels_of(name, states, rank) for name in side) for side in sides]
            is_testable = rank < min(levels) and max(levels) <= MOST_LEVELS
            if is_testable and not edges.reached(rows, given | link | frame.pinned) & columns:
                yield Rank(frame.number, sides[0], sides[1], graph.named(given), hidden, rank)
