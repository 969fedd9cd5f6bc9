"""Problems under construction, and the random parts that several families share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from random import Random
from typing import Any

from idme_asp.problem.distribution import Distribution
from idme_asp.problem.graph import Edge, Graph

ProblemDict = dict[str, Any]
EFFECT = Distribution(("y",), (), ("x",))


@dataclass
class Draft:
    names: list[str]
    directed: list[Edge] = field(default_factory=list)
    bidirected: list[Edge] = field(default_factory=list)
    sources: list[Distribution] = field(default_factory=list)
    query: Distribution = EFFECT
    states: dict[str, int] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)

    def graph(self) -> Graph:
        return Graph(self.names, self.directed, self.bidirected)

    def as_dict(self) -> ProblemDict:
        """The keys of a problem file. Every number of states is declared, as 2 unless set."""
        return {
            "graph": str(self.graph()),
            "data": list(dict.fromkeys(map(str, self.sources))),
            "query": str(self.query),
            "states": {name: self.states.get(name, 2) for name in self.names},
        } | ({"missing": self.missing} if self.missing else {})


def names_for(size: int) -> list[str]:
    return ["x", "y", *"zwabcdefgh", *(f"v{number}" for number in range(12, size))][:size]


def some(random: Random, items: Iterable[Any], share: float) -> list[Any]:
    return [item for item in items if random.random() < share]


def random_graph(random: Random, order: Sequence[str], directed: float, bidirected: float) -> Draft:
    """Each pair gets each kind of edge with the given chance. Arrows follow `order`."""
    pairs = list(combinations(order, 2))
    return Draft(list(order), some(random, pairs, directed), some(random, pairs, bidirected))


def with_roles(names: Sequence[str], roles: Sequence[int]) -> Distribution:
    """Role 0 is an outcome, 1 a condition, 2 an intervention, and 3 is left out."""
    outcomes, conditions, interventions = (
        tuple([name for name, role in zip(names, roles, strict=True) if role == wanted])
        for wanted in range(3)
    )
    return Distribution(outcomes, conditions, interventions)


def random_distribution(
    random: Random, names: Sequence[str], weights: Sequence[float] = (1, 1, 1, 1)
) -> Distribution:
    """Each variable draws its role by these weights, until there is an outcome."""
    while 0 not in (roles := random.choices(range(4), weights, k=len(names))):
        pass
    return with_roles(names, roles)
