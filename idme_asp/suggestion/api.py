"""From a problem to suggestions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from idme_asp.identification import clock_for, solve
from idme_asp.kernel.names import checked_rules
from idme_asp.kernel.setting import Setting
from idme_asp.listing.formulas import check_count
from idme_asp.problem.problem import Problem, make_problem
from idme_asp.search.clock import OutOfTime
from idme_asp.suggestion.budget import Budget
from idme_asp.suggestion.candidates import Candidates
from idme_asp.suggestion.search import Suggester
from idme_asp.suggestion.suggestions import Suggestions

USUAL_LIMIT = 10


def suggest(
    graph: Any,
    data: str | Sequence[str] | None = None,
    query: str | None = None,
    states: Mapping[str, int] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
    *,
    costs: Mapping[str, float] | None = None,
    exclude: Iterable[str] = (),
    apart: Mapping[str, Iterable[str]] | None = None,
    limit: int | None = USUAL_LIMIT,
) -> Suggestions:
    """The cheapest additions to `data` with which `identify` finds a formula for `query`.

    An addition is of the kind "measure", "census", "validation" or "experiment". `costs` maps a kind, or a
    kind and a variable such as "measure:u", to a number. `exclude` lists such keys, and variables that no
    addition may name. `apart={"u": ["x", "y"]}` says that no study can have u with x or y.
    """
    problem = make_problem(graph, data, query, states, missing)
    return suggestions_for(problem, Budget(problem.graph, costs, exclude, apart), rules, time_limit, limit)


def suggestions_for(
    problem: Problem, budget: Budget, rules: Iterable[str] | None, time_limit: float, limit: int | None
) -> Suggestions:
    check_count(limit)
    chosen_rules, clock = checked_rules(rules), clock_for(time_limit)
    result = solve(problem, chosen_rules, time_limit)
    if result.formula:
        return Suggestions([], result, True, "The query has a formula already.")
    suggester, complete = Suggester(problem, chosen_rules, clock, limit), True
    try:
        suggester.run(list(Candidates(Setting(problem, chosen_rules), budget, clock)), budget)
    except OutOfTime:
        complete = False
    found = suggester.best[:limit]
    if not complete:
        note = f"The time limit of {time_limit:g} s cut the search; there may be cheaper suggestions."
    elif not found:
        note = "The search found no additions that give a formula."
    elif len(found) == limit:
        note = "The search found nothing cheaper; a higher limit may show more."
    else:
        note = "The search found no other single addition that is enough, and no cheaper combination."
    return Suggestions(found, result, complete, note)
