"""A checked problem: a graph, the sources, a query, and what is declared about states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from idme_asp.errors import InputError
from idme_asp.problem.checks import check_indicators, check_pins, check_variables
from idme_asp.problem.declarations import CONTINUOUS, checked_missing, checked_states, continuous_in
from idme_asp.problem.distribution import Distribution, parse_distribution, parse_sources
from idme_asp.problem.graph import Graph
from idme_asp.problem.keys import ARGUMENTS, with_problem_file
from idme_asp.problem.limits import check_limit
from idme_asp.problem.marks import Marks, check_selection, default_data, default_query, marks_of
from idme_asp.problem.names import excerpt
from idme_asp.problem.readers.formats import read_graph


@dataclass(frozen=True)
class Problem:
    graph: Graph
    sources: tuple[Distribution, ...]
    query: Distribution
    states: Mapping[str, int]
    missing: Mapping[str, str]  # indicator -> variable; sources may then name `variable*`
    continuous: frozenset[str] = frozenset()  # numbers, which have no entry in `states`
    marks: Marks = field(default=Marks(), compare=False)  # from the graph's file

    def as_dict(self) -> dict[str, Any]:
        """The keys of a problem file, which are also the arguments of `identify`."""
        data = [str(source) for source in self.sources]
        states = {**self.states, **dict.fromkeys(sorted(self.continuous), CONTINUOUS)}
        optional = {"states": states, "missing": dict(self.missing)}
        return {"graph": str(self.graph), "data": data, "query": str(self.query)} | {
            key: value for key, value in optional.items() if value
        }


def make_problem(
    graph: object,
    data: str | Sequence[str] | None = None,
    query: str | None = None,
    states: Mapping[str, int | str] | str | None = None,
    missing: Mapping[str, str] | str | None = None,
) -> Problem:
    """Reads and checks a problem. `graph` may be a problem file, which the other arguments are laid over."""
    keys = with_problem_file(dict(zip(ARGUMENTS, (graph, data, query, states, missing), strict=True)))
    return checked_problem(*map(keys.get, ARGUMENTS), labelled="tables" in keys)


def checked_problem(
    graph: object, data: object, query: object, states: object, missing: object, *, labelled: bool
) -> Problem:
    """Without `data` or `query`, the graph's marks supply them.

    `labelled` says that tables will name the states, so that a pin such as dose=20 is a label.
    """
    if graph is None:
        raise InputError("there is no graph; give its text, such as x -> y; x <-> y, or its file")
    sketch = read_graph(graph)
    built = sketch.graph()
    indicators = checked_missing(missing, built)
    counts = checked_states(states, built, indicators)

    query = default_query(sketch) if query is None else query
    if not isinstance(query, str):
        raise InputError(f"query: expected one string such as 'P(y|do(x))' but found {excerpt(query)}")
    check_limit("query", len(query), "characters")
    target = parse_distribution(query)
    sources = parse_sources(default_data(sketch) if data is None else data)

    check_indicators(built, sources, target, indicators)
    for source in sources:
        check_variables("data", source, built, indicators)
    check_variables("query", target, built, indicators)
    check_pins((*sources, target), counts, indicators, labelled)
    check_selection(sketch, sources)
    return Problem(built, sources, target, counts, indicators, continuous_in(states), marks_of(sketch))
