"""Linear systems: equations in one unknown table that only together fix a term.

Any term may be taken as unknown. Sums, and products with known terms, lead from it to other terms, which are
then linear in it. Such a route gives an equation if it ends in a known term, in the same term as another
route, or in a term that cannot depend on one of the route's variables.
"""

from collections.abc import Sequence

from idme_asp.problem.term import Term
from idme_asp.rules.setting import Setting
from idme_asp.rules.step import Equality, Step, following, in_order

# Enough states that no bidirected edge limits a rank in tables of the size that is searched.
CONFOUNDER_STATES = 8


def unknown(setting: Setting, premises: tuple[Step, ...], term: Term) -> Step:
    """The start of all routes. No premises."""
    return Step("unknown", term, (), premises, (term,), 1, unknowns=1)


def equalities(premises: Sequence[Step]) -> list[Equality]:
    return list(zip(premises[1::2], premises[2::2], strict=True))


def root_of(route: Step) -> Step | None:
    """The unknown that the route starts from, if it is linear in it."""
    while route.rule != "unknown":
        is_linear = route.rule == "product" or (route.rule == "margin" and not route.arguments[1])
        is_linear |= route.rule == "transfer" and bool(route.premises[2].unknowns)
        if route.unknowns != 1 or route.pins or any(route.at) or not is_linear:
            return None
        route = next(premise for premise in route.premises if premise.unknowns)
    return route


def linear(setting: Setting, premises: tuple[Step, ...]) -> Step | None:
    """Premises: a route to the result, then both sides of each equation. The unknown also sums to 1.

    The equations must fix the result in some model, with undeclared variables taken as binary.
    """
    from idme_asp.models.exact import TooLarge
    from idme_asp.rules.variation import Variation

    target, equations = premises[0], equalities(premises)
    root = root_of(target)
    if "linear" not in setting.rules or root is None or any(step.pins for step in premises):
        return None
    for route, other in equations:
        if route.term != other.term or any(
            root_of(s) is not root for s in (route, other) if s.unknowns or s is route
        ):
            return None
    involved = [step.term for premise in premises for step in in_order(premise) if step.unknowns]
    involved += [
        side for premise in premises for step in in_order(premise) if step.unknowns for side in step.sides
    ]
    try:
        nullity = (
            Variation(setting, involved, CONFOUNDER_STATES)
            .starting_at(root)
            .nullity_fixing(target, equations)
        )
    except TooLarge:
        return None
    if nullity is None:
        return None
    step = following("linear", target.term, (), premises, (), nullity=nullity)
    step.unknowns = 0
    step.inverses += 1
    step.assumptions += 2
    return step
