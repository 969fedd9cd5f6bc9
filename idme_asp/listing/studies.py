"""The formulas from whole studies, in the order in which they are listed."""

from idme_asp.kernel.rules.calculus import within
from idme_asp.listing.adjustments import Adjustments
from idme_asp.listing.covers import JoinedPool
from idme_asp.listing.projections import Projections
from idme_asp.listing.proxies import with_conditions
from idme_asp.search.engine import Found
from idme_asp.search.state import Search

# With more variables in play, to rule out all smaller projections would delay the first one for too long.
MOST_TO_SORT = 24


def from_whole_studies(search: Search) -> Found:
    setting, budget = search.setting, search.budget
    yield from (within(setting, view, setting.goal) for view in setting.views)
    adjustments = Adjustments(setting, budget)
    if search.size > MOST_TO_SORT:
        yield from adjustments.of_size(None)
        yield from Projections(search.pool).keeping(-1)
    projections = Projections(pool := JoinedPool(setting, budget))
    if search.size > MOST_TO_SORT and len(pool.studies) > len(search.pool.studies):
        yield from projections.keeping(-1)
    for size in range(max(adjustments.largest, projections.largest) + 1):
        yield from adjustments.of_size(size)
        yield from projections.of_size(size)
    yield from with_conditions(pool)
    budget.cuts = 0  # each call of clingo that was cut has been repeated to its end
