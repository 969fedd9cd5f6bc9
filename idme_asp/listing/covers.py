"""Every exact cover of the query by known c-factors, and every study that gives a factor."""

import math
from collections.abc import Iterator, Sequence

from idme_asp.kernel.pins import pinned
from idme_asp.kernel.rules.calculus import source
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.listing.choices import next_answer
from idme_asp.problem.term import Term
from idme_asp.search.budget import Budget
from idme_asp.search.solver import Solver, atom, numbers
from idme_asp.search.strategies import JOINS
from idme_asp.search.studies.cover import Cover
from idme_asp.search.studies.pool import Pool, Study


class JoinedPool(Pool):
    """The sources and their joins. A join of two sources is kept even if other sources give as much."""

    def __init__(self, setting: Setting, budget: Budget) -> None:
        super().__init__(setting, budget)
        self._spare: list[Study] = []
        budget.grant(JOINS.work)
        self.join()
        budget.grant(math.inf)
        self.studies += self._spare

    def add(self, step: Step) -> bool:
        if not is_whole(self, step):
            return False
        is_new = super().add(step)
        if not is_new and all(premise.rule is source for premise in step.premises):
            self._spare.append(Study(step, step))
        return is_new


def is_whole(pool: Pool, step: Step) -> bool:
    """Tian's algorithm sums over outcomes, so none of them may be pinned."""
    return not pinned(pool.graph, step.pins) & step.term.outcomes


def every_cover(cover: Cover, with_one_of: Sequence[Term] = ()) -> Iterator[list[Term]]:
    cover.update()
    factors = list(cover.prices)
    if cover.covered != cover.goal.variables:
        return
    if sum(factor.variables.bit_count() for factor in factors) == cover.covered.bit_count():
        yield factors  # they do not overlap, so there is nothing to choose
        return
    solver = Solver(("factorization", "cover"), cover.facts(), cover.pool.budget, "--opt-mode=ignore")
    if with_one_of:
        solver.require_one((atom("used", factors.index(factor)), True) for factor in with_one_of)
    while (answer := next_answer(solver)) is not None:
        used = numbers(answer, "used")
        solver.require_one((atom("used", number), False) for number in used)
        yield [factors[number] for number in used]


def every_way(pool: Pool, factor: Term) -> list[Step]:
    """The factor from each study that gives it, the shortest formula first."""
    able = [study for study in pool.studies if pool.gives(study, factor, pool.setting.goal_pins)]
    return sorted(filter(None, (pool.derive(study, factor) for study in able)), key=lambda step: step.cost)
