"""Smaller settings for the exponential searches, so that needless variables cost no answer.

A variable is *loose* if the sources only measure it and the query does not name it. Summing it out of them
is always sound. If it has no effects, or is a private cause of one variable, it then leaves the graph too.
"""

from collections import Counter

from idme_asp.kernel.pins import pinned
from idme_asp.kernel.setting import Setting
from idme_asp.problem.bits import singletons
from idme_asp.problem.graph import Graph

# A hidden variable needs up to three proxies of one kind, so no smaller setting keeps more.
MOST_ALIKE = 3


def narrowings(setting: Setting) -> list[Setting]:
    """Ever larger settings. Only the last is sure to have every formula that the whole one has."""
    graph, loose = setting.graph, setting.measured & ~setting.graph.mask(setting.query.variables)
    measured_by: dict[int, int] = {}
    for source, outcomes, conditions, interventions, pins in setting.views:
        loose &= ~(conditions | interventions | pinned(graph, pins))
        measured_by[source] = measured_by.get(source, 0) | outcomes
    if not loose and setting.mentioned == graph.everything:
        return [setting]
    seen = shared = 0
    for outcomes in measured_by.values():
        shared, seen = shared | seen & outcomes, seen | outcomes
    needless = _needless(setting, loose)
    ranks = _ranks(setting, loose & ~shared & ~needless, needless)
    dropped = (sum(v for v, rank in ranks.items() if rank > kept) for kept in range(MOST_ALIKE + 1))
    found = map(setting.without, dict.fromkeys([*(needless | each for each in dropped), needless]))
    return [setting if each.graph is graph else each for each in found]


def _needless(setting: Setting, loose: int) -> int:
    """The loose variables whose part of every source is a factor that nothing else shares."""
    graph = setting.graph
    connected = frontier = graph.mask(setting.query.variables)
    while frontier := _neighbours(graph, frontier) & ~connected:
        connected |= frontier
    needless = loose & ~connected
    needed = graph.parents.reach(setting.mentioned, graph.everything)
    for variable in reversed(singletons(loose & connected)):
        if not (graph.children[variable] & needed & ~needless or graph.siblings[variable]) and not any(
            view.outcomes & variable
            and graph.parents[variable] & ~(view.outcomes | view.conditions | view.interventions)
            for view in setting.views
        ):
            needless |= variable
    return needless


def _ranks(setting: Setting, loose: int, gone: int) -> dict[int, int]:
    """For each variable that could leave the graph, 1 if it is next to the rest and the first of its kind."""
    graph, states = setting.graph, setting.ranks.states
    live = graph.parents.reach(setting.mentioned & ~gone, graph.everything)
    leaving, candidates = 0, loose
    while peeled := sum(
        variable
        for variable in singletons(candidates & loose & live)
        if not (children := graph.children[variable] & live)
        or not (children & children - 1 or (graph.parents[variable] | graph.siblings[variable]) & live)
    ):
        leaving, live, candidates = leaving | peeled, live & ~peeled, _neighbours(graph, peeled)
    ranks = dict.fromkeys(singletons(leaving), MOST_ALIKE + 1)
    alike: Counter[tuple[int, int, int]] = Counter()
    for distance in range(1, MOST_ALIKE + 1):
        layer = _neighbours(graph, live) & leaving & ~live
        for variable in sorted(singletons(layer), key=states, reverse=True):
            kind = graph.parents[variable] & live, graph.children[variable] & live, graph.siblings[variable]
            alike[kind] += 1
            ranks[variable] = max(alike[kind], distance)
        live |= layer
    return ranks


def _neighbours(graph: Graph, variables: int) -> int:
    return graph.parents[variables] | graph.children[variables] | graph.siblings[variables]
