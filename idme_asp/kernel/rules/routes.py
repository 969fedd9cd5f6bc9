"""Routes from an unknown table, and the equations that they give.

Any term may be taken as unknown. Sums, products with known terms, proxies and projections lead from it to
other terms, which are then linear in it.
"""

from typing import NamedTuple

from idme_asp.expression.tree import Solve, Unknown
from idme_asp.kernel.rank import STRETCHED, Matrix
from idme_asp.kernel.rules.calculus import margin, product
from idme_asp.kernel.rules.matrices import proxy, require_split
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, Step, require, rule
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, canon, free


class Equation(NamedTuple):
    """A route equals a known step, or another route, that has the same term.

    Paired with itself, it does not vary with variables that its term lacks. With an `outcome` as well, it
    is a proportion: that outcome's share does not vary with the variables that it is independent of.
    """

    route: Step
    other: Step
    outcome: int = 0


@rule(0, switch="linear")
def unknown(setting: Setting, premises: Premises, term: Term) -> Conclusion:
    """The start of all routes."""
    return Conclusion(term, (), lambda: Unknown(setting.graph.named(free(setting.graph, term))), unknowns=1)


@rule(2, switch="linear", is_conditional=True)
def span(setting: Setting, premises: Premises, other: Term, link: int) -> Conclusion:
    """Premises: a route to one side of a split, and the whole. Gives that side again, whole · whole⁺ · side.

    A whole of the link's rank spans what the side spans. That is news if the side has more rows than that.
    """
    graph, ranks, (side, whole) = setting.graph, setting.ranks, (premise.term for premise in premises)
    on_whole = free(graph, whole)
    matrix = Matrix(whole, on_whole & ~free(graph, other), on_whole & ~free(graph, side), link)
    require(not any(premise.pins for premise in premises), "the premises must have no pins")
    require(ranks.states(matrix.rows) > ranks.states(link), "the side must have more rows than its rank")
    require_split(setting, whole, side, other, link)
    # The system's rank is taken with undeclared variables binary, so this rank must hold there too.
    require((ranks.weight(matrix) or 0) < STRETCHED, "the rank must hold with undeclared variables binary")
    return Conclusion(side, (), lambda side, whole: Solve(whole, whole, side, *matrix.named(graph)), matrix)


def idle_in_ratio(graph: Graph, term: Term, outcome: int) -> int:
    """The term's free variables that one outcome is independent of, given the rest."""
    given = term.conditions | term.outcomes & ~outcome
    return free(graph, term) & ~free(graph, canon(graph, outcome, given, term.variables))


def root_of(setting: Setting, route: Step) -> Step | None:
    """The unknown that the route starts from, if it is linear in it."""
    states, proxies = setting.ranks.states, 0
    while route.rule is not unknown:
        if route.unknowns != 1 or any(premise.pins for premise in route.premises):
            return None
        (earlier,) = (premise for premise in route.premises if premise.unknowns)
        if route.rule is proxy and route.matrix:
            # With more rows the inverse would not be unique, and the rank of the system would depend on it.
            proxies += 1
            is_square = states(route.matrix.rows) == states(route.matrix.link)
            is_linear = proxies == 1 and is_square and earlier is route.premises[2]
        elif route.rule is span:
            is_linear = earlier is route.premises[0]
        else:
            is_linear = route.rule is product or route.rule is margin and not route.arguments[1]
        if not is_linear:
            return None
        route = earlier
    return route
