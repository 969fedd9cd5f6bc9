"""The search for the cheapest sufficient sets of additions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from idme_asp.listing.choices import minimal_sets
from idme_asp.listing.sources import leaves, solved_in_time
from idme_asp.problem.bits import members
from idme_asp.problem.problem import Problem
from idme_asp.result import Result
from idme_asp.rules.setting import Setting
from idme_asp.rules.step import Step
from idme_asp.search.aimed import with_proxies
from idme_asp.search.clock import Clock
from idme_asp.search.driver import Search
from idme_asp.search.refute import obstacle, source_spans
from idme_asp.suggestion.additions import EXPERIMENT, MEASURE, Addition, extended
from idme_asp.suggestion.budget import Budget

# Clingo adds up 32-bit weights, so costs are compared to this many parts of the largest.
COST_STEPS = 1_000_000


@dataclass(frozen=True, repr=False)
class Suggestion:
    additions: tuple[Addition, ...]
    result: Result  # what `identify` gives with them

    @property
    def cost(self) -> float:
        return math.fsum(addition.cost for addition in self.additions)

    @property
    def data(self) -> list[str]:
        """The sources once the additions are made."""
        return [source.text or str(source) for source in self.result.problem.sources]

    def to_dict(self) -> dict[str, Any]:
        additions = [
            {
                "kind": each.kind,
                "variables": list(each.variables),
                "study": str(each.study),
                "cost": each.cost,
            }
            for each in self.additions
        ]
        return {"cost": self.cost, "additions": additions, "data": self.data} | self.result.to_dict()

    def __str__(self) -> str:
        return f"cost {self.cost:g}: {'; and '.join(map(str, self.additions))} ({self.result.status})"

    __repr__ = __str__


def parts_of(additions: tuple[Addition, ...]) -> set[tuple[object, ...]]:
    return set().union(*(addition.parts for addition in additions))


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
        left = []
        for addition in sorted(candidates, key=lambda addition: addition.cost):
            if self._is_wanted((addition,)) and not (
                self._quickly((addition,)) and self._confirm((addition,))
            ):
                left.append(addition)
        for additions in self._combinations([a for a in left if self._is_wanted((a,))], budget):
            if self._is_too_dear(additions):
                break
            if self._is_wanted(additions):
                self._confirm(additions)
        for addition in left:
            if self._is_wanted((addition,)):
                self._confirm((addition,))

    def _combinations(self, items: list[Addition], budget: Budget) -> Iterator[tuple[Addition, ...]]:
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

        costs = [max(1, round(item.cost / unit)) for item in items]
        return map(picked, minimal_sets(costs, used_of, self.clock, clashes))

    def _quickly(self, additions: tuple[Addition, ...]) -> bool:
        """Whether the steps that do not exhaust the rules find a formula."""
        self.clock.check()
        setting = Setting(extended(self.problem, additions), self.rules)
        if obstacle(setting, source_spans(setting)):
            return False
        search = Search(setting, self.clock, closure=False)
        if isinstance(search.run(), Step) or (search.pool.join() and search.cover.solve()):
            return True
        return bool(with_proxies(search.cover, search.variables))

    def _is_too_dear(self, additions: tuple[Addition, ...]) -> bool:
        is_full = self.limit is not None and len(self.best) >= self.limit
        return is_full and math.fsum(a.cost for a in additions) >= self.best[(self.limit or 0) - 1].cost

    def _is_wanted(self, additions: tuple[Addition, ...]) -> bool:
        parts = parts_of(additions)
        return not self._is_too_dear(additions) and not any(parts_of(s.additions) < parts for s in self.best)

    def _confirm(self, additions: tuple[Addition, ...]) -> bool:
        result = self._solved(additions)
        if not result.formula:
            return False
        if (trimmed := self._trimmed(additions, result)) != additions:
            if (smaller := self._solved(trimmed)).formula and len(smaller.conditions) <= len(
                result.conditions
            ):
                additions, result = trimmed, smaller
        parts = parts_of(additions)
        self.best = [other for other in self.best if not parts < parts_of(other.additions)]
        self.best.append(Suggestion(additions, result))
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
