"""Error rates of a hidden variable, which data can fix only up to the order of its states.

Reordering the states of a variable that no source and no query mentions gives another model of the graph with
the same sources and the same query. So the computed table is the true one in some such model, provided that a
derivation computes only one table of this kind for each hidden variable.
"""

from typing import NamedTuple

from idme_asp.errors import TooLargeError
from idme_asp.kernel.matrices import under_rank_condition
from idme_asp.kernel.pins import on_term, pinned
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.splits import whole_of
from idme_asp.kernel.step import Step, following, in_order
from idme_asp.problem.bits import members
from idme_asp.problem.term import Term, c_factors, canon, free

RELABELLING = ("eigen", "cycle", "match")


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
    if not (layers := _layers(setting, premises[0], link, rows, columns)):
        return None
    _, _, context, probes, factors, divisors = layers
    if any(part & columns and part & context for part in factors + divisors) or not any(
        part & link and part & context and part & probes for part in factors
    ):
        return None
    return _rates_step(setting, "cycle", premises, (link, rows, columns), layers)


def match(setting: Setting, premises: tuple[Step, ...], link: int, rows: int, columns: int) -> Step | None:
    """Premise: P(W,Z,S|T) = Σ_U P(W|U,S) D(U,S,T) G(U,S,Z), where P(U|T) does not depend on T.

    Within each stratum S these are three views, which give P(W|U,s) in an order of its own. Only orders that
    agree make P(U,S|T) add up to the same at each T. Side: the rest of the premise, D·G.
    """
    if not (layers := _layers(setting, premises[0], link, rows, columns)):
        return None
    graph, (_, rest, context, probes, factors, divisors) = setting.graph, layers
    if (
        rest.outcomes != link | context | columns
        or probes & free(graph, canon(graph, link, rest.conditions, rest.variables))
        or any(part & columns and part & probes for part in factors + divisors)
        or not any(part & link and part & context and part & probes for part in factors)
    ):
        return None
    step = _rates_step(setting, "match", premises, (link, rows, columns), layers)
    weights = canon(graph, link | context, rest.conditions, rest.variables)
    return step if step and _has_one_matching(setting, weights, link, context, probes) else None


class _Layers(NamedTuple):
    """A term as the rates of its rows times the rest, with the free variables of each c-factor of that."""

    rates: Term
    rest: Term
    context: int
    probes: int
    factors: list[int]
    divisors: list[int]


def _layers(setting: Setting, whole: Step, link: int, rows: int, columns: int) -> _Layers | None:
    graph = setting.graph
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
    if columns & ~(usable & ~context) or free(graph, rates) & ~fixed != rows | link | context:
        return None
    factors, divisors = (
        [free(graph, factor) for factor in c_factors(graph, term)]
        for term in (rest, canon(graph, rest.conditions, 0, rest.variables))
    )
    return _Layers(rates, rest, context, usable & ~context & ~columns, factors, divisors)


def _rates_step(
    setting: Setting, rule: str, premises: tuple[Step, ...], arguments: tuple[int, int, int], layers: _Layers
) -> Step | None:
    (whole,), (link, rows, columns) = premises, arguments
    pins = on_term(setting.graph, whole.pins, layers.rates)
    step = following(rule, layers.rates, pins, premises, arguments, sides=(layers.rest,))
    step.assumptions += 2
    return under_rank_condition(setting, step, Matrix(whole.term, rows, columns, link))


def _has_one_matching(setting: Setting, weights: Term, link: int, context: int, probes: int) -> bool:
    """Whether, in some model, the eigenvalues differ in each stratum, and no other orders add up."""
    from idme_asp.models.exact import PRIME, ModularModel, reciprocals
    from idme_asp.numeric.bases import can_match, matchings

    strata, rank = setting.ranks.states(context), setting.ranks.states(link)
    if not can_match(strata, rank):
        return False
    try:
        model = ModularModel(setting.graph, [weights], probes, setting.ranks.sizes, rank)
        table = model.values(weights, members(context) + members(link) + members(probes))
    except TooLargeError:
        return False
    table = table.reshape(strata, rank, -1)
    eigenvalues = table * reciprocals(table[..., :1]) % PRIME
    totals = table[[[stratum] for stratum in range(strata)], matchings(strata, rank)].sum(axis=1) % PRIME
    return (
        all(len({*map(tuple, stratum)}) == rank for stratum in eigenvalues)
        and (totals == totals[..., :1]).all(axis=(1, 2)).sum() == 1
    )


def _is_hidden_link(setting: Setting, term: Term, link: int) -> bool:
    return link.bit_count() == 1 and not link & (setting.mentioned | ~term.summed)


def is_labelled_once(last: Step) -> bool:
    links = [step.link for step in in_order(last) if step.rule in RELABELLING]
    return len(links) == len(set(links))
