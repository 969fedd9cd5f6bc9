"""Error rates of a hidden variable, which data can fix only up to the order of its states.

Reordering the states of a variable that no source and no query mentions gives another model of the graph with
the same sources and the same query. So the computed table is the true one in some such model, provided that a
derivation computes only one table of this kind for each hidden variable.
"""

from idme_asp.problem.term import Term, c_factors, canon, free
from idme_asp.rules.matrices import under_rank_condition
from idme_asp.rules.pins import on_term, pinned
from idme_asp.rules.rank import Matrix
from idme_asp.rules.setting import Setting
from idme_asp.rules.splits import whole_of
from idme_asp.rules.step import Step, following, in_order


def eigen(setting: Setting, premises: tuple[Step, ...], link: int) -> Step | None:
    """Premises: P(W,Y|Z) and its margin P(W|Z), where W, Y and Z are independent given the hidden link U.

    Then P(W,y|Z) P(W|Z)⁺ = P(W|U) diag P(y|U) P(W|U)⁺, whose eigenvectors give P(W|U) (Kuroki and Pearl
    2014). Sides: P(Y|U) and P(U|Z).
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
        or not _is_hidden_link(setting, joint, link)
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


def cycle(setting: Setting, premises: tuple[Step, ...], link: int, rows: int, columns: int) -> Step | None:
    """Premise: a term that is Σ_U P(W|U,S) D(U,S,T) G(U,Z,T), with W as the rows and Z as the columns.

    Around a cycle of two values of S and two of T, the matrices multiply to P(W|U,s) diag P(W|U,s)⁺. Its
    eigenvectors give P(W|U,S) at one value of S, and the matrices carry their order to the others.
    Side: the rest of the premise, D·G.
    """
    graph, (whole,) = setting.graph, premises
    (outcomes, given, _), active, fixed = whole.term, whole.term.variables, pinned(graph, whole.pins)
    if (
        "eigen" not in setting.rules
        or not _is_hidden_link(setting, whole.term, link)
        or rows & ~outcomes
        or fixed & outcomes
    ):
        return None
    rates = canon(graph, rows, given | link | outcomes & ~rows, active)
    rest = canon(graph, outcomes & ~rows | link, given, active)
    usable = free(graph, whole.term) & ~fixed & ~rows
    context = free(graph, rates) & usable
    probes = usable & ~context & ~columns
    factors = [free(graph, factor) for factor in c_factors(graph, rest)]
    divisors = [free(graph, f) for f in c_factors(graph, canon(graph, rest.conditions, 0, rest.variables))]
    if (
        columns & ~(usable & ~context)
        or free(graph, rates) & ~fixed != rows | link | context
        or any(part & columns and part & context for part in factors + divisors)
        or not any(part & link and part & context and part & probes for part in factors)
    ):
        return None
    step = following(
        "cycle", rates, on_term(graph, whole.pins, rates), premises, (link, rows, columns), sides=(rest,)
    )
    step.assumptions += 2
    return under_rank_condition(setting, step, Matrix(whole.term, rows, columns, link))


def _is_hidden_link(setting: Setting, term: Term, link: int) -> bool:
    return link.bit_count() == 1 and not link & (setting.mentioned | ~term.summed)


def is_labelled_once(last: Step) -> bool:
    links = [step.link for step in in_order(last) if step.rule in ("eigen", "cycle")]
    return len(links) == len(set(links))
