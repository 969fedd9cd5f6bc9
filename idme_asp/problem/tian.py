"""Tian's algorithm for one c-factor from one known term, extended to conditional ones (ID-RC).

It narrows the known term level by level: drop what is no ancestor of the target, then keep the target's
c-factor. Each level is a product of conditionals of the level before.
"""

from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, canon, factor_around


def narrow(graph: Graph, known: Term, target: int) -> list[Term]:
    """The levels. The last has exactly the target's variables and no conditions if the algorithm succeeds."""
    levels = [known]
    # The first cut skips the ancestors, which would take a scan of the whole source for every target.
    live = known.variables
    while True:
        _, conditions, summed = level = levels[-1]
        selecting = graph.parents.reach(conditions, live) if conditions else 0
        if target & selecting:
            return levels  # no level can drop a condition that the target causes
        part = factor_around(graph, target, live, summed & live)
        if part & selecting:
            part = factor_around(graph, target | selecting, live, summed & live)
            narrower = canon(graph, part & level.outcomes, conditions, part)
        else:
            narrower = Term(part & ~summed, 0, part & summed)
        if narrower != level:
            levels.append(narrower)
        variables = narrower.variables
        if target & ~variables:
            return levels
        pruned = graph.parents.reach(target | narrower.conditions, variables)
        if pruned == variables and (pruned == live or not narrower.conditions):
            return levels
        live = pruned


def succeeded(levels: list[Term], target: int) -> bool:
    return not levels[-1].conditions and levels[-1].variables == target
