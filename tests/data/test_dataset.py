"""What the methods are handed: kinds of columns, rows, and counts with their units."""

import numpy as np
import pandas as pd
import pytest

from idme_asp import InputError, Table
from idme_asp.data import margins
from idme_asp.data.labels import baseline_of
from idme_asp.data.opening import open_dataset
from idme_asp.data.sheets.sheet import GLANCE

GRAPH, QUERY = "c -> x -> y; c -> y", "P(y|do(x))"


def people(size=600, seed=0):
    rng = np.random.default_rng(seed)
    c, x = rng.choice(["young", "middle", "old"], size), rng.integers(2, size=size)
    return pd.DataFrame({"c": c, "x": x, "y": 1 * (rng.random(size) < 0.2 + 0.3 * x)})


def opened(data, graph=GRAPH, query=QUERY, **options):
    return open_dataset(graph, data, query, **options)


def margin(dataset, axes="cxy"):
    dataset.count([need := (0, frozenset(axes))])
    return dataset.margins[need]


def variance_of_total(found, cell):
    """Of a cell's count, when each unit has a gamma weight with mean 1."""
    own = found.cells == cell
    return (found.amounts[own] ** 2 / found.unit_sizes[found.units[own]]).sum()


def saved(frame, tmp_path, **options):
    frame.to_csv(tmp_path / "t.csv", index=False, **options)
    return tmp_path / "t.csv"


@pytest.mark.parametrize(
    ("values", "states", "is_labelled"),
    [
        (np.arange(600) % 30, None, True),
        (np.arange(600) % 31, None, False),
        (np.arange(600) % 10 + 0.5, None, True),
        (np.arange(600) % 11 + 0.5, None, False),
        (np.arange(600) / 7, None, False),
        (np.arange(600) % 3, {"c": "continuous"}, False),
        (np.arange(600) % 200, {"c": 200}, True),
        (pd.Categorical(np.arange(600) % 50), None, True),
    ],
)
def test_one_rule_tells_labels_from_numbers(tmp_path, values, states, is_labelled):
    frame = people().assign(c=values)
    for data in (frame, *([] if isinstance(values, pd.Categorical) else [saved(frame, tmp_path)])):
        dataset = opened(data, states=states)
        column = dataset.records(0, ["c"]).columns["c"]
        read = np.array(column.numbers)[column.values.astype(int)] if is_labelled else column.values
        assert read == pytest.approx(np.asarray(values, float))
        assert ("c" in dataset.with_states.states) == is_labelled != ("c" in dataset.with_states.continuous)


def test_none_comes_before_low():
    labels = (
        opened(people().replace({"young": "none", "middle": "low", "old": "high"})).kinds("c")["c"].labels
    )
    assert labels == ("none", "low", "high") and baseline_of(labels) == 0 == baseline_of(labels[1:])


def test_numbered_groups_can_be_taken_as_labels():
    dataset = opened(people().assign(c=np.arange(600) % 50))
    with pytest.raises(InputError, match="looks continuous"):
        margin(dataset)
    dataset.as_labels(["c"])
    assert margin(dataset).counts.sizes["c"] == 50


def test_a_fraction_among_whole_numbers_in_an_object_column_is_kept():
    frame = people(3000).astype({"x": object})
    frame.loc[2777, "x"] = 0.5
    assert opened(frame).kinds(["x"])["x"].labels == ("0", "0.5", "1")


def test_a_title_that_is_a_number_takes_no_value_away(tmp_path):
    frame = people().assign(c=np.arange(600)).assign(**{"5": 0})
    assert opened(saved(frame, tmp_path)).records(0, "c").columns["c"].values.tolist() == list(range(600))


def test_codes_in_a_file_keep_their_zeros(tmp_path):
    frame = people().replace({"young": "007", "middle": "250.10", "old": "01"})
    assert opened(saved(frame, tmp_path)).kinds(["c"])["c"].labels == ("01", "007", "250.10")


