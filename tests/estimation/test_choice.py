"""Which formula and which method `estimate` takes, and what it refuses to rest a number on."""

import random

import numpy as np
import pandas as pd
import pytest
from made_studies import coins, counts, sampled, two_proxies

from idme_asp import InputError, estimate, estimate_all

EFFECT, MEAN = "P(y|do(x))", "E[y|do(x)]"
CONFOUNDED = "c -> x; c -> y; x -> y"
PROXIES = "u -> x; u -> y; x -> y; u -> w; u -> z; z -> x; w -> y"
STRONG = np.array([[0.8, 0.2], [0.2, 0.8]])
THREE = np.array([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]])


def confounded(rows=2000, seed=0):
    """`a` causes `c`, which confounds `x` and `y`. The risk difference is 0.2."""
    rng = np.random.default_rng(seed)
    a = coins(rng, np.full(rows, 0.5))
    x, c = coins(rng, 0.2 + 0.6 * a), coins(rng, 0.2 + 0.6 * a)
    return pd.DataFrame({"a": a, "c": c, "x": x, "y": coins(rng, 0.1 + 0.2 * x + 0.5 * c)})


def standardised(frame, name):
    means = frame.groupby(["x", name]).y.mean().unstack() @ frame[name].value_counts(normalize=True)
    return means[1] - means[0]


def test_a_cause_of_the_outcome_is_adjusted_for_even_if_the_graph_has_no_arrow_to_the_treatment():
    frame = confounded().drop(columns="a").assign(x=np.arange(2000) % 2)
    found = estimate("c -> y; x -> y", frame, EFFECT)
    assert found.risk_difference.estimate == pytest.approx(standardised(frame, "c"))
    assert "adjusted for c" in " ".join(str(found).split())


@pytest.mark.parametrize("query", [EFFECT, "P(y[x]|x=1)"])
def test_a_covariate_that_may_be_a_confounder_or_a_mediator_gives_no_number(query):
    frame = confounded().drop(columns="a")
    found = estimate("c -> y; x -> y", frame, query)
    assert not found.contrasts and "add c -> x" in found.causes[0] and "add x -> c" in found.causes[0]
    assert estimate("dag { c [adjusted]; c -> y; x -> y }", frame, query).reliable


def test_a_forgotten_arrow_between_covariates_raises_no_such_doubt():
    frame = confounded()
    found = estimate("a -> x; c -> y; x -> y", frame, EFFECT)
    assert found.risk_difference.estimate == pytest.approx(standardised(frame, "c"))


def test_risks_that_rest_on_a_weak_condition_leave_the_odds_ratios():
    rng, rows = np.random.default_rng(0), 3000
    a, c = rng.integers(3, size=rows), rng.integers(2, size=rows)
    x = coins(rng, 0.2 + 0.15 * a + 0.2 * c)
    tables = {
        "P(a,c,x,y|s=1)": pd.DataFrame({"a": a, "c": c, "x": x, "y": coins(rng, 0.2 + 0.2 * x + 0.05 * a)})
    }
    graph = f"{CONFOUNDED}; a -> x; a -> y; y -> s"
    assert any("ask for P(y|do(x),a,c)" in note for note in estimate(graph, tables, EFFECT).notes)
    found = estimate(graph, tables, "P(y|do(x),a,c)")
    assert not found.reliable and [bool(each.value) for each in found.contrasts] == [True] * 6


def test_an_avoided_or_faulty_column_gives_way_to_another_formula():
    frame, graph = confounded(), "a -> x; a -> c; c -> y; x -> y"
    expected = pytest.approx(standardised(frame, "a"))
    assert estimate(graph, frame, EFFECT, avoid=["c"]).risk_difference.estimate == expected
    gappy = frame.assign(c=frame.c.where(frame.index > 5))
    found = estimate(graph, gappy, EFFECT)
    assert found.risk_difference.estimate == expected
    assert any("does without c" in note for note in found.notes)
    with pytest.raises(InputError, match="'c' is empty"):
        estimate(CONFOUNDED, gappy.drop(columns="a"), EFFECT)


