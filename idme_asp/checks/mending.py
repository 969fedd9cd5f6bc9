"""The missing arrows that would explain the failed claims."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from idme_asp.checks.claims.claim import Claim, Independence
from idme_asp.checks.findings import Finding, strength
from idme_asp.explanation.paths import Edges
from idme_asp.problem.graph import Edge, Graph
from idme_asp.problem.problem import Problem


class Mend(NamedTuple):
    arrow: Edge
    explains: tuple[Finding, ...]  # the strongest first
    either_way: bool  # whether the reverse arrow would do as well


def mends_for(
    problem: Problem, findings: Sequence[Finding], is_preferred: Callable[[Edge], bool] = lambda _: True
) -> Iterator[Mend]:
    """Takes the strongest failure that is still unexplained, and the arrow for it that explains the most."""
    graph, edges = problem.graph, Edges.of(problem.graph)
    failures = sorted((finding for finding in findings if finding.fails), key=strength)
    while failures:
        first, *failures = failures
        arrows = [arrow for arrow in first.claim.suspects if can_add(graph, edges, arrow)]
        # Whether a value is recorded changes no other value.
        arrows = [arrow for arrow in arrows if arrow[0] not in problem.missing] or arrows
        explained: Mapping[Edge, list[Finding]] = {
            arrow: [each for each in failures if _explains(problem, edges, arrow, each.claim)]
            for arrow in [arrow for arrow in arrows if is_preferred(arrow)] or arrows
        }
        if explained:
            best = max(explained, key=lambda arrow: len(explained[arrow]))
            either_way = explained.get((best[1], best[0])) == explained[best]
            yield Mend(
                best, tuple(replace(each, arrow=best) for each in (first, *explained[best])), either_way
            )
            edges, settled = edges.with_arrow(*map(graph.bit.__getitem__, best)), set(explained[best])
            failures = [each for each in failures if each not in settled]


def can_add(graph: Graph, edges: Edges, arrow: Edge) -> bool:
    cause, effect = map(graph.bit.__getitem__, arrow)
    return not cause & (edges.descendants(effect) | edges.parents[effect])


def with_arrows(problem: Problem, arrows: Sequence[Edge]) -> Problem:
    graph = problem.graph
    return replace(problem, graph=Graph(graph.names, [*graph.directed, *arrows], graph.bidirected))


def _explains(problem: Problem, edges: Edges, arrow: Edge, claim: Claim) -> bool:
    """Whether the graph would no longer make the claim."""
    if not isinstance(claim, Independence):
        return arrow in claim.suspects
    graph, source = problem.graph, problem.sources[claim.source]
    fixed = graph.mask({*source.interventions, *(fixing.variable for fixing in claim.fixings)})
    given = graph.mask({*claim.given, *claim.recorded, *dict(source.pins)})
    mended = edges.with_arrow(*map(graph.bit.__getitem__, arrow)).cut(into=fixed)
    return bool(mended.reached(graph.bit[claim.target], given) & graph.bit[claim.other])
