"""Estimates and their intervals, against published values and arithmetic done by hand."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_studies import counts, sampled, two_proxies, width

from idme_asp import InputError, estimate, estimate_all
from idme_asp.estimation.cells import bootstrap
from idme_asp.models.random import RandomModel
from idme_asp.problem.problem import make_problem

DATA = Path(__file__).parents[2] / "instances" / "data"
EFFECT = "P(y|do(x))"
CONFOUNDED = "u -> x; u -> y; x -> y"
PROXIES = f"{CONFOUNDED}; u -> w; u -> z; z -> x; w -> y"
CASE_CONTROL = {
    "P(reported,group|s=1)": DATA / "case-control.csv",
    "P(reported|x)": {"sensitivity": 0.78, "specificity": 0.99},
}


def test_the_validation_subcohort_corrects_the_risk_ratio():
    found = estimate(
        "histol -> rel; histol -> instit; rel -> instit",
        {
            "P(instit,rel)": DATA / "wilms.csv",
            "P(instit|histol,rel)": {"data": DATA / "wilms.csv", "where": "subcohort = yes"},
        },
        "P(rel|do(histol))",
    )
    assert found.risk_ratio.estimate == pytest.approx(3.779, abs=5e-4)
    assert found.risk_ratio.lower < 4.001 < found.risk_ratio.upper
    assert found.samples["P(instit|histol,rel)"].startswith("668 of 4,028")


@pytest.mark.parametrize("query", ["P(x|group)", "P(group|do(x))"])
def test_a_case_control_study_gives_its_odds_ratio_and_no_risk(query):
    found = estimate("x -> group; x -> reported; group -> s", CASE_CONTROL, query)
    assert found.odds_ratio.estimate == pytest.approx(0.949, abs=5e-4)
    assert found.risk_ratio is found.risk_difference is None and "risk ratio" not in str(found)
    assert bool(found.rows) == (query == "P(x|group)")


def test_a_confounded_case_control_study_gives_no_causal_odds_ratio():
    found = estimate("x -> group; x <-> group; x -> reported; group -> s", CASE_CONTROL, "P(group|do(x))")
    assert not found.contrasts and not found.reliable


def test_intervals_match_the_textbook_in_a_two_by_two_table():
    found = estimate("x -> y", {"P(x,y)": counts("xy", [[800, 200], [600, 400]])}, EFFECT, resamples=20_000)
    spread = 1.96 * np.array([0, -1, 1])
    assert found.risk_difference == pytest.approx(0.2 + spread * 0.02, abs=1e-3)
    assert found.risk_ratio == pytest.approx(2 * np.exp(spread * 0.0055**0.5), rel=6e-3)
    assert found.odds_ratio.estimate == pytest.approx(8 / 3)


def test_the_seed_fixes_the_interval_and_the_reference_turns_the_contrast():
    def ratio(**options):
        return estimate(
            "x -> y", {"P(x,y)": counts("xy", [[80, 20], [60, 40]])}, EFFECT, **options
        ).risk_ratio

    assert ratio(seed=1) == ratio(seed=1) != ratio(seed=2)
    assert ratio(reference={"x": 1}).estimate == pytest.approx(0.5)
    assert width(ratio(level=0.5)) < width(ratio()) / 2


def test_no_events_is_not_a_certain_zero():
    found = estimate("x -> y", {"P(x,y)": counts("xy", [[50, 0], [40, 10]])}, EFFECT)
    assert found.rows[1].value == pytest.approx((0, 0, 0.05), abs=0.015)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["contrasts"][1]["estimate"] == "inf"


def test_sources_from_one_table_are_resampled_together():
    frame = pd.DataFrame({"y": [0, 0, 1, 1], "w": [0, 1, 0, 1], "count": [500, 200, 100, 200]})

    def prevalence(other):
        return estimate("y -> w", {"P(w)": frame, "P(w|y)": other}, "P(y)", resamples=5000).rows[1].value

    # Resampled together, the correction gives back the plain share of y in every resample.
    assert width(prevalence(frame)) == pytest.approx(2 * 1.96 * (0.3 * 0.7 / 1000) ** 0.5, rel=0.05)
    assert width(prevalence(frame.copy())) > 2 * width(prevalence(frame))


def test_an_irrelevant_variable_is_pooled():
    table = counts("zxy", [[[1, 0], [60, 40]], [[79, 20], [0, 0]]])
    found = estimate("z -> x; x -> y", {"P(y|x,z)": table}, EFFECT)
    assert [row.value.estimate for row in found.rows] == pytest.approx([0.8, 0.2, 0.6, 0.4])


@pytest.mark.parametrize("spoiled", [[[0.52, 0.48], [0.48, 0.52]], [[0.5, 0.5], [0, 0]]])
def test_a_weak_or_empty_stratum_that_is_not_needed_does_no_harm(spoiled):
    rates = np.array([spoiled, [[0.9, 0.1], [0.2, 0.8]]])
    tables = {"P(w|y,c)": sampled(rates, "cyw", 1000), "P(w|c)": sampled([0.7, 0.3] @ rates, "cw", 4000)}
    found = estimate("y -> w; c -> w", tables, "P(y)")
    assert found.rows[1].value.lower < 0.3 < found.rows[1].value.upper < 0.4


def test_wide_proxies_are_cut_at_the_states_of_the_confounder():
    wide = np.array([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]])
    tables = {"P(x,y,z,w)": sampled(two_proxies(wide, wide), "xyzw", 20_000)}
    found = estimate(PROXIES, tables, EFFECT, {"u": 2})
    assert found.risk_difference == pytest.approx((0.2, 0.2, 0.2), abs=0.04)
    assert {(inverse.rank, len(inverse.singular_values)) for inverse in found.inverses} == {(2, 3)}
    assert "--states u=2" in estimate(PROXIES, tables, EFFECT).causes[0]


def test_a_matrix_without_a_condition_is_cut_at_a_bottleneck():
    a_x, h_a = np.array([[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]]), np.array([[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]])
    b_a = h_a @ [[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]
    y_a = b_a @ [[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]]
    tables = {
        "P(x,b)": sampled(a_x @ b_a, "xb", 50_000),
        "P(a,b)": sampled(b_a, "ab", 50_000),
        "P(a,y)": sampled(y_a, "ay", 50_000),
    }
    found = estimate("x -> a; a -> h; h -> b; b -> y", tables, EFFECT, {"h": 2})
    assert found.inverses[0].rank == 2
    assert [row.value.estimate for row in found.rows] == pytest.approx((a_x @ y_a).ravel(), abs=0.01)


def test_a_weak_proxy_gives_no_number():
    joint = two_proxies(np.array([[0.51, 0.49], [0.49, 0.51]]), np.array([[0.8, 0.2], [0.2, 0.8]]))
    found = estimate(PROXIES, {"P(x,y,z,w)": sampled(joint, "xyzw", 2000)}, EFFECT, {"u": 2})
    assert not found.reliable and found.risk_ratio is None
    assert found.to_frame()["estimate"].isna().all()
    assert found.inverses[0].matrix in found.causes[0] and "UNRELIABLE" in str(found)


def test_a_value_outside_the_unit_interval_is_withheld():
    tables = {"P(w)": counts("w", [950, 50]), "P(w|y)": {"sensitivity": 0.9, "specificity": 0.9}}
    found = estimate("y -> w", tables, "P(y)")
    assert [row.value for row in found.rows] == [None, None]
    assert "outside [0, 1]" in found.causes[0] and found.inverses[0].matrix in found.causes[0]


def test_two_negative_cells_do_not_pass_for_a_risk():
    tables = {
        "P(w,y)": counts("wy", [[480, 470], [20, 30]]),
        "P(w|x)": {"sensitivity": 0.9, "specificity": 0.9},
    }
    found = estimate("x -> y; x -> w", tables, EFFECT)
    assert found.rows[-1].value is None and "outside [0, 1]" in found.causes[0]


def test_an_empty_stratum_costs_only_the_rows_that_need_it():
    found = estimate(CONFOUNDED, {"P(u,x,y)": counts("uxy", [[[5, 5], [0, 0]], [[5, 5], [1, 0]]])}, EFFECT)
    assert [row.value is None for row in found.rows] == [False, False, True, True]
    assert "u=0" in found.causes[0] and "x=1" in found.causes[0]


@pytest.mark.parametrize(
    ("graph", "data", "query", "missing"),
    [
        ("x -> m; m -> y; x <-> y", ["P(x,m,y)"], EFFECT, None),
        (PROXIES, ["P(y|z,x)", "P(w|z,x)", "P(w)"], "P(y=1|do(x))", None),
        (f"{CONFOUNDED}; x -> s", ["P(y|x,u,s=1)", "P(u)"], "P(y|do(x=1))", None),
        ("x -> y; x -> r", ["P(x,y*)"], EFFECT, {"r": "y"}),
        ("x -> y; x -> r", ["P(x,y*,r)"], EFFECT, {"r": "y"}),
        (f"{CONFOUNDED}; u -> a; u -> b; u -> c", ["P(a,b,c)", "P(x,y,a)"], EFFECT, None),
    ],
)
@pytest.mark.parametrize("people", [1, 1e14])
def test_exact_probabilities_and_vast_counts_give_the_truth(graph, data, query, missing, people):
    problem = make_problem(graph, data, query, None, missing)
    model = RandomModel(problem, 1)
    tables = {
        text: counts(table.variables, table.values if people == 1 else np.round(table.values * people))
        for text, table in model.tables().items()
    }
    truth = model.table(problem.query)
    for row in estimate(graph, tables, query, {"u": 2} if "u" in graph else None, missing=missing).rows or [
        None
    ]:
        expected = float(truth.at({name: int(label) for name, label in row.cell.items()}).values)
        assert row.value == pytest.approx([expected] * 3, abs=2e-3)


def test_resamples_in_several_rounds_give_the_same_interval(monkeypatch):
    strong = np.array([[0.8, 0.2], [0.2, 0.8]])
    tables = {"P(x,y,z,w)": sampled(two_proxies(strong, strong), "xyzw", 20_000)}
    whole = estimate(PROXIES, tables, EFFECT, {"u": 2}).risk_difference
    monkeypatch.setattr(bootstrap, "CELLS_A_ROUND", 1000)
    assert estimate(PROXIES, tables, EFFECT, {"u": 2}).risk_difference == pytest.approx(whole, abs=0.004)


def test_a_formula_over_fifty_columns_counts_small_margins():
    rng, names = np.random.default_rng(0), [f"v{i}" for i in range(50)]
    steps = rng.random((1500, 50)) < [0.5] + [0.005] * 49
    frame = pd.DataFrame(steps.cumsum(axis=1) % 2, columns=names)
    pairs = list(zip(names, names[1:], strict=False))
    graph = "; ".join(f"{a} -> {b}" for a, b in pairs)
    chained = estimate(graph, {f"P({a},{b})": frame for a, b in pairs}, "P(v49|do(v0))").risk_difference
    direct = estimate(graph, {f"P({','.join(names)})": frame}, "P(v49|do(v0))").risk_difference
    assert chained.lower < 0.99**49 < chained.upper
    assert 0.6 < width(chained) / width(direct) < 1.1


@pytest.mark.parametrize("direct", [0, 0.2])
def test_formulas_disagree_only_if_the_graph_is_wrong(direct):
    follows = np.array([[0.8, 0.2], [0.3, 0.7]])
    u, x, m = np.indices((2, 2, 2))
    risk = 0.1 + 0.3 * u + 0.3 * m + direct * x
    joint = np.einsum("ux,xm,yuxm->uxmy", follows, follows, np.stack([1 - risk, risk]))
    found = estimate_all(
        "u -> x; u -> y; x -> m; m -> y", {"P(u,x,m,y)": sampled(joint, "uxmy", 5000)}, EFFECT
    )
    assert found.disagreement.flagged == bool(direct)
    errors = [error for error in found.standard_errors if error is not None]
    assert found.standard_errors[found.most_precise - 1] == pytest.approx(min(errors))
    # The front door rests on the missing arrow, and adjustment does not.
    assert any(each.misfits for each in found.estimates) == bool(direct)
    assert not found.reliable or found.best.risk_difference.estimate == pytest.approx(0.15 + direct, abs=0.03)
    assert ("DISAGREEMENT" in str(found)) == bool(direct)


@pytest.mark.parametrize(
    "options", [{"resamples": 5}, {"level": 95}, {"level": 0.9999}, {"seed": -1}, {"reference": {"x": 7}}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        estimate("x -> y", {"P(x,y)": counts("xy", [[8, 2], [6, 4]])}, EFFECT, **options)
