"""Every claim that `check` makes of a graph holds exactly in random models of it, and can fail in others."""

import os
import random
from collections import Counter
from itertools import combinations

import pytest

from idme_asp.checks.api import check
from idme_asp.experiments.families import generate
from idme_asp.models.random import RandomModel
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.problem import make_problem

PROBLEMS = int(os.environ.get("IDME_PROBLEMS", 40))
SEED = int(os.environ.get("IDME_SEED", 0))


def exact_tables(graph, data, seed=0, **declared):
    return RandomModel(make_problem(graph, data, f"P({graph.split()[0]})", **declared), seed).tables()


def confounded_chain(number):
    rng = random.Random(f"{SEED} {number}")
    pairs = list(combinations("abcdef", 2))
    edges = [f"{a} -> {b}" for a, b in pairs if ord(b) - ord(a) == 1 or rng.random() < 0.12]
    edges += [f"{a} <-> {b}" for a, b in pairs if ord(b) - ord(a) > 1 and rng.random() < 0.25]
    data = ["P(a,b,c,d,e,f)", rng.choice(["P(f|do(c))", "P(e,f|do(b,d))", "P(a,d|f)", "P(b,e,f|do(d),a=1)"])]
    return {"graph": "; ".join(edges), "data": data, "query": "P(f)"}


def test_no_claim_is_false_in_a_model_of_the_graph():
    kinds = Counter()
    families = [generate(family, 6, PROBLEMS, SEED) for family in ("sources", "hidden", "mixed")]
    for keys in [*map(confounded_chain, range(PROBLEMS)), *(keys for each in families for keys in each)]:
        problem = problem_from_dict(keys)
        if len({source.unordered for source in problem.sources}) < len(problem.sources):
            continue
        model = RandomModel(problem, SEED)
        states = {name: len(model.labels[name]) for name in problem.graph.names}
        used = {r: name for r, name in problem.missing.items() if f"{name}*" in str(keys["data"])}
        for test in check(keys["graph"], model.tables(), states=states, missing=used).tests:
            assert (test.size or 0) < 1e-6 and not test.fails, (keys, test)
            kinds[test.claim.kind] += test.size is not None
            kinds["with gaps"] += bool(getattr(test.claim, "recorded", ()))
    assert all(kinds[kind] >= 3 for kind in ("independence", "verma", "agreement", "rank", "with gaps")), (
        kinds
    )


def test_without_hidden_causes_each_missing_arrow_has_a_claim():
    rng = random.Random(SEED)
    for _ in range(PROBLEMS):
        pairs = set(combinations("abcdefg", 2))
        arrows = set(rng.sample(sorted(pairs), 9))
        report = check("; ".join([*map(" -> ".join, sorted(arrows)), *"abcdefg"]))
        assert {tuple(sorted(test.claim.variables)) for test in report.tests} == pairs - arrows


VERMA = "a -> b; b -> c; c -> d; b <-> d"
PROXIES = "u -> x; u -> y; x -> y; u -> z; u -> w"
TRANSPORT = "t -> z; z -> y; x -> y; x <-> y"


@pytest.mark.parametrize(
    ("kind", "graph", "truth", "data", "states"),
    [
        ("verma", VERMA, "; a -> d", ["P(a,b,c,d)"], None),
        ("rank", PROXIES, "; z -> w", ["P(x,y,z,w)"], {"u": 2, "z": 3, "w": 3}),
        ("agreement", TRANSPORT, "; t -> y", ["P(y,z|do(x),t=0)", "P(y,z|do(x),t=1)"], None),
        ("agreement", "c -> x; c -> y; x -> y", "; x <-> y", ["P(c,x,y)", "P(y|do(x))"], None),
    ],
)
def test_each_kind_of_claim_fails_in_a_model_of_another_graph(kind, graph, truth, data, states):
    def failed(real, seed):
        report = check(graph, exact_tables(real, data, seed, states=states), states=states)
        return {test.claim.kind for test in report.tests if test.fails}

    assert not any(failed(graph, seed) for seed in range(6))
    assert sum(kind in failed(graph + truth, seed) for seed in range(6)) >= 3


def test_without_data_the_claims_are_listed():
    report = check(VERMA)
    assert not report.refuted and report.p_value is None
    assert "c is independent of a given b" in str(report)
    assert "d is independent of a given c, after weighting to randomise c" in str(report)


def test_selection_on_a_common_effect_ends_a_claim():
    assert check("a -> s; b -> s").tests and not check("dag { s [selected] a -> s b -> s }").tests


def test_a_claim_with_gaps_is_made_only_if_the_recorded_rows_bear_it_out():
    def pairs(graph):
        report = check(graph, data="P(a,b,m*,r)", missing={"r": "m"})
        return {frozenset(test.claim.variables) for test in report.tests}

    assert {"a", "b"} in pairs("a -> m; m -> b; a -> r")
    assert {"a", "b"} not in pairs("a -> m; m -> b; a -> r; b -> r")
