"""The search for the cheapest sufficient sets of additions."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from idme_asp.kernel.rank import STRETCHED
from idme_asp.kernel.rulebook import CONDITIONAL_RULES
from idme_asp.kernel.step import in_order
from idme_asp.listing.choices import minimal_sets
from idme_asp.listing.sources import leaves, solved_in_time
from idme_asp.problem.bits import members
from idme_asp.problem.problem import Problem
from idme_asp.result import Result
from idme_asp.search.budget import Budget
from idme_asp.search.engine import Strategy
from idme_asp.search.strategies import BY_STUDIES, STRATEGIES
from idme_asp.suggestion.additions import CENSUS, EXPERIMENT, MEASURE, VALIDATION, Addition, extended
from idme_asp.suggestion.costs import Costs
from idme_asp.suggestion.suggestions import Suggestion, cost_of, parts_of

Additions = tuple[Addition, ...]
# Clingo adds up 32-bit weights, so costs are compared to this many parts of the largest.
COST_STEPS = 1_000_000
# The units of work for each stage of the search, and for one try within it.
STAGE_WORK, TRY_WORK = 25_000, 8_000


class Suggester:
    """`best` is valid at any moment, so that the time limit may end `run`."""

    def __init__(self, problem: Problem, rules: frozenset[str], budget: Budget, limit: int | None) -> None:
        self.problem = problem
        self.rules = rules
        self.budget = budget
        self.limit = limit
        self.best: list[Suggestion] = []
        self.was_cut = False  # whether the bound on work left some additions untried
        self._work_left = 0.0

    def run(self, candidates: list[Addition], costs: Costs) -> None:
        """First without conditions, and then with."""
        treatments = set(self.problem.query.interventions)
        # Experiments on the treatments go first, so that even a search that is cut has an answer.
        left = sorted(candidates, key=lambda one: (not treatments >= set(one.variables), one.cost))
        for rules in dict.fromkeys([self.rules - CONDITIONAL_RULES, self.rules]):
            self.rules = rules
            left = self._still_failing(left, BY_STUDIES)
            self._start_stage()
            for additions in self._combinations(sorted(left, key=lambda one: one.cost), costs):
                self._takes(additions, BY_STUDIES)
            left = self._still_failing(sorted(left, key=lambda one: one.cost), STRATEGIES)
            # An outside study is the likeliest way to a formula with conditions.
            left.sort(key=lambda one: one.kind not in (VALIDATION, CENSUS))

    def _start_stage(self) -> None:
        self._work_left = STAGE_WORK * self.budget.effort

    def _is_stage_over(self) -> bool:
        self.was_cut |= self._work_left < 0
        return self._work_left < 0

    def _still_failing(self, left: list[Addition], strategies: Sequence[Strategy]) -> list[Addition]:
        self._start_stage()
        return [one for one in left if self._is_stage_over() or not self._takes((one,), strategies)]

    def _combinations(self, left: list[Addition], costs: Costs) -> Iterator[Additions]:
        """The minimal sets that cost less than any suggestion so far, cheapest first."""
        ceiling, mask = min((one.cost for one in self.best), default=math.inf), self.problem.graph.mask
        items = [one for one in left if one.cost < ceiling]
        unit = max((item.cost for item in items), default=0) / COST_STEPS or 1
        measured = [(number, item) for number, item in enumerate(items) if item.kind == MEASURE]
        clashes = [
            (number, other_number)
            for (number, one), (other_number, other) in combinations(measured, 2)
            if one.source == other.source and costs.are_apart(mask(one.variables), mask(other.variables))
        ]

        def picked(chosen: int) -> Additions:
            return tuple(items[number] for number in members(chosen))

        def used_of(chosen: int) -> int | None:
            return chosen if chosen and self._solved(picked(chosen), BY_STUDIES, TRY_WORK) else None

        def is_too_dear(chosen: int) -> bool:
            return cost_of(picked(chosen)) >= min(ceiling, self._ceiling) or self._is_stage_over()

        weights = [max(1, round(item.cost / unit)) for item in items]
        return map(picked, minimal_sets(weights, used_of, self.budget, clashes, is_too_dear))

    @property
    def _ceiling(self) -> float:
        """What costs this much cannot enter the list any more."""
        if not self.limit or len(self.best) < self.limit:
            return math.inf
        last = self.best[self.limit - 1]
        return last.cost if last.result.conditions or not self.rules & CONDITIONAL_RULES else 0

    def _is_wanted(self, additions: Additions) -> bool:
        parts = parts_of(additions)
        return cost_of(additions) < self._ceiling and not any(
            parts_of(s.additions) < parts for s in self.best
        )

    def _takes(self, additions: Additions, strategies: Sequence[Strategy]) -> bool:
        """Whether the additions give a formula. If so, they enter the list with that of `identify`."""
        if not self._is_wanted(additions) or not self._solved(additions, strategies, TRY_WORK):
            return False
        if not (result := self._solved(additions, STRATEGIES)):
            return False
        if (trimmed := self._trimmed(additions, result)) != additions:
            smaller = self._solved(trimmed, STRATEGIES)
            if smaller and len(smaller.conditions) <= len(result.conditions):
                additions, result = trimmed, smaller
        parts, is_plain = parts_of(additions), not result.conditions
        self.best = [
            other
            for other in self.best
            if not (parts < parts_of(other.additions) and (is_plain or other.result.conditions))
        ]
        self.best.append(Suggestion(additions, result))
        self.best.sort(key=lambda one: (bool(one.result.conditions), one.cost, len(one.additions)))
        return True

    def _solved(
        self, additions: Additions, strategies: Sequence[Strategy], work: float = math.inf
    ) -> Result | None:
        """The result if it has a formula that a study could meet, found with this much work."""
        budget = self.budget.part(work)
        result = solved_in_time(extended(self.problem, additions), self.rules, budget, strategies)
        self._work_left -= budget.spent
        return result if result.formula and _is_feasible(result) else None

    def _trimmed(self, additions: Additions, result: Result) -> Additions:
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


def _is_feasible(result: Result) -> bool:
    """No real proxy has a state for each combination of three or more hidden variables."""
    return all(
        step.matrix.link.bit_count() < 3 or (derivation.setting.ranks.weight(step.matrix) or 0) < STRETCHED
        for derivation in result.derivations
        for step in in_order(derivation.last)
        if step.matrix
    )
