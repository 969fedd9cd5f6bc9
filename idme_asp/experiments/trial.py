"""What an experiment finds out about one problem."""

from typing import NamedTuple

from idme_asp.experiments.draft import ProblemDict
from idme_asp.identification import solve
from idme_asp.models.check import formula_fault
from idme_asp.models.random import fits_in_a_model
from idme_asp.problem.files import problem_from_dict
from idme_asp.refutation.jacobian import jacobian_verdict
from idme_asp.result import Status


class RuleSet(NamedTuple):
    rules: tuple[str, ...] | None
    closure: bool = True


RULE_SETS = {
    "GID-PO": RuleSet((), closure=False),
    "do-calculus": RuleSet(()),
    "paper": RuleSet(("intermediary", "invert", "proxy")),
    "all rules": RuleSet(None),
}


class Trial(NamedTuple):
    solved_by: tuple[str, ...]
    possible: bool | None  # whether a formula can exist; None if neither the search nor the test can tell
    missed: bool  # it can, and yet all rules finish without one
    timed_out: bool
    checked: int  # distinct formulas that were compared with the truth
    unchecked: int  # and those whose tables are too large for that
    faults: tuple[str, ...]


def try_problem(keys: ProblemDict, time_limit: float, effort: float = 1) -> Trial:
    problem = problem_from_dict(keys)
    results = {
        name: solve(problem, rules, time_limit, effort=effort, closure=closure)
        for name, (rules, closure) in RULE_SETS.items()
    }
    formulas = {name: result.formula for name, result in results.items() if result.formula}
    statuses = {result.status for result in results.values()}
    verdict = None if problem.query.counterfactuals else jacobian_verdict(problem)
    refuted = any(result.rules_out_conditions for result in results.values())
    refuted |= verdict is not None and verdict.proves_no_formula

    distinct = {formula.expression: name for name, formula in formulas.items()}
    checked = list(distinct.values()) if fits_in_a_model(problem) else []
    faults = [f"{name}: {fault}" for name in checked if (fault := formula_fault(problem, formulas[name]))]
    if formulas and refuted:
        faults.append("there is both a formula and a proof that none exists")
    possible = False if refuted else True if formulas or verdict else None
    return Trial(
        solved_by=tuple(formulas),
        possible=possible,
        missed=bool(possible) and results["all rules"].status == Status.NOT_FOUND,
        timed_out=Status.TIMEOUT in statuses,
        checked=len(checked),
        unchecked=len(distinct) - len(checked),
        faults=tuple(faults),
    )
