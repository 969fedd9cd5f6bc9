"""`mediate`: how much of an effect passes through some mediators."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Unpack

import numpy as np

from idme_asp.errors import InputError
from idme_asp.estimation.api import Keywords, estimator_for
from idme_asp.estimation.estimator import Estimator
from idme_asp.estimation.named.queries import arms_of, checked_mediators, direct_query, treatment_of
from idme_asp.estimation.named.table import DIRECT, INDIRECT, SHARE, TOTAL, Effect, Mediation
from idme_asp.estimation.results import Estimate
from idme_asp.inference.contrasts import Contrast, interval, measured
from idme_asp.inference.query_cells import MEAN_DIFFERENCE, RISK_DIFFERENCE, RISK_RATIO, Pair, QueryCells
from idme_asp.numeric.table import Array


def mediate(
    graph: object,
    tables: object = None,
    query: str | None = None,
    mediators: str | Iterable[str] | None = None,
    *,
    states: Mapping[str, int | str] | None = None,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    missing: Mapping[str, str] | None = None,
    **keywords: Unpack[Keywords],
) -> Mediation:
    """The total effect, its natural direct and indirect parts, and the share that is mediated.

    `query` is the total effect, such as "E[y|do(x)]"; a graph's marks can supply it. The `mediators` are
    taken together, and are by default all measured variables between the treatment and the outcome. The
    other arguments are those of `estimate`.
    """
    return mediation_by(
        estimator_for(graph, tables, query, states, rules, time_limit, missing, **keywords), mediators
    )


def mediation_by(estimator: Estimator, mediators: str | Iterable[str] | None) -> Mediation:
    problem, options = estimator.asked(), estimator.options
    if options.among:
        raise InputError(
            "mediate: the table is for everyone, so leave out among; or write E[y[x, m[x=0]] | x=1]"
        )
    treatment = treatment_of(problem, "mediate")
    names = checked_mediators(problem, mediators)
    untreated, _ = arms_of(estimator.dataset, treatment, options.reference, "mediate")
    whole, direct = estimator.jointly([problem.query, direct_query(problem.query, names, untreated)])
    has_numbers = whole.draws is not None or direct.draws is not None
    effects = _effects(estimator.layout(problem), whole, direct) if has_numbers else ()
    return Mediation(names, whole, direct, tuple(effects))


def _effects(layout: QueryCells, whole: Estimate, direct: Estimate) -> Iterator[Effect]:
    """The indirect effect is what the direct one leaves of the total, so the two always make it up."""
    level = whole.settings.level
    for pair in layout.pairs:
        for measure in [MEAN_DIFFERENCE] if layout.query.mean else [RISK_DIFFERENCE, RISK_RATIO]:
            total, past = (_contrast(estimate, measure, pair) for estimate in (whole, direct))
            with np.errstate(divide="ignore", invalid="ignore"):
                through = total / past if measure == RISK_RATIO else total - past
                draws = {TOTAL: total, DIRECT: past, INDIRECT: through}
                if measure != RISK_RATIO:
                    ends = interval(total, level)
                    # A share of what may be nothing has no bounded interval.
                    is_defined = ends is not None and (ends.lower > 0 or ends.upper < 0)
                    draws[SHARE] = through / total if is_defined else np.array([np.nan])
            for name, values in draws.items():
                yield Effect(name, Contrast(measure, *pair[:4], interval(values, level)))


def _contrast(estimate: Estimate, measure: str, pair: Pair) -> Array:
    if estimate.draws is None:
        return np.array([np.nan])
    return measured(measure, estimate.draws[pair.at], estimate.draws[pair.base])
