"""Systems of equations in one unknown table that only together fix a term."""

from idme_asp.errors import TooLargeError
from idme_asp.expression import tree
from idme_asp.expression.build import any_value, summed
from idme_asp.expression.tree import Expression
from idme_asp.kernel.rules.routes import Equation, idle_in_ratio, root_of, sides_exchanged
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, Step, agreed_pins, in_order, require, rule
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import free

# Enough states that no bidirected edge limits a rank in tables of the size that is searched.
CONFOUNDER_STATES = 8


@rule(None, switch="linear", is_conditional=True)
def linear(setting: Setting, premises: Premises, outcomes: tuple[int, ...]) -> Conclusion:
    """Premises: a route to the result, then both sides of each equation. `outcomes` mark the proportions.

    The unknown also sums to 1. The equations must fix the result in some model in which undeclared variables
    are binary. Proportions are quadratic, but linear in the products of two cells, and must fix those.
    """
    graph = setting.graph
    require(len(premises) == 1 + 2 * len(outcomes), "there must be a route, and two sides for each equation")
    target, equations = premises[0], list(map(Equation, premises[1::2], premises[2::2], outcomes))
    root = require(root_of(target), "the route to the result must be linear in one unknown")
    continuous = free(graph, root.term) & setting.ranks.continuous
    for route, other, outcome in equations:
        require(root_of(route) is root, "each left side must be a route from that unknown")
        require(not other.unknowns or root_of(other) is root, "each right side must be one too, or be known")
        require(route.term == other.term, "both sides of an equation must have one term")
        kept = [free(graph, step.term) for side in (route, other) for step in _on_route(side)]
        is_finite = not continuous or not outcome and not any(continuous & ~each for each in kept)
        require(is_finite, "an equation cannot sum over a continuous variable of the unknown")
        if outcome:
            term = route.term
            require(other is route and not outcome & ~term.outcomes, "a proportion is within one route")
            require(not route.pins, "a proportion can have no pins")
            setting.term(outcome, term.conditions | term.outcomes & ~outcome, term.variables)
    pins = [target.pins, *(agreed_pins(equation[:2]) for equation in equations for _ in range(2))]
    nullity = _nullity(setting, root, target, equations)
    require(nullity is not None, "in some model the equations must fix the result")

    def formula(result: Expression, *sides: Expression) -> Expression:
        variables = free(graph, root.term)
        table = tree.Unknown(graph.named(variables))
        total = tree.Equation(summed(graph.named(root.term.outcomes), table), tree.ONE)
        written = [_written(graph, each, *sides[2 * at : 2 * at + 2]) for at, each in enumerate(equations)]
        return tree.Solution(
            table, (total, *written), result, None if variables & setting.ranks.undeclared else nullity
        )

    solved = sum(premise.unknowns for premise in premises)
    return Conclusion(
        target.term,
        target.pins,
        formula,
        inverses=1,
        assumptions=2,
        unknowns=-solved,
        pins_of_premises=tuple(pins),
    )


def _on_route(end: Step) -> list[Step]:
    return [
        step for step in in_order(end, lambda step: step.premises if step.unknowns else ()) if step.unknowns
    ]


def _nullity(setting: Setting, root: Step, target: Step, equations: list[Equation]) -> int | None:
    from idme_asp.kernel.variation import Variation

    terms = []
    for end in (target, *(side for equation in equations for side in equation[:2])):
        for step in _on_route(end):
            sides = sides_exchanged(step) if step.matrix else ()
            terms += [step.term, *sides, *(premise.term for premise in step.premises)]
    try:
        return (
            Variation(setting, terms, CONFOUNDER_STATES).starting_at(root).nullity_fixing(target, equations)
        )
    except (
        TooLargeError,
        ZeroDivisionError,
    ):  # the second from a matrix that is singular in this model
        return None


def _written(graph: Graph, equation: Equation, left: Expression, right: Expression) -> tree.Equation:
    route, other, outcome = equation
    if outcome:
        idle = idle_in_ratio(graph, route.term, outcome)
        a, b, c, d = (
            summed(graph.named(variables), left) for variables in (0, idle | outcome, outcome, idle)
        )
        return tree.Proportion(tree.Product((a, b)), tree.Product((c, d)))
    idle = graph.mask(left.free) & ~free(graph, route.term)
    return tree.Equation(left, any_value(graph.named(idle), left) if other is route else right)
