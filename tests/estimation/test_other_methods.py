"""Where `estimate` hands over: to regression, to the checks of the graph, and to bounds."""

import json

import numpy as np
import pandas as pd
import pytest
from made_studies import coins, counts

from idme_asp import InputError, estimate
from idme_asp.cli.main import main

EFFECT = "P(y|do(x))"
CONFOUNDED = "c -> x; c -> y; x -> y"


def binary_confounders(number, rows):
    rng, names = np.random.default_rng(0), [f"c{i}" for i in range(number)]
    frame = pd.DataFrame(rng.integers(2, size=(rows, number)), columns=names)
    score = frame.mean(axis=1).to_numpy()
    frame["x"] = coins(rng, 0.1 + 0.8 * score)
    frame["y"] = coins(rng, 0.8 * score + 0.15 * frame.x)
    return "; ".join(["x -> y", *(f"{name} -> x; {name} -> y" for name in names)]), frame


@pytest.mark.parametrize(("confounders", "method"), [(3, "cells"), (8, "regression")])
def test_thin_strata_go_to_regression(confounders, method):
    found = estimate(*binary_confounders(confounders, 2000), EFFECT, learner="glm")
    assert found.method == method and f"by {method}" in str(found)
    assert found.risk_difference.lower < 0.15 < found.risk_difference.upper < 0.25


def test_a_rare_stratum_without_a_match_goes_to_regression_and_a_large_one_does_not():
    graph, frame = binary_confounders(2, 2000)
    corner = (frame.c0 == 1) & (frame.c1 == 1)
    rare = frame[~corner | (frame.x == 1) & (frame.index < 20)]
    assert estimate(graph, rare, EFFECT, learner="glm").method == "regression"
    large = estimate(graph, frame[~corner | (frame.x == 1)], EFFECT)
    assert not large.reliable and "poor overlap" in large.causes[0]


def measured(rows=800):
    rng = np.random.default_rng(1)
    c, d = rng.normal(size=(2, rows))
    x = coins(rng, 1 / (1 + np.exp(-c)))
    return pd.DataFrame({"c": c, "d": d, "x": x, "y": 2 * x + 3 * c + d + rng.normal(size=rows)})


def test_a_measured_outcome_gets_its_mean_whatever_the_order_of_the_columns():
    frame, graph = measured(), f"{CONFOUNDED}; d -> y"
    found = estimate(graph, frame, EFFECT, learner="glm")
    assert found.mean_difference.lower < 2 < found.mean_difference.upper < 2.4
    assert "its mean is given" in found.notes[0] and found.to_dict()["query"] == "E[y|do(x)]"
    assert estimate(graph, frame.iloc[:, ::-1], EFFECT, learner="glm").contrasts == found.contrasts


def test_an_unknown_learner_is_refused_also_where_none_is_needed():
    with pytest.raises(InputError, match="learner"):
        estimate("x -> y", {"P(x,y)": counts("xy", [[8, 2], [6, 4]])}, EFFECT, learner="oracle")


def forgotten_confounder():
    """The graph will lack `c -> y`. The treatment does nothing."""
    rng = np.random.default_rng(0)
    c = coins(rng, np.full(4000, 0.5))
    return pd.DataFrame({"c": c, "x": coins(rng, 0.2 + 0.6 * c), "y": coins(rng, 0.2 + 0.5 * c)})


def test_a_failed_check_leads_to_a_formula_that_does_not_need_it():
    found = estimate("c -> x -> y", forgotten_confounder(), EFFECT)
    assert found.reliable and found.risk_difference.lower < 0 < found.risk_difference.upper
    assert [misfit.arrow for misfit in found.misfits] == [("c", "y")]
    assert "The data contradict the graph" in str(found)


def test_a_failed_check_withholds_if_every_formula_needs_it():
    found = estimate("c -> x -> y", {"P(x,y|c)": forgotten_confounder()}, EFFECT)
    assert found.misfits and not found.reliable and not found.contrasts
    json.dumps(found.to_dict())


def test_without_a_formula_there_are_bounds_and_exit_status_one(tmp_path, capsys):
    pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "count": [30, 20, 10, 40]}).to_csv(
        path := tmp_path / "study.csv", index=False
    )
    command = ["estimate", "--graph", "x -> y; x <-> y", str(path), "--query", EFFECT]
    assert main([*command, "--plot", str(tmp_path / "bounds.png")]) == 1
    assert "BOUNDS, not an estimate" in capsys.readouterr().out and (tmp_path / "bounds.png").exists()
    assert main([*command, "--format", "json"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert not printed["reliable"] and not printed["contrasts"]
    difference = printed["bounds"]["contrasts"][0]
    assert (difference["least"], difference["most"]) == pytest.approx((-0.3, 0.7))
