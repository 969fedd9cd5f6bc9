"""The effect on the treated, and the mediation table."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas
import pytest

from idme_asp import InputError, estimate, mediate
from idme_asp.cli.main import main

FOLDER = Path(__file__).parents[2] / "instances" / "counterfactual"
GRAPH = "c -> x; c -> m; c -> y; x -> m; m -> y; x -> y"


def chance(value, of_one):
    return of_one if value else 1 - of_one


def population(labels=("0", "1"), effect=0.1):
    """Exact counts. Treatment raises m by 0.3, and acts more strongly on y where m or c is 1."""
    rows = [
        (c, labels[x], m, y, round(100_000 * share))
        for c, x, m, y in product((0, 1), repeat=4)
        for risk in [0.1 + 0.2 * m + effect * x * (1 + m + c)]
        for share in [0.5 * chance(x, 0.2 + 0.6 * c) * chance(m, 0.2 + 0.3 * x) * chance(y, risk)]
    ]
    return pandas.DataFrame(rows, columns=["c", "x", "m", "y", "n"])


OPTIONS = {"count": "n", "resamples": 200}


@pytest.mark.parametrize(("among", "share_with_c"), [("treated", 0.8), ("untreated", 0.2), (None, 0.5)])
def test_the_effect_among_a_group_averages_over_its_covariates(among, share_with_c):
    found = estimate(GRAPH, population(), "P(y|do(x))", among=among, **OPTIONS)
    assert found.risk_difference.estimate == pytest.approx(0.06 + 0.1 * (1.5 + share_with_c))


def test_the_treated_are_those_who_are_not_the_reference():
    frame = population(("placebo", "drug"))
    found = estimate(GRAPH, frame, "E[y|do(x)]", among="treated", reference={"x": "placebo"}, **OPTIONS)
    assert str(found.result.problem.query) == "E[y[x]|x=drug]"
    assert found.mean_difference.estimate == pytest.approx(0.29)


@pytest.mark.parametrize("query", ["P(y|do(x))", "P(y=1|do(x))", "E[y|do(x)]"])
def test_the_parts_of_an_effect_are_right_and_add_up(query):
    frame = population(("placebo", "drug"))
    found = mediate(GRAPH, frame, query, "m", reference={"x": "placebo"}, **OPTIONS)
    parts = found.total, found.direct, found.indirect, found.share_mediated
    assert [each.estimate for each in parts] == pytest.approx([0.26, 0.17, 0.09, 0.09 / 0.26])
    assert all(each.lower < each.estimate < each.upper for each in parts)
    assert "cross-world" in str(found) and max(map(len, str(found).splitlines())) <= 100
    assert list(found.to_frame()["estimate"][:4]) == [each.estimate for each in parts]


def test_each_stratum_has_a_table_of_its_own():
    found = mediate(GRAPH, population(), "E[y|do(x),c]", **OPTIONS)
    direct = {each.stratum["c"]: each.value.estimate for name, each in found.effects if name == "direct"}
    assert direct == pytest.approx({"0": 0.12, "1": 0.22})


def test_no_share_is_given_of_an_effect_that_may_be_nothing():
    found = mediate(GRAPH, population(effect=-0.03), "E[y|do(x)]", **OPTIONS)
    assert found.total.estimate == pytest.approx(0, abs=1e-4) and found.indirect.lower > 0
    assert found.share_mediated is None and "includes 0" in str(found)


def test_without_a_formula_for_the_direct_effect_only_the_total_is_given():
    found = mediate(GRAPH + "; m <-> y", population(), "E[y|do(x)]", **OPTIONS)
    assert found.total.estimate == pytest.approx(0.26)
    assert (found.direct, found.indirect, found.reliable) == (None, None, False)
    assert "m <-> y" in str(found)


def test_intervals_cover_the_parts():
    frame, generator, covered = population(), np.random.default_rng(0), np.zeros(3)
    for seed in range(30):
        sample = frame.assign(n=generator.multinomial(2000, frame["n"] / frame["n"].sum()))
        found = mediate(GRAPH, sample, "E[y|do(x)]", seed=seed, **OPTIONS)
        pairs = zip(
            (found.direct, found.indirect, found.share_mediated), (0.17, 0.09, 0.09 / 0.26), strict=True
        )
        covered += [each.lower <= truth <= each.upper for each, truth in pairs]
    assert covered.min() >= 25


@pytest.mark.parametrize(
    ("query", "mediators", "message"),
    [
        ("P(y|do(x))", "c", "not on a path from x to y; the choices are 'm'"),
        ("P(y|do(x))", "q", "unknown variable 'q'"),
        ("P(y|do(x))", 3, "expected a list"),
        ("P(m|do(x))", None, "no variable of the data is on a path"),
        ("P(y|x)", "m", "the effect of one treatment"),
        ("P(y|do(x=1))", "m", "without a value"),
        ("P(y|do(x),m)", "m", "affects the condition m"),
    ],
)
def test_a_mediation_that_makes_no_sense_is_explained(query, mediators, message):
    with pytest.raises(InputError, match=message):
        mediate(GRAPH, population(), query, mediators, **OPTIONS)


def test_with_several_treatments_the_treated_must_be_named():
    frame = pandas.concat([population(), population(("0", "2"))])
    with pytest.raises(InputError, match=r"as in E\[y\[x\]\|x=2\]"):
        estimate(GRAPH, frame, "E[y|do(x)]", among="treated", **OPTIONS)


def test_the_command_takes_the_effect_from_the_marks(capsys, tmp_path):
    command = ["mediate", str(FOLDER / "exercise.dagitty"), str(FOLDER / "exercise.csv"), "--count", "n"]
    assert main([*command, "--format", "json", "--plot", str(tmp_path / "parts.svg")]) == 0
    effects = json.loads(capsys.readouterr().out)["effects"]
    assert [each["estimate"] for each in effects[:4]] == pytest.approx([-0.1, -0.05, -0.05, 0.5])
    assert "indirect" in (tmp_path / "parts.svg").read_text(encoding="utf-8")
    assert main([*command, "--format", "csv"]) == 0
    printed = capsys.readouterr()
    assert "share mediated,yes,yes,exercise=no,0.5" in printed.out and "cross-world" in printed.err
