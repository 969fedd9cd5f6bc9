"""The minimal sets of sources that give a formula."""

import time
from collections.abc import Iterable
from dataclasses import replace

from idme_asp.expression.tree import Probability, walk
from idme_asp.identification import clock_for, solve
from idme_asp.kernel.names import checked_rules
from idme_asp.listing.choices import minimal_sets
from idme_asp.problem.bits import members
from idme_asp.problem.problem import Problem
from idme_asp.result import Result, Status
from idme_asp.search.clock import Clock, OutOfTime


class SourceSets(list[tuple[str, ...]]):
    """Sets of sources, as they were typed. If the time limit cut the list, `note` says so."""

    complete = True
    note = ""


def sufficient_sources(
    problem: Problem, rules: Iterable[str] | None = None, time_limit: float = 60
) -> SourceSets:
    chosen_rules, clock, sources = checked_rules(rules), clock_for(time_limit), problem.sources

    def used_of(chosen: int) -> int | None:
        kept = members(chosen)
        result = solved_in_time(
            replace(problem, sources=tuple(sources[n] for n in kept)), chosen_rules, clock
        )
        return sum(1 << kept[place] for place in {leaf.source for leaf in leaves(result)}) or None

    found, sets = [], SourceSets()
    try:
        for chosen in minimal_sets([1] * len(sources), used_of, clock):
            found.append(members(chosen))
    except OutOfTime:
        sets.complete = False
        sets.note = f"The time limit of {time_limit:g} s cut the search; other sets may suffice too."
    for numbers in sorted(found, key=lambda numbers: (len(numbers), numbers)):
        sets.append(tuple(sources[number].text or str(sources[number]) for number in numbers))
    return sets


def solved_in_time(problem: Problem, rules: frozenset[str], clock: Clock) -> Result:
    """`solve` as a part of a longer search, which its timeout ends."""
    result = solve(problem, rules, max(clock.deadline - time.monotonic(), 1e-9))
    if result.status == Status.TIMEOUT:
        raise OutOfTime
    return result


def leaves(result: Result) -> list[Probability]:
    nodes = walk(result.formula.expression) if result.formula else ()
    return [node for node in nodes if isinstance(node, Probability)]
