"""What additions cost, and which are ruled out."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import TypeVar

from idme_asp.errors import InputError
from idme_asp.problem.declarations import check_known
from idme_asp.problem.distribution import Names
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import composed, excerpt, nearest_hint, unquoted
from idme_asp.suggestion.additions import CENSUS, EXPERIMENT, MEASURE, VALIDATION

USUAL_COSTS = {MEASURE: 1.0, CENSUS: 2.0, VALIDATION: 3.0, EXPERIMENT: 10.0}
Key = tuple[str, str | None]  # a kind, and perhaps a variable
T = TypeVar("T")


class Costs:
    def __init__(
        self,
        graph: Graph,
        costs: Mapping[str, float] | None,
        exclude: Iterable[str],
        apart: Mapping[str, Iterable[str]] | None,
    ) -> None:
        self.graph = graph
        self._costs: dict[Key, float] = {(kind, None): cost for kind, cost in USUAL_COSTS.items()}
        for key, cost in _mapping("costs", costs, "{'experiment': 20, 'measure:u': 5}").items():
            if not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
                raise InputError(f"costs: {excerpt(key)} needs a number, 0 or more, but has {excerpt(cost)}")
            self._costs[self._key("costs", key)] = float(cost)
        self.untouchable = 0  # no addition names these
        self._excluded: set[Key] = set()
        for item in _texts("exclude", exclude):
            if item not in USUAL_COSTS and (item in graph.index or item[:1] == '"' or ":" not in item):
                self.untouchable |= graph.bit[self._variable("exclude", item)]
            else:
                self._excluded.add(self._key("exclude", item))
        self._rivals = dict.fromkeys(graph.names, 0)
        for key, others in _mapping("apart", apart, "{'u': ['x', 'y']}").items():
            name = self._variable("apart", key)
            for other in (self._variable("apart", item) for item in _texts("apart", others)):
                self._rivals[name] |= graph.bit[other]
                self._rivals[other] |= graph.bit[name]

    def cost(self, kind: str, names: Names) -> float:
        return math.fsum(self._costs.get((kind, name), self._costs[kind, None]) for name in names)

    def allowed(self, kind: str) -> int:
        """The variables that an addition of this kind may be about."""
        if (kind, None) in self._excluded:
            return 0
        excluded = self.graph.mask(name for own, name in self._excluded if own == kind and name)
        return self.graph.everything & ~excluded & ~self.untouchable

    def are_apart(self, these: int, those: int) -> bool:
        """Whether one of these may not be in one study with one of those."""
        return any(self._rivals[name] & those for name in self.graph.named(these))

    def _key(self, where: str, text: object) -> Key:
        kind, colon, name = str(text).partition(":")
        if (kind := kind.strip().lower()) not in USUAL_COSTS:
            raise InputError(
                f"{where}: {excerpt(text)} does not start with a kind of addition, as in measure:u; "
                + nearest_hint(kind, USUAL_COSTS)
            )
        return kind, self._variable(where, name.strip()) if colon else None

    def _variable(self, where: str, text: str) -> str:
        name = unquoted(composed(text)) if isinstance(text, str) and text else text
        check_known(where, name, self.graph)
        return name


def _mapping(where: str, value: Mapping[str, T] | None, example: str) -> Mapping[str, T]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{where}: expected a dict such as {example} but found {excerpt(value)}")
    return value or {}


def _texts(where: str, value: object) -> list[str]:
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(item, str) for item in items):
        raise InputError(f"{where}: expected a list of names but found {excerpt(value)}")
    return list(map(str, items))
