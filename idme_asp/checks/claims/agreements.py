"""Where two sources give the same canonical term, and so must agree."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from idme_asp.checks.claims.claim import Agreement, Fixing
from idme_asp.checks.claims.frame import Frame
from idme_asp.explanation.sampling import LONGEST_SOURCE
from idme_asp.problem.bits import singletons
from idme_asp.problem.term import Term, canon, free


def agreements_among(frames: Sequence[Frame]) -> Iterator[Agreement]:
    """One for each outcome that two sources share, given the shared variables before it."""
    for pair in combinations(frames, 2):
        first, second = sorted(pair, key=lambda frame: len(frame.source.interventions))
        shared = first.columns & second.columns & ~first.gappy & ~second.gappy
        for target in singletons(shared & ~first.design & ~second.design):
            if claim := _agreement(first, second, target, shared):
                yield claim


def _agreement(first: Frame, second: Frame, target: int, shared: int) -> Agreement | None:
    graph, pins = first.graph, [set(frame.source.pins) for frame in (first, second)]
    same = graph.mask(name for name, _ in pins[0] & pins[1])
    design, parents = shared & (first.design | second.design), shared & graph.parents[target]
    # A cohort can be weighted to stand for the other source's experiment.
    lacking = graph.mask(second.source.interventions) & first.columns & ~first.design
    for fixed in dict.fromkeys([0, lacking * first.can_reweight]):
        for given in dict.fromkeys([design | shared & target - 1, design | parents, design]):
            term = _term(first, target, given, fixed)
            needed = free(graph, term) & ~target
            if term != _term(second, target, given, 0) or needed & ~given & ~same:
                continue
            fixings: tuple[Fixing, ...] = ()
            if fixed:
                if not (weighted := first.fixed(singletons(fixed)[::-1], target | given)):
                    continue
                fixings = weighted[1]
            differing = graph.mask({name for name, _ in pins[0] ^ pins[1]}) & ~first.edges.descendants(target)
            return Agreement(
                first.number,
                second.number,
                (_title(first), _title(second)),
                graph.named(target)[0],
                graph.named(needed & given),
                fixings,
                graph.named(differing),
            )
    return None


def _term(frame: Frame, target: int, given: int, fixed: int) -> Term:
    active = frame.graph.everything & ~frame.graph.mask(frame.source.interventions) & ~fixed
    return canon(frame.graph, target, (given | frame.design | frame.pinned) & active, active)


def _title(frame: Frame) -> str:
    source = frame.source
    if len(str(source)) > LONGEST_SOURCE // 2 and len(source.outcomes) > 3:
        source = source._replace(outcomes=(*source.outcomes[:2], "..."))
    return str(source)
