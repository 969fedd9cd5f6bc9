"""`estimate` and `estimate_all`: from a graph, a query and data to numbers."""

from collections.abc import Iterable, Mapping
from typing import Any

from idme_asp.errors import InputError
from idme_asp.estimation.estimator import Estimator
from idme_asp.estimation.results import Comparison, Estimate, Settings
from idme_asp.problem.checks import check_indicators
from idme_asp.problem.distribution import parse_distribution
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.keys import with_problem_file
from idme_asp.problem.names import excerpt


def estimate(
    graph: object,
    tables: Mapping[str, Any] | None = None,
    query: str | None = None,
    states: Mapping[str, int] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
    *,
    resamples: int = 1000,
    seed: int = 0,
    level: float = 0.95,
    reference: Mapping[str, object] | None = None,
) -> Estimate:
    """The query's table and its contrasts, with bootstrap intervals.

    `tables` maps each source, such as "P(x,y,w)", to a CSV or Parquet file, a DataFrame or a `Table`; or to
    {"data": one of these, "where": a filter}; or to {"sensitivity": ..., "specificity": ...}.
    `reference` names the state of a treatment or an outcome that the others are compared with.
    The other arguments are those of `identify`.
    """
    keys = {"graph": graph, "tables": tables, "query": query, "states": states, "missing": missing}
    return estimator_for(keys, rules, time_limit, Settings(resamples, seed, level), reference).one()


def estimate_all(
    graph: object,
    tables: Mapping[str, Any] | None = None,
    query: str | None = None,
    states: Mapping[str, int] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
    *,
    limit: int = 10,
    resamples: int = 1000,
    seed: int = 0,
    level: float = 0.95,
    reference: Mapping[str, object] | None = None,
) -> Comparison:
    """As `estimate`, for up to `limit` formulas on the same resamples."""
    keys = {"graph": graph, "tables": tables, "query": query, "states": states, "missing": missing}
    return estimator_for(keys, rules, time_limit, Settings(resamples, seed, level), reference).all(limit)


def estimator_for(
    keys: Mapping[str, Any],
    rules: Iterable[str] | None,
    time_limit: float,
    settings: Settings,
    reference: Mapping[str, object] | None,
) -> Estimator:
    """`keys` are those of a problem file. A source that has a table need not be listed in `data` too."""
    keys = with_problem_file({"graph": None, **keys})
    tables = keys.get("tables")
    if not isinstance(tables, Mapping) or not tables or not all(isinstance(text, str) for text in tables):
        raise InputError(
            f"tables: expected a mapping such as {{'P(x,y)': 'study.csv'}} but found {excerpt(tables)}"
        )
    problem = problem_from_dict({**keys, "data": list(tables)})
    check_indicators(problem.graph, problem.sources, problem.query, problem.missing, by_roles=True)
    if len(problem.sources) != len(tables):
        raise InputError("tables: each key must be one distribution, such as P(x,y)")
    if keys.get("data") is not None:
        tabled = set(map(source_key, tables))
        for source in problem_from_dict(keys).sources:
            if source.unordered not in tabled:
                raise InputError(f"the source {source} has no table; give it one, or take it out of data")
    return Estimator(
        problem, list(tables.values()), rules, time_limit, settings, {} if reference is None else reference
    )


def source_key(text: str) -> object:
    """Equal for two spellings of one source."""
    return parse_distribution(text).unordered
