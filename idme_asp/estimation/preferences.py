"""Formulas that are precise, and stay right if an arrow between covariates was forgotten.

Both come from using every measured cause of the outcome, and the whole joint of these causes.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations, product

from idme_asp.adjustment.sets import most_precise
from idme_asp.identification import adjusted_by
from idme_asp.problem.distribution import named_in
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem
from idme_asp.result import Result
from idme_asp.search.avoiding import setting_without
from idme_asp.search.studies.backdoor import designs


def best_adjustment(problem: Problem, avoid: Iterable[str]) -> Result | None:
    if problem.query.counterfactuals:
        return None
    setting = setting_without(problem, frozenset(), avoid)
    graph, found = setting.graph, designs(setting)
    sets = {most_precise(graph, *each) for each in {(design.effect, design.available) for design in found}}
    for covariates in sorted(filter(None, sets), key=lambda mask: (-mask.bit_count(), mask)):
        if result := adjusted_by(problem, graph.named(covariates), avoid=avoid):
            return result
    return None


def cautious(problem: Problem, avoided: Iterable[str]) -> Problem | None:
    """The problem as if each measured cause of the outcome also caused the treatments and the other causes.

    A formula for it holds for the problem itself. None if the graph has all these arrows already.
    """
    graph, query = problem.graph, problem.query
    everything = graph.everything
    settings = {name for each in query.counterfactuals for name, _ in each.all_settings()}
    treatments = graph.mask(settings or query.interventions)
    outcomes = graph.mask({query.variable_of(name) for name in query.outcomes})
    affected = graph.children.reach(treatments, everything)
    pinned = {name for source in problem.sources for name, _ in source.pins}
    usable = named_in(problem.sources).keys() - {*pinned, *avoided, *query.named_variables}
    usable -= {*problem.missing, *problem.missing.values()}
    on_the_way = affected & graph.parents.reach(outcomes, everything) & ~treatments
    causes = graph.named(graph.parents[on_the_way] & ~affected & graph.mask(usable))
    arrows = {*combinations(causes, 2), *product(causes, graph.named(treatments))}
    if arrows.issubset(graph.directed):
        return None
    return replace(problem, graph=Graph(graph.names, sorted(arrows.union(graph.directed)), graph.bidirected))
