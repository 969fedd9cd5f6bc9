"""What limits a source: selection, missing values, and variables that are given rather than sampled."""

from collections.abc import Iterator
from typing import NamedTuple

from idme_asp.explanation.paths import Edges
from idme_asp.explanation.words import spoken
from idme_asp.problem.bits import singletons
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.names import quoted
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import free, term_of

LONGEST_SOURCE = 60


class Cause(NamedTuple):
    text: str
    remedies: tuple[str, ...]
    hidden: tuple[str, ...] = ()  # the unmeasured variables that it blames


def source_name(problem: Problem, source: Distribution) -> str:
    if len(text := str(source)) <= LONGEST_SOURCE:
        return text
    return "The study" if len(problem.sources) == 1 else f"Source {problem.sources.index(source) + 1}"


def sampling_causes(problem: Problem, source: Distribution, *, on_conditions: bool = True) -> Iterator[Cause]:
    edges = Edges.of(problem.graph).cut(into=problem.graph.mask(source.interventions))
    yield from _gaps(problem, source, edges)
    for pin in source.pins:
        if pin not in problem.query.pins:
            yield from _selection(problem, source, edges, *pin)
    if on_conditions:
        yield from _conditions(problem, source)


def _gaps(problem: Problem, source: Distribution, edges: Edges) -> Iterator[Cause]:
    graph = problem.graph
    pairs = {r: name for r, name in problem.missing.items() if f"{name}*" in source.variables}
    gappy = graph.mask(pairs.values())
    measured = graph.mask(named_in([source]).keys() - pairs.keys())
    own, others = [], []
    for indicator, name in pairs.items():
        end, variable, shown = graph.bit[indicator], graph.bit[name], quoted(name)
        remedy = (f"Follow up a sample of those whose {shown} is missing, and add it as a source.",)
        given = measured | graph.mask(pairs) & ~end
        if path := edges.open_path(variable, end, given):
            among = " among the otherwise complete cases" * bool(path.colliders)
            text = f"Whether {shown} is recorded is tied to its own value{among}"
            own.append(Cause(f"{text}, by the path {path.text(graph)}.", remedy))
        elif path := edges.open_path(gappy & ~variable, end, given):
            text = f"Whether {shown} is recorded is tied to {spoken(graph.named(path.variables[0]))}"
            others.append(Cause(f"{text}, which has gaps too, by the path {path.text(graph)}.", remedy))
    yield from own or others


def _selection(
    problem: Problem, source: Distribution, edges: Edges, name: str, state: str
) -> Iterator[Cause]:
    graph, query, variable = problem.graph, problem.query, problem.graph.bit[name]
    goal, shown = term_of(graph, query), quoted(name)
    opening = f"{source_name(problem, source)} covers only those with {shown}={quoted(state)}"
    wanted = dict(query.pins).get(name)
    if wanted is None and (name in source.interventions or name in query.variables):
        remedy = f"Add data at the other values of {shown}, or ask about {shown}={quoted(state)} alone."
        yield Cause(f"{opening}, and the query needs the other values of {shown} too.", (remedy,))
        return
    measured = graph.mask(named_in([source])) & ~variable
    treatments = graph.mask(query.interventions) & ~variable
    held = treatments | graph.mask(query.conditions) & ~variable
    path = (
        edges.open_path(goal.outcomes, variable, measured)
        or edges.cut(into=treatments).open_path(goal.outcomes, variable, held)
        or edges.open_path((goal.variables | free(graph, goal)) & ~variable, variable)
    )
    if path:
        population = "the whole population" if wanted is None else f"those with {shown}={quoted(wanted)}"
        tied = edges.boundary(variable, measured & ~graph.mask(source.interventions)) or path.variables[0]
        if graph.children[variable] & goal.outcomes:
            tied |= treatments  # the outcome's own mechanism differs, so it must be studied anew
        yield Cause(
            f"{opening}, who may differ in {spoken(graph.named(path.variables[0]))} from {population}: "
            f"the path {path.text(graph)} is open.",
            (f"Add data on {spoken(graph.named(tied), most=8)} from {population}.",),
        )


def _conditions(problem: Problem, source: Distribution) -> Iterator[Cause]:
    graph, goal = problem.graph, term_of(problem.graph, problem.query)
    fixed = graph.mask(name.removesuffix("*") for name in source.conditions if name in source.axes)
    if needed := fixed & goal.variables & ~goal.conditions or fixed & ~free(graph, goal) or fixed:
        names = spoken(graph.named(needed), most=8)
        verb = "is" if len(singletons(needed)) == 1 else "are"
        yield Cause(
            f"{source_name(problem, source)} is given {names}, so it leaves out how {names} {verb} "
            "distributed.",
            (f"Add a source in which {names} {verb} sampled along with the rest, rather than given.",),
        )
