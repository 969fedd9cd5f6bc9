"""Strata, clusters and weights, against arithmetic done apart from idme."""

import numpy as np
import pandas as pd
import pytest
from made_studies import coins, counts, width

from idme_asp import estimate

EFFECT = "P(y|do(x))"


def at_sites(seed, sites=25, rows=4000):
    rng = np.random.default_rng(seed)
    site, c = rng.integers(sites, size=rows), coins(rng, np.full(rows, 0.5))
    x = coins(rng, 0.35 + 0.25 * np.cos(site) + 0.3 * c)
    return pd.DataFrame({"site": site, "c": c, "x": x, "y": coins(rng, (0.02 + 0.02 * c) * (1 + 1.5 * x))})


@pytest.mark.parametrize("sites", [25, 400])
def test_people_are_merged_over_sites_that_no_term_depends_on(sites):
    frame = at_sites(0, sites)
    found = estimate("site -> x; c -> x; c -> y; x -> y", {"P(x,y,c|site)": frame}, EFFECT)
    risks = frame.groupby(["x", "c"]).y.mean().unstack() @ frame.c.value_counts(normalize=True)
    assert found.risk_ratio.estimate == pytest.approx(risks[1] / risks[0])
    assert found.risk_ratio.lower < 2.5 < found.risk_ratio.upper < 4


def test_strata_without_events_do_not_outweigh_the_others():
    """In the napkin each term depends on z, so its strata are weighted."""
    rng, rows = np.random.default_rng(1), 4000
    z, (u, v) = rng.integers(25, size=rows), rng.integers(2, size=(2, rows))
    w, x = coins(rng, 0.2 + 0.3 * u + 0.3 * v), coins(rng, 0.35 + 0.25 * np.cos(z) + 0.3 * u)
    frame = pd.DataFrame({"w": w, "z": z, "x": x, "y": coins(rng, (0.02 + 0.02 * v) * (1 + x))})
    found = estimate("w -> z -> x -> y; w <-> x; w <-> y", frame, EFFECT)
    for row, truth in zip(found.rows[1::2], (0.03, 0.06), strict=True):
        assert row.value.lower < truth < row.value.upper and width(row.value) < 0.03


@pytest.mark.parametrize("others", [1, 100])
def test_no_events_in_ten_leave_the_same_doubt_however_many_strata_there_are(others):
    table = counts("sxy", [[[10, 0], [5, 5]], *[[[6, 4], [5, 5]]] * others])
    row = estimate("s -> x -> y; s -> y", {"P(s,x,y)": table}, "P(y=1|do(x),s)", resamples=4000).rows[0]
    assert row.value == pytest.approx((0, 0, 1 - 0.05**0.1), abs=0.03)


def test_no_events_among_a_few_who_stand_for_many_widen_the_interval():
    table = counts("sxy", [[[500, 0], [2, 0]], *[[[50, 0], [50, 0]]] * 5])
    risk = estimate("s -> x -> y; s -> y", {"P(s,x,y)": table}, EFFECT).rows[-1].value
    assert risk.upper > 0.3


def test_survey_weights_move_the_estimate_and_count_for_fewer_people():
    frame = pd.DataFrame({"y": [0, 1] * 500 + [0] * 100, "w": [1] * 1000 + [10] * 100})
    share = estimate("y", frame, "P(y=1)", weights="w", resamples=5000).rows[0].value
    error = np.sqrt((frame.w**2 * (frame.y - 0.25) ** 2).sum()) / frame.w.sum()
    assert share.estimate == pytest.approx(0.25)
    assert width(share) == pytest.approx(2 * 1.96 * error, rel=0.06)


def test_clusters_give_the_interval_of_their_means():
    rng = np.random.default_rng(0)
    school = np.repeat(np.arange(40), 30)
    frame = pd.DataFrame({"school": school, "x": school % 2, "y": coins(rng, rng.beta(4, 4, 40)[school])})
    found = estimate("x -> y", frame, EFFECT, clusters="school", resamples=5000).risk_difference
    variance = frame.groupby(["x", "school"]).y.mean().groupby("x").var().sum() / 20
    assert width(found) == pytest.approx(2 * 2.09 * variance**0.5, rel=0.06)


def test_one_cluster_an_arm_gives_no_number():
    frame = pd.DataFrame({"town": [0, 1] * 100, "x": [0, 1] * 100, "y": [0, 0, 1, 1, 1] * 40})
    found = estimate("x -> y", frame, EFFECT, clusters="town")
    assert found.risk_difference is None and "under 3 clusters" in found.causes[0]


def test_error_rates_given_as_counts_widen_the_interval():
    def prevalence(sensitivity, specificity):
        rates = {"sensitivity": sensitivity, "specificity": specificity}
        return (
            estimate("y -> w", {"P(w)": counts("w", [6000, 4000]), "P(w|y)": rates}, "P(y=1)").rows[0].value
        )

    rng = np.random.default_rng(0)
    shown, true, false = rng.beta(4000, 6000, 10**5), rng.beta(40, 10, 10**5), rng.beta(5, 45, 10**5)
    expected = np.quantile((shown - false) / (true - false), [0.025, 0.975])
    assert prevalence("beta(40,10)", "beta(45,5)") == pytest.approx((3 / 7, *expected), abs=0.012)
    assert width(prevalence("40/50", "45/50")) > 5 * width(prevalence(0.8, 0.9))


def test_error_rates_may_differ_between_cases_and_controls():
    rates = {"sensitivity": {"y=1": "90/100", "y=0": "70/100"}, "specificity": 0.95}
    table = counts("yw", [[820, 180], [610, 390]])  # 20% of the controls and 40% of the cases are exposed
    found = estimate("x -> y -> w; x -> w", {"P(w,y)": table, "P(w|x,y)": rates}, EFFECT)
    assert found.odds_ratio.estimate == pytest.approx(8 / 3)


def test_thin_strata_get_their_unbiased_variance():
    table = counts("sxy", [[[100, 100], [2, 2]]] * 8)
    found = estimate("s -> x -> y; s -> y", {"P(s,x,y)": table}, EFFECT, resamples=5000)
    assert found.draws[1, 1].std() == pytest.approx((0.25 / 3 / 8) ** 0.5, rel=0.05)
