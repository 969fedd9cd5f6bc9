"""Why a counterfactual query has no formula, in plain words."""

from idme_asp.kernel.worlds.factors import Responses
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.names import quoted
from idme_asp.problem.problem import Problem
from idme_asp.problem.worlds import Kind, Value
from idme_asp.refutation.worlds.changes import Change, Coupling, Hedge, Mismatch


def reason_for(problem: Problem, change: Change, responses: Responses) -> str:
    match change:
        case Coupling():
            return _two_worlds(problem, change, responses)
        case Mismatch():
            return _confounded_worlds(problem, change)
        case Hedge():
            return _missing_factor(problem, change)


def _two_worlds(problem: Problem, change: Coupling, responses: Responses) -> str:
    name, (first, second) = quoted(change.first.variable), change
    a, b = next(pair for pair in zip(first.inputs, second.inputs, strict=True) if pair[0] != pair[1])
    own = {response.value for response in responses}
    worlds = f"{_under(problem, a, a in own)} and {_under(problem, b, b in own)}"
    lines = [f"The query needs {name} in two worlds at once: {worlds}."]
    if first.value.kind == second.value.kind == Kind.SUMMED:
        lines.append(f"The paths that it sets apart both pass through {name}, a recanting witness.")
    lines.append(
        f"No study shows {name} both ways in one individual, so models that agree on every experiment differ "
        "on the query. It can still be bounded."
    )
    return " ".join(lines)


def _confounded_worlds(problem: Problem, change: Mismatch) -> str:
    chain, setting, other = change
    first, last, cause = quoted(chain[0]), quoted(chain[-1]), quoted(setting.variable)
    is_own = chain[-1] == setting.variable
    second = f"the value that {cause} takes by itself" if is_own else f"{last} {_under(problem, other)}"
    reason = (
        f"The query needs {first} {_under(problem, setting)} together with {second}, and the two are "
        f"confounded ({' <-> '.join(map(quoted, chain))}). No study shows both in one individual, so models "
        "that agree on every experiment differ on the query."
    )
    if is_own and setting.variable not in problem.states:
        reason += (
            f" This takes {cause} to have three states or more. If it has two, declare that: an experiment "
            "and an observational study together may then give a formula."
        )
    return reason


def _under(problem: Problem, value: Value, is_own: bool = False) -> str:
    name = quoted(value.variable)
    if value.kind == Kind.SUMMED:
        return f"with {name} left to its causes"
    return f"with {name}={quoted(value.label)}" if is_own else f"under {name}={quoted(value.label)}"


def _missing_factor(problem: Problem, change: Hedge) -> str:
    graph, district = problem.graph, change.district
    factor = Distribution(graph.named(district), (), graph.named(graph.parents[district] & ~district))
    needed = _listed(problem, district)
    lines = [f"The query needs the c-factor {factor}, and no source gives it."]
    hedged = [(source, hedge) for source, hedge in zip(problem.sources, change.hedges, strict=True) if hedge]
    lines += [
        f"In {source} it lies in the hedge {_listed(problem, hedge)}: these variables are joined by "
        f"bidirected edges, and all are ancestors of {needed}."
        for source, hedge in hedged
    ]
    if len(hedged) < len(problem.sources):
        which = "Each other source" if hedged else "Each source"
        lines.append(f"{which} intervenes on a variable of {needed}, or does not depend on its mechanism.")
    return " ".join(lines)


def _listed(problem: Problem, variables: int) -> str:
    return "{" + ", ".join(problem.graph.named(variables)) + "}"
