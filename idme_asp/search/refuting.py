"""Strategies that end a search early, or narrow it, by showing what no formula can do."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from idme_asp.kernel.setting import Setting
from idme_asp.kernel.views import fully_recorded
from idme_asp.models.states import state_counts
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import canon, term_of
from idme_asp.refutation.hedges import hedge_reason, hidden_reason, obstacle
from idme_asp.search.budget import Budget
from idme_asp.search.state import Refutation, Search

if TYPE_CHECKING:
    from idme_asp.refutation.jacobian import Verdict


def by_hedge(search: Search) -> Iterator[None]:
    setting, budget, prospects = search.setting, search.budget, search.prospects
    graph, problem = setting.graph, setting.problem
    if prospects.proves and problem.missing:
        terms = (term_of(graph, fully_recorded(problem, source)) for source in problem.sources)
    else:
        terms = (canon(graph, v.outcomes, v.conditions, ~v.interventions) for v in setting.views)
    spans = []
    for term in terms:
        budget.check_time()
        spans.append(term.variables)
    hidden = graph.everything & ~setting.mentioned
    if found := obstacle(graph, setting.goal, spans, 0, budget.check_time):
        prospects.refuted(Refutation(hedge_reason(problem, found) if prospects.proves else "", True))
    elif hidden and (found := obstacle(graph, setting.goal, spans, hidden, budget.check_time)):
        prospects.needs_conditions = True
        prospects.notes.append(hidden_reason(graph, found))
        unbounded = hidden & setting.ranks.undeclared
        if unbounded and (found := obstacle(graph, setting.goal, spans, unbounded, budget.check_time)):
            prospects.refuted(Refutation(hidden_reason(graph, found, undeclared=True), False))
    yield None


def by_jacobian(search: Search) -> Iterator[None]:
    setting, prospects = search.setting, search.prospects
    if prospects.sufficient is not None or prospects.needs_more_states:
        return
    problem = _tested_problem(search)
    verdict = _verdict(problem, search.budget)
    if verdict and verdict.allows_formula:
        numbers = (
            range(len(problem.sources)) if problem is setting.problem else [v.source for v in setting.views]
        )
        prospects.sufficient = frozenset(numbers[at] for at in verdict.sufficient)
        prospects.notes.append(verdict.reason)
    elif verdict:
        prospects.needs_more_states = True
        prospects.refuted(Refutation(verdict.reason, not verdict.undeclared))
    yield None


def by_more_states(search: Search) -> Iterator[None]:
    """The Jacobian test again, with a third state for one undeclared variable after another."""
    prospects, graph = search.prospects, search.setting.graph
    if prospects.proves and prospects.sufficient is not None and not prospects.refutation:
        problem = _tested_problem(search)
        counts = state_counts(problem)
        for name in graph.named(search.variables & search.setting.ranks.undeclared):
            assumed = {name: counts[name] + 1}
            verdict = _verdict(replace(problem, states={**problem.states, **assumed}), search.budget)
            if verdict and not verdict.allows_formula:
                reason = replace(verdict, undeclared={**verdict.undeclared, **assumed}).reason
                prospects.refuted(Refutation(reason, False))
                break
    yield None


def _verdict(problem: Problem, budget: Budget) -> "Verdict | None":
    from idme_asp.refutation.jacobian import jacobian_verdict

    return jacobian_verdict(problem, pay=lambda units: budget.affords(units) and budget.spend(units))


def _tested_problem(search: Search) -> Problem:
    """A proof needs the sources with missing data as they stand. Otherwise the setting's are fewer."""
    problem = search.setting.problem
    return problem if search.prospects.proves and problem.missing else _as_problem(search.setting)


def _as_problem(setting: Setting) -> Problem:
    """Each view as a source. Views with pins say no more than the search can take from missing data."""
    graph, ranks = setting.graph, setting.ranks
    sources = (
        Distribution(graph.named(outcomes), graph.named(conditions), graph.named(interventions), pins)
        for _, outcomes, conditions, interventions, pins in setting.views
    )
    states = {
        name: ranks.states(graph.bit[name]) for name in graph.named(graph.everything & ~ranks.undeclared)
    }
    return Problem(graph, tuple(sources), setting.query, states, {})
