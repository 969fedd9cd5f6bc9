"""Odds ratios without risks: a case-control study fixes no risk, but P(x|y) has the odds ratio of P(y|x)."""

from dataclasses import replace

from idme_asp.estimation.options import Options
from idme_asp.explanation.words import spoken
from idme_asp.identification import solve
from idme_asp.inference.contrasts import Contrast, Interval, interval, measured
from idme_asp.inference.query_cells import ODDS_RATIO, QueryCells, treatments_of
from idme_asp.numeric.table import Array
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import term_of


def mirrored(graph: Graph, query: Distribution) -> Distribution | None:
    """The distribution of the treatment given the outcome, if it has the query's odds ratios."""
    treatments = treatments_of(query)
    if len(treatments) != 1 or query.outcomes != query.axes[:1] or query.mean or query.counterfactuals:
        return None
    observed = Distribution(query.outcomes, query.conditions + query.interventions)
    if term_of(graph, query) != term_of(graph, observed):
        return None
    others = tuple(name for name in observed.conditions if name not in treatments)
    return Distribution(tuple(treatments), query.outcomes + others, pins=query.pins)


def odds_ratios(
    layout: QueryCells, mirror: Distribution, shares: Array, level: float
) -> tuple[Contrast[Interval], ...]:
    """The query's odds ratios, from the table of `mirror`. Treatment and outcome have two states each."""
    table = shares.transpose([*map(mirror.axes.index, layout.axes), -1])
    return tuple(
        Contrast(
            ODDS_RATIO,
            *pair[:4],
            interval(measured(ODDS_RATIO, table[pair.at], table[1 - pair.at[0], *pair.at[1:]]), level),
        )
        for pair in layout.pairs
    )


def stratum_advice(problem: Problem, options: Options) -> tuple[str, ...]:
    """Names a query whose odds ratios, within strata of covariates, the data do give."""
    graph, query = problem.graph, problem.query
    if query.counterfactuals or options.avoid:
        return ()
    measured = graph.mask({name.removesuffix("*") for source in problem.sources for name in source.axes})
    pinned = graph.mask({name for source in problem.sources for name, _ in source.pins})
    asked = graph.mask(query.variables)
    affected = graph.children.reach(graph.mask([*treatments_of(query), *query.outcomes]), graph.everything)
    covariates = graph.parents.reach(asked | pinned, graph.everything) & measured & ~affected & ~asked

    def within(strata: int) -> Distribution:
        return query._replace(conditions=query.conditions + graph.named(strata))

    if not (mirror := mirrored(graph, within(covariates))):
        return ()
    for name in graph.named(covariates):
        fewer = mirrored(graph, within(covariates & ~graph.bit[name]))
        if fewer and term_of(graph, fewer) == term_of(graph, mirror):
            covariates, mirror = covariates & ~graph.bit[name], fewer
    if not covariates or not solve(replace(problem, query=mirror), options.rules, options.time_limit).formula:
        return ()
    numeric = [name for name in graph.named(covariates) if name in problem.continuous]
    first = f"cut {spoken(numeric)} into a few groups, and " * bool(numeric)
    return (
        f"the data do give odds ratios within strata of {', '.join(graph.named(covariates))}: {first}ask for "
        f"{within(covariates)}, or, with more than two states, for {mirror}",
    )
