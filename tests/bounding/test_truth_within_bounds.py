"""On random problems, the truth lies within the bounds. IDME_PROBLEMS and IDME_SEED scale it."""

import math
import os
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from structural_models import People, true_values

from idme_asp import InputError, bounds
from idme_asp.bounding.solving import polynomial

PROBLEMS, SEED = int(os.environ.get("IDME_PROBLEMS", 64)), int(os.environ.get("IDME_SEED", 0))
KINDS = ("joint", "treatments", "sources", "selection", "missing", "counterfactual", "monotone", "hidden")
QUERIES = ("P(y|do(x))", "E[y|do(x)]", "P(y|do(x),{0})", "P(y=1,{0}|do(x))", "P(y|x)")
COUNTERFACTUALS = (
    "E[y[x]|x=1]",
    "P(y[x=0]=0|x=1,y=1)",
    "P(y[x=1]=1,y[x=0]=0)",
    "E[y[x,{0}[x=0]]]",
    "P(y[x]|x,{0})",
    "P(y[x]|x[{0}=1]=1,x[{0}=0]=0)",
    "P(y[x=1,{0}[x]]=1|y=0)",
)
# The global solver is stopped early, at another point on each machine. The bounds must hold wherever.
SECONDS = float(os.environ.get("IDME_SOLVER_SECONDS", 0.04))


@pytest.fixture(autouse=True)
def hurried_solver(monkeypatch):
    least = polynomial._Model.least

    def hurried(model, objective, floor, _seconds):
        model.scip.setParam("timing/clocktype", 1)  # CPU time, so that it gets as far on a busy machine
        return least(model, objective, floor, SECONDS)

    monkeypatch.setattr(polynomial._Model, "least", hurried)


def random_problem(kind, rng):
    others = ["a", "b", "c"][: rng.integers(1, 3 if kind in ("selection", "missing") else 4)]
    order = [str(name) for name in rng.permutation([*others, "x"])]
    order.insert(rng.integers(max(order.index("x") + 1, len(order) - 1), len(order) + 1), "y")
    directed = [
        pair for pair in combinations(order, 2) if rng.random() < (0.9 if pair == ("x", "y") else 0.45)
    ]
    confounded = [
        pair for pair in combinations(order, 2) if rng.random() < (0.6 if pair == ("x", "y") else 0.15)
    ]
    sizes = {name: 2 + int(rng.random() < 0.15) for name in order}
    sources, keys, signs = [f"P({','.join(order)})"], {}, {}
    query = rng.choice(COUNTERFACTUALS if kind == "counterfactual" else QUERIES).format(rng.choice(others))

    def some(names, least=1):
        return [str(name) for name in rng.permutation(names)[: rng.integers(least, len(names) + 1)]]

    def source():
        names = some(order, 2)
        given = [f"do({name})" if rng.random() < 0.5 else name for name in names[: rng.integers(len(names))]]
        return f"P({','.join(names[len(given) :])}{'|' * bool(given)}{','.join(given)})"

    if kind == "treatments":
        query = rng.choice(["P(y=1|do(x,a))", "E[y|do(x,a)]"])
    if kind == "sources" or kind in ("counterfactual", "treatments") and rng.random() < 0.4:
        extra = {
            frozenset(text.replace("|", ",|,")[2:-1].split(",")): text
            for text in (source() for _ in range(3))
        }
        sources = list(extra.values())[: 2 + (kind == "sources")]
    if kind == "selection":
        directed += [(name, "s") for name in some(order)[:2]]
        confounded += [(rng.choice(order), "s")] * (rng.random() < 0.2)
        sources = [f"P({','.join(order)}|s=1)", *some(["P(s)", "P(x)", "P(y)"], 0)]
    if kind == "missing":
        keys["missing"] = {f"r{name}": name for name in some(order)[:2]}
        directed += [(name, flag) for flag in keys["missing"] for name in some(order)[:2]]
        sources = [f"P({','.join(name + '*' * (name in keys['missing'].values()) for name in order)})"]
    if kind == "monotone":
        signs = {edge: rng.choice([1, -1]) for edge in directed if rng.random() < 0.6}
        query = rng.choice(QUERIES + COUNTERFACTUALS).format(rng.choice(others))
        for key, sign in (("increasing", 1), ("decreasing", -1)):
            keys[key] = [" -> ".join(edge) for edge in signs if signs[edge] == sign]
    if kind == "hidden":
        query, directed = rng.choice(QUERIES[:2]), [*directed, ("a", "w")]
        sources = [f"P({','.join(name for name in order if name != 'a')},w)", *some(["P(w|a)"], 0)]
    declared = {
        name: size for name, size in sizes.items() if kind != "hidden" or sources[1:] or rng.random() < 0.7
    }
    edges = [f"{a} -> {b}" for a, b in directed] + [f"{a} <-> {b}" for a, b in confounded[-3:]]
    graph = "; ".join([*edges, *order])
    people = People(graph, sizes, rng, signs, keys.get("missing", {}), noise=2 if rng.random() < 0.25 else 3)
    return people, graph, sources, str(query), keys | {"states": declared}


def checked(kind, number, seed=SEED):
    rng = np.random.default_rng([seed, KINDS.index(kind), number])
    people, graph, sources, query, keys = problem = random_problem(kind, rng)
    tables, truth = {source: people.table(source) for source in sources}, people.table(query)
    if any(np.isnan(table.values).all() for table in (truth, *tables.values())):
        return "no one meets a condition"
    try:
        found = bounds(graph, tables, query, time_limit=600, **keys)
    except InputError as error:
        raise AssertionError((number, problem[1:])) from error
    assert not found.refuted, (number, problem[1:])
    for line, value in true_values(found, truth):
        if not math.isnan(value):
            room = 1e-6 if "ratio" not in getattr(line, "measure", "") else 1e-4 * min(max(value, 1), 1e9)
            assert line.value.least - room <= value <= line.value.most + room, (
                number,
                problem[1:],
                line,
                value,
            )
    is_sharp = all(row.value.sharp for row in found.rows if row.value)
    return ("informative" if found.informative else "trivial") + ", sharp" * is_sharp


@pytest.mark.parametrize("kind", KINDS)
def test_the_truth_lies_within_the_bounds(kind):
    outcomes = Counter(checked(kind, number) for number in range(PROBLEMS // len(KINDS)))
    print(kind, dict(outcomes))
    assert outcomes["informative"] + outcomes["informative, sharp"]


def test_rounding_errors_after_an_inverse_are_not_divided():
    """In this problem, proxies show that a hidden mediator never takes one of its states."""
    assert checked("treatments", 610, seed=1).startswith("informative")


def test_bounds_stand_where_they_would_be_too_large_without_their_assumptions():
    assert checked("monotone", 143, seed=1).startswith(("informative", "trivial"))
