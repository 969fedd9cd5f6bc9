"""A basis of the independences in a source: one for each arrow that the graph lacks, if data can tell.

It is the pairwise Markov property, with each conditioning set cut down to the boundary of the arrow's head.
In a graph without hidden causes that is its parents, and the test is the most powerful one for that arrow.
"""

from collections.abc import Callable, Iterator

from idme_asp.checks.claims.claim import Fixing, Independence
from idme_asp.checks.claims.frame import Frame
from idme_asp.explanation.paths import Edges
from idme_asp.problem.bits import singletons


def independences_in(
    frame: Frame, is_wanted: Callable[[int, int], bool] | None = None
) -> Iterator[Independence]:
    """Verma constraints too. `is_wanted` may choose among the pairs of variables."""
    edges, named, seen = frame.edges, frame.graph.named, set()
    for target in singletons(frame.columns & ~frame.design):
        effects = edges.descendants(target) & ~frame.design
        for other in singletons(frame.columns & ~effects & ~edges.adjacent(target)):
            if is_wanted and not is_wanted(target, other):
                continue
            fixings: tuple[Fixing, ...] = ()
            if found := _separator(frame, target, other):
                given, recorded = found
            elif other < target and (verma := _verma(frame, target, other)):
                (given, fixings), recorded = verma, 0
            else:
                continue
            if (key := (target | other, given)) not in seen:
                seen.add(key)
                (first,), (second,) = named(target), named(other)
                yield Independence(frame.number, first, second, named(given), named(recorded), fixings)


def _separator(frame: Frame, target: int, other: int) -> tuple[int, int] | None:
    """The columns to be given, and the indicators that are 1 wherever all of these are recorded."""
    edges, pair = frame.edges, target | other
    for available in dict.fromkeys([frame.columns, frame.columns & ~frame.gappy | frame.design | pair]):
        recorded = frame.indicators_of(pair)
        while not recorded & pair:
            held = frame.pinned | recorded
            among = available & edges.ancestors(pair | held | frame.design) & ~target
            if (given := edges.boundary(target, among, held)) & other:
                break
            if not (more := frame.indicators_of(given) & ~held):
                return given, recorded & ~frame.pinned
            recorded |= more
    return None


def _verma(frame: Frame, target: int, other: int) -> tuple[int, tuple[Fixing, ...]] | None:
    """Fixes variables, last first, until the pair is separated; then drops the needless fixings."""
    pair = target | other
    if not frame.can_reweight or pair & frame.gappy:
        return None

    def boundary(edges: Edges) -> int:
        return edges.boundary(target, frame.relevant(edges, pair) & ~target, frame.pinned)

    edges, order = frame.edges, []
    if boundary(edges.cut(into=frame.columns & ~target)) & other:
        return None
    while boundary(edges) & other:
        # Fixing one of the pair, unless it causes the other, would make them independent in any data.
        barred = target | other & ~edges.ancestors(target)
        if not (choices := [variable for variable in frame.fixable(edges, pair) if not variable & barred]):
            return None
        order.append(choices[-1])
        edges = edges.cut(into=choices[-1])
    for variable in order[::-1]:
        fewer = [each for each in order if each != variable]
        if (shorter := frame.fixed(fewer, pair)) and not boundary(shorter[0]) & other:
            order = fewer
    result = frame.fixed(order, pair)
    return result and (boundary(result[0]), result[1])
