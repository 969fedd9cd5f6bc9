"""Error rates of a hidden variable, which data can fix only up to the order of its states.

Reordering the states of a variable that no source and no query mentions gives another model of the graph with
the same sources and the same query. So the computed table is the true one in some such model, provided that a
derivation computes only one table of this kind for each hidden variable. `verify` checks that.
"""

from typing import NamedTuple

from idme_asp.expression.tree import ContextRates, CycleRates, ErrorRates, Expression, MatchedRates
from idme_asp.kernel.pins import pinned
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, Step, require, rule
from idme_asp.problem.term import Term, c_factors, canon, free


@rule(2, switch="eigen", is_conditional=True, relabels=True)
def eigen(setting: Setting, premises: Premises, link: int) -> Conclusion:
    """Premises: P(W,Y|Z) and its margin P(W|Z), where W, Y and Z are independent given the hidden link U.

    Then P(W,y|Z) P(W|Z)⁺ = P(W|U) diag P(y|U) P(W|U)⁺, whose eigenvectors give P(W|U).
    """
    graph, (joint, margin), pins = setting.graph, (premise.term for premise in premises), premises[0].pins
    w, y, given, active = (
        margin.outcomes,
        joint.outcomes & ~margin.outcomes,
        joint.conditions,
        joint.variables,
    )
    _require_hidden_link(setting, premises[0], link, w)
    require(pins == premises[1].pins, "the premises must have the same pins")
    rates = setting.term(w, given | link | y, active)
    on_probe = free(graph, setting.term(y, given | link, active))
    require(free(graph, rates) == w | link, "W must depend on U alone")
    require(link & on_probe, "Y must depend on U")
    weights = setting.term(link, given, active)
    require(margin == setting.whole(rates, weights, link), "the second premise must be P(W|Z)")
    matrix = Matrix(margin, w, free(graph, margin) & ~w & ~on_probe & ~pinned(graph, pins), link)
    return Conclusion(rates, pins, lambda a, b: ErrorRates(a, b, *matrix.named(graph)), matrix, assumptions=1)


@rule(1, switch="eigen", is_conditional=True, relabels=True)
def cycle(setting: Setting, premises: Premises, link: int, rows: int, columns: int) -> Conclusion:
    """Premise: a term that is Σ_U P(W|U,S) D(U,S,T) G(U,Z,T), with W as the rows and Z as the columns.

    Around a cycle of two values of S and two of T, the matrices multiply to P(W|U,s) diag P(W|U,s)⁺. Its
    eigenvectors give P(W|U,S) at one value of S, and the matrices carry their order to the others.
    """
    layers = _layers(setting, premises[0], link, rows, columns, CycleRates)
    require(
        not any(each & columns and each & layers.s for each in layers.scopes), "no factor may join Z and S"
    )
    return layers.conclusion


@rule(1, switch="eigen", is_conditional=True, relabels=True)
def match(setting: Setting, premises: Premises, link: int, rows: int, columns: int) -> Conclusion:
    """Premise: P(W,Z,S|T) = Σ_U P(W|U,S) D(U,S,T) G(U,S,Z), where P(U|T) does not depend on T.

    Within each stratum S these are three views, which give P(W|U,s) in an order of its own. Only orders that
    agree make P(U,S|T) add up to the same at each T.
    """
    graph, whole = setting.graph, premises[0].term
    conclusion, s, t, scopes = _layers(setting, premises[0], link, rows, columns, MatchedRates)
    require(whole.outcomes == rows | s | columns, "the outcomes must be W, S and Z")
    require(not t & free(graph, setting.term(link, whole.conditions, whole.variables)), "U must ignore T")
    require(not any(each & columns and each & t for each in scopes), "no factor may join Z and T")
    weights = canon(graph, link | s, whole.conditions, whole.variables)
    require(_has_one_matching(setting, weights, link, s, t), "in some model just one matching must add up")
    return conclusion


def _require_hidden_link(setting: Setting, whole: Step, link: int, rows: int) -> None:
    outcomes, _, summed = whole.term
    require(link.bit_count() == 1 and link & summed, "the link must be one variable that is summed out")
    require(not link & setting.mentioned, "no source and no query may mention the link")
    require(rows and not rows & ~outcomes, "W must be among the outcomes")
    require(not outcomes & pinned(setting.graph, whole.pins), "a pinned variable cannot be summed over")


class _Layers(NamedTuple):
    conclusion: Conclusion
    s: int
    t: int
    scopes: list[int]  # the free variables of each c-factor of D·G, those of its normalisation too


def _layers(
    setting: Setting, whole: Step, link: int, rows: int, columns: int, node: type[ContextRates]
) -> _Layers:
    """The term as P(W|U,S) times the rest, D·G."""
    graph, (outcomes, given, _), active = setting.graph, whole.term, whole.term.variables
    _require_hidden_link(setting, whole, link, rows)
    rates = setting.term(rows, given | link | outcomes & ~rows, active)
    rest = setting.term(outcomes & ~rows | link, given, active)
    usable = free(graph, whole.term) & ~pinned(graph, whole.pins) & ~rows
    s = usable & free(graph, rates)
    t = usable & ~s & ~columns
    require(link & free(graph, rates), "W must depend on U")
    require(not columns & ~(usable & ~s), "Z must be free in the premise, and not in P(W|U,S)")
    scopes = [free(graph, factor) for factor in setting.c_factors(rest)]
    require(any(each & link and each & s and each & t for each in scopes), "some factor must join U, S and T")
    scopes += [
        free(graph, each) for each in c_factors(graph, canon(graph, rest.conditions, 0, rest.variables))
    ]
    matrix = Matrix(whole.term, rows, columns, link)

    def formula(table: Expression) -> Expression:
        return node(table, *matrix.named(graph), graph.named(s), graph.named(t))

    return _Layers(Conclusion(rates, whole.pins, formula, matrix, assumptions=2), s, t, scopes)


def _has_one_matching(setting: Setting, weights: Term, link: int, s: int, t: int) -> bool:
    """Whether the eigenvalues differ in each stratum, and no other orders add up."""
    from idme_asp.models.exact import PRIME, exact_table, reciprocals
    from idme_asp.numeric.bases import can_match, matchings

    strata, rank = setting.ranks.states(s), setting.ranks.states(link)
    if (link | s) & setting.ranks.continuous or not can_match(strata, rank):
        return False
    table = exact_table(setting.graph, weights, (s, link, t), setting.ranks.sizes, rank)
    if table is None:
        return False
    eigenvalues = table * reciprocals(table[..., :1]) % PRIME
    totals = table[[[stratum] for stratum in range(strata)], matchings(strata, rank)].sum(axis=1) % PRIME
    are_distinct = all(len({*map(tuple, stratum)}) == rank for stratum in eigenvalues)
    return are_distinct and (totals == totals[..., :1]).all(axis=(1, 2)).sum() == 1
