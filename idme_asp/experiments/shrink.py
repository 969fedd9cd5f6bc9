"""Shrink a missed problem: one that the Jacobian test allows and that no rule solves."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from idme_asp.errors import InputError
from idme_asp.experiments.draft import ProblemDict
from idme_asp.identification import solve
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem
from idme_asp.refutation.jacobian import jacobian_verdict
from idme_asp.result import Status


def shrink_miss(keys: ProblemDict, time_limit: float, effort: float = 1) -> tuple[ProblemDict, bool]:
    """The smallest miss that is reached in the time, and whether it is minimal."""
    deadline = time.monotonic() + time_limit
    out_of_time = False

    def is_missed(problem: Problem) -> bool:
        nonlocal out_of_time
        left = deadline - time.monotonic()
        out_of_time |= left <= 0
        verdict = None if out_of_time else jacobian_verdict(problem)
        if verdict is None or not verdict.allows_formula:
            return False
        status = solve(problem, None, left, effort=effort).status
        out_of_time |= status == Status.TIMEOUT
        return status == Status.NOT_FOUND

    return shrink(problem_from_dict(keys), is_missed).as_dict(), not out_of_time


def shrink(problem: Problem, keeps: Callable[[Problem], bool]) -> Problem:
    """A problem that `keeps` accepts, and from which no one source, variable, edge or state can go."""
    while smaller := next(filter(keeps, _valid_smaller(problem)), None):
        problem = smaller
    return problem


def _valid_smaller(problem: Problem) -> Iterator[Problem]:
    for candidate in _smaller(problem):
        try:
            yield problem_from_dict(candidate.as_dict())
        except InputError:
            continue


def _smaller(problem: Problem) -> Iterator[Problem]:
    graph, sources = problem.graph, problem.sources
    # Variables go first, because each one multiplies the cost of a search.
    for name in reversed(graph.names):
        yield _without_variable(problem, name)
    for dropped in range(len(sources)):
        yield replace(problem, sources=sources[:dropped] + sources[dropped + 1 :])
    for edge in graph.directed:
        yield replace(
            problem, graph=Graph(graph.names, [e for e in graph.directed if e != edge], graph.bidirected)
        )
    for edge in graph.bidirected:
        yield replace(
            problem, graph=Graph(graph.names, graph.directed, [e for e in graph.bidirected if e != edge])
        )
    for number, source in enumerate(sources):
        for name in source.variables:
            yield replace(
                problem, sources=(*sources[:number], _without(source, name), *sources[number + 1 :])
            )
    for name in problem.query.variables:
        yield replace(problem, query=_without(problem.query, name))
    for name, count in problem.states.items():
        if count > 2:
            yield replace(problem, states={**problem.states, name: count - 1})


def _without_variable(problem: Problem, name: str) -> Problem:
    graph = problem.graph
    sources = [_without(_without(source, name), f"{name}*") for source in problem.sources]
    return Problem(
        Graph(
            [other for other in graph.names if other != name],
            [edge for edge in graph.directed if name not in edge],
            [edge for edge in graph.bidirected if name not in edge],
        ),
        tuple([source for source in sources if source.outcomes]),
        _without(problem.query, name),
        {other: count for other, count in problem.states.items() if other != name},
        dict([pair for pair in problem.missing.items() if name not in pair]),
    )


def _without(distribution: Distribution, name: str) -> Distribution:
    outcomes, conditions, interventions = (
        tuple([n for n in names if n != name]) for names in distribution[:3]
    )
    return Distribution(
        outcomes, conditions, interventions, tuple([p for p in distribution.pins if p[0] != name])
    )
