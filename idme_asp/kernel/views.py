"""Sources as distributions of the graph's own variables.

A source with `x*` has two views: one with `x`, pinned where `x` is recorded, and one without. So missing
data need nothing but pins.
"""

from collections.abc import Iterator
from typing import NamedTuple

from idme_asp.problem.bits import members, singletons, subsets
from idme_asp.problem.distribution import Distribution, Pins
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem

# With more partly recorded variables than this, a source has only the views that a chain rule would need.
MOST_FOR_ALL_VIEWS = 6


class View(NamedTuple):
    source: int
    outcomes: int
    conditions: int
    interventions: int
    pins: Pins


def views_of(problem: Problem) -> list[View]:
    graph, mask = problem.graph, problem.graph.mask
    indicators = {f"{name}*": indicator for indicator, name in problem.missing.items()}
    return [
        View(
            number,
            mask(shown.outcomes),
            mask(shown.conditions),
            mask(shown.interventions),
            tuple(sorted(shown.pins)),
        )
        for number, source in enumerate(problem.sources)
        for shown in (_recorded(graph, source, indicators) if indicators else [source])
    ]


def without_inert(graph: Graph, named: int) -> Graph:
    """The graph without the unnamed variables that cause nothing named, or that are one variable's noise.

    Both graphs allow the same models of what is left.
    """
    kept = graph.parents.reach(named, graph.everything)
    for variable in singletons(kept & ~named):
        is_root = not (graph.parents[variable] | graph.siblings[variable]) & kept
        if is_root and (graph.children[variable] & kept).bit_count() == 1:
            kept &= ~variable
    if kept == graph.everything:
        return graph
    names = dict.fromkeys(graph.named(kept))
    both = graph.directed, graph.bidirected
    return Graph(names, *([(a, b) for a, b in edges if a in names and b in names] for edges in both))


def fully_recorded(problem: Problem, source: Distribution) -> Distribution:
    """More than the source shows: all its variables and their indicators, jointly and without gaps."""
    stars = {f"{name}*": (name, indicator) for indicator, name in problem.missing.items()}
    names = {shown for name in source.variables for shown in stars.get(name, [name])}
    return Distribution(tuple(names.difference(source.interventions)), (), source.interventions)


def _recorded(graph: Graph, source: Distribution, indicators: dict[str, str]) -> Iterator[Distribution]:
    stars = [name for name in source.variables if name in indicators]
    pins = dict(source.pins)
    if any(
        star in pins or (star in source.conditions and indicators[star] in source.outcomes) for star in stars
    ):
        return
    outcomes, conditions = (
        [*names, *(indicators[n] for n in names if n in stars and indicators[n] not in source.variables)]
        for names in (source.outcomes, source.conditions)
    )
    optional = graph.mask(star[:-1] for star in stars if star in outcomes)
    for chosen in _recorded_sets(graph, optional):
        dropped = {f"{name}*" for name in graph.named(optional & ~chosen)}
        needed = {indicators[star]: "1" for star in stars if star not in dropped}
        if all(pins.get(indicator, "1") == "1" for indicator in needed):
            shown, given = (
                tuple(name[:-1] if name in stars else name for name in names if name not in dropped)
                for names in (outcomes, conditions)
            )
            if shown:
                yield Distribution(shown, given, source.interventions, tuple((pins | needed).items()))


def _recorded_sets(graph: Graph, optional: int) -> list[int]:
    if optional.bit_count() <= MOST_FOR_ALL_VIEWS:
        return list(subsets(optional))
    sets = [0, optional]
    for number in range(len(graph.names)):
        family = 1 << number | graph.parents[1 << number]
        sets += [family & optional, graph.parents.reach(family, graph.everything) & optional]
    return list(dict.fromkeys([*sets, *(1 << number for number in members(optional))]))
