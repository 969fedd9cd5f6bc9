"""`estimate` and `estimate_all`: from a graph, a query and data to numbers."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, Unpack

from idme_asp.data.opening import open_dataset
from idme_asp.estimation.estimator import Estimator
from idme_asp.estimation.options import Options, is_watched
from idme_asp.estimation.results import Comparison, Estimate
from idme_asp.inference.settings import Settings


class Keywords(TypedDict, total=False):
    """`estimate` explains them."""

    count: str | None
    weights: str | None
    clusters: str | None
    ignore: str | Iterable[str] | None
    where: str | None
    sheet: str | None
    decimal: str | None
    reference: Mapping[str, object] | None
    among: str | None
    avoid: Iterable[str]
    learner: Any
    effort: float
    resamples: int
    seed: int
    level: float
    progress: bool | None


def estimate(
    graph: object,
    tables: object = None,
    query: str | None = None,
    states: Mapping[str, int | str] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
    **keywords: Unpack[Keywords],
) -> Estimate:
    """The query's risks or means and their contrasts, with intervals.

    `tables` is one study, as a file or a DataFrame. Or it maps each source, such as "P(x,y,w)", to a file, a
    DataFrame or a `Table`; to {"data": one of these, "where": a filter, ...}; or to {"sensitivity": ...,
    "specificity": ...}. The other positional arguments are those of `identify`. The keywords are:

    count, weights, clusters, ignore: columns that say what a row is, or that are to be passed over.
    where: a filter for the one study, such as "age > 40".
    sheet, decimal: the sheet of a workbook, and the decimal mark where cells leave it open.
    reference: for a treatment or an outcome, the state that the others are compared with.
    among: "treated" or "untreated", for the effect in those people alone.
    avoid: variables and sources that the formula may not use.
    learner: for regression, a name such as "glm" or any scikit-learn estimator.
    effort: that of the search, as in `identify`.
    resamples, seed, level: of the intervals; by default 1000, 0 and 0.95.
    progress: whether long fits show a bar; by default, in a terminal or a notebook.
    """
    return estimator_for(graph, tables, query, states, rules, time_limit, missing, **keywords).one()


def estimate_all(
    graph: object,
    tables: object = None,
    query: str | None = None,
    states: Mapping[str, int | str] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
    *,
    limit: int = 10,
    **keywords: Unpack[Keywords],
) -> Comparison:
    """As `estimate`, for up to `limit` formulas on the same resamples."""
    return estimator_for(graph, tables, query, states, rules, time_limit, missing, **keywords).all(limit)


def estimator_for(
    graph: object,
    tables: object,
    query: str | None,
    states: Mapping[str, int | str] | None,
    rules: Iterable[str] | None,
    time_limit: float,
    missing: Mapping[str, str] | None,
    *,
    reference: Mapping[str, object] | None = None,
    among: str | None = None,
    avoid: Iterable[str] = (),
    learner: Any = None,
    effort: float = 1,
    resamples: int = 1000,
    seed: int = 0,
    level: float = 0.95,
    progress: bool | None = None,
    **reading: Any,
) -> Estimator:
    options = Options(
        rules,
        time_limit,
        effort,
        avoid,
        learner,
        {} if reference is None else reference,
        Settings(resamples, seed, level),
        is_watched() if progress is None else progress,
        among,
    )
    return Estimator(open_dataset(graph, tables, query, states, missing, **reading), options)
