"""The table of strategies, at the end of this file, with the units of the budget that each may spend.

Cheap strategies come first, and those for formulas without conditions before any with.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from idme_asp.kernel.rulebook import CONDITIONAL_RULES
from idme_asp.problem.bits import singletons
from idme_asp.search import refuting
from idme_asp.search.closure import moves
from idme_asp.search.closure.local import around_gap
from idme_asp.search.engine import Found, Strategy, proposals
from idme_asp.search.state import FEW_VARIABLES, Search
from idme_asp.search.studies.backdoor import adjustment_in_joins, smallest_adjustment
from idme_asp.search.studies.gaps import fill_gaps, proxy_attempts
from idme_asp.search.tidying import tidied

CALCULUS_WORK = 1_500_000
LONG_SHOT = 40  # the work is divided by this once only undeclared variables with more states could help


def _read(search: Search) -> Found:
    yield search.pool.read(search.setting.goal, search.setting.goal_pins)


def _adjust(search: Search) -> Found:
    yield smallest_adjustment(search.setting, search.budget)


def _cover(search: Search) -> Found:
    yield search.cover.solve()


def _join(search: Search) -> Found:
    if search.prefers_studies and search.pool.join() and not search.prospects.needs_conditions:
        yield adjustment_in_joins(search.pool) or search.cover.solve()


def _proxies(search: Search) -> Found:
    """By clingo, for the links that no source measures, or for any if no closure will follow."""
    linkable = search.variables & (~search.setting.measured if search.is_small else -1)
    if search.prefers_studies and linkable and search.setting.rules & CONDITIONAL_RULES:
        yield fill_gaps(search.cover, proxy_attempts(search.cover, linkable))


def _take_all_proxies(search: Search) -> Found:
    search.pool.takes_all_proxies = True
    return ()


def _by(table: Sequence[moves.Move]) -> Callable[[Search], Found]:
    """The closure of all terms under do-calculus and these moves."""

    def close(search: Search) -> Found:
        allowed, budget = moves.allowed(table, search.setting.rules), search.budget
        if search.prospects.needs_more_states:
            allowed = [move for move in allowed if move.stretches]
            budget.left /= LONG_SHOT
        if allowed or table in ((), moves.NORMALISING) and not search.is_cover_complete:
            cuts, step = budget.cuts, search.moves.run(allowed)
            yield step and tidied(search.pool, step)
            search.prospects.is_exhausted |= table is moves.ALL and budget.cuts == cuts

    return close


def _wide_intermediary(search: Search) -> Found:
    return _by(moves.WIDE_INTERMEDIARY)(search) if search.prefers_studies else ()


def _projections(search: Search) -> Iterator[Search]:
    """Those that a closure can take: the largest small one, those below it, and then those above."""
    found, budget = search.projections, search.budget
    first = max((at for at, each in enumerate(found) if each.size < FEW_VARIABLES - 1), default=0)
    for each in found[first::-1] + found[first + 1 :]:
        budget.grant(CALCULUS_WORK)
        if budget.affords(2**each.size * each.size):
            yield each
        if search.prospects.is_exhausted:
            return


def _calculus(search: Search) -> Found:
    """What the larger projections add seldom helps a formula without conditions, so they get less work."""
    if search.setting.rules or not search.is_cover_complete:
        for number, each in enumerate(_projections(search)):
            if not number:
                yield from proposals(each, WITHOUT_CONDITIONS)
            if each is search.projections[-1]:
                yield from proposals(each, [Strategy(_by(()), CALCULUS_WORK / 100)] if number else [])
                return


def _matrices(search: Search) -> Found:
    """Each projection gets a little work before any gets much."""
    for strategies in (WITH_CONDITIONS, [AT_LENGTH]) if search.setting.rules else ():
        for each in _projections(search):
            yield from proposals(each, strategies) if not each.prospects.is_exhausted else ()
            if search.prospects.is_hopeless:
                return


def _around_gaps(conditional: bool) -> Callable[[Search], Found]:
    """Closures on the neighbourhood of each gap in the cover, where one on the whole would be too large."""

    def close(search: Search) -> Found:
        rules, cover = search.setting.rules, search.cover
        is_of_use = rules & CONDITIONAL_RULES if conditional else rules or not search.is_cover_complete
        if is_of_use and search.was_cut and not search.is_small:
            by_proxies = proxy_attempts(cover, search.variables) if conditional else []
            step = fill_gaps(cover, [*by_proxies, partial(around_gap, cover, conditional)])
            yield step and tidied(search.pool, step)
            # A conditional query may be known where its joint, which a cover needs, is not.
            if search.setting.goal.conditions and not conditional:
                search.budget.renew()
                yield from _by(())(search)

    return close


def _with_sufficient_sources(search: Search) -> Found:
    """Few sources have a small closure, which leaves the budget to the later rules."""
    setting, sufficient = search.setting, search.prospects.sufficient
    if sufficient is not None and (spare := {view.source for view in setting.views} - sufficient):
        yield from proposals(search.narrowed(setting.without(0, spare)), [IN_NARROWED])


def _as_if_hidden(search: Search) -> Found:
    """`eigen` reorders a link's states, so it needs a derivation from the sources that do not name them."""
    setting, summed = search.setting, 0
    for study in search.pool.studies:
        summed |= study.step.term.summed
    # Without the Jacobian test's word, most failures have no formula, and each try would be wasted.
    named = setting.mentioned & (~setting.measured if search.prospects.sufficient is None else -1)
    links = summed & named & ~setting.graph.mask(setting.query.variables) if "eigen" in setting.rules else 0
    for link in singletons(links):
        yield from proposals(search.narrowed(setting.without(link)), [JACOBIAN, IN_NARROWED])


