"""`review` tests what a formula rests on, and nothing else."""

import os

import numpy as np
import pandas as pd

from idme_asp.checks.api import claims_of
from idme_asp.checks.mending import can_add, with_arrows
from idme_asp.checks.reliance import review
from idme_asp.checks.voiding import Reliance
from idme_asp.data.opening import open_dataset
from idme_asp.experiments.families import generate
from idme_asp.identification import solve
from idme_asp.models.check import compared
from idme_asp.problem.files import problem_from_dict

PROBLEMS = int(os.environ.get("IDME_PROBLEMS", 60))
SEED = int(os.environ.get("IDME_SEED", 0))


def reviewed(graph, tables, query="P(y|do(x))"):
    dataset = open_dataset(graph, tables, query)
    return dataset, review(dataset, solve(dataset.problem))


def confounded(seed=0, on_x=1.5, rows=3000):
    rng = np.random.default_rng(seed)
    c = rng.integers(2, size=rows)
    d = 1 * (rng.logistic(size=rows) < 2 * c - 1)
    x = 1 * (rng.logistic(size=rows) < on_x * c - 0.7)
    return pd.DataFrame({"c": c, "d": d, "x": x, "y": 1 * (rng.logistic(size=rows) < 2 * c - 1)})


def test_a_forgotten_confounder_is_found_and_the_mended_graph_adjusts_for_it():
    dataset, found = reviewed("c -> y; x -> y", confounded())
    assert [misfit.arrow for misfit in found.misfits] == [("c", "x")]
    again = solve(found.mended)
    assert "Σ_c" in str(again.formula) and not review(dataset, again).misfits


def test_an_effect_that_the_graph_denies_is_found():
    _, found = reviewed("x; y", confounded())
    assert ("x", "y") in found.mended.graph.directed


def test_an_instrument_that_is_none_is_found():
    _, found = reviewed("c -> x; x -> y", confounded())
    assert [misfit.arrow for misfit in found.misfits] == [("c", "y")]


def test_a_forgotten_arrow_that_the_formula_does_not_need_is_passed_over():
    assert not reviewed("c -> x; c -> y; d -> x; d -> y; x -> y", confounded())[1].misfits
    assert not reviewed("c -> y; x -> y; d", confounded(on_x=0))[1].misfits


def test_a_tiny_misfit_is_passed_over_however_significant():
    counts = confounded(on_x=0.1, rows=400_000).value_counts().reset_index(name="n")
    assert not reviewed("c -> y; x -> y", {"P(c,x,y)": {"data": counts, "count": "n"}})[1].misfits


def test_false_alarms_are_rare():
    assert (
        sum(bool(reviewed("c -> y; x -> y", confounded(seed, 0, 500))[1].misfits) for seed in range(150)) <= 2
    )


def test_a_faulty_column_that_the_formula_does_not_need_blocks_nothing():
    frame = confounded().astype({"c": object})
    frame.loc[:5, "c"] = None
    assert not reviewed("c -> y; x -> y", frame)[1].misfits


def test_populations_that_differ_where_the_graph_says_they_do_not_get_an_arrow():
    trial, target = confounded(on_x=0), confounded(1).query("d == 1")
    tables = {"P(y,c|do(x),t=1)": trial[["y", "c", "x"]], "P(c|t=0)": target[["c"]]}
    _, found = reviewed("t; c -> y; x -> y", tables, "P(y|do(x),t=0)")
    assert [misfit.arrow for misfit in found.misfits] == [("t", "c")]


def test_the_claims_behind_a_counterfactual_formula_are_tested_too():
    _, found = reviewed("c -> y; x -> y", confounded(), "P(y[x=0]|x=1)")
    assert [misfit.arrow for misfit in found.misfits] == [("c", "x")]


def test_each_arrow_that_makes_a_formula_wrong_is_said_to_void_it():
    """Among the arrows whose absence some test could show."""
    wrong = 0
    for keys in (keys for family in ("classic", "sources") for keys in generate(family, 5, PROBLEMS, SEED)):
        result = solve(problem := problem_from_dict(keys), rules=[])
        if not result.formula:
            continue
        reliance = Reliance(result)
        for arrow in dict.fromkeys(arrow for claim in claims_of(problem) for arrow in claim.suspects):
            if can_add(problem.graph, reliance.edges, arrow) and not reliance.voids(arrow):
                is_wrong = compared(with_arrows(problem, [arrow]), result.formula).fault
                assert not is_wrong or not reliance.is_plausible(arrow), (keys, arrow)
            wrong += reliance.voids(arrow)
    assert wrong


def test_a_forgotten_cause_of_missing_values_is_found():
    frame = confounded(on_x=0).rename(columns={"d": "r"})
    frame = frame.assign(y=frame.y.where(frame.r == 1))
    dataset = open_dataset("c -> y; x -> y; r", {"P(c,x,y*,r)": frame}, "P(y|do(x))", missing={"r": "y"})
    assert [misfit.arrow for misfit in review(dataset, solve(dataset.problem)).misfits] == [("c", "r")]
