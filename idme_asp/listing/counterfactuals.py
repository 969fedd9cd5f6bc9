"""The formulas of a counterfactual query: for each reduction, every choice of formulas for its parts."""

from collections.abc import Callable, Iterator
from itertools import product

from idme_asp.counterfactuals import combined
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.worlds.reduction import Reduction, reductions
from idme_asp.result import Result
from idme_asp.search.budget import Budget

Lister = Callable[[Setting, Budget], Iterator[Result]]


def through_reductions(
    first: Result, rules: frozenset[str], budget: Budget, listed: Lister
) -> Iterator[Result]:
    """With repeats. The split graph gives the others' formulas again, so it is used only if needed."""
    assert first.reduced
    budget.cuts, found = 0, first.reduced.reduction
    for reduction in reductions(first.problem, found.omitted):
        if found.split or not reduction.split:
            yield from filter(
                None, (combined(reduction, parts) for parts in _choices(reduction, rules, budget, listed))
            )


def _choices(
    reduction: Reduction, rules: frozenset[str], budget: Budget, listed: Lister
) -> Iterator[list[Result]]:
    """The parts take turns to find a formula, so that a long listing does not hold up the others."""
    budgets = [budget.part() for _ in reduction.parts]
    open_listings = {
        place: listed(reduction.setting(part, rules), budgets[place])
        for place, part in enumerate(reduction.parts)
    }
    known: list[list[Result]] = [[] for _ in budgets]
    while open_listings:
        for place, listing in list(open_listings.items()):
            budgets[place].deadline = budget.deadline
            if result := next(listing, None):
                known[place].append(result)
                yield from map(list, product(*known[:place], [result], *known[place + 1 :]))
                continue
            budget.cuts += budgets[place].cuts
            del open_listings[place]
            if not known[place]:
                return