@pytest.mark.parametrize(
    ("cell", "message"),
    [("<5", "has '<5'"), ("inf", "has 'inf'"), (999, "has 999 in"), (None, "empty or NA in 1 of 600")],
)
def test_a_bad_cell_blocks_only_what_needs_its_column(tmp_path, cell, message):
    frame = people().assign(c=np.linspace(20, 80, 600)).astype({"c": object})
    frame.loc[590, "c"] = cell
    for data in (frame, saved(frame, tmp_path)):
        dataset = opened(data)
        assert message in dataset.kinds("cxy")["c"].fault
        assert margin(dataset, "xy").size == 600
        with pytest.raises(InputError, match=message):
            dataset.records(0, "cxy")


def test_a_measurement_may_have_gaps_under_missing(tmp_path):
    frame = people().assign(y=np.where(np.arange(600) % 4, np.linspace(0, 9, 600), np.nan))
    dataset = opened(saved(frame, tmp_path), f"{GRAPH}; c -> r", missing={"r": "y"})
    columns = dataset.records(0, ["y", "r"]).columns
    assert columns["y"].values == pytest.approx(frame.y.to_numpy(), nan_ok=True)
    assert (columns["r"].values == frame.y.notna()).all()
    complete = opened({"P(c,x,y|r=1)": frame}, f"{GRAPH}; c -> r", missing={"r": "y"})
    assert complete.records(0, ["y"]).rows.tolist() == list(frame.dropna().index)


def test_a_glance_at_a_long_file_decides_nothing(tmp_path):
    frame = people(GLANCE + 500).sort_values("x").assign(c=lambda f: np.arange(len(f)) // (GLANCE + 1))
    dataset = opened(saved(frame, tmp_path))
    assert dataset.kinds(["c"], glance=True)["c"][:2] == (("0",), 1) and not dataset.labels
    assert margin(dataset, "c").counts.values.tolist() == [GLANCE + 1, 499]


def test_a_source_that_no_formula_needs_still_shows_its_states():
    validation = pd.DataFrame({"u": ["low", "mid", "high"] * 4, "c": ["young", "middle", "old"] * 4})
    dataset = opened({"P(c|u)": validation, "P(c,x,y)": people()}, f"{GRAPH}; u -> c; v -> c")
    assert dataset.kinds(["u", "v"]).keys() == {"u"} and dataset.with_states.states["u"] == 3


def test_weights_keep_the_total_and_give_each_row_its_own_variance():
    frame = people().assign(w=np.random.default_rng(1).gamma(2, 500, 600))
    found, scaled = margin(opened(frame, weights="w"), "xy"), frame.w / frame.w.mean()
    assert found.counts.values.ravel() == pytest.approx(scaled.groupby([frame.x, frame.y]).sum().to_numpy())
    assert variance_of_total(found, 3) == pytest.approx((scaled[frame.x + frame.y == 2] ** 2).sum())


def test_counts_with_weights_are_the_same_as_their_rows():
    frame = people().assign(w=lambda f: 1 + 3 * (f.c == "old"))
    rows = margin(opened(frame, weights="w"), "xy")
    counted = margin(opened(frame.value_counts().reset_index(name="n"), weights="w", count="n"), "xy")
    assert counted.amounts == pytest.approx(rows.amounts)
    assert counted.unit_sizes == pytest.approx(rows.unit_sizes)


@pytest.mark.parametrize("most_units", [4096, 10])
def test_a_cluster_is_never_split_between_units(monkeypatch, most_units):
    monkeypatch.setattr(margins, "MOST_UNITS", most_units)
    frame = people().assign(school=[f"s{row % 20}" for row in range(600)])
    dataset = opened(frame.sample(frac=1, random_state=0), clusters="school")
    found = margin(dataset, "y")
    assert variance_of_total(found, 1) == (frame.groupby("school").y.sum() ** 2).sum()
    assert found.clusters == 20 == len(set(dataset.records(0, "y").clusters))
    assert dataset.samples()["P(c,x,y)"].endswith("(one a row, in 20 clusters by school)")


@pytest.mark.parametrize("most_units", [4096, 2])
def test_sources_from_one_file_share_their_units(monkeypatch, most_units):
    monkeypatch.setattr(margins, "MOST_UNITS", most_units)
    frame = people()
    dataset = opened({"P(c,x,y)": frame, "P(y|x)": {"data": frame, "where": "c = old"}})
    dataset.count([whole := (0, frozenset("cy")), part := (1, frozenset("xy"))])
    factors = np.random.default_rng(0).random(len(dataset.margins[whole].unit_sizes))

    def weighted(need):
        found = dataset.margins[need]
        totals = np.bincount(found.cells, found.amounts * factors[found.units])
        return Table(found.axes, totals.reshape(found.counts.values.shape))

    old = weighted(whole).at({"c": dataset.state("c", "old")})
    assert weighted(part).summed("x").values == pytest.approx(old.values)


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        (-1, {"weights": "w"}, "has '-1'; each of its cells must be a weight"),
        (0, {"weights": "w"}, "every weight"),
        (1, {"clusters": "w"}, "just one cluster"),
        (None, {"clusters": "w"}, "empty in 600 rows"),
        (1, {"weights": "ww"}, "no column 'ww' for --weights; did you mean 'w'"),
        (1, {"count": 3}, "needs the name of a column"),
    ],
)
def test_bad_weights_and_clusters_are_named(column, options, message):
    with pytest.raises(InputError, match=message):
        margin(opened(people().assign(w=column), **options))


