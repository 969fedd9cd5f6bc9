"""Work aimed at the factors that a cover lacks, at a cost that follows their size and not the graph's."""

from collections.abc import Iterator

from idme_asp.problem.bits import singletons
from idme_asp.problem.term import Term, c_factors, canon, factor_around
from idme_asp.rules.calculus import within
from idme_asp.rules.step import Step
from idme_asp.search.closure import Closure
from idme_asp.search.cover import Cover
from idme_asp.search.exhaust import Exhaustion
from idme_asp.search.pool import Pool
from idme_asp.search.proxies import by_double_proxy, by_single_proxy

DEEPEST_PURSUIT = 6
MOST_RESTORED = 64
LOCAL_WORK = 15_000


def lacking(cover: Cover) -> list[Term]:
    """Candidate factors that would cover something new, smallest first. If the known ones only overlap, all."""
    cover.update()
    pool, goal = cover.pool, cover.goal
    unmeasured = goal.summed & ~pool.setting.measured
    finest = c_factors(pool.graph, Term(goal.variables & ~unmeasured, 0, unmeasured))
    wanted = goal.variables & ~cover.covered or goal.variables
    factors = [
        f for f in dict.fromkeys([*finest, *cover.missed]) if f.outcomes & wanted and f not in cover.prices
    ]
    return sorted(factors, key=lambda factor: factor.variables.bit_count())


def _still_lacking(cover: Cover) -> Iterator[Term]:
    gained = 0
    for factor in lacking(cover):
        if factor.variables & ~gained:
            before = len(cover.pool.studies)
            yield factor
            gained |= factor.variables if len(cover.pool.studies) > before else 0


def with_proxies(cover: Cover, linkable: int, depth: int = 0) -> Step | None:
    """Adds what proxies give to the pool, and covers again. A missing term becomes a new query only last."""
    pool = cover.pool

    def pursue(term: Term) -> Step | None:
        nested = Cover(pool, term)
        return nested.solve() or with_proxies(nested, linkable, depth + 1)

    def double(may_pursue: bool) -> Step | None:
        before = len(pool.studies)
        for factor in _still_lacking(cover) if "proxy" in pool.setting.rules else ():
            if may_pursue and factor in pool.pursued:
                continue
            pool.pursued.update([factor] * may_pursue)
            if step := by_double_proxy(pool, factor, cover.goal, linkable, pursue if may_pursue else None):
                pool.add(step)
        return cover.solve() if len(pool.studies) > before else None

    return (
        double(False)
        or (_restored(cover, linkable) if not depth else None)
        or (double(True) if depth < DEEPEST_PURSUIT else None)
    )


def _restored(cover: Cover, linkable: int) -> Step | None:
    """Replaces proxies by what they measure, one link at a time, in each study and in the results."""
    pool, count = cover.pool, 0
    for study in pool.studies if "invert" in pool.setting.rules else ():
        step = next(by_single_proxy(pool, study, linkable), None)
        if step and pool.add(step):
            count += 1
            if (found := cover.solve()) or count == MOST_RESTORED:
                return found
    return None


def by_local_closures(cover: Cover, *, conditional: bool) -> Step | None:
    """Applies the rules to the terms around each lacking factor. One that stays lacking ends the attempt."""
    pool, graph = cover.pool, cover.pool.graph
    for factor in _still_lacking(cover):
        rivals = [other for other in lacking(cover) if other.outcomes & factor.outcomes]
        closure = Closure(pool.setting, pool.clock, rivals)
        region = _seed_around(
            pool,
            closure,
            factor.variables | graph.parents[factor.variables] | graph.children[factor.variables],
        )
        rules = Exhaustion(closure, region)
        step = rules.unconditional(LOCAL_WORK)
        if not step and conditional:
            step = rules.conditional(LOCAL_WORK, wide=True)
        if not step or not pool.add(step):
            break
    return cover.solve()


def _seed_around(pool: Pool, closure: Closure, centre: int) -> int:
    """Gives the closure each study's terms for the variables near the centre. Returns those variables."""
    graph, region = pool.graph, centre
    for known, _ in pool.studies:
        term = known.term
        if touched := centre & term.summed:
            region |= factor_around(graph, touched, term.variables, term.summed)
    for known, origin in pool.studies:
        outcomes, conditions, _ = term = known.term
        for variable in singletons(outcomes & region):
            pool.clock.check()
            link = canon(graph, variable, conditions | outcomes & variable - 1, term.variables)
            if step := within(pool.setting, origin, link):
                closure.learn(step)
    return region
