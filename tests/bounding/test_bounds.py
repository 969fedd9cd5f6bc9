"""Bounds as users meet them: known answers, assumptions, formulas, samples, sizes and the command."""

import json
import re
from pathlib import Path

import numpy as np
import pandas
import pytest
from structural_models import People, true_values

from idme_asp import InputError, Table, bounds, estimate
from idme_asp.bounding.inequalities import inequality_claims, inequality_tests
from idme_asp.bounding.limits import Deadline
from idme_asp.cli.main import main
from idme_asp.data.opening import open_dataset

ROOT = Path(__file__).parents[2]
VITAMIN_A = ROOT / "instances" / "bounds" / "vitamin-a.toml"
TRIAL, BOW, EFFECT = "z -> x; x -> y; x <-> y", "x -> y; x <-> y", "P(y=1|do(x))"
LETTERS = [[[630, 270], [40, 60]], [[220, 80], [280, 420]]]
BROKEN = [[[700, 100], [100, 100]], [[100, 700], [100, 100]]]  # z moves y, and not x


def trial(counts):
    return {"P(z,x,y)": Table(["z", "x", "y"], counts)}


def people(graph, seed=0, signs=(), **sizes):
    return People(graph, sizes, np.random.default_rng(seed), signs)


def exact(model, *sources):
    return {source: model.table(source) for source in sources}


def test_vitamin_a():
    found = bounds(VITAMIN_A, increasing="assigned -> treated")
    assert found.difference[:2] == pytest.approx((-0.1946, 0.0054), abs=5e-5) and found.difference.sharp
    assert found.difference.lower < -0.2 and 0.0065 < found.difference.upper < 0.0075
    assert found.compliers.difference[:2] == pytest.approx((0.00323, 0.00323), abs=5e-6)


def test_compliers_get_walds_ratio_and_its_interval():
    found = bounds(TRIAL, trial(LETTERS), EFFECT, increasing=["z -> x"])
    assert found.difference[:2] == pytest.approx((0.05, 0.45))
    assert found.compliers.difference[:4] == pytest.approx((0.283, 0.283, 0.214, 0.351), abs=0.008)
    flipped = bounds(TRIAL, trial(LETTERS[::-1]), EFFECT, decreasing=["z -> x"])
    assert flipped.compliers.difference.least == pytest.approx(0.17 / 0.6)


@pytest.mark.parametrize("query", ["P(y[x=0]=0|x=1,y=1)", "P(y[x=1]=1|x=0,y=0)", "P(y[x=1]=1,y[x=0]=0)"])
def test_without_harm_the_probabilities_of_causation_are_points(query):
    model = people(BOW, signs={("x", "y"): 1})
    found = bounds(BOW, exact(model, "P(x,y)", "P(y|do(x))"), query, increasing=["x -> y"])
    assert found.rows[0].value[:2] == pytest.approx([float(model.table(query).values)] * 2)
    (without,) = found.without.values()
    assert without.rows[0].value.most > found.rows[0].value.most + 0.01


def test_each_assumption_shows_what_it_buys():
    found = bounds(TRIAL, trial(LETTERS), EFFECT, increasing=["z -> x", "x -> y"]).to_dict()
    least = {" and ".join(each["assumptions"]): each["contrasts"][0]["least"] for each in found["without"]}
    assert found["contrasts"][0]["least"] == least["z -> x is increasing"] == pytest.approx(0.17)
    assert least["x -> y is increasing"] == pytest.approx(0.05) and len(least) == 3


def test_an_identified_query_gives_the_estimate():
    graph = "c -> x; c -> y; x -> y"
    counts = {"P(c,x,y)": people(graph).sample("P(c,x,y)", 3000, np.random.default_rng(0))}
    value, point = bounds(graph, counts, EFFECT).difference, estimate(graph, counts, EFFECT).risk_difference
    assert value.least == value.most == pytest.approx(point.estimate)
    assert value[2:4] == pytest.approx(point[1:], abs=0.01)


def test_a_stratum_where_no_one_is_treated_widens_a_formula_to_bounds():
    joint = np.array([[[0.2, 0.1], [0.1, 0.4]], [[0.15, 0.05], [0, 0]]])
    found = bounds("c -> x; c -> y; x -> y", {"P(c,x,y)": Table(["c", "x", "y"], joint)}, EFFECT)
    assert found.rows[1].value[:2] == pytest.approx((0.64, 0.84)) and found.rows[1].value.sharp


def test_an_arrow_missing_between_covariates_does_no_harm():
    drawn = f"a -> x; a -> y; b -> x; b -> y; {BOW}"
    tables = exact(people(f"a -> b; {drawn}"), "P(a,b,x,y)")
    first, second = (bounds(graph, tables, EFFECT).difference for graph in (drawn, f"a -> b; {drawn}"))
    assert first[:2] == pytest.approx(second[:2])


