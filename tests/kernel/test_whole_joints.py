"""A formula that keeps joints whole stays right when arrows between covariates were forgotten."""

import os
import random
from itertools import combinations

import pytest

from idme_asp import generate, identify, identify_all
from idme_asp.expression.tree import Probability, walk
from idme_asp.models.check import formula_fault
from idme_asp.problem.problem import make_problem

PROBLEMS, SEED = int(os.environ.get("IDME_PROBLEMS", 40)), int(os.environ.get("IDME_SEED", 0))


def arrows(causes, effects):
    return "".join(f"; {cause} -> {effect}" for cause in causes for effect in effects)


PROXIES = "u -> x; u -> y; x -> y; u -> w; u -> z; z -> x"
# Each has the drawn graph, the arrows that it leaves out, the data and the query.
DESIGNS = {
    "proxies": (PROXIES + arrows("abc", "xywz"), "a -> b; b -> c", ["P(x,y,z,w,a,b,c)"], "P(y|do(x))"),
    "one proxy": (
        "u -> x; u -> y; x -> y; u -> w" + arrows("ab", "xy"),
        "a -> b; a -> u",
        ["P(x,y,w,a,b)", "P(w|u)"],
        "P(y|do(x))",
    ),
    "transport": (
        "x <-> y" + arrows("t", "zv") + arrows("zvx", "y"),
        "z -> v",
        ["P(y,z,v|do(x),t=1)", "P(z,v|t=0)"],
        "P(y|do(x),t=0)",
    ),
    "two mediators": (
        "x <-> y; a -> m; b -> n" + arrows("x", "mn") + arrows("mnab", "y"),
        "m -> n; a -> b; a -> n; b -> x",
        ["P(x,m,n,a,b,y)"],
        "P(y|do(x))",
    ),
    "two periods": (
        "x -> t" + arrows("ab", "xcd") + arrows("x", "cd") + arrows("cd", "t") + arrows("abcdxt", "y"),
        "a -> b; c -> d",
        ["P(a,b,x,c,d,t,y)"],
        "P(y|do(x,t))",
    ),
    "sites": ("x -> y; s" + arrows("ab", "xy"), "a -> b", ["P(a,b|s)", "P(y|a,b,x)"], "P(y|do(x))"),
    "census": ("x -> y" + arrows("ab", "xy"), "a -> b", ["P(a,b)", "P(y|a,b,x)"], "P(y|do(x))"),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_the_formula_is_right_with_the_forgotten_arrows_too(design):
    drawn, forgotten, data, query = DESIGNS[design]
    formula = identify(drawn, data, query).formula
    assert formula_fault(make_problem(f"{drawn}; {forgotten}", data, query), formula) is None


def covariate_margins(formula, covariates):
    leaves = (node for node in walk(formula.expression) if isinstance(node, Probability))
    return [set(leaf.outcomes) for leaf in leaves if set(leaf.outcomes) <= set(covariates)]


def test_47_covariates_have_one_joint():
    covariates = [f"c{number}" for number in range(47)]
    result = identify(
        PROXIES + arrows(covariates, "xywz"), [f"P(x,y,z,w,{','.join(covariates)})"], "P(y|do(x))"
    )
    assert covariate_margins(result.formula, covariates) == [set(covariates)]


def test_listed_formulas_keep_joints_whole_and_mediators_apart():
    graph = "x -> m; m -> y; x <-> y" + arrows("ab", "xmy")
    listed = list(identify_all(graph, ["P(x,m,y,a,b)"], "P(y|do(x))"))
    assert listed and all(len(covariate_margins(result.formula, "ab")) <= 1 for result in listed)
    texts = [str(result.formula) for result in identify_all("x -> m; m -> y", ["P(x,m,y)"], "P(y|do(x))")]
    assert any("Σ_m" in text for text in texts)


def test_a_covariate_is_not_joined_across_a_treatment():
    texts = [str(result.formula) for result in identify_all("x -> y; c -> y", ["P(x,c,y)"], "P(y|do(x))")]
    assert any(text.endswith(" P(c)") for text in texts)


def test_dependent_margins_are_not_joined():
    result = identify("a -> x; x -> b; a -> b; a -> y; b -> y", ["P(a,x,b,y)", "P(a)"], "P(a,b|do(x))")
    assert formula_fault(result.problem, result.formula) is None
    assert "P1(a,b|x)" not in str(result.formula)


def sparse_problem(seed):
    """Few arrows and whole studies, so that many factors can be joined."""
    rng, names = random.Random(seed), "abcxdeyf"
    pairs = list(combinations(names, 2))
    edges = [f"{a} -> {b}" for a, b in pairs if rng.random() < (0.6 if b == "y" else 0.3)]
    edges += [f"{a} <-> {b}" for a, b in rng.sample(pairs, rng.randint(0, 3))]
    data = []
    for _ in range(rng.randint(1, 3)):
        fixed, *shown = rng.sample(names, rng.randint(5, 8))
        given = rng.choice([f",{fixed}", f",{fixed}", f"|{fixed}", f"|{fixed}=1", f"|do({fixed})"])
        data.append(f"P({','.join(shown)}{given})")
    query = rng.choice(["P(y|do(x))", "P(y,e|do(x))", "P(y|do(x,d))", "P(y|do(x),a)", "P(y,b|do(x=1))"])
    return "; ".join([*names, *edges]), data, query


def test_joined_formulas_give_the_truth_in_random_models():
    problems = [sparse_problem(SEED * PROBLEMS + number) for number in range(PROBLEMS)]
    problems += [(p["graph"], p["data"], p["query"]) for p in generate("hidden", 6, PROBLEMS // 8, seed=SEED)]
    results = [
        result
        for problem in problems
        for result in identify_all(*problem, limit=3, effort=0.02)
        if result.formula
    ]
    assert len(results) > PROBLEMS // 4
    for result in results:
        assert formula_fault(result.problem, result.formula) is None, str(result.problem.as_dict())
