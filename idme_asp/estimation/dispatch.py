"""Cells or regression: which of them can estimate a formula from these columns, and running it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from idme_asp.data.dataset import Dataset
from idme_asp.data.margins import MOST_CELLS
from idme_asp.data.variables import Kind
from idme_asp.errors import InputError
from idme_asp.estimation.cells.counting import by_cells, needs_of
from idme_asp.estimation.cells.pooling import merged
from idme_asp.estimation.cells.support import covariates_of, has_chance_gaps, thinness
from idme_asp.estimation.method import Method, columns_of, links_of, with_states
from idme_asp.estimation.numbers import Fault, Numbers
from idme_asp.estimation.options import Options
from idme_asp.explanation.words import spoken
from idme_asp.formula import Formula
from idme_asp.problem.distribution import named_in
from idme_asp.problem.problem import Problem
from idme_asp.result import Result


def is_countable(dataset: Dataset, result: Result) -> bool:
    """As far as the first rows show."""
    assert result.formula
    return not _uncountable(result.formula, dataset, dataset.kinds(columns_of(result.formula), glance=True))


def method_for(dataset: Dataset, result: Result, avoided: frozenset[str]) -> Method:
    """Reads what the formula needs, so a bad column raises its `InputError` here."""
    assert result.formula
    sampled = {number for number in range(len(dataset.problem.sources)) if not dataset.is_exact(number)}
    formula = replace(
        result.formula, expression=merged(result.formula.expression, result.problem.graph, sampled)
    )
    method, names = Method(result, formula, avoided), columns_of(formula)
    # A table that names a link shows its states, whether the formula uses that table or not.
    dataset.kinds(links_of(formula).intersection(named_in(formula.sources)) - names)
    if not (reason := _uncountable(formula, dataset, dataset.kinds(names, glance=True))):
        try:
            dataset.count(needs_of(formula, dataset))
        except InputError:
            # The first rows of a sorted file may hide that a column holds many numbers.
            if not (reason := _uncountable(formula, dataset, dataset.kinds(names))):
                raise
    if reason:
        _check_compared(formula, dataset.kinds(names))
    if obstacle := _undeclared(formula, dataset.with_states):
        return replace(method, obstacle=obstacle)
    if reason:
        return planned_for(dataset, method, reason)
    if (thin := thinness(formula, dataset)) and not (planned := planned_for(dataset, method, thin)).obstacle:
        return planned
    return method


def run(dataset: Dataset, methods: Sequence[Method], options: Options) -> list[Numbers]:
    """The estimates share their resamples, so all go by regression if one must. None has an obstacle."""
    counted, reason = [], next((method.reason for method in methods if method.plan), "")
    if not reason:
        problem = with_states(methods[0].result.problem, dataset)
        counted = by_cells(dataset, problem, [method.formula for method in methods], options.settings)
        hopes = (_hope(dataset, *each) for each in zip(methods, counted, strict=True))
        if not (reason := next(filter(None, hopes), "")):
            return counted
    methods = [method if method.plan else planned_for(dataset, method, reason) for method in methods]
    if counted and any(method.obstacle for method in methods):
        return counted
    from idme_asp.estimation.by_regression import by_regression

    fitted = by_regression(dataset, methods, options)
    return counted if counted and any(each.causes for each in fitted) else fitted


def _uncountable(formula: Formula, dataset: Dataset, kinds: Mapping[str, Kind]) -> str:
    numeric = {name for name, kind in kinds.items() if kind.labels is None}
    if numeric := numeric | links_of(formula) & dataset.problem.continuous:
        return f"{spoken(sorted(numeric), most=4)} {'is' if len(numeric) == 1 else 'are'} numeric"
    sizes = {name: max(kind.distinct, 2) for name, kind in kinds.items()}
    cells = max(
        (
            math.prod(sizes.get(axis.removesuffix("*"), 1) + axis.endswith("*") for axis in axes)
            for _, axes in needs_of(formula, dataset)
        ),
        default=1,
    )
    return f"a table of the counts would have over {MOST_CELLS:,} cells" if cells > MOST_CELLS else ""


def _check_compared(formula: Formula, kinds: Mapping[str, Kind]) -> None:
    query = formula.query
    outcomes = {query.variable_of(name) for name in query.outcomes}
    for name in query.named_variables:
        kind = kinds.get(name)
        is_set = name in map(query.variable_of, query.variables) or name in dict(query.named_states)
        if kind is None or kind.labels is not None or not is_set or query.mean and name in outcomes:
            continue
        advice = (
            "ask for its mean, with E in place of P and no other outcome, or cut it into a few groups"
            if name in outcomes
            else "idme compares a few states, and fits no dose-response curve. Cut it into a few groups"
        )
        raise InputError(
            f"the column {name!r} looks continuous, with {kind.distinct:,} different values; {advice}. "
            "If each value is a state of its own, declare their number in `states`"
        )


def _undeclared(formula: Formula, known: Problem) -> str:
    if not (names := sorted(links_of(formula) - known.states.keys() - known.continuous)):
        return ""
    return (
        f"the number would rest on how many states the unmeasured {spoken(names)} "
        f"{'has' if len(names) == 1 else 'have'}, which the data cannot show. Declare what you know: "
        f"--states {names[0]}=2 for a trait that is present or absent, or --states {names[0]}=continuous "
        "for a matter of degree, which needs numeric proxies"
    )


def planned_for(dataset: Dataset, method: Method, reason: str) -> Method:
    """Regression is loaded only here, since that takes longer than most counts do."""
    from idme_asp.estimation.by_regression import planned

    return planned(dataset, method, reason)


def _hope(dataset: Dataset, method: Method, counted: Numbers) -> str:
    """Why regression, which borrows strength between strata, may succeed where cells did not."""
    if Fault.OTHER in counted.faults or len(covariates_of(method.formula)) < 2:
        return ""
    if Fault.WEAK_MATRIX in counted.faults:
        return "single strata hold too few people for their matrices"
    return (
        "a few rare strata lack a match"
        if counted.faults and has_chance_gaps(method.formula, dataset)
        else ""
    )
