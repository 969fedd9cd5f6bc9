"""What a row is taken to be, and which rows a filter or a pin picks."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from test_dataset import GRAPH, margin, opened, people, saved

from idme_asp import InputError

RNG = np.random.default_rng(0)


def counties(name):
    frame = people(20_000).assign(county=[f"c{row % 40}" for row in range(20_000)])
    frame.insert(0, "state", "s" + frame.county.str[-1])
    return frame.value_counts().reset_index(name=name).iloc[7:]


@pytest.mark.parametrize("name", ["n", "Freq", "patients", "Anzahl"])
def test_a_table_of_counts_stops_until_its_column_has_a_role(tmp_path, name):
    table = counties(name)
    for data in (table, saved(table, tmp_path), table[table.columns[::-1]]):
        with pytest.raises(InputError, match=f"--count {name} .* --ignore {name}"):
            opened(data)
        dataset = opened(data, count=name)
        assert margin(dataset).size == table[name].sum()
        assert dataset.samples()["P(c,x,y)"].endswith(f"(counted in {name})")
        assert margin(opened(data, ignore=name)).size == len(table)


def test_a_table_needs_no_option_for_a_column_called_count():
    table = counties("Count")
    by_age = people(9000).assign(c=RNG.integers(18, 90, 9000)).value_counts().reset_index()
    stacked = pd.concat([people().value_counts().reset_index()] * 2)
    for data, size in ((table, table.Count.sum()), (by_age, 9000), (stacked, 1200)):
        assert margin(opened(data), "xy").size == size


@pytest.mark.parametrize("name", ["count", "Count"])
@pytest.mark.parametrize("others", [{}, {"id": range(600)}, {"c": RNG.normal(size=600)}])
def test_a_measurement_called_count_counts_nobody(name, others):
    frame = people().assign(**others, **{name: RNG.poisson(2, 600)})
    with pytest.raises(InputError, match="look like single people"):
        opened(frame)
    assert margin(opened(frame, ignore=[name]), "xy").size == 600
    assert margin(opened(frame, f"{GRAPH}; {name}"), "xy").size == 600


@pytest.mark.parametrize("name", ["weight", "wt", "sampling_weight", "IPW", "WTINT2YR", "perwt"])
@pytest.mark.parametrize(
    "weights", [RNG.lognormal(4, 1, 600), RNG.choice([50, 100], 600), 1 + RNG.random(600)]
)
def test_unused_weights_stop(name, weights):
    with pytest.raises(InputError, match=f"--weights {name}"):
        opened(people().assign(**{name: weights}))


def test_other_columns_of_people_block_nothing():
    others = {"weight": RNG.normal(75, 14, 600).round(1), "wt71": RNG.random(600), "n": "Ann", "age": 40}
    panel = people().assign(id=np.arange(600) // 3, wave=np.arange(600) % 3, **others, notes=[[1]] * 600)
    dataset = opened(panel)
    assert margin(dataset).size == 600
    assert "'weight' looks like body weight" in dataset.notes()[0]


def test_a_treatment_that_goes_by_group_is_pointed_out():
    frame = people().assign(school_id=np.arange(600) // 20, id=range(600))
    assert not opened(frame).notes()
    frame["x"] = frame.school_id % 2
    assert "need --clusters school_id" in opened(frame).notes()[0]
    assert not opened(frame, clusters="school_id").notes()


def test_a_shared_keyword_holds_for_each_table_with_its_column():
    tables = {"P(c)": people().assign(w=1 + RNG.random(600)), "P(y|c,x)": people()}
    dataset = opened(tables, weights="w")
    assert dataset.records(0, "c").weights is not None and dataset.records(1, "y").weights is None


def test_a_pin_without_a_column_is_said_to_hold_for_all_rows():
    frame = people().rename(columns={"x": "treatment"})
    dataset = opened({"P(y|c,x=1)": frame, "P(c)": frame})
    assert "all rows are taken to have x=1" in dataset.notes()[0]
    assert not opened({"P(y|c,x=1)": people()}).notes()


@pytest.mark.parametrize(("states", "code"), [(None, 0), ({"y": 2}, 0), ({"y": 2}, 3)])
def test_no_code_is_taken_for_missing_unasked(states, code):
    frame = people().assign(y=lambda f: np.where(f.index % 3, f.y + 1, code))
    with pytest.raises(InputError, match="stands for a missing value"):
        dataset = opened(frame, f"{GRAPH}; c -> r", states=states, missing={"r": "y"})
        margin(dataset, ["x", "y*"])


def kept(tmp_path, cells, where, sep=",", **options):
    path = saved(people(len(cells) * 20).assign(v=cells * 20), tmp_path, sep=sep)
    return margin(opened({"data": path, "where": where}, **options), "x").size / 20


@pytest.mark.parametrize(
    ("cells", "sep", "options"),
    [
        (["45,500", "9,100", "1,200,000"], ",", {}),
        (["45,500", "9,100", "20,000.5"], ",", {}),
        (["45,500", "9,100", "30,000"], ",", {"decimal": "."}),
        (["45.500", "9.100,5", "30.000"], ";", {}),
        (["45.500", "9.100", "30.000"], ";", {"decimal": ","}),
        (["45 500", "19999,5", "30'000"], ";", {}),
    ],
)
def test_marks_between_thousands_are_read_where_they_are_clear(tmp_path, cells, sep, options):
    assert kept(tmp_path, cells, "v < 20000", sep, **options) == 1


@pytest.mark.parametrize(("cell", "sep"), [("45,500", ","), ("45,500", ";"), ("45.500", ";")])
def test_a_mark_that_may_be_either_is_not_guessed(tmp_path, cell, sep):
    with pytest.raises(InputError, match="may be 45.5 or 45500; give the file's decimal mark"):
        kept(tmp_path, [cell, "800"], "v < 20000", sep)
    with pytest.raises(InputError, match="without a mark between thousands"):
        kept(tmp_path, ["1", "800"], "v < 20,000")


def test_decimal_commas_are_read_in_a_measurement(tmp_path):
    frame = people().assign(c=RNG.normal(size=600).round(3))
    found = opened(saved(frame, tmp_path, sep=";", decimal=",")).records(0, "c")
    assert found.columns["c"].values == pytest.approx(frame.c.to_numpy())


@pytest.mark.parametrize("typed", ["NFC", "NFD"])
def test_both_ways_to_store_an_accent_are_one_text(tmp_path, typed):
    cells = [unicodedata.normalize(form, "Zürich") for form in ("NFC", "NFD")] + ["Bern"]
    name = unicodedata.normalize(typed, "ZÜRICH")
    assert kept(tmp_path, cells, f"v = {name}") == 2 and kept(tmp_path, cells, f"v != {name}") == 1
    frame = people().rename(columns={"c": unicodedata.normalize(typed, "größe")})
    assert margin(opened(frame, "größe -> x -> y"), ["größe"]).size == 600
