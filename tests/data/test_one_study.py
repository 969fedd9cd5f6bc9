"""One study's file: with a filter, beside further sources, and in layouts that idme cannot use."""

import json

import numpy as np
import pandas as pd
import pytest

from idme_asp import InputError, check, estimate, estimate_all
from idme_asp.cli.main import main

GRAPH = "dag { x [exposure]; y [outcome]; c -> x; c -> y; x -> y; x -> w }"
RATES = {"sensitivity": 0.8, "specificity": 0.9}


def people(rows=1500):
    rng = np.random.default_rng(0)
    c, x = rng.integers(2, size=(2, rows))
    w, y = (1 * (rng.random(rows) < chance) for chance in (0.1 + 0.7 * x, 0.2 + 0.3 * x))
    return pd.DataFrame({"c": c, "x": x, "w": w, "y": y, "age": rng.integers(20, 80, rows)})


@pytest.mark.parametrize("function", [estimate, check])
def test_a_filter_is_a_keyword(function):
    frame = people()
    (sample,) = function(GRAPH, frame, where="age > 40").samples.values()
    assert sample.startswith(f"{(frame.age > 40).sum():,} of 1,500 observations")


def test_a_filter_needs_one_table_without_its_own():
    two = {"P(c,w,y)": people(), "P(w|x)": people()}
    for tables in (two, {"data": people(), "where": "age < 70"}):
        with pytest.raises(InputError, match="one filter of its own"):
            estimate(GRAPH, tables, where="age > 40")


@pytest.mark.parametrize("function", [estimate, estimate_all, check])
def test_an_unknown_keyword_is_named(function):
    with pytest.raises(InputError, match="unknown keyword 'subset'"):
        function(GRAPH, people(), subset="age > 40")


def test_a_file_beside_further_sources_is_the_main_study(tmp_path, capsys):
    path, problem = tmp_path / "main.csv", tmp_path / "problem.json"
    people().drop(columns="x").to_csv(path, index=False)
    named = estimate(GRAPH, {"P(c,w,y)": path, "P(w|x)": RATES}, where="age > 30")
    problem.write_text(json.dumps({"graph": GRAPH, "tables": {"data": "main.csv", "P(w|x)": RATES}}))
    assert estimate(problem, where="age > 30").risk_difference == named.risk_difference
    rates = ["--table", "P(w|x)", "sensitivity=0.8,specificity=0.9", "--where", "age > 30"]
    assert main(["estimate", "--graph", GRAPH, str(path), *rates]) == 0
    assert f"by {named.risk_difference.estimate:.3f}" in " ".join(capsys.readouterr().out.split())
    with pytest.raises(InputError, match="has another table too"):
        estimate(GRAPH, {"data": path, "P(c,w,y)": path})


def test_an_empty_outcome_gets_the_words_to_type():
    frame = people()
    with pytest.raises(InputError, match=r"--where 'y != NA'.*--missing r=y"):
        estimate(GRAPH, frame.assign(y=frame.y.where(frame.age < 70)))


@pytest.mark.parametrize("days", [100, 20_000])
@pytest.mark.parametrize("form", [None, "%d/%m/%Y", "%d%b%Y"])
def test_a_date_is_called_a_date(form, days):
    dates = pd.Timestamp("1950-01-01") + pd.to_timedelta(np.arange(1500) * 7 % days, unit="D")
    with pytest.raises(InputError, match="'c' holds dates"):
        estimate(GRAPH, people().assign(c=dates.strftime(form) if form else dates))


@pytest.mark.parametrize("strata", [[], ["site"]])
@pytest.mark.parametrize(
    ("total", "options"),
    [("n", {}), ("count", {}), ("Total", {}), ("k", {"count": "k"}), ("k", {"weights": "k"})],
)
def test_cases_and_totals_are_named(total, options, strata):
    frame = people().assign(site=["Leeds", "York"] * 750)
    table = frame.groupby([*strata, "c", "x"]).y.agg(y="sum", **{total: "size"}).reset_index()
    with pytest.raises(InputError, match=r"cases and totals.*two rows"):
        estimate(GRAPH, table, **options)


def test_a_table_of_scores_is_no_table_of_cases():
    frame = people()
    table = frame.assign(y=frame.y + frame.w)[["c", "x", "y"]].value_counts().reset_index()
    assert estimate(GRAPH, table, "E[y|do(x)]").rows


def test_a_blank_line_changes_no_interval(tmp_path):
    header, rows = people().to_csv(index=False).split("\n", 1)
    for name, between in (("plain.csv", ""), ("blank.csv", "   \n,,,,\n")):
        (tmp_path / name).write_text(f"{header}\n{between}{rows}")
    assert len({estimate(GRAPH, path).risk_difference for path in tmp_path.iterdir()}) == 1
