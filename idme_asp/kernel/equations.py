"""Routes from an unknown table, and the equations that they give.

Any term may be taken as unknown. Sums, products with known terms, proxies and projections lead from it to
other terms, which are then linear in it.
"""

from typing import NamedTuple

from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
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


def equations_of(step: Step) -> list[Equation]:
    return list(map(Equation, step.premises[1::2], step.premises[2::2], step.arguments[0]))


def idle_in_ratio(graph: Graph, term: Term, outcome: int) -> int:
    """The term's free variables that one outcome is independent of, given the rest."""
    given = term.conditions | term.outcomes & ~outcome
    return free(graph, term) & ~free(graph, canon(graph, outcome, given, term.variables))


def root_of(setting: Setting, route: Step) -> Step | None:
    """The unknown that the route starts from, if it is linear in it."""
    proxies = 0
    while route.rule != "unknown":
        if route.rule == "proxy":
            # With more rows the inverse would not be unique, and the rank of the system would depend on it.
            proxies += 1
            is_square = setting.ranks.states(route.rows) == setting.ranks.states(route.link)
            is_linear = proxies == 1 and is_square and bool(route.premises[2].unknowns)
        elif route.rule == "span":
            is_linear = bool(route.premises[0].unknowns)
        else:
            is_linear = route.rule == "product" or (route.rule == "margin" and not route.arguments[1])
        if route.unknowns != 1 or route.pins or any(route.at) or not is_linear:
            return None
        route = next(premise for premise in route.premises if premise.unknowns)
    return route
