"""`check` on sampled rows: its errors, what a row stands for, and its reports."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from idme_asp.checks.api import check
from idme_asp.cli.main import main
from idme_asp.errors import InputError

Study = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "checking.py"))["Study"]
CHAIN = "a -> b; b -> c"


def coin(rng, odds):
    return 1 * (rng.logistic(size=len(odds)) < odds)


def chain(seed, direct=0.0, rows=2000):
    rng = np.random.default_rng(seed)
    a = coin(rng, np.zeros(rows))
    b = coin(rng, 2 * a - 1)
    return pd.DataFrame({"a": a, "b": b, "c": coin(rng, 2 * b - 1 + direct * a)})


def test_true_graphs_stand_and_missing_arrows_are_named():
    studies = [
        Study(family, 7, 2000, seed) for family in ("rough", "strong", "clustered") for seed in range(6)
    ]
    assert sum(study.check().refuted for study in studies) <= 2
    mends = [[set(mend.arrow) for mend in study.check(without=study.moderate).mends] for study in studies]
    assert sum(found == [set(study.moderate)] for found, study in zip(mends, studies, strict=True)) >= 14


def test_the_p_value_is_calibrated():
    p_values = np.array([check(CHAIN, chain(seed, rows=400)).p_value for seed in range(200)])
    assert 0.01 <= np.mean(p_values < 0.05) <= 0.07


@pytest.mark.parametrize("shape", [lambda z: 1.0 * (z[0] > 0.3), lambda z: 1.0 * (z[0] * z[1] * z[2] > 0)])
def test_a_shared_rough_dependence_is_no_misfit(shape):
    rng = np.random.default_rng(0)
    causes, noise = rng.normal(size=(3, 3000)), rng.normal(size=(2, 3000))
    frame = pd.DataFrame(dict(zip("pqrab", [*causes, *(4 * shape(causes) + noise)], strict=True)))
    assert not check("; ".join(f"{cause} -> {effect}" for cause in "pqr" for effect in "ab"), frame).refuted


def test_an_arrow_that_only_modifies_another_is_caught():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 2000))
    report = check("b -> c; a", pd.DataFrame({"a": a, "b": b, "c": b + 0.4 * a * b + noise}))
    assert [mend.arrow for mend in report.mends] == [("a", "c")]


def test_rare_values_that_never_meet_are_no_misfit():
    frame = pd.DataFrame({"a": np.arange(2000) < 30, "b": np.arange(2000) >= 1970})
    assert check("a; b", frame).p_value > 0.3


def test_counts_give_what_their_rows_give():
    rows = chain(0, direct=0.4)
    counted = check(CHAIN, rows.value_counts().reset_index(name="n"), count="n")
    assert counted.refuted and counted.p_value == pytest.approx(check(CHAIN, rows).p_value)


def test_weights_undo_sampling_on_a_common_effect():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 8000))
    chance = np.where(a + b > 0, 0.8, 0.2)
    frame = pd.DataFrame({"a": a, "b": b, "w": 1 / chance})[rng.random(8000) < chance]
    assert check("a; b", frame[["a", "b"]]).refuted and not check("a; b", frame, weights="w").refuted


def test_clusters_are_the_units_of_evidence():
    def refuted(seed, **options):
        rng, school = np.random.default_rng(seed), np.arange(1500) % 30
        a, b = rng.normal(size=(2, 30))[:, school] + rng.normal(size=(2, 1500))
        return check("a; b", pd.DataFrame({"a": a, "b": b, "school": school}), **options).refuted

    assert (
        sum(map(refuted, range(30))) >= 10
        and sum(refuted(seed, clusters="school") for seed in range(30)) <= 3
    )


def test_a_verma_constraint_is_tested_with_numeric_causes():
    def verma(seed, direct):
        rng = np.random.default_rng(seed)
        a, u, first, second = rng.normal(size=(4, 4000))
        b = a + u + first
        c = coin(rng, 0.5 * b)
        frame = pd.DataFrame({"a": a, "b": b, "c": c, "d": c + 2 * u + direct * a + second})
        (test,) = (each for each in check("a -> b -> c -> d; b <-> d", frame).tests if each.claim.fixings)
        return test.fails

    assert not any(verma(seed, 0) for seed in range(4)) and all(verma(seed, 0.6) for seed in range(4))


def test_sources_that_disagree_are_named():
    report = check(CHAIN, {"P(a,b)": chain(0)[["a", "b"]], "P(b,c)": chain(1).query("a == 1")[["b", "c"]]})
    assert report.refuted and "P(a,b) and P(b,c) agree on b" in str(report) and not report.mends


def test_a_column_with_undeclared_gaps_is_left_out_and_said_to_be():
    frame = chain(0).assign(d=[None, 1, 0, 1] * 500)
    report = check(CHAIN + "; c -> d", frame)
    assert len(report.tests) == 1 and "d is left out of the tests" in str(report)


def test_a_claim_that_the_data_cannot_test_is_not_counted_as_passed():
    report = check(CHAIN, chain(0).assign(c=lambda frame: frame.b))
    assert report.p_value is None and "could not test any claim" in str(report)


def test_the_command_exits_with_1_if_the_data_refute_the_graph(tmp_path, capsys):
    chain(0, direct=1).to_csv(path := tmp_path / "study.csv", index=False)
    assert main(["check", "--graph", CHAIN, str(path), "--format", "json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert found["refuted"] and found["tests"][0]["arrow"] == ["a", "c"] and found["tests"][0]["size"] > 0.1
    assert main(["check", "--graph", CHAIN + "; a -> c", str(path)]) == 0


def test_names_stay_text_in_html():
    report = check('"<i>" -> b; b -> c', chain(0, direct=1).rename(columns={"a": "<i>"}))
    assert "&lt;i&gt;" in report._repr_html_() and "<i>" not in report._repr_html_()


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="between 0 and 1"):
        check(CHAIN, level=5)
    with pytest.raises(InputError, match="at most 300"):
        check("; ".join(f"v{number}" for number in range(301)))


def test_an_instrument_that_moves_the_outcome_too_far_fails_its_inequalities():
    def report(direct):
        rng = np.random.default_rng(0)
        z, u = rng.integers(2, size=(2, 3000))
        x = coin(rng, z + u)
        frame = pd.DataFrame({"z": z, "x": x, "y": coin(rng, x + u - 1 + direct * (2 * z - 1))})
        return check("z -> x; x -> y; x <-> y", frame)

    assert [test.claim.kind for test in report(0).tests] == ["inequality"] and not report(0).refuted
    assert [mend.arrow for mend in report(3).mends] == [("z", "y")]


def test_a_part_of_many_counted_rows_is_as_calibrated_as_the_whole(monkeypatch):
    monkeypatch.setattr("idme_asp.checks.findings.MOST_ROWS", 300)

    def refuted(seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(dict(zip("ab", rng.integers(30, size=(2, 20_000)), strict=True)))
        return check("a; b", frame.value_counts().reset_index(name="n"), count="n").refuted

    assert sum(map(refuted, range(30))) <= 4
