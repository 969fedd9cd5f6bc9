"""From a counterfactual problem to a result, through the search for ordinary queries."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from idme_asp.kernel.setting import Omitted, Setting
from idme_asp.kernel.step import Refusal
from idme_asp.kernel.worlds.reduction import Reduction, reductions
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem
from idme_asp.refutation.worlds.proof import final_proof, proof_at_open_states
from idme_asp.result import Result, Status


def counterfactual_result(
    problem: Problem, rules: frozenset[str], omitted: Omitted | None, search: Callable[[Setting], Result]
) -> Result:
    """The formula of the first reduction whose parts all have one. One without conditions wins."""
    known: dict[tuple[bool, Distribution], Result] = {}
    failures: list[tuple[Reduction, Result]] = []
    conditional, proof = None, cache(lambda: final_proof(problem))
    for reduction in reductions(problem, omitted):
        # A proof costs little beside a search that fails, so it is tried at the first sign of trouble.
        if conditional and reduction.split or (failures or reduction.split) and not conditional and proof():
            break
        parts = []
        for part in reduction.parts:
            if (key := (bool(reduction.split), part.query)) not in known:
                known[key] = search(reduction.setting(part, rules))
            parts.append(known[key])
            if not known[key].formula:
                failures.append((reduction, known[key]))
                break
        if result := combined(reduction, parts):
            if not result.conditions:
                return result
            conditional = conditional or result
        elif parts[-1].status == Status.TIMEOUT:
            break
    return conditional or _refusal(problem, proof(), failures)


def combined(reduction: Reduction, parts: list[Result]) -> Result | None:
    """None unless each part has a formula, and the kernel accepts them together."""
    try:
        reduced = reduction.verify([part.derivation for part in parts if part.derivation])
    except Refusal:
        return None
    is_conditional = any(part.status == Status.IDENTIFIED_IF for part in parts)
    status = Status.IDENTIFIED_IF if is_conditional else Status.IDENTIFIED
    return Result(reduction.problem, status, reduced.formula, reduced=reduced)


def _refusal(problem: Problem, proof: str | None, failures: list[tuple[Reduction, Result]]) -> Result:
    if proof:
        return Result(problem, Status.NOT_IDENTIFIABLE, reason=proof, rules_out_conditions=True)
    for reduction, part in failures:
        if part.status == Status.TIMEOUT:
            return replace(part, problem=problem)
        if reduction.is_one_query and part.status == Status.NOT_IDENTIFIABLE:
            return replace(
                part, problem=problem, reason=f"The query equals {part.problem.query}. {part.reason}"
            )
    if proof := proof_at_open_states(problem):
        return Result(problem, Status.NOT_IDENTIFIABLE, reason=proof)
    lacking = dict.fromkeys(str(part.problem.query) for reduction, part in failures if not reduction.split)
    reasons = ["The search found no formula."]
    reasons += [f"It needed one for {' or for '.join(lacking)}."] * bool(lacking)
    was_cut = any(part.was_cut for _, part in failures)
    return Result(problem, Status.NOT_FOUND, reason=" ".join(reasons), was_cut=was_cut)