def value_of(formula, joint):
    def probability(cell):
        asked, given = ({n: int(s) for n, s in re.findall(r"(\w)=(\d)", side)} for side in cell.groups(""))
        return f"*{joint.at(asked | given).values.sum() / joint.at(given).values.sum()}"

    text = re.sub(
        r"(?<=\d) ?P\(([^|)]*)(?:\|([^)]*))?\)", probability, re.sub(r"(?<!\d )P\(", "1P(", formula)
    )
    return eval(text)


def test_a_bounds_formula_gives_it_here_and_holds_on_other_data():
    models = [people(TRIAL, seed, z=3, y=3) for seed in range(12)]
    joints = [model.table("P(z,x,y)") for model in models]
    found = [bounds(TRIAL, {"P(z,x,y)": joint}, "E[y|do(x)]").difference for joint in joints]
    for own, joint in zip(found, joints, strict=True):
        assert [value_of(each.text, joint) for each in own.formulas] == pytest.approx(own[:2], abs=1e-5)
        assert all(each.is_general for each in own.formulas)
        least, most = (value_of(each.text, joint) for each in found[0].formulas)
        assert least <= own.least + 1e-5 and most >= own.most - 1e-5


@pytest.mark.parametrize("looks", [0, 3, 6, 10, 15, 25, 40])
def test_bounds_hold_wherever_time_runs_out(looks, monkeypatch):
    monkeypatch.setattr(Deadline, "share", lambda self, share: self)
    clock = iter([60.0] * looks)
    monkeypatch.setattr(Deadline, "left", property(lambda self: next(clock, 0.0)))
    model = people(TRIAL, z=4, x=4, y=4)
    found = bounds(TRIAL, exact(model, "P(z,x,y)"), "E[y|do(x)]")
    for line, value in true_values(found, model.table("E[y|do(x)]")):
        assert line.value.least - 1e-9 <= value <= line.value.most + 1e-9
    assert not all(row.value.sharp for row in found.rows) and "--time-limit" in str(found)


def test_data_that_break_the_inequalities_get_no_bounds():
    found = bounds(TRIAL, trial(BROKEN), EFFECT)
    assert found.refuted and found.difference is None and str(found).startswith("NO BOUNDS")
    assert found.to_dict()["misfit"]["p_value"] < 1e-6
    assert bounds(TRIAL, trial(np.divide(BROKEN, 2000)), EFFECT).refuted


def test_an_assumption_that_the_data_refute_is_named():
    found = bounds(TRIAL, trial(LETTERS), EFFECT, decreasing=["z -> x"], increasing=["x -> y"])
    assert found.refuted and "without assuming that z -> x is decreasing." in " ".join(str(found).split())


def test_data_that_miss_by_chance_are_projected():
    found = bounds(TRIAL, trial([[[505, 95], [200, 200]], [[100, 500], [200, 200]]]), EFFECT)
    assert not found.refuted and found.ranges.misfit.size == pytest.approx(0.005)
    assert found.difference.lower < found.difference.least <= found.difference.most < found.difference.upper


def test_two_selected_samples_that_differ_by_chance_do_not_empty_the_selection():
    graph, rng = f"{BOW}; x -> s; s <-> y", np.random.default_rng(0)
    model = people(graph)
    tables = {source: model.sample(source, 5000, rng) for source in ("P(x,y|s=1)", "P(y|x,s=1)", "P(x,y)")}
    found = bounds(graph, tables, "P(y=1|do(x),s=1)")
    for line, value in true_values(found, model.table("P(y=1|do(x),s=1)")):
        assert line.value.lower <= value <= line.value.upper


def test_the_inequalities_are_a_check():
    good, bad = (open_dataset(TRIAL, trial(counts), needs_query=False) for counts in (LETTERS, BROKEN))
    assert inequality_tests(good)[0][2:4] == (0, 1)
    (test,) = inequality_tests(bad)
    assert test.misfit == pytest.approx(0.4) and test.p_value < 1e-6 and test.suspects == (("z", "y"),)
    assert inequality_claims(bad.problem) == [test.claim]
    assert inequality_tests(open_dataset(f"{TRIAL}; z -> y", trial(BROKEN), needs_query=False)) == []


