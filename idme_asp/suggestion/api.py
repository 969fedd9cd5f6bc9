"""From a problem to suggestions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from idme_asp.identification import result_for
from idme_asp.kernel.rulebook import checked_rules
from idme_asp.kernel.setting import Setting
from idme_asp.listing.formulas import check_count
from idme_asp.problem.problem import Problem, make_problem
from idme_asp.search.budget import Budget, OutOfTime
from idme_asp.suggestion.candidates import Candidates
from idme_asp.suggestion.costs import Costs
from idme_asp.suggestion.counterfactuals import candidates_for_parts
from idme_asp.suggestion.search import Suggester
from idme_asp.suggestion.suggestions import Suggestions

USUAL_LIMIT = 10


def suggest(
    graph: Any,
    data: str | Sequence[str] | None = None,
    query: str | None = None,
    states: Mapping[str, int | str] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
    *,
    costs: Mapping[str, float] | None = None,
    exclude: Iterable[str] = (),
    apart: Mapping[str, Iterable[str]] | None = None,
    limit: int | None = USUAL_LIMIT,
    effort: float = 1,
) -> Suggestions:
    """The cheapest additions to `data` with which `identify` finds a formula for `query`.

    An addition is of the kind "measure", "census", "validation" or "experiment". `costs` maps a kind, or a
    kind and a variable such as "measure:u", to a number. `exclude` lists such keys, and variables that no
    addition may name. `apart={"u": ["x", "y"]}` says that no study can have u with x or y.
    """
    budget = Budget(time_limit, effort)
    problem = make_problem(graph, data, query, states, missing)
    return suggestions_for(problem, Costs(problem.graph, costs, exclude, apart), rules, budget, limit)


def suggestions_for(
    problem: Problem, costs: Costs, rules: Iterable[str] | None, budget: Budget, limit: int | None
) -> Suggestions:
    check_count(limit)
    rules = checked_rules(rules)
    result = result_for(problem, rules, budget)
    if result.formula:
        return Suggestions([], result, True, "The query has a formula already.")
    suggester, complete = Suggester(problem, rules, budget, limit), True
    try:
        if problem.query.counterfactuals:
            suggester.run(candidates_for_parts(problem, rules, costs, budget), costs)
        else:
            suggester.run(list(Candidates(Setting(problem, rules), costs, budget)), costs)
    except OutOfTime:
        complete = False
    found = suggester.best[:limit]
    if not complete:
        note = f"The time limit of {budget.time_limit:g} s cut the search; there may be cheaper suggestions."
    elif suggester.was_cut:
        note = "The bound on work left some additions untried; a higher effort may find more."
    elif not found:
        note = "The search found no additions that give a formula."
    elif len(found) == limit:
        note = "The search found nothing cheaper; a higher limit may show more."
    else:
        note = "The search found no other single addition that is enough, and no cheaper combination."
    return Suggestions(found, result, complete, note)
