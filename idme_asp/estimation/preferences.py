"""Formulas that are precise, and stay right if an arrow between covariates was forgotten.

Both come from using every measured cause of the outcome, and the whole joint of these causes.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, product

from idme_asp.adjustment.sets import most_precise
from idme_asp.estimation.method import columns_of, links_of
from idme_asp.expression.tree import AnyValue, Rates, Solve, walk
from idme_asp.formula import Formula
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


def cautious(problem: Problem, formula: Formula, avoided: Iterable[str]) -> Iterator[Problem]:
    """The problem with arrows that users tend to forget, first with all of them and then with fewer.

    A formula for such a problem holds for the problem itself, and rests on fewer claims. The arrows join the
    covariates of `formula` and the measured causes of the outcome, and lead from those causes to everything
    later, or at least to the treatments.
    """
    graph, query = problem.graph, problem.query
    everything = graph.everything
    settings = {name for each in query.counterfactuals for name, _ in each.all_settings()}
    treatments = graph.mask(settings or query.interventions)
    outcomes = graph.mask({query.variable_of(name) for name in query.outcomes})
    affected = graph.children.reach(treatments, everything)
    on_the_way = affected & graph.parents.reach(outcomes, everything) & ~treatments

    pinned = {name for source in problem.sources for name, _ in source.pins}
    special = {*pinned, *avoided, *query.named_variables, *problem.missing, *problem.missing.values()}
    usable = graph.mask(named_in(problem.sources).keys() - special - _inner_variables(formula))
    used = usable & graph.mask(columns_of(formula))
    proxies = graph.children[graph.mask(links_of(formula))] & ~used
    causes = graph.parents[on_the_way] & ~affected & usable & ~proxies

    # Covariates that the same treatments affect were measured at the same stage.
    stages: dict[int, list[str]] = {}
    for name in graph.named(causes | used):
        stages.setdefault(graph.parents.reach(graph.bit[name], everything) & treatments, []).append(name)
    mutual = {arrow for names in stages.values() for arrow in combinations(names, 2)}
    later = everything & ~graph.parents.reach(causes | used & ~affected, everything)
    tried = [set(graph.directed)]
    for effects in (later, later & treatments, 0):
        arrows = {*graph.directed, *mutual, *product(graph.named(causes), graph.named(effects))}
        if arrows not in tried:
            tried.append(arrows)
            yield replace(problem, graph=Graph(graph.names, sorted(arrows), graph.bidirected))


def _inner_variables(formula: Formula) -> set[str]:
    """Those that are no covariates, since the formula inverts along them or holds at any value of them."""
    nodes = list(walk(formula.expression))
    lines = {name for node in nodes if isinstance(node, Solve | Rates) for name in node.rows + node.columns}
    return lines.union(links_of(formula), *(node.variables for node in nodes if isinstance(node, AnyValue)))
