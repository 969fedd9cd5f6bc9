"""From a problem to a result."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from idme_asp.kernel.rulebook import checked_rules
from idme_asp.kernel.setting import Omitted, Setting
from idme_asp.kernel.step import Refusal
from idme_asp.kernel.verify import Verifier
from idme_asp.problem.problem import Problem, make_problem
from idme_asp.result import Result, Status
from idme_asp.search.avoiding import omitted_by, remaining, setting_without
from idme_asp.search.budget import Budget, OutOfTime
from idme_asp.search.engine import Proposal, Strategy, proposals
from idme_asp.search.state import Prospects, Search
from idme_asp.search.strategies import BY_COVER, STRATEGIES, WITH_ALL_PROXIES
from idme_asp.search.studies.backdoor import designs


def identify(
    graph: Any,
    data: str | Sequence[str] | None = None,
    query: str | None = None,
    states: Mapping[str, int | str] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
    *,
    effort: float = 1,
) -> Result:
    """Find a formula for `query` in terms of the distributions in `data`, or say why there is none.

    `graph` is text such as "x -> y; x <-> y", the path of a graph file, or a networkx or y0 graph. `states`
    declares numbers of states. `rules` names the rules to use beyond do-calculus; None means all. `missing`
    maps each indicator to the variable that it records. `effort` scales the work that the search may do.
    Bad input raises `InputError`.
    """
    budget = Budget(time_limit, effort)
    return result_for(make_problem(graph, data, query, states, missing), checked_rules(rules), budget)


def solve(
    problem: Problem,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    *,
    effort: float = 1,
    avoid: Iterable[str] = (),
    closure: bool = True,
    all_proxies: bool = False,
) -> Result:
    """`identify` for a checked problem. Without `closure`, the search ends after factorization and cover.

    With `all_proxies`, a matrix of proxies takes in all that are valid, and not as few as will do.
    """
    budget = Budget(time_limit, effort)
    strategies = WITH_ALL_PROXIES if all_proxies else STRATEGIES if closure else BY_COVER
    return result_for(problem, checked_rules(rules), budget, strategies, omitted_by(problem, avoid))


def result_for(
    problem: Problem,
    rules: frozenset[str],
    budget: Budget,
    strategies: Sequence[Strategy] = STRATEGIES,
    omitted: Omitted | None = None,
) -> Result:
    """The first result for a query of any kind. A counterfactual one is reduced to ordinary ones."""
    if problem.query.counterfactuals:
        from idme_asp.counterfactuals import counterfactual_result

        search = partial(first_result, budget=budget, strategies=strategies)
        result = counterfactual_result(problem, rules, omitted, search)
    else:
        result = first_result(Setting(problem, rules, omitted), budget, strategies)
    if omitted and result.status == Status.NOT_FOUND:
        reason = result.reason.replace("no formula", "no formula without what is to be avoided", 1)
        return replace(
            result, reason=reason, avoided=True, lacking=remaining(result.lacking or problem, omitted)
        )
    return result


def adjusted_by(problem: Problem, covariates: Iterable[str], avoid: Iterable[str] = ()) -> Result | None:
    """The adjustment formula for exactly these covariates, if they are a valid set that the sources have."""
    if problem.query.counterfactuals:
        return None
    setting, names = setting_without(problem, frozenset(), avoid), set(covariates)
    if not names <= setting.graph.bit.keys():
        return None
    wanted = setting.graph.mask(names)
    steps = (
        (design.adjusted(setting, wanted) for design in designs(setting) if not wanted & ~design.available)
        if wanted
        else [Search(setting, Budget()).pool.read(setting.goal, setting.goal_pins)]
    )
    return next(verified((Proposal(setting, step) for step in steps if step), Budget(), shorten=False), None)


def first_result(setting: Setting, budget: Budget, strategies: Sequence[Strategy] = STRATEGIES) -> Result:
    budget.cuts = 0
    try:
        with budget.interrupt_deferred(), _collector_paused():
            return _outcome(Search(setting, budget, Prospects(proves=not setting.omitted)), strategies)
    except OutOfTime:
        reason = f"The time limit of {budget.time_limit:g} s ended the search."
        return Result(setting.problem, Status.TIMEOUT, reason=reason)


def _outcome(search: Search, strategies: Sequence[Strategy]) -> Result:
    if result := _first_verified(search, strategies):
        return result
    setting, problem, prospects = search.setting, search.setting.problem, search.prospects
    if prospects.refutation and prospects.proves:
        reason, is_final = prospects.refutation
        return Result(problem, Status.NOT_IDENTIFIABLE, reason=reason, rules_out_conditions=is_final)
    if setting.omitted:
        whole = first_result(Setting(problem, setting.rules), search.budget.part(), BY_COVER)
        if whole.rules_out_conditions:
            return whole
    cut = ["It stopped at its bound on work, before it had tried everything."] * search.was_cut
    reason = " ".join(["The search found no formula.", *cut, *prospects.notes * prospects.proves])
    return Result(problem, Status.NOT_FOUND, reason=reason, was_cut=search.was_cut)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A search makes many small objects and frees few, and scans for cycles take a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _first_verified(search: Search, strategies: Sequence[Strategy]) -> Result | None:
    setting = search.setting
    for proposal in proposals(search, strategies):
        if result := next(verified([proposal], search.budget), None):
            return result
        if setting.ranks.undeclared:
            # Its conditions have asked for numbers of states that contradict each other.
            setting.ranks.fix_undeclared()
            return _first_verified(Search(setting, search.budget), strategies)
    return None


def verified(found: Iterable[Proposal], budget: Budget, *, shorten: bool = True) -> Iterator[Result]:
    """A result for each proposal that the kernel accepts. There is no other way to a formula."""
    for setting, group in groupby(found, itemgetter(0)):
        verifier = Verifier(setting, shorten=shorten, check_time=budget.check_time)
        for _, last in group:
            try:
                derivation = verifier.verify(last)
            except Refusal:
                continue
            status = Status.IDENTIFIED_IF if derivation.last.assumptions else Status.IDENTIFIED
            yield Result(setting.problem, status, derivation.formula, derivation)
