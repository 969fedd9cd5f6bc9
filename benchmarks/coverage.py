"""How often 95% intervals hold the truth, in studies drawn from random models.

Usage: python benchmarks/coverage.py [STUDIES [PEOPLE]]
"""

import sys

import numpy as np

import idme_asp
from idme_asp import Table
from idme_asp.models.model import Model
from idme_asp.models.random import RandomModel
from idme_asp.problem.problem import Problem, make_problem

CONFOUNDED = "u -> x; u -> y; x -> y"
# Name, graph, sources, states other than 2, and the proxies, each of which has one cause.
DESIGNS = [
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


def study(model: Model, people: int, generator: np.random.Generator) -> dict[str, Table]:
    """A sample for each source. That of a conditional source is split evenly between its strata."""
    tables = {}
    for text, table in model.tables().items():
        counts = generator.multinomial(people, table.values.ravel() / table.values.sum())
        tables[text] = Table(table.variables, counts.reshape(table.values.shape))
    return tables


def main(studies: int = 500, people: int = 5000) -> None:
    print(f"{'design':20} withheld   risk  difference  ratio  odds ratio")
    for name, graph, data, wide, proxies in DESIGNS:
        states = dict.fromkeys(make_problem(graph, data, "P(y|do(x))").graph.names, 2) | wide
        problem = make_problem(graph, data, "P(y|do(x))", states)
        covered = []
        for seed in range(studies):
            model = random_model(problem, seed, proxies)
            tables = study(model, people, np.random.default_rng([seed, people]))
            found = idme_asp.estimate(graph, tables, "P(y|do(x))", states, seed=seed)
            if found.reliable:
                b, a = model.table(problem.query).along(["y", "x"])[1]
                truths = a, a - b, a / b, a * (1 - b) / (b * (1 - a))
                intervals = found.rows[-1].value, found.risk_difference, found.risk_ratio, found.odds_ratio
                covered.append(
                    [i.lower <= truth <= i.upper for i, truth in zip(intervals, truths, strict=True)]
                )
        risk, difference, ratio, odds = np.mean(covered, axis=0)
        print(
            f"{name:20} {studies - len(covered):8} {risk:6.1%} {difference:11.1%} {ratio:6.1%} {odds:11.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
