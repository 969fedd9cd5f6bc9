"""The search for the cheapest sufficient sets of additions."""

import math
from collections.abc import Iterator
from itertools import combinations, islice

from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.listing.choices import minimal_sets
from idme_asp.listing.covers import JoinedPool
from idme_asp.listing.sources import leaves, solved_in_time
from idme_asp.problem.bits import members
from idme_asp.problem.problem import Problem
from idme_asp.result import Result
from idme_asp.search.aimed import DEEPEST_PURSUIT, with_proxies
from idme_asp.search.clock import Clock
from idme_asp.search.cover import Cover
from idme_asp.search.driver import MOST_FOR_CLOSURE, Search
from idme_asp.search.refute import obstacle, source_spans
from idme_asp.suggestion.additions import CENSUS, EXPERIMENT, MEASURE, Addition, extended
from idme_asp.suggestion.budget import Budget
from idme_asp.suggestion.suggestions import Suggestion, cost_of, parts_of

# Clingo adds up 32-bit weights, so costs are compared to this many parts of the largest.
COST_STEPS = 1_000_000
# In a large graph, a whole search that fails may take a second, and seldom finds more than a quick one.
WHOLE_SEARCHES_IF_LARGE = 3


def _may_spare_conditions(additions: tuple[Addition, ...], smaller: Suggestion) -> bool:
    """A wider census is worth listing if it does without the rank conditions of a narrow one."""
    return bool(smaller.result.conditions) and all(addition.kind == CENSUS for addition in additions)


class Suggester:
    """`best` is valid at any moment, so that the time limit may end `run`."""

    def __init__(self, problem: Problem, rules: frozenset[str], clock: Clock, limit: int | None) -> None:
        self.problem = problem
        self.rules = rules
        self.clock = clock
        self.limit = limit
        self.best: list[Suggestion] = []

    def run(self, candidates: list[Addition], budget: Budget) -> None:
        """Quick searches try single additions and then sets. The whole search tries the single ones left."""
        left, treatments = [], set(self.problem.query.interventions)
        # Experiments on the treatments go first, so that even a search that is cut has an answer.
        for addition in sorted(candidates, key=lambda one: (not treatments >= set(one.variables), one.cost)):
            alone = (addition,)
            if self._is_wanted(alone) and not (self._quickly(alone) and self._confirm(alone)):
                left.append(addition)
        left.sort(key=lambda one: one.cost)
        ceiling = self.best[0].cost if self.best else math.inf
        for additions in self._combinations([one for one in left if one.cost < ceiling], budget, ceiling):
            if self._is_wanted(additions):
                self._confirm(additions)
        hopeful = (one for one in left if self._is_wanted((one,)) and self._unrefuted((one,)))
        is_large = len(self.problem.graph.names) > MOST_FOR_CLOSURE
        for addition in islice(hopeful, WHOLE_SEARCHES_IF_LARGE if is_large else None):
            self._confirm((addition,))

    def _combinations(
        self, items: list[Addition], budget: Budget, ceiling: float
    ) -> Iterator[tuple[Addition, ...]]:
        """The minimal sets that cost less than the ceiling, cheapest first."""
        mask = self.problem.graph.mask
        unit = max((item.cost for item in items), default=0) / COST_STEPS or 1
        measured = [(number, item) for number, item in enumerate(items) if item.kind == MEASURE]
        clashes = [
            (number, other_number)
            for (number, one), (other_number, other) in combinations(measured, 2)
            if one.source == other.source and budget.are_apart(mask(one.variables), mask(other.variables))
        ]

        def picked(chosen: int) -> tuple[Addition, ...]:
            return tuple(items[number] for number in members(chosen))

        def used_of(chosen: int) -> int | None:
            return chosen if chosen and self._quickly(picked(chosen)) else None

        def is_too_dear(chosen: int) -> bool:
            return cost_of(picked(chosen)) >= min(ceiling, self._ceiling)

        costs = [max(1, round(item.cost / unit)) for item in items]
        return map(picked, minimal_sets(costs, used_of, self.clock, clashes, is_too_dear))

    def _unrefuted(self, additions: tuple[Addition, ...]) -> Setting | None:
        self.clock.check()
        setting = Setting(extended(self.problem, additions), self.rules)
        return None if obstacle(setting, source_spans(setting)) else setting

    def _quickly(self, additions: tuple[Addition, ...]) -> bool:
        """Whether adjustment, covers, joins or proxies without new queries give a formula."""
        if not (setting := self._unrefuted(additions)):
            return False
        if isinstance(Search(setting, self.clock, closure=False).run(), Step):
            return True
        cover = Cover(JoinedPool(setting, self.clock), setting.goal)
        return bool(cover.solve() or with_proxies(cover, setting.graph.everything, DEEPEST_PURSUIT))

    @property
    def _ceiling(self) -> float:
        """What costs this much cannot enter the list any more."""
        return self.best[self.limit - 1].cost if self.limit and len(self.best) >= self.limit else math.inf

    def _is_wanted(self, additions: tuple[Addition, ...]) -> bool:
        parts = parts_of(additions)
        return cost_of(additions) < self._ceiling and not any(
            parts_of(s.additions) < parts and not _may_spare_conditions(additions, s) for s in self.best
        )

    def _confirm(self, additions: tuple[Addition, ...]) -> bool:
        result = self._solved(additions)
        if not result.formula:
            return False
        if (trimmed := self._trimmed(additions, result)) != additions:
            smaller = self._solved(trimmed)
            if smaller.formula and len(smaller.conditions) <= len(result.conditions):
                additions, result = trimmed, smaller
        parts = parts_of(additions)
        if result.conditions and any(parts_of(other.additions) < parts for other in self.best):
            return True
        found = Suggestion(additions, result)
        self.best = [
            other
            for other in self.best
            if not parts < parts_of(other.additions)
            or (not other.result.conditions and _may_spare_conditions(other.additions, found))
        ]
        self.best.append(found)
        self.best.sort(key=lambda one: (one.cost, bool(one.result.conditions), len(one.additions)))
        return True

    def _solved(self, additions: tuple[Addition, ...]) -> Result:
        return solved_in_time(extended(self.problem, additions), self.rules, self.clock)

    def _trimmed(self, additions: tuple[Addition, ...], result: Result) -> tuple[Addition, ...]:
        """Experiments that measure only what the formula reads from them."""
        trimmed, number, nodes = [], len(self.problem.sources), leaves(result)
        for addition in additions:
            read = {
                name for leaf in nodes if leaf.source == number for name in leaf.outcomes + leaf.conditions
            }
            number += addition.source is None
            outcomes = tuple(name for name in addition.study.outcomes if name in read)
            is_trimmed = addition.kind == EXPERIMENT and outcomes
            trimmed.append(
                addition._replace(study=addition.study._replace(outcomes=outcomes))
                if is_trimmed
                else addition
            )
        return tuple(trimmed)
