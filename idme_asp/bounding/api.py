"""`bounds`: from a graph, a query and data to the range that the data allow."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from idme_asp.bounding.assumptions import Edges, among_compliers, monotone_edges
from idme_asp.bounding.equations.structure import Monotone
from idme_asp.bounding.limits import Deadline, TooLargeToBound
from idme_asp.bounding.ranges import Ranges, ranges_of
from idme_asp.bounding.results import COLUMNS, Bounds
from idme_asp.bounding.scope import Scope
from idme_asp.bounding.study import Evidence
from idme_asp.data.dataset import Dataset
from idme_asp.data.labels import listed
from idme_asp.data.opening import open_dataset
from idme_asp.errors import InputError
from idme_asp.inference.query_cells import QueryCells, axes_of, check_reference
from idme_asp.inference.settings import Settings
from idme_asp.problem.distribution import Distribution
from idme_asp.search.budget import Budget

MAIN_SHARE = 0.6  # of the time, if there are assumptions whose worth is to be shown too


def bounds(
    graph: object,
    tables: object = None,
    query: str | None = None,
    states: Mapping[str, int | str] | None = None,
    missing: Mapping[str, str] | None = None,
    increasing: Edges = None,
    decreasing: Edges = None,
    time_limit: float = 60,
    *,
    count: str | None = None,
    weights: str | None = None,
    clusters: str | None = None,
    ignore: str | Iterable[str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    where: str | None = None,
    reference: Mapping[str, object] | None = None,
    resamples: int = 1000,
    seed: int = 0,
    level: float = 0.95,
    progress: bool = False,
) -> Bounds:
    """The least and the most that the query's risks or means and their contrasts can be, with intervals.

    `increasing` and `decreasing` list edges such as "z -> x" whose effect has that direction in everyone. The
    bounds hold whenever `time_limit` ends the work. The other arguments are those of `estimate`.
    """
    reading: dict[str, Any] = {"count": count, "weights": weights, "clusters": clusters, "ignore": ignore}
    return bounds_of(
        open_dataset(
            graph, tables, query, states, missing, sheet=sheet, decimal=decimal, where=where, **reading
        ),
        increasing=increasing,
        decreasing=decreasing,
        time_limit=time_limit,
        resamples=resamples,
        seed=seed,
        level=level,
        reference=reference,
        progress=progress,
    )


def bounds_of(
    dataset: Dataset,
    *,
    increasing: Edges = None,
    decreasing: Edges = None,
    time_limit: float = 60,
    resamples: int = 1000,
    seed: int = 0,
    level: float = 0.95,
    reference: Mapping[str, object] | None = None,
    progress: bool = False,
) -> Bounds:
    """`bounds` for data that are open. Raises `TooLargeToBound` past the stated sizes."""
    query, settings = dataset.problem.query, Settings(resamples, seed, level).checked()
    check_reference(query, reference := {} if reference is None else reference)
    for name in set(query.variables).intersection(COLUMNS):
        raise InputError(
            f"the output has a column {name!r} of its own; give the query's variable another name"
        )
    deadline = Deadline(Budget(time_limit).time_limit)
    monotone = monotone_edges(dataset.problem.graph, increasing, decreasing)
    scope = Scope(dataset, query, monotone)
    while True:
        study = Evidence(scope, settings)
        layout = _layout(study, query, reference)
        try:
            ranges = ranges_of(
                study, layout, monotone, deadline.share(MAIN_SHARE if monotone else 1), level, progress
            )
            break
        except TooLargeToBound as error:
            scope.shrink(error)

    is_point = all(not row.value or row.value.least == row.value.most for row in ranges.rows)
    left_out = {} if is_point else dict(scope.left_out)
    notes = (*_notes(ranges, left_out, time_limit), *study.notes, *layout.notes, *dataset.notes())
    samples = dataset.samples()
    found = Bounds(
        query, ranges, settings, monotone, {}, None, left_out, samples, study.labels, study.is_sampled, notes
    )
    return _with_worth(found, study, layout, reference, deadline) if monotone else found


def _layout(study: Evidence, query: Distribution, reference: Mapping[str, object]) -> QueryCells:
    labels = {name: study.labels[query.variable_of(name)] for name in axes_of(query)}
    return QueryCells(replace(study.scope.problem, query=query), labels, reference)


def _with_worth(
    found: Bounds, study: Evidence, layout: QueryCells, reference: Mapping[str, object], deadline: Deadline
) -> Bounds:
    """Adds what the assumptions buy: the bounds without them, and the effect among compliers."""
    monotone, without = found.assumptions, {}
    cases: list[tuple[Monotone, ...]] = list(dict.fromkeys([*((edge,) for edge in monotone), monotone]))
    query = None if found.refuted else among_compliers(found.query, monotone, study.labels)
    if query:
        try:
            own = _layout(study, query, reference)
            ranges = ranges_of(
                study, own, monotone, deadline.share(1 / (1 + len(cases))), found.settings.level
            )
            found = replace(found, compliers=replace(found, query=query, ranges=ranges))
        except InputError as error:
            found = replace(found, notes=(*found.notes, f"there is no effect among compliers: {error}"))
    for done, given_up in enumerate(cases):
        rest = [edge for edge in monotone if edge not in given_up]
        try:
            without[given_up] = ranges_of(study, layout, rest, deadline.share(1 / (len(cases) - done)), None)
        except TooLargeToBound:
            note = "with fewer assumptions the problem is too large, so what they buy is not all shown"
            found = replace(found, notes=tuple(dict.fromkeys((*found.notes, note))))
    return replace(found, without=without)


def _notes(ranges: Ranges, left_out: Mapping[str, str], time_limit: float) -> Iterator[str]:
    for reason in dict.fromkeys(left_out.values()):
        names: Sequence[str] = [name for name in left_out if left_out[name] == reason]
        yield (
            f"left out, as if unmeasured: {listed(names)} ({reason}). The bounds hold all the same, and may "
            "be narrower with a few groups in their place"
        )
    if ranges.ran_out:
        yield f"the bounds hold, but more time than {time_limit:g} s may narrow them (--time-limit)"
    if ranges.misfit.size > 1e-4 and not ranges.misfit.refutes:
        yield (
            f"a probability misses what the graph allows by {ranges.misfit.size:.2g}, which chance or "
            f"rounding explains (p = {ranges.misfit.p_value:.2g}); the bounds are those of the nearest data "
            "that fit"
        )
    for formula in ranges.rests_on:
        conditions = "; ".join(map(str, formula.conditions))
        yield f"{formula.query} is taken from proxies, provided that {conditions}"
