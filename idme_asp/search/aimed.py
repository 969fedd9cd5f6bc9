"""Work aimed at the gaps in a cover, at a cost that follows their size and not the graph's."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from idme_asp.kernel.step import Step
from idme_asp.problem.term import Term, c_factors, free
from idme_asp.search.cover import Cover
from idme_asp.search.local import by_closure
from idme_asp.search.pool import Pool
from idme_asp.search.proxies import by_double_proxy, by_single_proxy

# Given the factors any of which would close a gap, an attempt proposes steps for the pool, one at a time.
Attempt = Callable[[list[Term]], Iterator[Step | None]]

DEEPEST_PURSUIT = 6
MOST_PASSES = 4
MOST_RIVALS = 4
MOST_RESTORED = 24  # tries for one gap


def lacking(cover: Cover) -> list[Term]:
    """The candidate factors that no study gives and that hold a gap, smallest first."""
    gaps, pool, goal = cover.gaps(), cover.pool, cover.goal
    unmeasured = goal.summed & ~pool.setting.measured
    finest = c_factors(pool.graph, Term(goal.variables & ~unmeasured, 0, unmeasured))
    factors = [
        f for f in dict.fromkeys([*finest, *cover.missed]) if f.variables & gaps and f not in cover.prices
    ]
    return sorted(factors, key=lambda factor: factor.variables.bit_count())


def _fill_gaps(cover: Cover, attempts: Sequence[Attempt]) -> Step | None:
    """The goal needs every gap closed, so the first that stays open ends the work."""
    for _ in range(MOST_PASSES):
        factors, gaps = lacking(cover), cover.gaps()
        while gaps:
            gap = gaps & -gaps
            rivals = [factor for factor in factors if factor.variables & gap][:MOST_RIVALS]
            gained = 0
            for step in (step for attempt in attempts for step in attempt(rivals)) if rivals else ():
                if step and cover.pool.add(step):
                    gained |= cover.update()
                    if gained & gap:
                        break
            if not gained & gap:
                return cover.solve()
            gaps &= ~gained
            cover.pool.fruitless = 0
        if found := cover.solve():
            return found
    return None


def with_proxies(cover: Cover, linkable: int, depth: int = 0) -> Step | None:
    """Closes the gaps by proxies for the linkable variables."""
    return _fill_gaps(cover, _proxy_attempts(cover, linkable, depth))


def by_all_means(cover: Cover, linkable: int) -> Step | None:
    return _fill_gaps(cover, [*_proxy_attempts(cover, linkable, 0), partial(by_closure, cover, True)])


def without_conditions(cover: Cover) -> Step | None:
    return _fill_gaps(cover, [partial(by_closure, cover, False)])


def _proxy_attempts(cover: Cover, linkable: int, depth: int) -> list[Attempt]:
    """A missing term becomes a new query only last."""
    pool, rules = cover.pool, cover.pool.setting.rules

    def pursue(term: Term) -> Step | None:
        nested = Cover(pool, term)
        return nested.solve() or _fill_gaps(nested, _proxy_attempts(nested, linkable, depth + 1))

    def double(rivals: list[Term]) -> Iterator[Step | None]:
        return (by_double_proxy(pool, factor, cover.goal, linkable, None) for factor in rivals)

    def pursued(rivals: list[Term]) -> Iterator[Step | None]:
        for factor in rivals:
            if factor not in pool.pursued:
                pool.pursued.add(factor)
                yield by_double_proxy(pool, factor, cover.goal, linkable, pursue)

    attempts: list[Attempt] = [double] * ("proxy" in rules)
    attempts += [partial(_restored, pool, linkable)] * ("invert" in rules)
    return attempts + [pursued] * ("proxy" in rules and depth < DEEPEST_PURSUIT)


def _restored(pool: Pool, linkable: int, rivals: list[Term]) -> Iterator[Step | None]:
    """Replaces proxies by what they measure, one link at a time, in each study and in the results."""
    near = tries = 0
    for factor in rivals:
        near |= factor.variables | free(pool.graph, factor)
    for study in pool.studies:
        if study.step.term.summed & near & linkable and (tries := tries + 1) <= MOST_RESTORED:
            yield by_single_proxy(pool, study, near & linkable, linkable)
