"""The minimal sets of sources that give a formula."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from idme_asp.expression.tree import Probability, walk
from idme_asp.identification import result_for
from idme_asp.kernel.rulebook import checked_rules
from idme_asp.listing.choices import minimal_sets
from idme_asp.problem.bits import members
from idme_asp.problem.problem import Problem
from idme_asp.result import Result, Status
from idme_asp.search.budget import Budget, OutOfTime
from idme_asp.search.engine import Strategy
from idme_asp.search.strategies import STRATEGIES


class SourceSets(list[tuple[str, ...]]):
    """Sets of sources, as they were typed. If the time limit cut the list, `note` says so."""

    complete = True
    note = ""


def sufficient_sources(
    problem: Problem, rules: Iterable[str] | None = None, time_limit: float = 60, effort: float = 1
) -> SourceSets:
    chosen_rules, budget, sources = checked_rules(rules), Budget(time_limit, effort), problem.sources

    def used_of(chosen: int) -> int | None:
        kept = members(chosen)
        result = solved_in_time(
            replace(problem, sources=tuple(sources[n] for n in kept)), chosen_rules, budget
        )
        used = {leaf.source for leaf in leaves(result)}
        return sum(1 << kept[place] for place in used) if result.formula else None

    found, sets = [], SourceSets()
    try:
        for chosen in minimal_sets([1] * len(sources), used_of, budget):
            found.append(members(chosen))
    except OutOfTime:
        sets.complete = False
        sets.note = f"The time limit of {time_limit:g} s cut the search; other sets may suffice too."
    for numbers in sorted(found, key=lambda numbers: (len(numbers), numbers)):
        sets.append(tuple(sources[number].text or str(sources[number]) for number in numbers))
    return sets


def solved_in_time(
    problem: Problem, rules: frozenset[str], budget: Budget, strategies: Sequence[Strategy] = STRATEGIES
) -> Result:
    """One search as a part of a longer one, which its timeout ends."""
    budget.check_time()
    result = result_for(problem, rules, budget, strategies)
    if result.status == Status.TIMEOUT:
        raise OutOfTime
    return result


def leaves(result: Result) -> list[Probability]:
    nodes = walk(result.formula.expression) if result.formula else ()
    return [node for node in nodes if isinstance(node, Probability)]
