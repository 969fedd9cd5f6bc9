"""The rules that invert a matrix. Throughout, `L·R` is a split summed over the link."""

from typing import cast

from idme_asp.expression.build import fraction, summed
from idme_asp.expression.tree import Expression, Solve
from idme_asp.kernel.pins import pinned, shared_out
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, Step, agreed_pins, require, rule
from idme_asp.problem.distribution import Pins
from idme_asp.problem.term import Term, free

Sides = tuple[Term, Term, Term, Term]  # L, R', L' and R


def _intermediaries(step: Step) -> dict[str, int]:
    link, columns = cast(tuple[int, int], step.arguments[2:])
    return {"intermediary": link | columns}


@rule(3, switch="intermediary", paper=("Lemmas 3 and 4", "Lemma 3 and Theorem 3"), roles=_intermediaries)
def intermediary(
    setting: Setting, premises: Premises, left: Term, tail: Term, link: int, columns: int
) -> Conclusion:
    """Premises: L·R', R' and R, where R = Σ_columns R'·T. Gives L·R = (L·R') R'⁺ R at any rank."""
    graph, (outer, middle, last), pins = setting.graph, (p.term for p in premises), agreed_pins(premises)
    used = columns & free(graph, middle)
    require(link and used, "R' must have rows and columns")
    require(not (link | columns) & pinned(graph, pins), "a pinned variable cannot be summed over")
    require(not columns & free(graph, left), "L must not depend on the columns")
    require(not link & free(graph, tail), "T must not depend on the link")
    require(outer == setting.whole(left, middle, link), "the first premise must be L·R'")
    require(last == setting.whole(middle, tail, columns), "the third premise must be R'·T")
    term = require(setting.whole(left, last, link), "L·R must be a split")
    indices = graph.named(link), graph.named(used), ()
    return Conclusion(term, pins, lambda a, b, c: Solve(a, b, c, *indices), inverses=1)


@rule(2, switch="invert", is_conditional=True, paper=("Lemma 1 and Theorem 1", "Lemma 2 and Theorem 1"))
def invert(setting: Setting, premises: Premises, other: Term, link: int) -> Conclusion:
    """Premises: a whole and one side, which needs the link's rank. Gives the `other` side, side⁺ · whole."""
    graph, (whole, side), pins = setting.graph, (p.term for p in premises), agreed_pins(premises)
    fixed = pinned(graph, pins)
    require(not link & fixed, "a pinned variable cannot be summed over")
    require_split(setting, whole, side, other, link)
    matrix = Matrix(side, free(graph, side) & ~free(graph, other) & ~fixed, link, link)
    return Conclusion(other, pins, lambda whole, side: Solve(None, side, whole, *matrix.named(graph)), matrix)


def require_split(setting: Setting, whole: Term, side: Term, other: Term, link: int) -> None:
    """Either side may be the left one."""
    left, right = (other, side) if link & side.outcomes else (side, other)
    require(not link & ~free(setting.graph, left), "both sides must depend on all of the link")
    require(whole == setting.whole(left, right, link), "the whole must be the product of its sides")


@rule(3, switch="proxy", is_conditional=True, paper=("Eq. 1 and Theorem 2",))
def proxy(setting: Setting, premises: Premises, sides: Sides, link: int) -> Conclusion:
    """Premises: L·R', L'·R' and L'·R. Gives L·R = (L·R') (L'·R')⁺ (L'·R). L'·R' needs the link's rank."""
    graph, (left, near_right, near_left, right) = setting.graph, sides
    ring = [(0, 1, near_right), (1, 2, near_left), (2, 3, right), (3, 0, left)]
    groups = [*(premise.pins for premise in premises), ()]
    *at, pins = require(shared_out(graph, groups, ring), "a side must have the same pins in both its splits")
    matrix = _proxy_matrix(setting, premises, sides, link, at[1])
    term = require(setting.whole(left, right, link), "L·R must be a split")
    return Conclusion(
        term, pins, lambda a, b, c: Solve(a, b, c, *matrix.named(graph)), matrix, pins_of_premises=tuple(at)
    )


@rule(4, switch="bridge", is_conditional=True)
def bridge(setting: Setting, premises: Premises, sides: Sides, link: int) -> Conclusion:
    """Premises: L·R', L'·R', L'·R and K = P(n|...). `proxy` under a later sum: gives (Σ_n K L)·R.

    The bridge (L·R') (L'·R')⁺ turns L' into L, so its average under K turns L' into Σ_n K L.
    """
    graph, weights, pins = setting.graph, premises[3].term, agreed_pins(premises)
    (left, _, near_left, right), n = sides, weights.outcomes
    matrix = _proxy_matrix(setting, premises, sides, link, pins)
    require(not (link | matrix.rows) & free(graph, weights), "K must not depend on the link or the rows")
    require(not matrix.rows & free(graph, left), "L must not depend on the rows")
    require(not n & free(graph, near_left), "L' must not depend on the outcomes of K")
    require(not n & pinned(graph, pins), "a pinned variable cannot be summed over")
    averaged = require(setting.whole(left, weights, n), "Σ K L must be a split")
    term = require(setting.whole(averaged, right, link), "(Σ K L)·R must be a split")

    def formula(outer: Expression, middle: Expression, last: Expression, weights: Expression) -> Expression:
        bridged = summed(
            graph.named(n), fraction([weights, Solve(outer, middle, None, *matrix.named(graph))])
        )
        return summed(graph.named(matrix.rows), fraction([last, bridged]))

    return Conclusion(term, pins, formula, matrix)


def _proxy_matrix(setting: Setting, premises: Premises, sides: Sides, link: int, pins: Pins) -> Matrix:
    graph, (outer, middle, last) = setting.graph, (premise.term for premise in premises[:3])
    left, near_right, near_left, right = sides
    require(outer == setting.whole(left, near_right, link), "the first premise must be L·R'")
    require(middle == setting.whole(near_left, near_right, link), "the second premise must be L'·R'")
    require(last == setting.whole(near_left, right, link), "the third premise must be L'·R")
    usable = free(graph, middle) & ~pinned(graph, pins)
    on_lefts = free(graph, left) | free(graph, near_left)
    on_rights = free(graph, right) | free(graph, near_right)
    return Matrix(middle, usable & ~on_rights, usable & ~on_lefts, link)