def test_a_column_that_no_formula_needs_blocks_nothing():
    frame = confounded().drop(columns="a").assign(d=["yes", "Yes", None, "no"] * 500)
    assert estimate(f"{CONFOUNDED}; y -> d", frame, EFFECT).reliable
    assert estimate_all(f"{CONFOUNDED}; y -> d", frame, EFFECT).reliable


def test_a_formula_that_lacks_overlap_gives_way_to_one_that_has_it():
    frame = confounded().assign(rare=0)
    frame.loc[frame.index[frame.x == 0][:1], "rare"] = 1
    found = estimate("a -> x; a -> y; x -> y; rare -> y", frame.drop(columns="c"), EFFECT)
    assert found.risk_difference.estimate == pytest.approx(standardised(frame, "a"), abs=0.01)


def test_poor_overlap_names_the_people_and_the_variables():
    table = counts("cxy", [[[300, 100], [0, 0]], [[100, 100], [200, 200]]])
    (cause,) = estimate(CONFOUNDED, {"P(c,x,y)": table}, EFFECT).causes
    assert "400 of 1,000 people are in strata of c where no one has x=1" in cause


def test_a_zero_by_design_is_no_fault_unless_the_formula_needs_the_cell():
    table = counts("zxy", [[[700, 300], [0, 0]], [[150, 50], [400, 400]]])
    found = estimate("z -> x -> y", {"P(z,x,y)": table}, "P(y|do(z))")
    assert found.risk_difference.estimate == pytest.approx(0.15)
    assert estimate("z -> x -> y", {"P(z,x,y)": table}, EFFECT).risk_difference.estimate == pytest.approx(
        5 / 24
    )


def test_the_larger_of_two_studies_is_used():
    small, large = confounded(200, 1), confounded(5000, 2).drop(columns="a")
    found = estimate("a -> x; a -> c; c -> y; x -> y", {"P(a,c,x,y)": small, "P(c,x,y)": large}, EFFECT)
    assert found.risk_difference.estimate == pytest.approx(standardised(large, "c"))


def many_proxies(rows=4000):
    rng, names = np.random.default_rng(0), ["z1", "z2", "z3", "z4", "z5", "w1", "w2"]
    u = coins(rng, np.full(rows, 0.5))
    frame = pd.DataFrame({name: coins(rng, 0.1 + 0.6 * u) for name in names})
    frame["x"] = coins(rng, 0.3 + 0.4 * u)
    frame["y"] = coins(rng, 0.1 + 0.2 * frame.x + 0.4 * u)
    edges = [f"u -> {name}" for name in (*names, "x", "y")] + ["x -> y"]
    return frame, edges + [f"{name} -> {'x' if name[0] == 'z' else 'y'}" for name in names]


def test_no_number_depends_on_the_order_of_edges_or_sources():
    frame, edges = many_proxies()
    tables = [(f"P({','.join(frame)})", frame), ("P(w1,w2)", frame[["w1", "w2"]].iloc[:500])]
    found = set()
    for seed in range(3):
        random.Random(seed).shuffle(edges)
        found.add(estimate("; ".join(edges), dict(tables[:: (-1) ** seed]), EFFECT, {"u": 2}).risk_difference)
    (difference,) = found
    assert set(estimate("; ".join(edges), frame, EFFECT, {"u": 2}).states) == set(frame)
    assert difference.lower < 0.2 < difference.upper < 0.3


def test_the_states_of_a_hidden_variable_are_never_guessed():
    tables = {"P(x,y,z,w)": sampled(two_proxies(STRONG, STRONG), "xyzw", 20_000)}
    found = estimate(PROXIES, tables, EFFECT)
    assert not found.reliable and not found.contrasts and "--states u=2" in found.causes[0]
    assert not estimate_all(PROXIES, tables, EFFECT).reliable
    assert estimate(PROXIES, tables, EFFECT, {"u": 2}).reliable
    assert not estimate(PROXIES, tables, EFFECT, {"u": "continuous"}).reliable


