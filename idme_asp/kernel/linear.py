"""Systems of equations in one unknown table that only together fix a term."""

from idme_asp.errors import TooLargeError
from idme_asp.kernel.equations import Equation, equations_of, idle_in_ratio, root_of
from idme_asp.kernel.matrices import under_rank_condition
from idme_asp.kernel.rank import STRETCHED, Matrix
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.splits import whole_of
from idme_asp.kernel.step import Step, following, in_order
from idme_asp.problem.term import Term, free

# Enough states that no bidirected edge limits a rank in tables of the size that is searched.
CONFOUNDER_STATES = 8


def unknown(setting: Setting, premises: tuple[Step, ...], term: Term) -> Step:
    """The start of all routes. No premises."""
    return Step("unknown", term, (), premises, (term,), 1, unknowns=1)


def span(setting: Setting, premises: tuple[Step, ...], other: Term, link: int) -> Step | None:
    """Premises: a route to one side of a split, and the whole. Gives that side again, whole · whole⁺ · side.

    A whole of the link's rank spans what the side spans. That is news if the side has more rows than that.
    """
    graph, (side, whole) = setting.graph, (premise.term for premise in premises)
    left, right = (other, side) if link & side.outcomes else (side, other)
    rows, columns = free(graph, whole) & ~free(graph, other), free(graph, whole) & ~free(graph, side)
    if (
        any(premise.pins for premise in premises)
        or link & ~free(graph, left)
        or setting.ranks.states(rows) <= setting.ranks.states(link)
        or whole_of(graph, left, right, link) != whole
    ):
        return None
    step = following("span", side, (), premises, (other, link), sides=(other,))
    matrix = Matrix(whole, rows, columns, link)
    # The system's rank is taken with undeclared variables binary, so this rank must hold there too.
    is_stretched = (setting.ranks.weight(matrix) or 0) >= STRETCHED
    return None if is_stretched else under_rank_condition(setting, step, matrix)


def linear(setting: Setting, premises: tuple[Step, ...], outcomes: tuple[int, ...]) -> Step | None:
    """Premises: a route to the result, then both sides of each equation. `outcomes` mark the proportions.

    The unknown also sums to 1. The equations must fix the result in some model in which undeclared variables
    are binary. Proportions are quadratic, but linear in the products of two cells, and must fix those.
    """
    from idme_asp.kernel.variation import Variation

    target, root = premises[0], root_of(setting, premises[0])
    step = following("linear", target.term, (), premises, (outcomes,))
    equations = equations_of(step)
    if (
        "linear" not in setting.rules
        or not root
        or not all(_holds(setting, root, each) for each in equations)
    ):
        return None
    routes = [
        route for premise in premises for route in in_order(premise, _unknown_premises) if route.unknowns
    ]
    try:
        variation = Variation(
            setting, [term for route in routes for term in (route.term, *route.sides)], CONFOUNDER_STATES
        )
        nullity = variation.starting_at(root).nullity_fixing(target, equations)
    except (
        TooLargeError,
        ZeroDivisionError,
    ):  # the second from a proxy matrix that is singular in this model
        return None
    if nullity is None:
        return None
    step.nullity, step.unknowns = nullity, 0
    step.inverses += 1
    step.assumptions += 2
    return step


def _holds(setting: Setting, root: Step, equation: Equation) -> bool:
    route, other, outcome = equation
    if outcome:
        is_ratio = other is route and not outcome & ~route.term.outcomes
        return (
            is_ratio
            and root_of(setting, route) is root
            and bool(idle_in_ratio(setting.graph, route.term, outcome))
        )
    is_other_sound = root_of(setting, other) is root if other.unknowns else not other.pins
    return route.term == other.term and root_of(setting, route) is root and is_other_sound


def _unknown_premises(step: Step) -> tuple[Step, ...]:
    return step.premises if step.unknowns else ()
