"""Error rates of a hidden variable, which data can fix only up to the order of its states.

Reordering the states of a variable that no source and no query mentions gives another model of the graph with
the same sources and the same query. So the computed table is the true one in some such model, provided that a
derivation computes only one table of this kind for each hidden variable.
"""

from idme_asp.problem.term import canon, free
from idme_asp.rules.matrices import under_rank_condition
from idme_asp.rules.pins import pinned
from idme_asp.rules.rank import Matrix
from idme_asp.rules.setting import Setting
from idme_asp.rules.splits import whole_of
from idme_asp.rules.step import Step, following, in_order


def eigen(setting: Setting, premises: tuple[Step, ...], link: int) -> Step | None:
    """Premises: P(W,Y|Z) and its margin P(W|Z), where W, Y and Z are independent given the hidden link U.

    Then P(W,y|Z) P(W|Z)⁺ = P(W|U) diag P(y|U) P(W|U)⁺, whose eigenvectors give P(W|U) (Kuroki and Pearl 2014).
    Sides: P(Y|U) and P(U|Z).
    """
    graph, (joint, matrix) = setting.graph, (premise.term for premise in premises)
    rows, probes, given, active = (
        matrix.outcomes,
        joint.outcomes & ~matrix.outcomes,
        joint.conditions,
        joint.variables,
    )
    if (
        "eigen" not in setting.rules
        or link.bit_count() != 1
        or link & ~joint.summed
        or link & setting.mentioned
        or not probes
        or rows & ~joint.outcomes
        or premises[0].pins != premises[1].pins
    ):
        return None
    rates = canon(graph, rows, given | link | probes, active)
    probe, weights = canon(graph, probes, given | link, active), canon(graph, link, given, active)
    if (
        free(graph, rates) != rows | link
        or not link & free(graph, probe)
        or whole_of(graph, rates, weights, link) != matrix
    ):
        return None
    fixed = pinned(graph, premises[0].pins)
    if fixed & joint.outcomes:
        return None
    columns = free(graph, matrix) & ~rows & ~free(graph, probe) & ~fixed
    step = following("eigen", rates, (), premises, (link,), sides=(probe, weights))
    step.assumptions += 1  # the eigenvalues must differ
    return under_rank_condition(setting, step, Matrix(matrix, rows, columns, link))


def is_labelled_once(last: Step) -> bool:
    links = [step.link for step in in_order(last) if step.rule == "eigen"]
    return len(links) == len(set(links))
