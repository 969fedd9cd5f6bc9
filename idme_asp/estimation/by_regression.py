"""Hands formulas and their columns to the regression estimator."""

from collections.abc import Sequence
from dataclasses import replace

from idme_asp.data.dataset import Dataset
from idme_asp.estimation import regression
from idme_asp.estimation.cells.support import leaves_of
from idme_asp.estimation.method import Method, columns_of, with_states
from idme_asp.estimation.numbers import REGRESSION, Fault, Numbers
from idme_asp.estimation.options import Options
from idme_asp.problem.distribution import named_in


def planned(dataset: Dataset, method: Method, reason: str) -> Method:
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


def by_regression(dataset: Dataset, methods: Sequence[Method], options: Options) -> list[Numbers]:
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
