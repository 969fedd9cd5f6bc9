"""Pins in a step: a term that is known at one value of a variable passes that limit on."""

from collections.abc import Iterable, Sequence

from idme_asp.problem.distribution import Pins
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, free


def pinned(graph: Graph, pins: Pins) -> int:
    variables = 0
    for name, _ in pins:
        variables |= graph.bit[name]
    return variables


def merged(groups: Iterable[Pins]) -> Pins | None:
    """All the pins together, or None if two disagree."""
    together = {pin for pins in groups for pin in pins}
    return tuple(sorted(together)) if len(dict(together)) == len(together) else None


def on_term(graph: Graph, pins: Pins, term: Term) -> Pins:
    """The pins that still limit a term: those on variables that it depends on."""
    if not pins:
        return ()
    variables = free(graph, term)
    return tuple([pin for pin in pins if graph.bit[pin[0]] & variables])


def shared_out(
    graph: Graph, groups: Sequence[Pins], shared: Sequence[tuple[int, int, Term]]
) -> list[Pins] | None:
    """Pins for each group so that any two groups agree on the side that they share, or None if none do."""
    groups = list(groups)
    for _ in groups:
        for first, second, side in shared:
            for giver, taker in ((first, second), (second, first)):
                together = merged([groups[taker], on_term(graph, groups[giver], side)])
                if together is None:
                    return None
                groups[taker] = together
    return groups
