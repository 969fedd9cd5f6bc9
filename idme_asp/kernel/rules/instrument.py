"""Rules that tie together the strata of a hidden link.

Let P(W,S,B|C) = Σ_U P(W|U,S) P(U,S,B|C). Each stratum S shows U in a basis of its own. If P(U,B|C) must lie
in a known subspace, then that fixes how the bases relate, and so every term that sums U out. Throughout, the
first premise is a split L·R, and the result is L·R', where R' is R summed over the strata.
"""

from idme_asp.errors import TooLargeError
from idme_asp.expression.build import fraction, summed
from idme_asp.expression.tree import Addition, Expression, InvariantBasis, Solve
from idme_asp.kernel.pins import pinned
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, Step, require, rule
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, free


@rule(1, switch="instrument", is_conditional=True)
def instrument(
    setting: Setting, premises: Premises, left: Term, right: Term, link: int, strata: int
) -> Conclusion:
    """R' does not vary with some of the columns, the instruments."""
    graph, (term, steady, matrix) = setting.graph, _strata(setting, premises[0], left, right, link, strata)
    instruments = require(matrix.columns & ~free(graph, steady), "R' must ignore some of the columns")
    _require_ties(setting, right, matrix, strata, instruments, None)

    def formula(table: Expression) -> Expression:
        return _aligned(graph, table, table, matrix, strata, instruments)

    return Conclusion(term, premises[0].pins, formula, matrix, assumptions=2)


@rule(2, switch="instrument", is_conditional=True)
def confine(
    setting: Setting, premises: Premises, left: Term, right: Term, link: int, strata: int, cause: int
) -> Conclusion:
    """Second premise: K = P(A|...), where the outcomes A of R' depend on the hidden `cause` alone.

    Then R' lies in the span of K, so R' - K K⁺ R' + Σ_A R' does not vary with A: A acts as an instrument.
    """
    graph, (term, steady, matrix) = setting.graph, _strata(setting, premises[0], left, right, link, strata)
    known, a = premises[1].term, premises[1].term.outcomes
    require(not premises[1].pins, "K must have no pins")
    require(not a & ~(steady.outcomes & matrix.columns), "A must be among the columns and the outcomes of R'")
    require(not cause & ~(steady.summed | link), "the cause must be in the link, or be summed out of R'")
    rates = setting.term(a, cause | steady.conditions | steady.outcomes & ~a, steady.variables)
    require(free(graph, rates) == a | cause, "A must depend on the cause alone")
    weights = setting.term(cause, known.conditions & ~cause, known.variables)
    require(known == setting.whole(rates, weights, cause), "K must be a split over the cause")
    span = Matrix(known, a, free(graph, known) & ~a, cause)
    require(setting.ranks.is_plain(span), "some model must give K the rank of the cause")
    _require_ties(setting, right, matrix, strata, a, rates)

    def formula(table: Expression, known: Expression) -> Expression:
        tied = Addition(
            (table, summed(graph.named(a), table)), (Solve(known, known, table, *span.named(graph)),)
        )
        return _aligned(graph, table, tied, matrix, strata, a)

    pins = premises[0].pins
    return Conclusion(term, pins, formula, matrix, inverses=1, assumptions=3, pins_of_premises=(pins, ()))


def _strata(
    setting: Setting, whole: Step, left: Term, right: Term, link: int, strata: int
) -> tuple[Term, Term, Matrix]:
    """L·R', R', and the premise as a matrix for each stratum."""
    graph, fixed = setting.graph, pinned(setting.graph, whole.pins)
    require(strata and not strata & (link | ~right.outcomes), "the strata must be further outcomes of R")
    require(not (link | strata) & ~free(graph, left), "L must depend on the link and the strata")
    require(not (link | strata) & setting.ranks.continuous, "the link and the strata cannot be continuous")
    require(not whole.term.outcomes & fixed, "a pinned variable cannot be summed over")
    require(whole.term == setting.whole(left, right, link), "the premise must be L·R")
    steady = setting.term(right.outcomes & ~strata, right.conditions, right.variables)
    term = require(setting.whole(left, steady, link), "L·R' must be a split")
    usable = free(graph, whole.term) & ~fixed
    return term, steady, Matrix(whole.term, usable & ~free(graph, right), usable & ~free(graph, left), link)


def _aligned(
    graph: Graph, table: Expression, tied: Expression, matrix: Matrix, strata: int, probes: int
) -> Expression:
    rows, columns, link = matrix.named(graph)
    basis = InvariantBasis(tied, rows, columns, link, graph.named(strata), graph.named(probes))
    return summed(
        link, fraction([basis, summed(graph.named(strata), Solve(None, basis, table, rows, link, link))])
    )


def _require_ties(
    setting: Setting, right: Term, matrix: Matrix, strata: int, probes: int, rates: Term | None
) -> None:
    """Along the probes, only sums of R over the strata may be constant, or be in the span of the rates."""
    from idme_asp.models.exact import ModularModel, rank_beyond

    states, inner = setting.ranks.states, matrix.link | strata
    cause = free(setting.graph, rates) & ~probes if rates else 0
    terms = [right, rates] if rates else [right]
    try:
        model = ModularModel(setting.graph, terms, inner | matrix.columns, setting.ranks.sizes, states(inner))
        table = model.grouped(right, (inner, matrix.columns & ~probes, probes))
        rank = rank_beyond(table, rates and model.grouped(rates, (cause, probes)))
    except TooLargeError:
        rank = -1
    require(
        rank == states(inner) - states(matrix.link), "in some model this must tie all the strata together"
    )
