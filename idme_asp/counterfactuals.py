"""From a counterfactual problem to a result, through the search for ordinary queries."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from idme_asp.kernel.setting import Omitted, Setting
from idme_asp.kernel.step import Refusal
from idme_asp.kernel.worlds.reduction import Reduction, reductions
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.problem import Problem
from idme_asp.refutation.worlds.proof import Proof, final_proof, proof_at_open_states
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


def _refusal(problem: Problem, proof: Proof | None, failures: list[tuple[Reduction, Result]]) -> Result:
    if proof:
        return _refuted(problem, proof, rules_out_conditions=True)
    for reduction, part in failures:
        if part.status == Status.TIMEOUT:
            return replace(part, problem=problem)
        if reduction.is_one_query:
            reason = f"The query equals {part.problem.query}. {part.reason}"
            return replace(part, problem=problem, reason=reason, lacking=part.problem)
    if proof := proof_at_open_states(problem):
        return _refuted(problem, proof, rules_out_conditions=False)
    needed = [part for reduction, part in failures if not reduction.split]
    lacking = needed[-1].problem if needed else None
    # A part that may have a formula would give the query one.
    if all(part.status == Status.NOT_IDENTIFIABLE for part in needed):
        from idme_asp.refutation.worlds.gradients import counterfactual_verdict

        if (verdict := counterfactual_verdict(problem)) and not verdict.allows_formula:
            found = _refuted(problem, Proof(verdict.reason), rules_out_conditions=verdict.proves_no_formula)
            return replace(found, lacking=lacking)
    queries = " or for ".join(dict.fromkeys(str(part.problem.query) for part in needed))
    reason = "The search found no formula." + f" It needed one for {queries}." * bool(needed)
    was_cut = any(part.was_cut for _, part in failures)
    return Result(problem, Status.NOT_FOUND, reason=reason, was_cut=was_cut, lacking=lacking)


def _refuted(problem: Problem, proof: Proof, *, rules_out_conditions: bool) -> Result:
    named = named_in((*problem.sources, problem.query))
    is_plain = proof.lacking and all(name in named for name in proof.lacking.variables)
    return Result(
        problem,
        Status.NOT_IDENTIFIABLE,
        reason=proof.reason,
        rules_out_conditions=rules_out_conditions,
        lacking=replace(problem, query=proof.lacking) if proof.lacking and is_plain else None,
    )
