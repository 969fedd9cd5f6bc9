"""Factorize and cover (lines 4 to 7 and 10 of Algorithm 1).

Each study has one candidate projection: the query's variables, less those that the study sums out. Its
c-factors that the study gives go to clingo, which picks a projection that they factorize exactly.
"""

from functools import reduce
from itertools import islice
from operator import or_

from idme_asp.kernel.rules.calculus import divide, product
from idme_asp.kernel.shortcuts import MOST_FACTORS
from idme_asp.kernel.splits import product_of
from idme_asp.kernel.step import Step
from idme_asp.problem.bits import members, singletons
from idme_asp.problem.term import Term, canon, factor_around, free
from idme_asp.search.solver import Solver, facts_about, graph_facts, numbers
from idme_asp.search.studies.pool import Pool, Study


class Cover:
    """The candidate factors of one goal. They are kept up to date as the pool grows."""

    def __init__(self, pool: Pool, goal: Term) -> None:
        self.pool = pool
        self.goal = goal
        self.prices: dict[Term, int] = {}
        self.missed: dict[Term, None] = {}  # candidates that their own study does not give
        self.covered = 0
        self._studies_seen = 0
        self._gaps: int | None = None

    def update(self) -> int:
        """Takes in the studies that are new. Returns the variables of the factors that they add."""
        before = len(self.prices)
        for study in self.pool.studies[self._studies_seen :]:
            self._take_candidates(study)
            self._gaps = None
        self._studies_seen = len(self.pool.studies)
        return reduce(
            or_, (factor.variables for factor in islice(reversed(self.prices), len(self.prices) - before)), 0
        )

    def gaps(self) -> int:
        """The variables in no known factor; failing that, a least set that an exact cover leaves out."""
        self.update()
        if self._gaps is None:
            self._gaps = self.goal.variables & ~self.covered
            if not self._gaps:
                options = "--heuristic=Domain", "--opt-mode=ignore"
                solver = Solver(
                    ("factorization", "cover"), f"{self.facts()} partial.", self.pool.budget, *options
                )
                self._gaps = sum(
                    1 << number for answer in solver.answers(1) for number in numbers(answer, "gap")
                )
        return self._gaps

    def _take_candidates(self, study: Study) -> None:
        pool, goal, known = self.pool, self.goal, study.step.term
        variables, dropped = goal.variables, known.summed & goal.summed
        rest = variables & known.outcomes
        while rest:
            part = factor_around(pool.graph, rest & -rest, variables, dropped)
            rest &= ~part
            factor = Term(part & ~dropped, 0, part & dropped)
            price = 100 * study.step.assumptions + study.step.inverses
            if self.prices.get(factor, price + 1) <= price:
                continue
            if pool.gives(study, factor, pool.setting.goal_pins):
                self.prices[factor] = price
                self.covered |= part
            else:
                self.missed[factor] = None

    def facts(self) -> str:
        goal = self.goal
        lines = [
            facts_about("variable", goal.variables),
            facts_about("queried", goal.outcomes | goal.conditions),
            graph_facts(self.pool.graph, goal.variables),
        ]
        for number, (factor, price) in enumerate(self.prices.items()):
            described = [
                f"factor({number},{members(factor.outcomes)[0]}).",
                f"price({number},{price})." * bool(price),
            ]
            described += [
                facts_about("keeps", factor.outcomes, number),
                facts_about("sums", factor.summed, number),
            ]
            lines.append(" ".join(filter(None, described)))
        return "\n".join(lines)

    def solve(self) -> Step | None:
        self.update()
        if self.covered != self.goal.variables:
            return None
        solver = Solver(("factorization", "cover"), self.facts(), self.pool.budget)
        answers = solver.answers(0 if any(self.prices.values()) else 1)
        if not answers:
            return None
        candidates, allowed = list(self.prices), self.pool.setting.goal_pins
        steps = [self.pool.obtain(candidates[number], allowed) for number in numbers(answers[-1], "used")]
        return assembled(self.pool, self._coarsened([step for step in steps if step]), self.goal)

    def _coarsened(self, factors: list[Step]) -> list[Step]:
        """Drops each variable from the projection if one source gives the factor that this makes."""
        pool, graph = self.pool, self.pool.graph
        droppable = self.goal.summed & sum(step.term.outcomes for step in factors)
        for variable in reversed(singletons(droppable) * 2) if len(factors) <= MOST_FACTORS else ():
            holders = [step for step in factors if free(graph, step.term) & variable]
            term = product_of(graph, [step.term for step in holders], variable) if len(holders) > 1 else None
            whole = term and term.variables == sum(step.term.variables for step in holders)
            if term and whole and (merged := pool.read(term, pool.setting.goal_pins)) and not merged.inverses:
                factors = [merged, *(step for step in factors if step not in holders)]
        return factors


def assembled(pool: Pool, factors: list[Step], goal: Term) -> Step | None:
    """The goal from the c-factors of a projection. A conditional goal is its joint over a margin."""
    setting, factors = pool.setting, sorted(factors, key=lambda step: step.term.outcomes)
    outcomes = sum(step.term.outcomes for step in factors)

    def margin_on(kept: int) -> Step | None:
        if len(factors) == 1 and kept == outcomes:
            return factors[0]
        return product(setting, tuple(factors), outcomes & ~kept)

    joint = margin_on(goal.outcomes | goal.conditions)
    if not goal.conditions or not joint:
        return joint
    weights_term = canon(pool.graph, goal.conditions, 0, goal.variables)
    weights = pool.obtain(weights_term, setting.goal_pins)
    if not weights or weights.inverses > joint.inverses:
        weights = margin_on(goal.conditions)
    return weights and divide(setting, (joint, weights), goal)
