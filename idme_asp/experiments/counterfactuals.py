"""A random family of counterfactual queries, small enough to check in twin networks."""

from random import Random

from idme_asp.errors import InputError
from idme_asp.experiments.draft import Draft, names_for, random_distribution, random_graph, some
from idme_asp.problem.distribution import Distribution, parse_distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.worlds import joints_of


def counterfactuals(random: Random, size: int) -> Draft:
    """Effects on the treated, mediation and any worlds, with hidden variables, pins and mixed states."""
    names = names_for(size)
    order = random.sample(names, size)
    first, second = sorted([order.index("x"), order.index("y")])
    order[first], order[second] = "x", "y"
    draft = random_graph(
        random, order, min(0.7, random.uniform(1.5, 3) / size), random.uniform(0, 1.2) / size
    )
    draft.directed += some(random, [("x", "y")], 0.6)
    draft.states = dict.fromkeys(some(random, names, 0.25), 3)
    hidden = some(random, names[2:], random.choice([0, 0, 0.3]))
    if size > 4 and random.random() < 0.15:
        hidden = _with_proxied_cause(random, draft)
    shown = [name for name in order if name not in hidden]
    draft.sources = _sources(random, shown, hidden)
    if size > 3 and not hidden and random.random() < 0.1:
        _with_gaps(random, draft, shown)
    graph, states = draft.graph(), {name: draft.states.get(name, 2) for name in names}
    while True:
        draft.query = parse_distribution(_query(random, graph, shown, states))
        try:
            joints_of(graph, draft.query, states)
        except InputError:  # impossible conditions
            continue
        return draft


def _with_proxied_cause(random: Random, draft: Draft) -> list[str]:
    """Turns one variable into a binary hidden cause of most others, and w into its proxy."""
    cause = random.choice([name for name in draft.names if name not in ("x", "y", "z", "w")])
    draft.directed = [edge for edge in draft.directed if cause not in edge and "w" not in edge]
    draft.directed += [(cause, name) for name in draft.names if name != cause]
    draft.bidirected = []
    draft.states.pop(cause, None)
    return [cause]


def _sources(random: Random, shown: list[str], hidden: list[str]) -> list[Distribution]:
    sources = some(random, [Distribution(tuple(shown))], 0.8)
    for _ in range(random.randint(not sources, 3)):
        weights = random.choice([(4, 0, 1, 0), (4, 0, 1, 1), (3, 1, 1, 1), (1, 1, 1, 1)])
        source = random_distribution(random, shown + some(random, hidden, 0.15), weights)
        fixed = some(random, source.conditions + source.interventions, 0.2)
        sources.append(source._replace(pins=tuple((name, random.choice("01")) for name in fixed)))
    return sources


def _with_gaps(random: Random, draft: Draft, shown: list[str]) -> None:
    indicator = random.choice([name for name in shown if name not in ("x", "y")])
    name = random.choice([name for name in shown if name != indicator])
    draft.missing, draft.states[indicator] = {indicator: name}, 2
    draft.sources[0] = Distribution(tuple(f"{each}*" if each == name else each for each in shown))


def _query(random: Random, graph: Graph, shown: list[str], states: dict[str, int]) -> str:
    def pinned(text: str, name: str, share: float) -> str:
        return f"{text}={random.randrange(states[name])}" if random.random() < share else text

    def causes(name: str) -> list[str]:
        above = graph.named(graph.parents.reach(graph.bit[name], graph.everything))
        return [other for other in above if other != name and other in shown]

    def anything(name: str, depth: int) -> str:
        chosen = some(random, causes(name), 0.45) or some(random, [random.choice(shown)], 0.3)
        settings = [
            inner if depth < 2 and "[" in (inner := anything(cause, depth + 1)) and random.random() < 0.5
            else pinned(cause, cause, 0.85)
            for cause in chosen
        ]  # fmt: skip
        return f"{name}[{','.join(settings)}]" if settings else name

    treated, kind = pinned("x", "x", 0.7), random.random()
    mediators = [name for name in causes("y") if "x" in causes(name)]
    others = [name for name in shown if name not in ("x", "y")]
    conditions = [pinned(name, name, 0.7) for name in some(random, others, 0.1)]
    if kind < 0.35 and mediators:
        chosen = some(random, mediators, 0.4) or [random.choice(mediators)]
        other = pinned("x", "x", 0.8)
        outcomes = [pinned(f"y[{treated},{','.join(f'{name}[{other}]' for name in chosen)}]", "y", 0.5)]
        conditions += some(random, [pinned("x", "x", 0.8)], 0.2)
    elif kind < 0.55:
        outcomes = [pinned(f"y[{treated}]", "y", 0.5)]
        conditions.append(pinned("x", "x", 0.8))
    else:
        first = anything("y", 0)
        outcomes = [pinned(first if "[" in first else f"y[{treated}]", "y", 0.6)]
        for name in random.choices(shown, k=random.randint(0, 2)):
            event = anything(name, 1) if random.random() < 0.5 else name
            random.choice([outcomes, conditions]).append(pinned(event, name, 0.7))
    return f"P({','.join(outcomes)}{'|' * bool(conditions)}{','.join(conditions)})"
