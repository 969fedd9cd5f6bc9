"""The steps that take Tian's algorithm from one level to the next."""

from collections.abc import Callable

from idme_asp.kernel.rules.calculus import divide, product
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.problem.bits import singletons
from idme_asp.problem.term import Term, canon, factor_around, free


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
        raise AssertionError("the kernel refused a step of Tian's algorithm")
    return step
