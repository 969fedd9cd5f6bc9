"""A checked problem: a graph, the sources, a query, and what is declared about states."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from idme_asp.errors import InputError
from idme_asp.problem.distribution import Distribution, parse_distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import nearest_hint


@dataclass(frozen=True)
class Problem:
    graph: Graph
    sources: tuple[Distribution, ...]
    query: Distribution
    states: Mapping[str, int]
    missing: Mapping[str, str]  # indicator -> variable; sources may then name `variable*`

    def as_dict(self) -> dict[str, Any]:
        """The keys of a problem file, which are also the arguments of `identify`."""
        data = [str(source) for source in self.sources]
        optional = {"states": dict(self.states), "missing": dict(self.missing)}
        return {"graph": str(self.graph), "data": data, "query": str(self.query)} | {
            key: value for key, value in optional.items() if value
        }


def make_problem(
    graph: Any,
    data: str | Sequence[str],
    query: str,
    states: Mapping[str, int] | None = None,
    missing: Mapping[str, str] | None = None,
) -> Problem:
    names, directed, bidirected = [], [], []
    for item in filter(None, map(str.strip, re.split("[;\n]", graph))):
        ends = re.split(r"\s*<?->\s*", item)
        names += ends
        if "->" in item:
            (bidirected if "<->" in item else directed).append((ends[0], ends[1]))
    built = Graph(names, directed, bidirected)
    problem = Problem(
        built, tuple(map(parse_distribution, data)), parse_distribution(query), states or {}, missing or {}
    )
    for distribution in (*problem.sources, problem.query):
        for name in distribution.variables:
            if name.rstrip("*") not in built.index:
                raise InputError(f"unknown variable {name!r}; {nearest_hint(name, built.names)}")
    return problem
