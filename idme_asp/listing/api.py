"""The listings, with the arguments of `identify`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from idme_asp import listing
from idme_asp.problem.problem import make_problem


def identify_all(
    graph: Any,
    data: str | Sequence[str] | None = None,
    query: str | None = None,
    states: Mapping[str, int | str] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
    *,
    avoid: Iterable[str] = (),
    limit: int | None = None,
    effort: float = 1,
) -> listing.Listing:
    """Lazily list the formulas for `query`, each once, starting with that of `identify`.

    `avoid` names variables and sources that no formula may use. The time limit counts only the time spent
    on the listing. Afterwards, its `complete` and `note` say whether it was cut.
    """
    problem = make_problem(graph, data, query, states, missing)
    return listing.list_formulas(problem, rules, time_limit, avoid, limit, effort)


def sufficient_sources(
    graph: Any,
    data: str | Sequence[str] | None = None,
    query: str | None = None,
    states: Mapping[str, int | str] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
    *,
    effort: float = 1,
) -> listing.SourceSets:
    """The minimal sets of sources from which `identify` gets a formula, smallest first."""
    return listing.sufficient_sources(
        make_problem(graph, data, query, states, missing), rules, time_limit, effort
    )
