"""On a whole population with a few states, every regression is exact. So a plan must give the model's own
answer, and its influence must be the derivative of that answer by the counts."""

import os
from dataclasses import replace

import numpy as np
import pytest

from idme_asp.data.records import Column, Records
from idme_asp.estimation.regression import NoEstimator, fit, plan
from idme_asp.experiments.families import generate
from idme_asp.identification import solve
from idme_asp.learning.sample import FOLDS
from idme_asp.models.random import RandomModel
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.problem import make_problem

PROBLEMS, SEED = int(os.environ.get("IDME_PROBLEMS", 40)), int(os.environ.get("IDME_SEED", 0))
PEOPLE = 1e10
BACK_DOOR = "a -> x; b -> x; a -> y; b -> y; x -> y"
NAMED = {
    "front door": ("c -> x; c -> y; x -> m; m -> y; x <-> y", "P(c,x,m,y)", "P(y|do(x))"),
    "two periods": (
        "l -> a; l -> k; a -> k; k -> b; a -> y; b -> y; k -> y; l -> y",
        "P(l,a,k,b,y)",
        "E[y|do(a,b)]",
    ),
    "napkin": ("w -> z; z -> x; x -> y; w <-> x; w <-> y", "P(w,z,x,y)", "E[y|do(x)]"),
    "any value": ("a -> b; b -> c; c -> y; b <-> y; a -> c", "P(a,b,c,y)", "P(y|do(c))"),
    "selection": (f"{BACK_DOOR}; a -> s; x -> s", "P(a,b,x,y|s=1) P(a,b)", "P(y|do(x))"),
    "case-control": (f"{BACK_DOOR}; y -> s", "P(a,b,x|y,s=1) P(y)", "P(y|do(x))"),
    "later condition": (f"{BACK_DOOR}; x -> d; y -> d", "P(a,b,x,y,d)", "E[y|do(x),d]"),
    "misread exposure": (f"{BACK_DOOR}; x -> w; y -> w", "P(a,b,w,y) P(w|x,y)", "P(y|do(x))"),
    "misread outcome": (f"{BACK_DOOR}; y -> w", "P(a,b,x,w) P(w|y)", "P(y|do(x))"),
    "misread confounder": (f"{BACK_DOOR}; b -> w", "P(a,x,w,y) P(w|b)", "E[y|do(x)]"),
    "two proxies": ("u -> x; u -> y; x -> y; u -> w; u -> z; z -> x", "P(x,y,z,w)", "P(y|do(x))"),
    "on the treated": (BACK_DOOR, "P(a,b,x,y)", "E[y[x]|x]"),
    "direct effect": (f"{BACK_DOOR}; x -> m; a -> m; m -> y", "P(a,b,x,m,y)", "E[y[x,m[x=0]]]"),
    "missing covariate": (f"{BACK_DOOR}; b -> r; x -> r", "P(a*,b,x,y,r)", "E[y|do(x)]", None, "r=a"),
    "missing each": ("x -> y; y -> r; x -> s", "P(x*,y*,r,s)", "P(y|do(x))", None, "r=x,s=y"),
}


def records_of(model, number):
    source = model.problem.sources[number]
    kept = source._replace(pins=tuple(pin for pin in source.pins if pin[0] not in source.outcomes))
    table = model.table(kept)
    # The largest source centres the outcome, so a tilt must not decide a tie between two.
    counts = np.nan_to_num(table.values.ravel()) * PEOPLE * (1 + number / 97)
    columns = {}
    for axis, codes in zip(table.variables, np.indices(table.values.shape), strict=True):
        name, codes = axis.removesuffix("*"), codes.ravel().astype(float)
        labels = model.labels[name]
        numbers = tuple(map(float, range(len(labels))))
        columns[name] = Column(np.where(codes < len(labels), codes, np.nan), labels, numbers)
    for indicator, name in model.problem.missing.items():
        if f"{name}*" in table.variables and indicator not in columns:
            columns[indicator] = Column(np.isfinite(columns[name].values) * 1.0, ("0", "1"))
    return Records(source, columns, number, np.arange(len(counts)), counts)


def agrees(problem, seed, numbers=()):
    """False if there is no plan, or the data are too thin for it. `numbers` may not become axes."""
    problem = replace(problem, states=dict.fromkeys(problem.graph.names, 2) | dict(problem.states))
    formula, query = solve(problem, None, 60).formula, problem.query
    if formula is None or any(set(s.outcomes) & dict(s.pins).keys() for s in problem.sources):
        return False
    pinned = {name for each in (*problem.sources, query) for name, _ in each.named_states}
    wide = set(problem.graph.names) - pinned - problem.missing.keys()
    try:
        planned = plan(
            problem, formula, wide, labelled={n: k for n, k in problem.states.items() if n not in numbers}
        )
    except NoEstimator:
        return False
    if any("plus any function" in text for text in planned.assumptions):
        return False
    model = RandomModel(problem, seed)
    records = {number: records_of(model, number) for number in planned.columns}
    found = fit(planned, records, model.labels, resamples=2)
    if found.causes:
        return False
    truth = model.table(query).values
    if query.mean:
        truth = np.tensordot(np.arange(len(truth)), truth, 1)
    possible = np.isfinite(truth)
    answers = found.values[..., 0][possible]
    assert answers == pytest.approx(truth[possible], abs=2e-5), (problem.as_dict(), str(formula))

    rng = np.random.default_rng(seed)
    tilts = {number: 1e-6 * rng.normal(size=len(each.rows)) for number, each in records.items()}
    tilted = {
        number: replace(each, counts=each.counts * (1 + tilts[number])) for number, each in records.items()
    }
    change = fit(planned, tilted, model.labels, resamples=2).spread.estimates - found.spread.estimates
    parts = found.spread.influence.files.items()
    expected = sum((tilts[n][p.units // FOLDS] * np.sqrt(p.people)) @ p.terms for n, p in parts)
    # Weights leave out what is under a hundredth of a derivative.
    tolerance = 2e-10 + 0.02 * np.abs(expected).max(initial=0)
    assert change == pytest.approx(expected, abs=tolerance), (problem.as_dict(), str(formula))
    return True


@pytest.mark.parametrize("name", NAMED)
def test_named_designs_give_the_true_answer_and_its_derivative(name):
    problem = make_problem(*NAMED[name])
    numbers = {"a", "b", "c", "m", "l", "k"} - {
        *problem.query.named_variables,
        *("b" * ("confounder" in name)),
    }
    assert any(agrees(problem, seed, numbers) for seed in range(6))


@pytest.mark.parametrize("family", ["sources", "mixed", "counterfactuals", "classic"])
def test_random_problems_give_the_true_answer_and_its_derivative(family):
    problems = [problem_from_dict(keys) for keys in generate(family, 5, PROBLEMS, SEED)]
    checked = sum(agrees(problem, seed) for seed, problem in enumerate(problems))
    print(f"{family}: {checked} of {PROBLEMS} checked")
    assert checked >= PROBLEMS / 10
