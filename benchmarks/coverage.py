"""How often 95% intervals hold the truth, in simulated studies.

Usage: python benchmarks/coverage.py [STUDIES [PATTERN]], where the pattern picks designs by name.
"""

import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import idme_asp
from idme_asp import Table
from idme_asp.models.model import Model
from idme_asp.models.random import RandomModel
from idme_asp.problem.problem import Problem, make_problem

# The arguments of `estimate` but for the query, and the true risks without and with the treatment.
Study = tuple[dict[str, object], tuple[float, float]]
Generator = np.random.Generator
CONFOUNDED = "u -> x; u -> y; x -> y"
# Name, graph, sources, states other than 2, and the proxies, each of which has one cause.
FIGURES = [
    ("back-door", CONFOUNDED, ["P(x,y,u)"], {"u": 3}, []),
    ("Fig. 1b", f"{CONFOUNDED}; u -> w", ["P(x,y,w)", "P(w|u)"], {}, ["w"]),
    (
        "Fig. 1c, wide",
        f"{CONFOUNDED}; u -> w; u -> z; z -> x; w -> y",
        ["P(x,y,z,w)"],
        {"w": 3, "z": 4},
        ["w", "z"],
    ),
    ("Proposition 1, wide", "x -> a; a -> b; b -> y", ["P(x,b)", "P(a,b)", "P(a,y)"], {"b": 4}, ["b"]),
]
FOLLOWING = 0.6  # the share of a proxy's mechanism that copies its cause
EVEN = 0.4  # the share of every other mechanism that is uniform


def random_model(problem: Problem, seed: int, proxies: list[str]) -> Model:
    mechanisms = RandomModel(problem, seed).mechanisms
    for name, table in mechanisms.items():
        states = problem.states[name]
        share, pull = (FOLLOWING, np.eye(2, states)) if name in proxies else (EVEN, 1 / states)
        mechanisms[name] = Table(table.variables, (1 - share) * table.values + share * pull)
    return Model(problem, mechanisms)


def figure(graph: str, data: list[str], wide: dict[str, int], proxies: list[str], rng: Generator) -> Study:
    """5,000 people a source, from a random model. A conditional source is split evenly between its strata."""
    states = dict.fromkeys(make_problem(graph, data, "P(y|do(x))").graph.names, 2) | wide
    problem = make_problem(graph, data, "P(y|do(x))", states)
    model, tables = random_model(problem, int(rng.integers(2**31)), proxies), {}
    for text, table in model.tables().items():
        counts = rng.multinomial(5000, table.values.ravel() / table.values.sum())
        tables[text] = Table(table.variables, counts.reshape(table.values.shape))
    return {"graph": graph, "tables": tables, "states": states}, model.table(problem.query).along("yx")[1]


def coins(rng: Generator, chances: np.ndarray) -> np.ndarray:
    return (rng.random(len(chances)) < chances).astype(int)


