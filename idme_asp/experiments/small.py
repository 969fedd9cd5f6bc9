"""Random families of problems that are small enough to check in models."""

from bisect import bisect_left
from random import Random

from idme_asp.experiments.draft import Draft, names_for, random_distribution, random_graph, some
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem

MOST_SOURCES = 512


def random_sources(random: Random, size: int) -> Draft:
    """Random sources are added to P(x) until do-calculus gives P(y|do(x)); half the time the last is dropped.

    So each problem lies on the border of do-calculus, as in Tikka, Hyttinen and Karvanen (2021).
    """
    from idme_asp.identification import solve

    names = names_for(size)
    while True:
        draft = random_graph(random, random.sample(names, size), min(0.7, 2.4 / (size - 1)), 1 / (size - 1))
        graph = draft.graph()
        if graph.children.reach(graph.bit["x"], graph.everything) & graph.bit["y"]:
            break
    sources = [Distribution(("x",))]

    def suffice(count: int) -> bool:
        while len(sources) < count:
            sources.append(random_distribution(random, names))
        problem = Problem(graph, tuple(sources[:count]), draft.query, {}, {})
        return solve(problem, rules=[], time_limit=3600).formula is not None

    enough = 2
    while enough < MOST_SOURCES and not suffice(enough):
        enough *= 2
    least = bisect_left(range(enough), True, lo=enough // 2 + 1, key=suffice)
    draft.sources = sources[: least - random.randrange(2)]
    return draft


def hidden_causes(random: Random, size: int) -> Draft:
    """One or two named hidden causes of x and y, their proxies, a main study and perhaps outside studies."""
    hidden = ["v", "u"] if size > 4 and random.random() < 0.3 else ["u"]
    seen = names_for(size - len(hidden))
    order = random.sample(seen, len(seen))
    first, second = sorted([order.index("x"), order.index("y")])
    order[first], order[second] = "x", "y"
    draft = random_graph(random, order, 0.2, 0.06)
    draft.names += hidden
    draft.directed += [("x", "y"), ("u", "x"), ("u", "y")]
    draft.directed += some(random, [(cause, name) for cause in hidden for name in seen], 0.8)
    draft.directed += some(random, [("v", "u")] * (len(hidden) - 1), 0.5)
    draft.states = dict.fromkeys(some(random, draft.names, 0.1), 3)
    draft.sources = [Distribution(("x", "y", *some(random, seen[2:], 0.9)))]
    for _ in range(random.randrange(3)):
        study = random_distribution(random, seen, (3, 1, 0, 4))
        draft.sources.append(study._replace(conditions=(*study.conditions, *some(random, hidden, 0.5))))
    return draft


def mixed(random: Random, size: int) -> Draft:
    """Everything at once, for tests of soundness: any query, mixed states, pins and missing data."""
    names = names_for(size)
    draft = random_graph(
        random, random.sample(names, size), random.uniform(0.25, 0.6), random.uniform(0, 0.3)
    )
    draft.states = dict.fromkeys(some(random, names, 0.25), 3)
    if random.random() < 0.25:
        paired = random.sample(names, 4 if size > 4 and random.random() < 0.4 else 2)
        draft.missing = dict(zip(paired[::2], paired[1::2], strict=True))
        draft.states |= dict.fromkeys(draft.missing, 2)
    selectors = some(random, names, random.choice([0, 0, 0.3]))
    hidden = some(random, names[2:], random.choice([0, 0.25]))
    shown = [name for name in names if name not in hidden]

    def pinned(distribution: Distribution, share: float) -> Distribution:
        chosen = some(random, [name for name in distribution.variables if name in selectors], share)
        states = ["1" if name in draft.missing else random.choice("0111") for name in chosen]
        return distribution._replace(pins=tuple(zip(chosen, states, strict=True)))

    def recorded(source: Distribution) -> Distribution:
        partial = some(random, draft.missing.values(), 0.8)
        outcomes = tuple(f"{name}*" if name in partial else name for name in source.outcomes)
        return source._replace(outcomes=outcomes)

    for _ in range(random.randint(1, 2 * size)):
        weights = random.choice([(1, 1, 1, 1), (4, 1, 1, 1), (3, 0, 1, 2), (2, 2, 0, 1)])
        draft.sources.append(pinned(recorded(random_distribution(random, shown, weights)), 0.7))
    draft.query = pinned(random_distribution(random, shown, (3, 1, 3, 3)), 0.4)
    return draft