def test_a_table_that_names_the_hidden_variable_declares_its_states_needed_or_not():
    tables = {"P(x,y,z,w)": sampled(two_proxies(STRONG, STRONG), "xyzw", 20_000)}
    assert estimate(PROXIES, tables | {"P(u)": counts("u", [50, 50])}, EFFECT).reliable
    assert not estimate(PROXIES, tables | {"P(u)": counts("u", [50, 50, 50])}, EFFECT).contrasts


@pytest.mark.parametrize("people", [20_000, None])
def test_a_declared_rank_that_the_data_refute_gives_no_number(people):
    x_u, risk = np.array([[0.8, 0.2], [0.5, 0.5], [0.2, 0.8]]), np.array([0.1, 0.7, 0.3])
    joint = np.einsum("ux,yu,uz,uw->xyzw", x_u, np.stack([1 - risk, risk]), THREE, THREE) / 3
    tables = {"P(x,y,z,w)": sampled(joint, "xyzw", people) if people else counts("xyzw", joint)}
    found = estimate(PROXIES, tables, EFFECT, {"u": 2})
    assert found.risk_difference is None and "more states" in " ".join(map(str, found.causes + found.misfits))
    assert estimate(PROXIES, tables, EFFECT, {"u": 3}).risk_difference.estimate == pytest.approx(0, abs=0.03)


def test_a_mean_of_a_few_values_is_counted():
    frame = confounded().drop(columns="a")
    frame["y"] = 10 * frame.y + frame.index % 3 + 0.5
    found = estimate(CONFOUNDED, frame, MEAN)
    assert found.method == "cells"
    assert found.mean_difference.estimate == pytest.approx(standardised(frame, "c"))
    assert found.mean_ratio.estimate == pytest.approx(
        found.rows[1].value.estimate / found.rows[0].value.estimate
    )
    assert estimate(CONFOUNDED, frame.assign(y=frame.y - 6), MEAN).mean_ratio is None


def test_a_mean_of_words_needs_to_know_the_event():
    frame = confounded().drop(columns="a")
    worded = frame.assign(y=frame.y.map({0: "no", 1: "yes"}))
    assert estimate(CONFOUNDED, worded, MEAN).mean_difference.estimate == pytest.approx(
        standardised(frame, "c")
    )
    with pytest.raises(InputError, match="a mean needs numbers"):
        estimate(CONFOUNDED, frame.assign(y=frame.y.map({0: "red", 1: "blue"})), MEAN)


def test_a_continuous_treatment_is_told_what_would_work():
    frame = confounded().drop(columns="a").assign(x=np.linspace(0, 1, 2000))
    with pytest.raises(InputError, match="'x' looks continuous.*Cut it into a few groups"):
        estimate(CONFOUNDED, frame, EFFECT)


def test_formulas_are_compared_in_the_contrasts_too():
    """Each risk differs by less than its noise, which both share. The difference does not."""
    strata = counts("cxy", [[[9000, 1000], [8700, 1300]], [[1000, 9000], [700, 9300]]])
    trial = counts("xy", [[5500, 4500], [5500, 4500]])
    tables = {"P(y|x,c)": strata, "P(c)": counts("c", [20, 20]), "P(y|do(x))": trial}
    gap = estimate_all(CONFOUNDED, tables, EFFECT).disagreement
    assert gap.flagged and gap.measure != "probability"


def test_covariates_beside_proxies_need_no_arrows_between_them():
    rng, rows = np.random.default_rng(0), 40_000
    a, u = coins(rng, np.full(rows, 0.5)), coins(rng, np.full(rows, 0.5))
    b, z, w = coins(rng, 0.2 + 0.6 * a), coins(rng, 0.1 + 0.7 * u), coins(rng, 0.1 + 0.6 * u + 0.2 * a)
    x = coins(rng, 0.2 + 0.3 * u + 0.3 * a * b)
    frame = pd.DataFrame(
        {"a": a, "b": b, "z": z, "w": w, "x": x, "y": coins(rng, 0.1 + 0.3 * u + x * a * b / 2)}
    )
    found = estimate(f"{PROXIES}; a -> x; a -> y; b -> x; b -> y", frame, EFFECT, {"u": 2})
    assert not found.misfits and found.risk_difference == pytest.approx([0.2] * 3, abs=0.025)
