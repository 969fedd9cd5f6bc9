"""The formula of a derivation."""

from idme_asp.expression.build import any_value, fraction, summed
from idme_asp.expression.restriction import restricted
from idme_asp.expression.tree import (
    ONE,
    CycleRates,
    Equation,
    ErrorRates,
    Expression,
    InvariantBasis,
    MatchedRates,
    Probability,
    Product,
    Proportion,
    Raked,
    Solution,
    Solve,
    Unknown,
)
from idme_asp.formula import Formula
from idme_asp.kernel.equations import equations_of, idle_in_ratio, root_of
from idme_asp.kernel.joints import with_whole_joints
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.shortcuts import shortened
from idme_asp.kernel.step import Step, in_order
from idme_asp.problem.term import free


def formula_of(setting: Setting, last: Step, *, shorten: bool = True) -> Formula:
    """With `shorten`, a sum that the graph lets a source do by itself is replaced by that source."""
    graph, problem = setting.graph, setting.problem
    built: dict[Step, Expression] = {}
    for step in in_order(last):
        premises = [
            leaf_of(setting, each) if step.rule == "adjust" else built[each] for each in step.premises
        ]
        for place, pins in enumerate(step.at):
            if pins:
                premises[place] = restricted(premises[place], dict(pins))
        expression = applied(setting, step, premises)
        if shorten and step.rule in ("product", "margin"):
            expression = shortened(setting, expression)
        # On a route from an unknown, idle variables stay free: its equations hold at all their values.
        idle = 0 if step.unknowns else graph.mask(expression.free) & ~free(graph, step.term)
        built[step] = any_value(graph.named(idle), expression) if idle else expression
    expression = restricted(with_whole_joints(setting, built[last], shorten=shorten), dict(problem.query.pins))
    idle_names = expression.free.difference(problem.query.variables)
    expression = any_value(tuple(sorted(idle_names)), expression)
    return Formula(problem.query, expression, problem.sources, problem.states, problem.missing)


def applied(setting: Setting, step: Step, premises: list[Expression]) -> Expression:
    named = setting.graph.named
    match step.rule:
        case "source":
            return leaf_of(setting, step)
        case "margin":
            outcomes, given = step.arguments
            top = summed(named(step.premises[0].term.outcomes & ~outcomes & ~given), premises[0])
            return fraction([top], [summed(named(outcomes), top)]) if given else top
        case "product" | "adjust":
            return summed(named(step.link), fraction(reversed(premises)))
        case "divide":
            return fraction(premises[:1], premises[1:])
        case "normalise":
            return fraction([ONE], [summed(named(step.link), fraction(premises[:1], premises[1:]))])
        case "unknown":
            return Unknown(named(free(setting.graph, step.term)))
        case "linear":
            return _solution(setting, step, premises)
    rows, columns, link = named(step.rows), named(step.columns), named(step.link)
    match step.rule:
        case "intermediary":
            return Solve(premises[0], premises[1], premises[2], rows, columns, ())
        case "invert":
            return Solve(None, premises[1], premises[0], rows, columns, link)
        case "proxy":
            return Solve(premises[0], premises[1], premises[2], rows, columns, link)
        case "span":
            return Solve(premises[1], premises[1], premises[0], rows, columns, link)
        case "bridge":
            outer, middle, last, weights = premises
            bridged = fraction([weights, Solve(outer, middle, None, rows, columns, link)])
            return summed(rows, fraction([last, summed(named(step.premises[3].term.outcomes), bridged)]))
        case "rake":
            return Raked(premises[0], premises[1], premises[2], rows, columns)
        case "cycle" | "match":
            context = premises[0].free.intersection(named(free(setting.graph, step.term))).difference(rows)
            probes = premises[0].free.difference(rows, columns, context)
            rates = CycleRates if step.rule == "cycle" else MatchedRates
            return rates(premises[0], rows, columns, link, tuple(sorted(context)), tuple(sorted(probes)))
        case "instrument":
            strata, instruments = (
                named(step.arguments[3]),
                named(step.columns & ~free(setting.graph, step.sides[1])),
            )
            basis = InvariantBasis(premises[0], rows, columns, link, strata, instruments)
            weights = summed(strata, Solve(None, basis, premises[0], rows, link, link))
            return summed(link, fraction([basis, weights]))
        case "eigen":
            return ErrorRates(premises[0], premises[1], rows, columns, link)
    raise ValueError(step.rule)


def _solution(setting: Setting, step: Step, premises: list[Expression]) -> Solution:
    graph, root = setting.graph, root_of(setting, step.premises[0])
    assert root
    table = Unknown(graph.named(free(graph, root.term)))
    equations = [Equation(summed(graph.named(root.term.outcomes), table), ONE)]
    for (route, other, outcome), left, right in zip(
        equations_of(step), premises[1::2], premises[2::2], strict=True
    ):
        if outcome:
            idle = idle_in_ratio(graph, route.term, outcome)
            a, b, c, d = (
                summed(graph.named(variables), left) for variables in (0, idle | outcome, outcome, idle)
            )
            equations.append(Proportion(Product((a, b)), Product((c, d))))
        else:
            idle = graph.mask(left.free) & ~free(graph, route.term)
            equations.append(Equation(left, any_value(graph.named(idle), left) if other is route else right))
    is_declared = not graph.mask(table.variables) & setting.ranks.undeclared
    return Solution(table, tuple(equations), premises[0], step.nullity if is_declared else None)


def leaf_of(setting: Setting, step: Step) -> Probability:
    named, (view, outcomes, given) = setting.graph.named, step.arguments
    return Probability(
        view.source, named(outcomes), named(given | view.conditions), named(view.interventions), view.pins
    )
