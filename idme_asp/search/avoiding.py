"""A setting without the variables and sources that a user wants to avoid."""

from collections.abc import Iterable
from dataclasses import replace

from idme_asp.errors import InputError
from idme_asp.kernel.setting import Omitted, Setting
from idme_asp.problem.declarations import check_known
from idme_asp.problem.distribution import parse_distribution
from idme_asp.problem.names import composed, excerpt, unquoted
from idme_asp.problem.problem import Problem


def setting_without(problem: Problem, rules: frozenset[str], avoid: Iterable[str]) -> Setting:
    return Setting(problem, rules, omitted_by(problem, avoid))


def omitted_by(problem: Problem, avoid: Iterable[str]) -> Omitted | None:
    names, sources = _avoided(problem, avoid)
    return Omitted(frozenset(names), frozenset(sources)) if names or sources else None


def remaining(problem: Problem, omitted: Omitted) -> Problem:
    """The problem as if what is omitted had never been measured."""
    gone = {*omitted.variables, *(f"{name}*" for name in omitted.variables)}
    sources = (
        source._replace(outcomes=tuple(name for name in source.outcomes if name not in gone))
        for number, source in enumerate(problem.sources)
        if number not in omitted.sources
        and gone.isdisjoint([*source.conditions, *source.interventions, *dict(source.pins)])
    )
    return replace(problem, sources=tuple(source for source in sources if source.outcomes))


def _avoided(problem: Problem, avoid: Iterable[str]) -> tuple[set[str], set[int]]:
    if not isinstance(avoid, Iterable):
        raise InputError(f"avoid: expected a list of variables and sources, but found {excerpt(avoid)}")
    graph, variables, sources = problem.graph, set(), set()
    for item in [avoid] if isinstance(avoid, str) else avoid:
        name = composed(item) if isinstance(item, str) else item
        if isinstance(name, str) and name not in graph.index:
            if name.startswith('"') and name.endswith('"'):
                name = unquoted(name)
            elif "(" in name:
                sources |= _sources_like(problem, name)
                continue
        check_known("avoid", name, graph)
        if name in problem.query.named_variables:
            raise InputError(f"avoid: the query names {excerpt(name)}, so no formula can do without it")
        variables.add(name)
    return variables, sources


def _sources_like(problem: Problem, text: str) -> set[int]:
    wanted = parse_distribution(text).unordered
    found = {number for number, source in enumerate(problem.sources) if source.unordered == wanted}
    if not found:
        known = excerpt("; ".join(map(str, problem.sources)))
        raise InputError(f"avoid: {excerpt(text)} is none of the sources, which are {known}")
    return found
