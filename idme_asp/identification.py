"""From a problem to a result."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from idme_asp.errors import InputError
from idme_asp.kernel.expression import formula_of
from idme_asp.kernel.matrices import conditions_are_consistent
from idme_asp.kernel.names import checked_rules
from idme_asp.kernel.relabelled import is_labelled_once
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.problem.problem import Problem, make_problem
from idme_asp.result import Result, Status
from idme_asp.search.clock import Clock, OutOfTime
from idme_asp.search.driver import NoFormula, Search


def identify(
    graph: Any,
    data: str | Sequence[str] | None = None,
    query: str | None = None,
    states: Mapping[str, int] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
) -> Result:
    """Find a formula for `query` in terms of the distributions in `data`, or say why there is none.

    `graph` is text such as "x -> y; x <-> y", the path of a graph file, or a networkx or y0 graph. `states`
    declares numbers of states. `rules` names the rules to use beyond do-calculus; None means all. `missing`
    maps each indicator to the variable that it records. Bad input raises `InputError`.
    """
    return solve(make_problem(graph, data, query, states, missing), rules, time_limit)


def solve(
    problem: Problem, rules: Iterable[str] | None = None, time_limit: float = 60, *, closure: bool = True
) -> Result:
    """`identify` for a checked problem. Without `closure`, the search ends after factorization and cover."""
    return searched(Setting(problem, checked_rules(rules)), time_limit, closure=closure)


def searched(setting: Setting, time_limit: float, *, closure: bool = True) -> Result:
    problem, clock = setting.problem, clock_for(time_limit)
    try:
        with clock.interrupt_deferred():
            outcome = (search := Search(setting, clock, closure=closure)).run()
            if isinstance(outcome, Step) and not conditions_are_consistent(setting, outcome):
                setting.ranks.fix_undeclared()
                outcome = (search := Search(setting, clock, closure=closure)).run()
    except OutOfTime:
        return Result(problem, Status.TIMEOUT, reason=f"The time limit of {time_limit:g} s ended the search.")
    if isinstance(outcome, NoFormula):
        return Result(
            problem, Status.NOT_IDENTIFIABLE if outcome.is_proved else Status.NOT_FOUND, reason=outcome.reason
        )
    return result_of(search.setting, outcome)


def result_of(setting: Setting, last: Step, *, shorten: bool = True) -> Result:
    if (
        last.term != setting.goal
        or last.unknowns
        or not is_labelled_once(last)
        or not setting.goal_pins.issuperset(last.pins)
    ):
        raise AssertionError("the derivation does not end in the query")
    status = Status.IDENTIFIED_IF if last.assumptions else Status.IDENTIFIED
    return Result(setting.problem, status, formula_of(setting, last, shorten=shorten), last)


def clock_for(time_limit: float) -> Clock:
    if not isinstance(time_limit, Real) or not time_limit > 0:
        raise InputError(f"time limit: expected a positive number of seconds, but got {time_limit!r}")
    return Clock(float(time_limit))
