"""Estimates that would look fine and be wrong are withheld, refused or spelled out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from idme_asp import InputError, Table, estimate
from idme_asp.data.labels import in_order
from idme_asp.expression.tree import InvariantBasis, Solve, walk
from idme_asp.identification import solve
from idme_asp.models.random import RandomModel
from idme_asp.problem.files import read_problem

INSTANCES = Path(__file__).parents[2] / "instances"
EFFECT, RATES = "P(y|do(x))", {"sensitivity": 0.8, "specificity": 0.9}
CONFOUNDED = "c -> x -> y; c -> y"


def study(x=(0, 1), y=(0, 1)):
    cells = [(x[0], y[0])] * 8 + [(x[0], y[1])] * 2 + [(x[1], y[0])] * 6 + [(x[1], y[1])] * 4
    return pd.DataFrame(cells, columns=["x", "y"])


def effect(frame, graph="x -> y", **options):
    return estimate(graph, {"P(x,y)": frame}, EFFECT, **options)


def test_an_impossible_inversion_withholds_all_that_rests_on_it_and_no_more():
    # Where c is 0, fewer report x than the false positives alone would.
    counts = Table(["c", "w", "y"], [[[600, 350], [30, 20]], [[300, 200], [200, 300]]])
    graph, tables = f"{CONFOUNDED}; x -> w", {"P(c,w,y)": counts, "P(w|x)": RATES}
    found = estimate(graph, tables, EFFECT)
    assert not any(row.value for row in found.rows)
    assert "the probability [P2(W|X)^+ P1(" in found.causes[0] and "outside [0, 1]" in found.causes[0]
    assert len(found.inverses) == 1
    for row in estimate(graph, tables, "P(y|do(x),c)").rows:
        assert (row.value is None) == (row.cell["c"] == "0")


def test_bridges_and_bases_may_leave_the_unit_interval():
    bridges = 0
    for path in sorted([*INSTANCES.glob("beyond/*.toml"), *INSTANCES.glob("proxies/*.toml")]):
        problem = read_problem(path)
        formula = solve(problem).formula
        nodes = list(walk(formula.expression)) if formula else []
        if any(isinstance(n, InvariantBasis) or isinstance(n, Solve) and not n.right for n in nodes):
            keys = problem.as_dict()
            tables = RandomModel(problem, 0).tables()
            states = dict.fromkeys(problem.graph.names, 2) | keys.get("states", {})
            assert estimate(keys["graph"], tables, keys["query"], states, resamples=100).reliable
            bridges += 1
    assert bridges


@pytest.mark.parametrize(
    ("source", "rates", "message"),
    [
        ("P(w|x)", {"sensitivity": 0.8, "specificity": 0.05}, "no better than chance"),
        ("P(x|w)", RATES, r"x causes w; write P\(w\|x\)"),
    ],
)
def test_error_rates_that_cannot_be_meant_are_refused(source, rates, message):
    with pytest.raises(InputError, match=message):
        estimate("x -> m -> w", {"P(w)": Table(["w"], [60, 40]), source: rates}, "P(x)")


@pytest.mark.parametrize(
    "labels",
    [
        ("<5", "5-9", "10+"),
        ("none", "under 18", "18 to 64", "65", ">65"),
        ("(-inf, 0.5]", "(0.5, 2]", "(2,100]", "(100,200]"),
        ("≤500", "501-9,999", "10,000 or more"),
        ("-1", "0", "1", "other"),
    ],
)
def test_bands_come_in_the_order_of_their_numbers(labels):
    assert in_order(labels[::-1]) == labels


@pytest.mark.parametrize("labels", [("survived", "died"), ("2", "1")])
def test_the_event_is_not_guessed(labels):
    found = effect(study(y=labels))
    ratios = {c.outcome["y"]: c.value.estimate for c in found.contrasts if c.measure == "risk ratio"}
    assert ratios == pytest.approx({labels[0]: 0.75, labels[1]: 2})
    assert "--reference y=" in str(found)
    assert effect(study(y=labels), reference={"y": labels[0]}).risk_ratio.estimate == pytest.approx(2)


def test_an_odds_ratio_alone_follows_the_same_references():
    def ratios(frame):
        found = estimate("x -> y -> s", {"P(x,y|s=1)": frame}, EFFECT)
        return {(c.outcome["y"], c.reference["x"]): c.value.estimate for c in found.contrasts}

    assert ratios(study(x="ab")) == pytest.approx({("1", "a"): 8 / 3})
    assert ratios(study(y="pq")) == pytest.approx({("q", "0"): 8 / 3, ("p", "0"): 3 / 8})


def test_a_confounded_case_control_study_is_told_the_query_for_its_odds_ratios():
    counts = np.array([[[80, 20], [60, 40]], [[50, 50], [20, 60]]])
    graph, tables = f"{CONFOUNDED}; y -> s", {"P(c,x,y|s=1)": Table(["c", "x", "y"], counts)}
    assert "ask for P(y|do(x),c)" in str(estimate(graph, tables, EFFECT))
    contrasts = estimate(graph, tables, "P(y|do(x),c)").contrasts
    assert [each.value.estimate for each in contrasts] == pytest.approx([8 / 3, 3])
    assert "ask for" not in str(estimate(f"{graph}; x <-> y", tables, EFFECT))


def test_an_indicator_needs_no_column():
    frame = pd.concat([study(), pd.DataFrame({"x": [1] * 20})])
    found = estimate("x -> y; x -> r", {"P(x,y*,r)": frame}, "P(y=1)", missing={"r": "y"})
    assert found.rows[0].value.estimate == pytest.approx(0.35)


@pytest.mark.parametrize("title", ["weight", "Sampling_Weight", "ipw"])
def test_a_column_of_weights_is_not_passed_over(title):
    frame = study().assign(**{title: 2})
    with pytest.raises(InputError, match="would not be used"):
        effect(frame)
    assert effect(frame, f"x -> y; {title}").reliable


def test_a_rare_cell_that_noise_takes_below_zero_withholds_nothing():
    counts = Table(["x", "y", "w"], [[[91, 9], [50, 50]], [[50, 50], [40, 60]]])
    assert estimate(f"{CONFOUNDED}; c -> w", {"P(x,y,w)": counts, "P(w|c)": RATES}, EFFECT).reliable
