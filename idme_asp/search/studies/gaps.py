"""Work aimed at the gaps in a cover, at a cost that follows their size and not the graph's."""

from collections.abc import Callable, Iterator, Sequence

from idme_asp.kernel.step import Step
from idme_asp.problem.term import Term, c_factors, free
from idme_asp.search.studies.cover import Cover
from idme_asp.search.studies.proxies import by_double_proxy, by_single_proxy

# Given the factors any of which would close a gap, an attempt proposes steps for the pool, one at a time.
Attempt = Callable[[list[Term]], Iterator[Step | None]]


def finest_factors(cover: Cover) -> list[Term]:
    """The goal's c-factors once the variables that no source measures are summed out."""
    unmeasured = cover.goal.summed & ~cover.pool.setting.measured
    return c_factors(cover.pool.graph, Term(cover.goal.variables & ~unmeasured, 0, unmeasured))


def lacking(cover: Cover) -> list[Term]:
    """The candidate factors that no study gives and that hold a gap, smallest first."""
    gaps, candidates = cover.gaps(), dict.fromkeys([*finest_factors(cover), *cover.missed])
    factors = [factor for factor in candidates if factor.variables & gaps and factor not in cover.prices]
    return sorted(factors, key=lambda factor: factor.variables.bit_count())


def fill_gaps(cover: Cover, attempts: Sequence[Attempt]) -> Step | None:
    """The goal needs every gap closed, so the first that stays open ends the work."""
    while gaps := cover.gaps():
        factors = lacking(cover)
        while gaps:
            gap, gained = gaps & -gaps, 0
            rivals = [factor for factor in factors if factor.variables & gap]
            for step in (step for attempt in attempts for step in attempt(rivals)) if rivals else ():
                if step and cover.pool.add(step) and (gained := gained | cover.update()) & gap:
                    break
            else:
                return cover.solve()
            gaps &= ~gained
            cover.pool.budget.renew()
        if found := cover.solve():
            return found
    return cover.solve()


def proxy_attempts(cover: Cover, linkable: int) -> list[Attempt]:
    """Two proxies, then error rates, and last two proxies of which a missing term becomes a new query."""
    pool, rules, each = cover.pool, cover.pool.setting.rules, cover.pool.budget.each

    def pursue(term: Term) -> Step | None:
        nested = Cover(pool, term)
        return fill_gaps(nested, proxy_attempts(nested, linkable))

    def double(rivals: list[Term]) -> Iterator[Step | None]:
        return (by_double_proxy(pool, factor, cover.goal, linkable, None) for factor in each(rivals))

    def restored(rivals: list[Term]) -> Iterator[Step | None]:
        """Replaces proxies by what they measure, one link at a time, in each study and in the results."""
        near = 0
        for factor in rivals:
            near |= (factor.variables | free(pool.graph, factor)) & linkable
        for study in each(study for study in pool.studies if study.step.term.summed & near):
            yield by_single_proxy(pool, study, near, linkable)

    def pursued(rivals: list[Term]) -> Iterator[Step | None]:
        for factor in each(factor for factor in rivals if factor not in pool.pursued):
            pool.pursued.add(factor)
            yield by_double_proxy(pool, factor, cover.goal, linkable, pursue)

    by_rule = (("proxy", double), ("invert", restored), ("proxy", pursued))
    return [attempt for rule, attempt in by_rule if rule in rules]
