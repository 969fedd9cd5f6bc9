"""Why a counterfactual query has no formula, in plain words."""

from idme_asp.kernel.worlds.factors import Responses
from idme_asp.problem.names import quoted
from idme_asp.problem.problem import Problem
from idme_asp.problem.worlds import Kind, Value
from idme_asp.refutation.hedges import hedge_reason
from idme_asp.refutation.worlds.changes import Change, Coupling, Hedge, Mismatch


def reason_for(problem: Problem, change: Change, responses: Responses) -> str:
    match change:
        case Coupling():
            return _two_worlds(change, responses)
        case Mismatch():
            return _confounded_worlds(problem, change)
        case Hedge():
            return hedge_reason(problem, change.obstacle)


def _two_worlds(change: Coupling, responses: Responses) -> str:
    name, (first, second) = quoted(change.first.variable), change
    a, b = next(pair for pair in zip(first.inputs, second.inputs, strict=True) if pair[0] != pair[1])
    own = {response.value for response in responses}
    worlds = f"{_under(a, a in own)} and {_under(b, b in own)}"
    lines = [f"The query needs {name} in two worlds at once: {worlds}."]
    is_witness = first.value.kind == second.value.kind == Kind.SUMMED
    if is_witness:
        lines.append(f"The paths that it sets apart both pass through {name}, a recanting witness.")
    lines.append(
        f"No study shows {name} both ways in one individual, so models that agree on every experiment differ "
        "on the query."
    )
    return " ".join(lines + [f"Counting {name} among the mediators would keep it in one world."] * is_witness)


def _confounded_worlds(problem: Problem, change: Mismatch) -> str:
    chain, setting, other = change
    first, last, cause = quoted(chain[0]), quoted(chain[-1]), quoted(setting.variable)
    is_own = chain[-1] == setting.variable
    second = f"the value that {cause} takes by itself" if is_own else f"{last} {_under(other)}"
    reason = (
        f"The query needs {first} {_under(setting)} together with {second}, and the two are "
        f"confounded ({' <-> '.join(map(quoted, chain))}). No study shows both in one individual, so models "
        "that agree on every experiment differ on the query."
    )
    if is_own and setting.variable not in (*problem.states, *problem.continuous):
        reason += (
            f" This takes {cause} to have three states or more. If it has two, declare that: an experiment "
            "and an observational study together may then give a formula."
        )
    return reason


def _under(value: Value, is_own: bool = False) -> str:
    name = quoted(value.variable)
    if value.kind == Kind.SUMMED:
        return f"with {name} left to its causes"
    return f"with {name}={quoted(value.label)}" if is_own else f"under {name}={quoted(value.label)}"
