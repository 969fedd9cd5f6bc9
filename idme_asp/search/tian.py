"""Tian's algorithm for one c-factor from one known term, extended to conditional ones (ID-RC).

It narrows the known term level by level: drop what is no ancestor of the target, then keep the target's
c-factor. Each level is a product of conditionals of the level before.
"""

from collections.abc import Callable

from idme_asp.kernel.calculus import divide, product
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.problem.bits import singletons
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, canon, factor_around, free


def narrow(graph: Graph, known: Term, target: int) -> list[Term]:
    """The levels. The last has exactly the target's variables and no conditions if the algorithm succeeds."""
    levels = [known]
    # The first cut skips the ancestors, which would take a scan of the whole source for every target.
    live = known.variables
    while True:
        _, conditions, summed = level = levels[-1]
        part = factor_around(graph, target, live, summed & live)
        selecting = graph.parents.reach(conditions, live) if conditions else 0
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


class Expander:
    """Builds the steps for margins and conditionals of the levels."""

    def __init__(self, setting: Setting, levels: list[Term], read: Callable[[Term], Step | None]) -> None:
        self.setting = setting
        self.graph = setting.graph
        self.levels = levels
        self.read = read  # gives a margin or conditional of the first level
        self.steps: dict[Term, Step] = {}

    def step_for(self, term: Term) -> Step:
        if term not in self.steps:
            self.steps[term] = self.read(term) or self._from_levels(term)
        return self.steps[term]

    def _from_levels(self, term: Term) -> Step:
        graph = self.graph
        for depth, level in enumerate(self.levels):
            given = free(graph, term) & level.outcomes & ~term.outcomes
            if depth and canon(graph, term.outcomes, level.conditions | given, level.variables) == term:
                break
        if not given:
            return self._margin(term, depth)
        joint, weights = (
            canon(graph, o, level.conditions, level.variables) for o in (term.outcomes | given, given)
        )
        return _accepted(divide(self.setting, (self.step_for(joint), self.step_for(weights)), term))

    def _margin(self, term: Term, depth: int) -> Step:
        """A margin of a level, from as few conditionals of the level before as it needs."""
        graph, level, before = self.graph, self.levels[depth], self.levels[depth - 1]
        selecting = graph.parents.reach(level.conditions, level.variables)
        # Ancestors within the level before, since only those can be summed out there first.
        live = graph.parents.reach(term.outcomes | selecting, before.variables) & level.variables
        part = factor_around(graph, term.variables | selecting, live, level.summed & live)
        outcomes = part & level.outcomes
        chain, given = [], level.conditions
        for variable in singletons(outcomes & selecting) + singletons(outcomes & ~selecting):
            chain.append(self.step_for(canon(graph, variable, given, part)))
            given |= variable
        return _accepted(product(self.setting, tuple(chain), outcomes & ~term.outcomes))


def _accepted(step: Step | None) -> Step:
    if step is None:
        raise AssertionError("the core refused a step of Tian's algorithm")
    return step
