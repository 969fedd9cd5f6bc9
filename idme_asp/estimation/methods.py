"""Cells or regression: which of them can estimate a formula from these columns, and running it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from idme_asp.data.dataset import Dataset
from idme_asp.data.margins import MOST_CELLS
from idme_asp.data.variables import Kind
from idme_asp.errors import InputError
from idme_asp.estimation import regression
from idme_asp.estimation.cells.counting import by_cells, needs_of
from idme_asp.estimation.cells.pooling import merged
from idme_asp.estimation.cells.support import covariates_of, has_chance_gaps, leaves_of, thinness
from idme_asp.estimation.numbers import REGRESSION, Fault, Numbers
from idme_asp.estimation.options import Options
from idme_asp.explanation.words import spoken
from idme_asp.expression.tree import Rates, Solution, Solve, walk
from idme_asp.formula import Formula
from idme_asp.problem.distribution import named_in
from idme_asp.problem.problem import Problem
from idme_asp.result import Result


@dataclass(frozen=True)
class Method:
    """How the formula of `result` is to be estimated: by `plan`, by cells without one, or not at all."""

    result: Result
    formula: Formula  # with people merged over the variables that do not matter
    avoided: frozenset[str]
    plan: regression.Plan | None = None
    reason: str = ""  # why cells would not do
    obstacle: str = ""  # why nothing would, and what would work


def with_states(problem: Problem, dataset: Dataset) -> Problem:
    """The problem with all that the data have shown of their variables so far."""
    known = dataset.with_states
    return replace(problem, states=known.states, continuous=known.continuous)


def columns_of(formula: Formula) -> set[str]:
    """The variables that are read for the formula. Pins of a source only pick its rows."""
    query, names = formula.query, set()
    for leaf in leaves_of(formula.expression):
        picked = dict(formula.sources[leaf.source].pins)
        names |= {*leaf.outcomes, *(n for n in leaf.conditions + leaf.interventions if n not in picked)}
    return names.union(map(query.variable_of, query.axes)).intersection(named_in(formula.sources))


def labels_shown(dataset: Dataset, method: Method) -> dict[str, tuple[str, ...]]:
    names = columns_of(method.formula).union(*(method.plan.columns.values() if method.plan else ()))
    kinds = dataset.kinds(sorted(names))
    return {name: kind.labels for name, kind in kinds.items() if kind.labels}


def links_of(formula: Formula) -> set[str]:
    """The variables on whose numbers of states the formula's inverses rest."""
    nodes = list(walk(formula.expression))
    links = {name for node in nodes if isinstance(node, Solve | Rates) for name in node.link}
    return links.union(*(node.unknown.variables for node in nodes if isinstance(node, Solution)))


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
        return _planned(dataset, method, reason)
    if (thin := thinness(formula, dataset)) and not (planned := _planned(dataset, method, thin)).obstacle:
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
    methods = [method if method.plan else _planned(dataset, method, reason) for method in methods]
    if counted and any(method.obstacle for method in methods):
        return counted
    fitted = _by_regression(dataset, methods, options)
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


def _planned(dataset: Dataset, method: Method, reason: str) -> Method:
    query, problem = method.formula.query, method.result.problem
    # A plan may draw on more columns than the formula prints, so it must not see the avoided ones.
    sources = tuple(
        source._replace(
            outcomes=tuple(n for n in source.outcomes if n.removesuffix("*") not in method.avoided)
        )
        for source in problem.sources
    )
    dataset.kinds(columns_of(method.formula))
    sizes = {name: len(labels) for name, labels in dataset.labels.items()}
    tabular = {*map(query.variable_of, query.variables), *dict(query.named_states)}
    tabular -= {query.variable_of(query.outcomes[0])} if query.mean else set()
    tabular |= {name for source in sources for name, _ in source.pins} | problem.missing.keys()
    rowless = [number for number in range(len(sources)) if dataset.is_exact(number)]
    try:
        plan = regression.plan(
            replace(with_states(problem, dataset), sources=sources),
            method.formula,
            named_in(sources).keys() - tabular,
            rowless,
            labelled=sizes,
        )
    except regression.NoEstimator as error:
        return replace(method, reason=reason, obstacle=f"counting will not do, since {reason}; {error}")
    for number, names in plan.columns.items():
        dataset.records(number, names)
    return replace(method, plan=plan, reason=reason)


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


def _by_regression(dataset: Dataset, methods: Sequence[Method], options: Options) -> list[Numbers]:
    resamples, seed, _ = options.settings
    fits = [_fitted(dataset, method, method.plan, options) for method in methods if method.plan]
    shared = regression.jointly(fits, resamples, seed) if len(fits) > 1 else [each.values for each in fits]
    finished = zip(fits, shared, strict=True)
    found = []
    for method in methods:
        if not method.plan:
            found.append(Numbers(None, REGRESSION, "", (method.obstacle,)))
            continue
        fitted, values = next(finished)
        is_overlap = fitted.causes and not method.formula.conditions
        found.append(
            Numbers(
                values,
                REGRESSION,
                f"{fitted.method}, since {method.reason}",
                tuple(fitted.causes),
                frozenset([Fault.OVERLAP] if is_overlap else []),
                tuple(fitted.assumptions),
                tuple(fitted.notes),
            )
        )
    return found


def _fitted(dataset: Dataset, method: Method, plan: regression.Plan, options: Options) -> regression.Fitted:
    exact = [leaf for leaf in leaves_of(method.formula.expression) if dataset.is_exact(leaf.source)]
    records = {number: dataset.records(number, names) for number, names in plan.columns.items()}
    if exact:
        dataset.count(map(dataset.need_of, exact))
    return regression.fit(
        plan,
        records,
        {name: kind.labels for name, kind in dataset.kinds(plan.axes).items() if kind.labels},
        lambda leaf: dataset.leaf(leaf, dataset.observed),
        learner=options.learner,
        seed=options.settings.seed,
        resamples=options.settings.resamples,
        progress=options.progress,
    )
