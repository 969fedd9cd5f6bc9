"""The first kind of proof that no formula exists.

Pretend that each source gave the joint distribution of all its variables, hidden ones too. If Tian's
algorithm still gets some c-factor of the query from none of them, no formula of any kind exists.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import NamedTuple

from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import Term, c_factors, canon, distribution_of
from idme_asp.problem.tian import narrow, succeeded


class Obstacle(NamedTuple):
    factor: Term
    hedges: dict[int, int]  # for each source that has the factor's variables, what they cannot be cut free of
    hidden: int


def obstacle(
    graph: Graph, goal: Term, spans: list[int], hidden: int, check_time: Callable[[], None]
) -> Obstacle | None:
    """A c-factor of the query that none of the sources with these variables gives.

    With `hidden`, those variables stay unobserved, and only formulas that hold at any number of states are
    ruled out.
    """
    conditions, variables = goal.conditions, goal.variables
    if conditions:
        # Even with the distribution of the conditions thrown in, the joint would have to follow.
        spans = [*spans, canon(graph, conditions, 0, variables).variables]
    for factor in c_factors(graph, Term(variables & ~hidden, 0, variables & hidden)):
        target, hedges = factor.variables, {}
        for number, span in enumerate(spans):
            if target & span != target:
                continue
            check_time()
            levels = narrow(graph, Term(span & ~hidden, 0, span & hidden), target)
            if succeeded(levels, target):
                break
            hedges[number] = levels[-1].variables
        else:
            return Obstacle(factor, hedges, hidden)
    return None


def hedge_reason(problem: Problem, found: Obstacle) -> str:
    graph, sources = problem.graph, problem.sources
    needed = _listed(graph, found.factor.variables)
    lines = [f"The query needs the c-factor {distribution_of(graph, found.factor)}, and no source gives it."]
    hedged = [(source, found.hedges[at]) for at, source in enumerate(sources) if at in found.hedges]
    lines += [
        f"In {source} it lies in the hedge {_listed(graph, hedge)}: these variables are joined by bidirected "
        f"edges, and all are ancestors of {needed}."
        for source, hedge in hedged
    ]
    if len(hedged) < len(sources):
        which = "Each other source" if hedged else "Each source"
        lines.append(f"{which} intervenes on a variable of {needed}, or does not depend on its mechanism.")
    return " ".join(lines)


def hidden_reason(graph: Graph, found: Obstacle, *, undeclared: bool = False) -> str:
    blamed = found.hidden & (found.factor.variables | reduce(or_, found.hedges.values(), 0))
    cause = (
        f"No distribution names {_listed(graph, blamed)}, which is therefore hidden. So do-calculus "
        f"cannot give the c-factor {distribution_of(graph, found.factor)}"
    )
    if undeclared:
        return f"{cause}. Its states are not declared, and no formula holds for every number of them."
    return f"{cause}, and any formula would need a rank condition."


def _listed(graph: Graph, variables: int) -> str:
    return "{" + ", ".join(graph.named(variables)) + "}"