@pytest.mark.parametrize("design", ["useless instrument", "survey weights", "60 clusters", "compliers"])
def test_intervals_hold_the_range(design, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from bounds_coverage import DESIGNS, results

    assert np.mean(list(results(DESIGNS[design], studies=10, seed=1))) >= 0.85


def frame(rows=2000, **columns):
    rng = np.random.default_rng(0)
    drawn = {name: rng.integers(count, size=rows) for name, count in {"z": 2, "y": 2, **columns}.items()}
    return pandas.DataFrame({"x": drawn["z"] * (rng.random(rows) < 0.8), **drawn})


def test_clusters_widen_the_interval():
    copies = pandas.concat([frame(200).assign(family=range(200))] * 9)
    alone, together = (bounds(TRIAL, copies, EFFECT, clusters=each).difference for each in (None, "family"))
    assert 2 < (together.upper - together.most) / (alone.upper - alone.most) < 4


@pytest.mark.parametrize(("states", "reason"), [(10**6, "measurements"), (30, "too many strata")])
def test_a_covariate_is_left_out_with_a_note(states, reason):
    data = frame(a=states, b=3)
    found = bounds(f"{TRIAL}; a -> x; a -> y; b -> x; b -> y", data, EFFECT)
    assert list(found.left_out) == ["a"] and reason in str(found) and not found.difference.sharp
    without = bounds(f"{TRIAL}; b -> x; b -> y", data.drop(columns="a"), EFFECT)
    assert found.difference[:2] == pytest.approx(without.difference[:2])


def test_variables_that_cannot_matter_cost_nothing():
    chain = [f"c{number}" for number in range(40)]
    graph = f"{' -> '.join(chain[:20])} -> z; {TRIAL}; y -> {' -> '.join(chain[20:])}"
    found = bounds(graph, frame(**dict.fromkeys(chain, 2)), EFFECT)
    assert found.difference.sharp and not found.left_out and set(found.states) == {"z", "x", "y"}


@pytest.mark.parametrize(
    ("graph", "data", "keys", "message"),
    [
        (TRIAL, frame(y=10**6), {"query": "E[y|do(x)]"}, "'y' holds measurements; cut it"),
        (
            TRIAL,
            {"P(x,y|z)": frame(20000, z=25, x=25, y=25)},
            {},
            r"too large .* merge some states of x \(25",
        ),
        (TRIAL, frame(), {"increasing": ["z -> y"]}, "no edge z -> y; the direct causes of y are x"),
        (TRIAL, frame(), {"increasing": ["z"]}, "expected an edge such as 'z -> x'"),
        (TRIAL, frame(), {"increasing": [("z", "x")]}, "expected an edge"),
        (TRIAL, frame(), {"increasing": ["Z -> x"]}, "unknown variable 'Z'"),
        (TRIAL, frame(), {"increasing": "z -> x", "decreasing": "z -> x"}, "both increasing and decreasing"),
        (f"{TRIAL}; u -> y", frame(), {"increasing": "u -> y"}, "--states u=2"),
        (f"{TRIAL}; x -> h; h -> y", frame(), {"increasing": "x -> y"}, "through unmeasured variables"),
        (TRIAL, frame(), {"query": "P(y[x]|x[z=1]=0,x[z=0]=1)"}, "no one meets its condition"),
        (TRIAL, frame(), {"time_limit": 0}, "positive number of seconds"),
        (f"{BOW}; s -> x; s -> y", {"P(x,y|s=Leeds)": frame()}, {}, "how many states 's' has"),
    ],
)
def test_bad_input_names_its_cause(graph, data, keys, message):
    with pytest.raises(InputError, match=message):
        bounds(graph, data, **{"query": EFFECT} | keys)


def test_the_command(capsys, tmp_path):
    command = ["bounds", str(VITAMIN_A), "--increasing", "assigned -> treated"]
    assert main([*command, "--formulas", "--plot", str(tmp_path / "a.png")]) == 0
    text = capsys.readouterr().out
    assert "-0.1946 to 0.0054" in text and "0.00323" in text and max(map(len, text.splitlines())) <= 100
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    main([*command, "--format", "json"])
    assert json.loads(capsys.readouterr().out)["compliers"]["contrasts"][0]["sharp"] is True
    main([*command, "--format", "csv"])
    assert capsys.readouterr().out.startswith(
        "measure,survived,treated,reference,least,most,lower,upper,sharp"
    )
    assert main(["bounds", str(VITAMIN_A), "--decreasing", "assigned -> treated"]) == 1


def test_intervals_with_selection_are_as_narrow_as_a_large_sample_allows():
    graph, rng = f"{BOW}; y -> s", np.random.default_rng(0)
    tables = {source: people(graph).sample(source, 10**5, rng) for source in ("P(x,y|s=1)", "P(s)")}
    for row in bounds(graph, tables, EFFECT, resamples=200).rows:
        assert 0 < row.value.least - row.value.lower < 0.01 and 0 < row.value.upper - row.value.most < 0.01
