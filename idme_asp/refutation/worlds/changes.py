"""Changes to a model that leave every source as it is, whatever the model."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from idme_asp.kernel.worlds.factors import Responses, clash, factors, world_of
from idme_asp.problem.bits import Neighbours, members
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term
from idme_asp.problem.worlds import Kind, Response, Value, simplified
from idme_asp.refutation.hedges import Obstacle, obstacle

MOST_TERMS = 16
Terms = list[tuple[int, Responses]]  # a sum of probabilities, each with its sign


class Coupling(NamedTuple):
    """Changes how two responses of one variable go together, and neither of them alone."""

    first: Response
    second: Response


class Mismatch(NamedTuple):
    """Changes the joint response of a chain of confounded variables, only where its ends disagree on a cause.

    The chain starts at a variable whose input is `setting`. It ends at one that has the `other` value, as an
    input or as its own.
    """

    chain: tuple[str, ...]
    setting: Value
    other: Value


class Hedge(NamedTuple):
    """Changes the c-factor of a district, and those of larger ones that no source gives either."""

    district: int
    obstacle: Obstacle


Change = Coupling | Mismatch | Hedge


def couplings(responses: Responses) -> Iterator[Coupling]:
    """The first two responses of each variable that has several, causes first."""
    for place, (first, second) in enumerate(zip(responses, responses[1:], strict=False)):
        if first.variable == second.variable and (
            not place or responses[place - 1].variable != first.variable
        ):
            yield Coupling(first, second)


def mismatches(graph: Graph, responses: Responses, states: Mapping[str, int]) -> Iterator[Mismatch]:
    for district in factors(graph, responses):
        holders: dict[str, dict[Value, str]] = {}
        for response in district:
            # A change that sums to 0 and spares one state of a variable needs two more.
            own = [response.value] if states.get(response.variable) != 2 else []
            for value in (*response.inputs, *own):
                holders.setdefault(value.variable, {})[value] = response.variable
        within = graph.mask({response.variable for response in district})
        for name, held in holders.items():
            for pair in combinations(held, 2):
                setting, other = sorted(pair, key=lambda value: (held[value] == name, value.kind))
                start, end = held[setting], held[other]
                if setting.kind == Kind.STATE and start not in (name, end):
                    yield Mismatch(_path(graph.siblings, graph, start, end, within), setting, other)


def _path(links: Neighbours, graph: Graph, start: str, end: str, within: int) -> tuple[str, ...]:
    rings, seen = [graph.bit[end]], graph.bit[end]
    while not seen & graph.bit[start]:
        rings.append(links[rings[-1]] & within & ~seen)
        seen |= rings[-1]
    path = [graph.index[start]]
    for ring in reversed(rings[:-1]):
        path.append(members(links.of_variable[path[-1]] & ring)[0])
    return tuple(graph.names[number] for number in path)


def expanded(
    graph: Graph, responses: Responses, states: Mapping[str, int], domains: Mapping[str, Sequence[str]]
) -> Terms:
    """The same probability, by complements, without the districts that disagree on a binary member."""
    terms: Terms = []
    waiting: Terms = [(1, responses)]
    while waiting:
        sign, term = waiting.pop()
        clashes = (clash(district, lambda name: states.get(name) == 2) for district in factors(graph, term))
        found = next(filter(None, clashes), None)
        if found is None or len(terms) + len(waiting) > MOST_TERMS:
            terms.append((sign, term))
            continue
        response, setting = found
        if response.value.kind == Kind.SUMMED:
            cases = [setting._replace(label=state) for state in domains[setting.variable]]
            joints = [(sign, simplified(term, [(response.value, case)], states)) for case in cases]
        else:
            agreeing = [each._replace(value=setting) if each == response else each for each in term]
            without = [each for each in term if each != response]
            joints = [(sign, simplified(without, [], states)), (-sign, simplified(agreeing, [], states))]
        waiting += [(each, joint.responses) for each, joint in joints if joint]
    return terms


def hedges(graph: Graph, terms: Terms, spans: list[int]) -> Iterator[Hedge]:
    """Of the terms' districts that no source gives, those that lie in no larger one and have one world."""
    is_one_world: dict[int, bool] = {}
    for _, term in terms:
        for factor in factors(graph, term):
            variables = graph.mask({response.variable for response in factor})
            is_one_world[variables] = is_one_world.get(variables, True) and world_of(factor) is not None
    obstacles = {each: obstacle(graph, Term(each, 0, 0), spans, 0, lambda: None) for each in is_one_world}
    unknown = [each for each, is_one in is_one_world.items() if not is_one or obstacles[each]]
    for district in unknown:
        is_largest = not any(other != district and not district & ~other for other in unknown)
        if is_largest and is_one_world[district] and (found := obstacles[district]):
            yield Hedge(district, found)
