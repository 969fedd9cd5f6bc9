"""`estimate` on numeric covariates: what it finds, what it withholds, and what must not matter to it."""

import numpy as np
import pandas as pd
import pytest
from made_studies import coins
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import LinearSVC

from idme_asp import InputError, estimate

ADJUSTED = "a -> x; b -> x; a -> y; b -> y; x -> y"
MEAN, RISK = "E[y|do(x)]", "P(y|do(x))"
HIDDEN = "c -> u; c -> x; c -> y; u -> x; u -> y; x -> y; u -> z; u -> w; z -> x"


def chance(odds):
    return 1 / (1 + np.exp(-odds))


def study(rows=2000, seed=0):
    """The effect is 1, and a linear adjustment misses it by far."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    corner = (a > 0.3) & (b > 0)
    x = coins(rng, chance(0.4 * a + 1.2 * corner + 0.5 * np.abs(b) - 0.8))
    return pd.DataFrame({"a": a, "b": b, "x": x, "y": x + a + 2 * corner + b**2 + rng.normal(size=rows)})


def proxied(strength=1.0, rows=3000):
    rng = np.random.default_rng(1)
    c, u, *noise = rng.normal(size=(7, rows))
    frame = pd.DataFrame({"c": c, "z": strength * u + noise[0], "w": u + noise[1]})
    frame["x"] = coins(rng, chance(u + 0.3 * frame.z + 0.3 * c))
    return frame.assign(y=frame.x + 2 * u + c**2 + noise[2], z2=u + noise[3], w2=u + noise[4])


def difference(found):
    row = [row for row in found.to_dict()["contrasts"] if row["measure"].endswith("difference")][-1]
    return row["estimate"], row["lower"], row["upper"]


def is_near(found, truth):
    """Within three standard errors."""
    value, lower, upper = difference(found)
    return abs(value - truth) < 0.77 * (upper - lower)


def width(found):
    return difference(found)[2] - difference(found)[1]


def test_the_default_learner_follows_curves_and_corners_that_a_glm_misses():
    found = estimate(ADJUSTED, study(), MEAN)
    assert is_near(found, 1) and width(found) < 0.25
    assert difference(estimate(ADJUSTED, study(), MEAN, learner="glm"))[1] > 1.15


def test_the_order_of_edges_and_columns_and_the_units_do_not_matter():
    frame = study(600)
    expected = difference(estimate(ADJUSTED, frame, MEAN))
    backwards = "; ".join(ADJUSTED.split("; ")[::-1])
    assert difference(estimate(backwards, frame[frame.columns[::-1]], MEAN)) == expected
    moved = frame.assign(a=1000 * frame.a + 5, y=10 * frame.y + 1e4)
    assert difference(estimate(ADJUSTED, moved, MEAN)) == pytest.approx(10 * np.array(expected), rel=1e-4)


def test_a_row_with_a_count_is_that_many_people():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(40, size=6000) / 7, "b": rng.integers(2, size=6000)})
    frame["x"] = coins(rng, chance(frame.a / 3 - 1))
    frame["y"] = coins(rng, chance(frame.x + frame.a / 2 - frame.b - 2))
    counted = estimate(ADJUSTED, frame.value_counts().reset_index(), RISK, count="count")
    assert difference(counted) == pytest.approx(difference(estimate(ADJUSTED, frame, RISK)), abs=0.004)


def test_survey_weights_give_the_population_and_clusters_widen_the_interval():
    frame = study(4000)
    frame["y"] += 2 * frame.x * frame.a
    sample = frame[(frame.a > 0) | (frame.index % 4 == 0)].assign(w=lambda rows: np.where(rows.a > 0, 1, 4))
    assert is_near(estimate(ADJUSTED, sample, MEAN, weights="w"), 1)
    once = study(500)
    fourfold = pd.concat([once] * 4).reset_index(names="person")
    found = estimate(ADJUSTED, fourfold, MEAN, clusters="person")
    assert width(found) == pytest.approx(width(estimate(ADJUSTED, once, MEAN)), rel=0.2)


def test_sources_that_share_rows_share_their_errors():
    frame = study()
    frame["y"] += 3 * frame.x * frame.a
    whole = estimate(ADJUSTED, frame, MEAN)
    parts = estimate(ADJUSTED, {"P(y|a,b,x)": frame, "P(a,b)": frame}, MEAN)
    assert difference(parts) == pytest.approx(difference(whole), abs=0.02)


def test_doubt_about_error_rates_widens_the_interval():
    frame = study(4000)
    frame["w"] = coins(np.random.default_rng(1), np.where(frame.x, 0.9, 0.1))

    def corrected(rate):
        rates = {"sensitivity": rate, "specificity": rate}
        return estimate(f"{ADJUSTED}; x -> w", {"P(a,b,w,y)": frame.drop(columns="x"), "P(w|x)": rates}, MEAN)

    exact, counted = corrected(0.9), corrected("45/50")
    assert is_near(exact, 1) and difference(counted)[0] == pytest.approx(difference(exact)[0], abs=0.03)
    assert width(counted) > 1.4 * width(exact)
    assert "no inverse" in str(corrected("6/10"))


def test_numbered_clinics_are_adjusted_for_one_by_one():
    rng = np.random.default_rng(0)
    clinic = rng.integers(100, size=2000)
    habit = rng.normal(size=100)[clinic]
    x = coins(rng, chance(0.7 * habit))
    frame = pd.DataFrame({"a": clinic, "x": x, "y": x + 2 * habit + rng.normal(size=2000)})
    found = estimate("a -> x; a -> y; x -> y", frame, MEAN)
    assert is_near(found, 1) and "100 groups" in " ".join(found.notes)


def test_an_arm_without_events_keeps_an_open_interval():
    frame = study(1000)
    frame["y"] = coins(np.random.default_rng(1), 0.03 * frame.x)
    cell = next(row for row in estimate(ADJUSTED, frame, RISK).rows if row.cell == {"y": "1", "x": "0"})
    assert cell.value.estimate < 0.001 and 2 < cell.value.upper * (frame.x == 0).sum() < 6


def test_poor_overlap_is_withheld_with_the_people_and_the_variable():
    frame = study()
    frame.loc[frame.b > 1, "x"] = 0
    found = estimate(ADJUSTED, frame, MEAN)
    (cause,) = found.causes
    assert int(cause.split()[2]) == pytest.approx((frame.b > 1).sum(), rel=0.1)
    assert "with b from 1" in cause and "x=1" in cause and " a from" not in cause
    assert [row.value is None for row in found.rows] == [False, True]
    assert estimate(ADJUSTED, frame, "E[y[x]|x=1]").reliable


def test_a_bridge_removes_hidden_confounding_and_states_its_form():
    found = estimate(HIDDEN, proxied().drop(columns=["z2", "w2"]), MEAN, {"u": "continuous"})
    assert is_near(found, 1) and "is linear in w" in " ".join(found.to_dict()["method_assumptions"])


def test_a_skewed_proxy_gets_a_curved_bridge():
    frame = proxied().drop(columns=["z2", "w2"]).assign(w=lambda rows: np.exp(rows.w))
    found = estimate(HIDDEN, frame, MEAN, {"u": "continuous"})
    assert is_near(found, 1) and "a curve is used" in " ".join(found.notes)


def test_all_proxies_are_used_whatever_the_order_of_edges():
    edges = f"{HIDDEN}; u -> z2; u -> w2; z2 -> x; w2 -> y".split("; ")
    frame = proxied(strength=0)
    first, second = (estimate("; ".join(e), frame, MEAN, {"u": "continuous"}) for e in (edges, edges[::-1]))
    assert is_near(first, 1) and difference(first) == pytest.approx(difference(second))


def test_a_weak_proxy_is_withheld():
    found = estimate(HIDDEN, proxied(strength=0.03).drop(columns=["z2", "w2"]), MEAN, {"u": "continuous"})
    assert difference(found)[0] is None and "too weak" in found.causes[0]


def test_proxies_that_show_more_states_than_declared_are_withheld():
    rng = np.random.default_rng(0)
    u, c = rng.integers(3, size=3000), rng.normal(size=3000)
    z, w = (np.where(rng.random(3000) < 0.7, u, rng.integers(3, size=3000)) for _ in range(2))
    frame = pd.DataFrame(
        {"c": c, "z": z, "w": w, "x": coins(rng, 0.3 + 0.3 * (u == 1)), "y": c + 2 * (u == 1)}
    )
    assert "Declare more states" in estimate(HIDDEN, frame, MEAN, {"u": 2}).causes[0]
    assert is_near(estimate(HIDDEN, frame, MEAN, {"u": 3}), 0)


def test_a_formula_without_an_estimator_says_what_would_work():
    frame = study(300).assign(m=lambda rows: rows.x + rows.b)
    tables = {"P(m|do(x))": frame[["m", "x"]], "P(y|do(m),a)": frame[["y", "m", "a"]], "P(a)": frame[["a"]]}
    (cause,) = estimate("x -> m; m -> y; a -> y", tables, MEAN).causes
    assert "cut into a few groups" in cause and "one source" in cause


@pytest.mark.parametrize(
    "learner",
    [
        make_pipeline(PolynomialFeatures(4), LinearRegression()),
        LogisticRegression(),
        (ExtraTreesRegressor(20), LogisticRegression()),
        "boosting",
    ],
)
def test_any_estimator_can_learn(learner):
    found = estimate(ADJUSTED, study(800), MEAN, learner=learner)
    assert is_near(found, 1) and difference(found) != difference(estimate(ADJUSTED, study(800), MEAN))


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("ridge", "expected one of stacked"),
        (LinearRegression, "scikit-learn estimator"),
        (LinearSVC(), "no probabilities"),
        ((LinearRegression(), LinearRegression()), "one regressor and one classifier"),
    ],
)
def test_a_learner_that_cannot_work_is_refused(learner, message):
    with pytest.raises(InputError, match=message):
        estimate(ADJUSTED, study(100), MEAN, learner=learner)


@pytest.mark.parametrize("rows", [12, 25, 60])
def test_tiny_studies_give_a_wide_interval_or_none(rows):
    for seed in range(4):
        found = estimate(ADJUSTED, study(rows, seed), MEAN)
        assert found.causes or width(found) > 5 / rows**0.5
