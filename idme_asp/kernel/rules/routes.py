"""Routes from an unknown table, and the equations that they give.

Any term may be taken as unknown. Sums, products with known terms, `proxy` and `carry` lead from it to
other terms, which are then linear in it.
"""

from typing import NamedTuple

from idme_asp.expression.tree import Solve, Unknown
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.rules.calculus import margin, product
from idme_asp.kernel.rules.matrices import proxy, require_split
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, Step, require, rule
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, canon, free


class Equation(NamedTuple):
    """A route equals a known step, or another route, that has the same term, at the pins of both.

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


@rule(3, switch="linear", is_conditional=True)
def carry(setting: Setting, premises: Premises, shared: Term, result: Term, link: int) -> Conclusion:
    """Premises: A, and the wholes AS and BS of two splits that share a side. Gives B = BS (AS)⁺ A.

    B may be A itself. That is news if A has more rows than the link has states, for AS spans what A spans.
    """
    graph, (side, whole, other) = setting.graph, (premise.term for premise in premises)
    on_whole, on_sides = free(graph, whole), free(graph, side) | free(graph, result)
    matrix = Matrix(whole, on_whole & ~free(graph, shared), on_whole & ~on_sides, link)
    require(not any(premise.pins for premise in premises), "the premises must have no pins")
    require_split(setting, whole, side, shared, link)
    require_split(setting, other, result, shared, link)
    # The system's rank is taken with undeclared variables binary, so this rank must hold there too.
    require(setting.ranks.is_plain(matrix), "the rank must hold with undeclared variables binary")
    return Conclusion(result, (), lambda a, b, c: Solve(c, b, a, *matrix.named(graph)), matrix)


def sides_exchanged(route: Step) -> tuple[Term, Term]:
    """For a step with a matrix, the side A that it takes out of the route, and the side B that it puts in."""
    if arguments := proxy.arguments_of(route):
        left, _, near_left, _ = arguments[0]
        return near_left, left
    return route.premises[0].term, route.term


def idle_in_ratio(graph: Graph, term: Term, outcome: int) -> int:
    """The term's free variables that one outcome is independent of, given the rest."""
    given = term.conditions | term.outcomes & ~outcome
    return free(graph, term) & ~free(graph, canon(graph, outcome, given, term.variables))


def root_of(route: Step) -> Step | None:
    """The unknown that the route starts from, if it is linear in it."""
    while route.rule is not unknown:
        if route.unknowns != 1:
            return None
        (earlier,) = (premise for premise in route.premises if premise.unknowns)
        is_linear = (
            route.rule is product
            or (route.rule is margin and not route.arguments[1])
            or (route.rule is carry and earlier is route.premises[0])
            or (
                route.rule is proxy
                and earlier is route.premises[2]
                and not any(p.pins for p in route.premises)
            )
        )
        if not is_linear:
            return None
        route = earlier
    return route
