"""An instrument that ties together the strata of a hidden link.

Let P(W,S,B|C) = Σ_U P(W|U,S) P(U,S,B|C). Each stratum S shows U in a basis of its own. If P(U,B|C) cannot
depend on some variable, the instrument, then that fixes how the bases relate, and so every term that
sums U out.
"""

from idme_asp.expression.build import fraction, summed
from idme_asp.expression.tree import Expression, InvariantBasis, Solve
from idme_asp.kernel.pins import pinned
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, require, rule
from idme_asp.problem.term import Term, free


@rule(1, switch="instrument", is_conditional=True)
def instrument(
    setting: Setting, premises: Premises, left: Term, right: Term, link: int, strata: int
) -> Conclusion:
    """Premise: a split L·R. Gives L·R', where R' is R summed over the strata."""
    graph, whole, pins = setting.graph, premises[0].term, premises[0].pins
    fixed = pinned(graph, pins)
    require(strata and not strata & (link | ~right.outcomes), "the strata must be further outcomes of R")
    require(not (link | strata) & ~free(graph, left), "L must depend on the link and the strata")
    require(not whole.outcomes & fixed, "a pinned variable cannot be summed over")
    require(whole == setting.whole(left, right, link), "the premise must be L·R")
    steady = setting.term(right.outcomes & ~strata, right.conditions, right.variables)
    term = require(setting.whole(left, steady, link), "L·R' must be a split")
    usable = free(graph, whole) & ~fixed
    matrix = Matrix(whole, usable & ~free(graph, right), usable & ~free(graph, left), link)
    instruments = require(matrix.columns & ~free(graph, steady), "R' must ignore some of the columns")
    is_tied = setting.ranks.weight(matrix) and _ties_all(setting, right, matrix, strata, instruments)
    require(is_tied, "in some model the instruments must tie all the strata together")

    def formula(table: Expression) -> Expression:
        named, (rows, columns, states) = graph.named, matrix.named(graph)
        basis = InvariantBasis(table, rows, columns, states, named(strata), named(instruments))
        weights = summed(named(strata), Solve(None, basis, table, rows, states, states))
        return summed(states, fraction([basis, weights]))

    return Conclusion(term, pins, formula, matrix, assumptions=2)


def _ties_all(setting: Setting, right: Term, matrix: Matrix, strata: int, instruments: int) -> bool:
    """Whether the instruments move each combination of the rows of R, but for sums over the strata."""
    from idme_asp.models.exact import PRIME, exact_table, rank_of

    ranks, inner = setting.ranks, matrix.link | strata
    groups = inner, instruments, matrix.columns & ~instruments
    table = exact_table(setting.graph, right, groups, ranks.sizes, ranks.states(inner))
    if table is None:
        return False
    changes = (table - table[:, :1]).reshape(len(table), -1) % PRIME
    return rank_of(changes) == ranks.states(inner) - ranks.states(matrix.link)
