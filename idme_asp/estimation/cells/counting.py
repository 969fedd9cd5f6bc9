"""Formulas estimated by cells, on the same resamples."""

import math
from collections.abc import Sequence

from idme_asp.data.dataset import Dataset, Need
from idme_asp.errors import InputError
from idme_asp.estimation.cells.bootstrap import Bootstrap
from idme_asp.estimation.cells.diagnosis import Diagnosis
from idme_asp.estimation.cells.support import leaves_of
from idme_asp.estimation.numbers import CELLS, Numbers
from idme_asp.formula import Formula
from idme_asp.inference.settings import Settings
from idme_asp.problem.problem import Problem

MOST_VALUES = 2**25


def needs_of(formula: Formula, dataset: Dataset) -> list[Need]:
    """The margins of the formula's terms, and the labels of any of the query's variables that these lack."""
    needs = [dataset.need_of(leaf) for leaf in leaves_of(formula.expression)]
    shown = {axis.removesuffix("*") for _, axes in needs for axis in axes}
    query = formula.query
    return needs + dataset.needs_for_labels(set(map(query.variable_of, query.axes)) - shown)


def by_cells(
    dataset: Dataset, problem: Problem, formulas: Sequence[Formula], settings: Settings
) -> list[Numbers]:
    """`problem` has the graph that the formulas rest on, and the states."""
    dataset.count(need for formula in formulas for need in needs_of(formula, dataset))
    queries = [formula.query for formula in formulas]
    cells = sum(math.prod(problem.states.get(q.variable_of(axis), 1) for axis in q.axes) for q in queries)
    if cells * settings.resamples > MOST_VALUES:
        raise InputError(
            f"the query's {cells // len(formulas):,} cells in {settings.resamples:,} resamples make over "
            f"{MOST_VALUES:,} values; pin some of its variables, or take fewer resamples"
        )
    bootstrap = Bootstrap(dataset, problem, formulas, settings.resamples, settings.seed)
    unit = "clusters" if math.isfinite(bootstrap.fewest_clusters) else "people"
    description = f"the formula at the observed shares, with {settings.resamples:,} resamples of the {unit}"
    diagnoses = map(Diagnosis, formulas, [bootstrap] * len(formulas), bootstrap.values)
    return [
        Numbers(each.values, CELLS, description, each.causes, frozenset(each.faults), inverses=each.inverses)
        for each in diagnoses
    ]
