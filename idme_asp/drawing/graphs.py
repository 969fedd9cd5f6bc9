"""The picture of a graph, with what its marks or a result say about each variable."""

from collections.abc import Collection, Mapping

from idme_asp.drawing.picture import EMPHASIS, WHITE, Arrow, Box, Picture, cut
from idme_asp.drawing.placing import placed
from idme_asp.explanation.independences import are_c_factors
from idme_asp.kernel.rules.calculus import margin, product
from idme_asp.kernel.step import in_order
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.graph import Graph
from idme_asp.problem.marks import Marks
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import Term, c_factors, distribution_of, term_of
from idme_asp.result import Result

# Factors are shown if there are several, and colours for all.
FILLS = ("#e3d6f2", "#fbd9c9", "#f9efb9", "#c9eeea", "#f7d4e6", "#e4e0cf")
_MARKS = ("latent", "exposure", "outcome", "adjusted", "selected")


def graph_picture(
    graph: Graph,
    marks: Marks,
    roles: Mapping[str, Collection[str]] | None = None,
    fills: Mapping[str, str] | None = None,
) -> Picture:
    """`roles` are written under the names, in place of the marks' own names."""
    marked = {mark: set(getattr(marks, mark)) for mark in _MARKS}
    if roles is None:
        roles = {mark: marked[mark] for mark in _MARKS[1:]}
    roles = {"hidden": marked["latent"], **roles}
    boxes = []
    for name in graph.names:
        own = [mark for mark in _MARKS if name in marked[mark]]
        note = ", ".join(role for role, names in roles.items() if name in names)
        fill = (fills or {}).get(name) or next((EMPHASIS[mark][1] for mark in own if mark in EMPHASIS), WHITE)
        boxes.append(Box(name, [name], [note] * bool(note), fill, own))
    arrows = [*(Arrow(*edge) for edge in graph.directed), *(Arrow(*edge, True) for edge in graph.bidirected)]
    return Picture(boxes, arrows, positions=placed(boxes, arrows, marks.positions))


def problem_picture(problem: Problem, result: Result | None = None) -> Picture:
    graph, query = problem.graph, problem.query
    measured = set(named_in(problem.sources))
    measured.update(indicator for indicator, name in problem.missing.items() if name in measured)
    treatments, outcomes = _treatments(query), tuple(map(query.variable_of, query.outcomes))
    conditions = set(map(query.variable_of, query.conditions)).difference(treatments)
    roles = {"treatment": set(treatments), "outcome": set(outcomes), "condition": conditions}
    roles["selected"] = set(problem.marks.selected)
    for derivation in result.derivations if result else ():
        for step in in_order(derivation.last):
            for role, variables in step.rule.roles(step).items():
                roles.setdefault(role, set()).update(derivation.setting.graph.named(variables))
    has_factors = not (query.counterfactuals or roles.get("adjusted for"))
    factors = _factors(result, graph.mask(measured)) if result and has_factors else []
    filled = list(zip(FILLS, factors, strict=False)) if 1 < len(factors) <= len(FILLS) else []
    fills = {name: fill for fill, factor in filled for name in graph.named(factor.outcomes)}
    hidden = tuple(name for name in graph.names if name not in measured)
    marks = problem.marks._replace(exposure=treatments, outcome=outcomes, latent=hidden, adjusted=())
    legend: list[tuple[str | None, str]] = [(None, f"{cut(str(query))}: {result.status}")] if result else []
    legend += [(fill, cut(f"factor {distribution_of(graph, factor)}")) for fill, factor in filled]
    return graph_picture(graph, marks, roles, fills)._replace(legend=legend)


def _treatments(query: Distribution) -> tuple[str, ...]:
    """A variable that a counterfactual sets to another of its own values is no treatment."""
    settings = (setting for each in query.counterfactuals for setting in each.all_settings())
    return tuple(
        dict.fromkeys([*query.interventions, *(name for name, value in settings if isinstance(value, str))])
    )


def _factors(result: Result, measured: int) -> list[Term]:
    """The c-factors that the derivation multiplies last, or else the query's over all measured variables."""
    graph = result.problem.graph
    if result.derivation:
        used, step = result.derivation.setting.graph, result.derivation.last
        while step.rule is margin:
            step = step.premises[0]
        if step.rule is product and are_c_factors(used, terms := [p.term for p in step.premises]):
            return [term_of(graph, distribution_of(used, term)) for term in terms]
    goal = term_of(graph, result.problem.query)
    hidden = goal.summed & ~measured
    return c_factors(graph, Term(goal.variables & ~hidden, 0, hidden))