def test_the_order_of_sources_and_edges_is_lost():
    tables = {"P(y|x,c)": people(), "P(c)": people(seed=1)}
    first = opened(tables).problem
    second = opened(dict(reversed(tables.items())), "c -> y; x -> y; c -> x").problem
    assert first.as_dict() == second.as_dict()


def rates_table(source, **rates):
    study = people().rename(columns={"x": "w"}).replace({"y": {0: "control", 1: "case"}})
    dataset = opened({"P(c,w,y)": study, source: rates}, f"{GRAPH}; x -> w; y -> w")
    dataset.count([need := (1, frozenset(dataset.axes(1)))])
    return dataset.observed[need], dataset.margins.get(need)


def test_error_rates_are_exact_or_counts_or_beta_distributions():
    table, counted = rates_table("P(w|x)", sensitivity=0.9, specificity="80%")
    assert not counted and table.along("xw") == pytest.approx(np.array([[0.8, 0.2], [0.1, 0.9]]))
    table, counted = rates_table("P(w|x)", sensitivity="45/50", specificity="80 of 100")
    assert table.along("xw").tolist() == [[80, 20], [5, 45]] and not counted.is_belief
    table, counted = rates_table("P(w|x)", sensitivity="Beta(8.5, 1.5)", specificity=0.99, positive=0)
    assert table.along("xw")[0] == pytest.approx([8.5, 1.5]) and counted.is_belief
    assert table.along("xw")[1, 0] > 1e6


def test_error_rates_may_differ_between_cases_and_controls():
    sensitivity = {"y=case": "45/50", "y=Control": "30/40"}
    table, _ = rates_table("P(w|y,x)", sensitivity=sensitivity, specificity=1)
    assert table.along("xyw")[1].tolist() == [[10, 30], [5, 45]]


@pytest.mark.parametrize(
    ("source", "sensitivity", "specificity", "message"),
    [
        ("P(w|x)", "55/50", 0.9, "counts such as 45/50"),
        ("P(w|x)", "beta(0,1)", 0.9, "counts such as 45/50"),
        ("P(w|x)", 78, 0.9, "from 0 to 1"),
        ("P(w|x)", "1/50", 0.9, "no better than chance"),
        ("P(w|x,y)", 0.9, 0.9, r"sensitivity\[y=1\]"),
        ("P(w|x,y)", {"case": 0.9}, 0.9, "as in y=1"),
        ("P(w|x,y)", {"y=case": 0.9}, 0.9, "give one for each"),
        ("P(w|x,y)", {"y=case": 0.9, "y=control": 0.8}, "9/10", "cannot serve all"),
    ],
)
def test_bad_error_rates_are_named(source, sensitivity, specificity, message):
    with pytest.raises(InputError, match=message):
        rates_table(source, sensitivity=sensitivity, specificity=specificity)