def unequal_sites(rng: Generator, sites: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each person's site, and a number from -1 to 1 that goes with it."""
    sizes = np.linspace(1, 3, sites)
    site = rng.choice(sites, rows, p=sizes / sizes.sum())
    return site, np.cos(2.4 * site)


def pooled(sites: int, risk: float, rows: int, rng: Generator) -> Study:
    """The formula holds at any site, and no term of it depends on the site."""
    (site, habit), c = unequal_sites(rng, sites, rows), coins(rng, np.full(rows, 0.5))
    x = coins(rng, 0.35 + 0.25 * habit + 0.3 * c)
    frame = pd.DataFrame({"site": site, "c": c, "x": x, "y": coins(rng, risk * (0.7 + 0.6 * c) * (1 + x))})
    return {"graph": "site -> x; c -> x; c -> y; x -> y", "tables": {"P(x,y,c|site)": frame}}, (
        risk,
        2 * risk,
    )


def napkin(sites: int, risk: float, rows: int, rng: Generator) -> Study:
    """The formula holds at any site, but each of its terms depends on the site."""
    (site, habit), (u, v) = unequal_sites(rng, sites, rows), rng.integers(2, size=(2, rows))
    w, x = coins(rng, 0.2 + 0.3 * u + 0.3 * v), coins(rng, 0.35 + 0.25 * habit + 0.3 * u)
    y = coins(rng, risk * (0.7 + 0.6 * v) * (1 + x))
    frame = pd.DataFrame({"site": [f"s{each}" for each in site], "w": w, "x": x, "y": y})
    graph = "w -> site; site -> x; x -> y; w <-> x; w <-> y"
    return {"graph": graph, "tables": {"P(w,site,x,y)": frame}}, (risk, 2 * risk)


def stratified(sites: int, risk: float, rows: int, rng: Generator) -> Study:
    """The site is a confounder."""
    site, habit = unequal_sites(rng, sites, rows)
    x = coins(rng, 0.5 + 0.25 * habit)
    y = coins(rng, risk * (1 + 0.4 * habit) * (1 + x))
    frame = pd.DataFrame({"site": [f"s{each}" for each in site], "x": x, "y": y})
    mean = risk * (1 + 0.4 * np.average(np.cos(2.4 * np.arange(sites)), weights=np.linspace(1, 3, sites)))
    return {"graph": "site -> x; site -> y; x -> y", "tables": frame}, (mean, 2 * mean)


def clustered(clusters: int, rng: Generator) -> Study:
    """A trial that treats whole clusters, of 40 people on average."""
    cluster = unequal_sites(rng, clusters, 40 * clusters)[0]
    x = rng.permutation(clusters)[cluster] % 2
    y = coins(rng, rng.beta(3, 7, clusters)[cluster] * (1 - 0.3 * x))
    frame = pd.DataFrame({"cluster": cluster, "x": x, "y": y})
    return {"graph": "x -> y", "tables": frame, "clusters": "cluster"}, (0.3, 0.21)


def surveyed(rng: Generator) -> Study:
    """The old, whom the treatment helps less, are ten times as likely to be asked."""
    old, c = coins(rng, np.full(1000, 10 / 11)), coins(rng, np.full(1000, 0.5))
    x = coins(rng, 0.3 + 0.4 * c)
    y = coins(rng, 0.3 + 0.2 * c - x * np.where(old, 0.05, 0.25))
    frame = pd.DataFrame({"c": c, "x": x, "y": y, "weight": np.where(old, 1, 10)})
    return {"graph": "c -> x; c -> y; x -> y", "tables": frame, "weights": "weight"}, (0.4, 0.25)


def many_proxies(rng: Generator) -> Study:
    """Four proxies on the side of the treatment and two on that of the outcome, in 3,000 people."""
    u, names = coins(rng, np.full(3000, 0.5)), ["z1", "z2", "z3", "z4", "w1", "w2"]
    frame = pd.DataFrame({name: coins(rng, 0.15 + 0.6 * u) for name in names})
    frame["x"] = coins(rng, 0.2 + 0.4 * u + 0.04 * frame[names[:4]].sum(axis=1).to_numpy())
    frame["y"] = coins(rng, 0.1 + 0.2 * frame["x"].to_numpy() + 0.4 * u)
    edges = [f"u -> {name}" for name in names] + [f"{n} -> {'x' if n[0] == 'z' else 'y'}" for n in names]
    return {"graph": "; ".join([CONFOUNDED, *edges]), "tables": frame, "states": {"u": 2}}, (0.3, 0.5)


def designs() -> Iterator[tuple[str, Callable[[Generator], Study]]]:
    for name, *parts in FIGURES:
        yield name, partial(figure, *parts)
    yield "six proxies", many_proxies
    yield "survey weights", surveyed
    for clusters in (10, 30, 100):
        yield f"{clusters} clusters", partial(clustered, clusters)
    for kind, sites, risk, rows in product((pooled, napkin, stratified), (4, 50), (0.03, 0.3), (500, 5000)):
        yield f"{kind.__name__}, {sites} sites, {risk:.0%}, {rows} rows", partial(kind, sites, risk, rows)


def main(studies: str = "500", pattern: str = "") -> None:
    print(f"{'design':38} withheld   risk  difference  ratio  odds ratio")
    for name, draw in designs():
        if not re.search(pattern, name):
            continue
        covered = []
        for seed in range(int(studies)):
            arguments, (b, a) = draw(np.random.default_rng(seed))
            found = idme_asp.estimate(**arguments, query="P(y|do(x))", seed=seed)
            if found.reliable:
                truths = b, a - b, a / b, a * (1 - b) / (b * (1 - a))
                intervals = found.rows[1].value, found.risk_difference, found.risk_ratio, found.odds_ratio
                covered.append(
                    [bool(i) and i.lower <= t <= i.upper for i, t in zip(intervals, truths, strict=True)]
                )
        risk, difference, ratio, odds = np.mean(covered or [[np.nan] * 4], axis=0)
        withheld = int(studies) - len(covered)
        print(f"{name:38} {withheld:8} {risk:6.1%} {difference:11.1%} {ratio:6.1%} {odds:11.1%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