def _jacobian_of_whole(search: Search) -> Found:
    tests = JACOBIAN, JACOBIAN._replace(propose=refuting.by_more_states)
    return proposals(search.projections[-1], tests) if search.setting.rules else ()


JACOBIAN = Strategy(refuting.by_jacobian, 40_000, conditional=True)
BRIEFLY = Strategy(_by(moves.ALL), 20_000, conditional=True)
IN_NARROWED = BRIEFLY._replace(work=40_000)
AT_LENGTH = BRIEFLY._replace(work=120_000)
JOINS = Strategy(_join, 40_000, conditional=True)
PROXIES = Strategy(_proxies, 40_000, conditional=True)
WITHOUT_CONDITIONS = (
    Strategy(_by(()), 1_000),
    Strategy(_by(moves.NORMALISING), CALCULUS_WORK),
    Strategy(_by(moves.WITHOUT_CONDITIONS), 30_000),
    Strategy(_wide_intermediary, 300),
)
WITH_CONDITIONS = (
    Strategy(_by(moves.ONE_VARIABLE_LINKS), 30_000, conditional=True),
    JACOBIAN,
    Strategy(_with_sufficient_sources, conditional=True),
    BRIEFLY,
    Strategy(_as_if_hidden, conditional=True),
)
# Algorithm 1 of the paper without its proxies, which is GID-PO.
BY_COVER = (Strategy(_read), Strategy(refuting.by_hedge), Strategy(_adjust), Strategy(_cover))
BY_STUDIES = (*BY_COVER, JOINS, PROXIES)
BY_CLOSURE = (*BY_COVER, Strategy(_calculus), Strategy(_matrices, conditional=True))
STRATEGIES = (
    *BY_COVER,
    JOINS,
    Strategy(_calculus),
    Strategy(_around_gaps(conditional=False), 30_000),
    PROXIES,
    Strategy(_matrices, conditional=True),
    Strategy(_around_gaps(conditional=True), 60_000, conditional=True),
    Strategy(_jacobian_of_whole, conditional=True),
)
# On data, each further proxy adds precision, and no choice among them is left to chance.
WITH_ALL_PROXIES = (Strategy(_take_all_proxies), *STRATEGIES)
