"""From a formula's numbers to an `Estimate`: its rows, its contrasts, and an account of the data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from idme_asp.data.dataset import Dataset
from idme_asp.estimation.headline import adjustment_of
from idme_asp.estimation.method import Method, labels_shown
from idme_asp.estimation.numbers import Numbers
from idme_asp.estimation.options import Options
from idme_asp.estimation.results import Estimate
from idme_asp.explanation.words import spoken
from idme_asp.inference.contrasts import Interval, Row, contrasts_of, rows_of
from idme_asp.inference.query_cells import QueryCells, axes_of, treatments_of
from idme_asp.problem.problem import Problem
from idme_asp.result import Result


def layout_of(problem: Problem, dataset: Dataset, options: Options) -> QueryCells:
    query, labels = problem.query, {}
    for axis in axes_of(query):
        name = query.variable_of(axis)
        numbered = tuple(map(str, range(problem.states.get(name, 0))))
        labels[axis] = dataset.labels.get(name) or numbered or ("any",)
    compared = {*treatments_of(query), *query.outcomes}.intersection(labels)
    return QueryCells(
        problem, labels, {name: label for name, label in options.reference.items() if name in compared}
    )


def without_formula(result: Result, dataset: Dataset, options: Options, notes: Sequence[str]) -> Estimate:
    return Estimate(result, options.settings, notes=(*notes, *dataset.notes()), states=dict(dataset.labels))


def assembled(
    method: Method, numbers: Numbers | None, dataset: Dataset, options: Options, notes: Sequence[str]
) -> Estimate:
    """Without `numbers`, the method's obstacle is the cause."""
    notes = (*notes, *_on_marks(method), *dataset.notes())
    found = Estimate(method.result, options.settings, notes=notes, samples=dataset.samples())
    if numbers is None or numbers.values is None:
        return replace(found, causes=numbers.causes if numbers else (method.obstacle,), samples={})
    states = labels_shown(dataset, method)
    layout, level = layout_of(method.result.problem, dataset, options), options.settings.level
    rows = rows_of(layout, numbers.values, level)
    return replace(
        found,
        rows=rows,
        contrasts=contrasts_of(layout, numbers.values, level),
        inverses=numbers.inverses,
        causes=numbers.causes,
        notes=(*numbers.notes, *_on_range(layout, rows), *notes, *layout.notes),
        states=states,
        method=numbers.method,
        description=numbers.description,
        assumptions=numbers.assumptions,
        draws=numbers.values,
    )


def withheld(estimate: Estimate, causes: Sequence[str]) -> Estimate:
    """The same without any number."""
    return replace(
        estimate,
        rows=tuple(row._replace(value=None) for row in estimate.rows),
        contrasts=tuple(each._replace(value=None) for each in estimate.contrasts),
        causes=(*causes, *estimate.causes),
        draws=None if estimate.draws is None else np.full_like(estimate.draws, np.nan),
    )


def _on_range(layout: QueryCells, rows: Sequence[Row[Interval]]) -> Iterator[str]:
    if not layout.query.mean and any(abs(end - 0.5) > 0.5 + 1e-9 for row in rows for end in row.value or ()):
        yield "an interval reaches outside [0, 1] and is shown uncut; in ratios such a risk counts as 0 or 1"


def _on_marks(method: Method) -> Iterator[str]:
    marked = method.result.problem.marks.adjusted
    if marked and set(marked) != set(adjustment_of(method.formula)):
        yield (
            f"the graph marks {spoken(marked, most=6)} as adjusted, but idme chooses its own formula; "
            "`idme adjust` says whether the marked set is valid"
        )
