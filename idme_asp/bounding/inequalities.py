"""The inequalities that a graph puts on its data, such as those of an instrument, as tests."""

from collections.abc import Iterator
from typing import NamedTuple

from idme_asp.bounding.equations.assembly import system_for_districts
from idme_asp.bounding.equations.structure import Structure
from idme_asp.bounding.limits import Deadline
from idme_asp.bounding.scope import Scope
from idme_asp.bounding.solving.linear import Programme
from idme_asp.bounding.solving.projection import fit, scales_of
from idme_asp.bounding.study import Evidence
from idme_asp.data.dataset import Dataset
from idme_asp.errors import InputError
from idme_asp.inference.settings import FEWEST_RESAMPLES, Settings
from idme_asp.problem.bits import singletons
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.problem import Problem


class Exclusion(NamedTuple):
    """`instrument` moves `through`, and has no edge to `outcome`, which hidden causes join with `through`."""

    instrument: str
    through: str
    outcome: str

    def __str__(self) -> str:
        return (
            f"{self.instrument} can move {self.outcome} only as far as it moves {self.through} and the other "
            f"causes of {self.outcome} (the instrumental inequalities)"
        )


class InequalityTest(NamedTuple):
    variables: tuple[str, ...]
    claim: str
    misfit: float  # how far a probability is from the nearest data that fit
    p_value: float  # conservative
    suspects: tuple[tuple[str, str], ...]  # absent edges that the claim rests on


def inequality_claims(problem: Problem) -> list[str]:
    """One for each district that has inequalities."""
    return [str(exclusions[0]) for exclusions in _exclusions_of(problem)]


def inequality_tests(dataset: Dataset, *, seed: int = 0, time_limit: float = 10) -> list[InequalityTest]:
    """One for each claim whose columns are categories, and few enough."""
    groups, deadline, tests = _exclusions_of(dataset.problem), Deadline(time_limit), []
    for done, exclusions in enumerate(groups):
        own = deadline.share(1 / (len(groups) - done))
        for exclusion in exclusions:
            if own.left and (test := _test(dataset, exclusion, seed, own)):
                tests.append(test)
                break
    return tests


def _test(dataset: Dataset, exclusion: Exclusion, seed: int, deadline: Deadline) -> InequalityTest | None:
    """None if it is too large, or if the claim does not hold without the variables that must be left out."""
    query = Distribution(exclusion)
    try:
        scope = Scope(dataset, query, (), asks_for_point=False)
        knowns = Evidence(scope, Settings(FEWEST_RESAMPLES, seed)).knowns(query, (), deadline)
        structure = knowns.structure
        district = structure.district[structure.graph.index[exclusion.outcome]]
        if exclusion not in (remaining := list(_exclusions(structure, district))):
            return None
        programme = Programme(system_for_districts(knowns, [district]).merged(), deadline)
    except InputError:
        return None
    size, p_value = fit(programme, scales_of(programme.system))
    variables = structure.graph.named(district | structure.graph.parents[district])
    suspects = tuple(dict.fromkeys((each.instrument, each.outcome) for each in remaining))
    return (
        InequalityTest(variables, str(exclusion), size, p_value, suspects) if deadline.left or size else None
    )


def _exclusions_of(problem: Problem) -> list[list[Exclusion]]:
    measured = named_in(problem.sources).keys() - problem.continuous
    structure = Structure(problem.graph, dict.fromkeys(measured, 2))
    found = (list(_exclusions(structure, district)) for district in dict.fromkeys(structure.district))
    return [exclusions for exclusions in found if exclusions]


def _exclusions(structure: Structure, district: int) -> Iterator[Exclusion]:
    graph = structure.graph
    for instrument in singletons(graph.parents[district] & ~district):
        moved = graph.children[instrument] & district
        for through in singletons(moved):
            for outcome in singletons(graph.children[through] & district & ~moved):
                yield Exclusion(*(graph.named(each)[0] for each in (instrument, through, outcome)))
