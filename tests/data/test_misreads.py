"""Files and filters that would give a wrong number are refused, and their valid look-alikes are not."""

import numpy as np
import pandas as pd
import pytest

from idme_asp import InputError, estimate
from idme_asp.cli.main import main

GRAPH, SOURCE, QUERY = "c -> x -> y; c -> y", "P(c,x,y)", "P(y|do(x))"


def people(size=2000, seed=0):
    rng = np.random.default_rng(seed)
    c, x = rng.choice(["young", "middle", "old"], size), rng.integers(2, size=size)
    y = np.where(rng.random(size) < 0.2 + 0.3 * x, "yes", "no")
    others = {"site": rng.choice(["Leeds", "York"], size), "year": rng.integers(2000, 2004, size)}
    return pd.DataFrame({"id": range(size), "c": c, "x": x, "y": y, **others, "bmi": rng.normal(25, 3, size)})


def counted(*others, name="count"):
    return people().groupby([*others, "c", "x", "y"]).size().reset_index(name=name)


def effect(data, where=None, **options):
    entry = {"data": data, "where": where} if where else data
    return estimate(GRAPH, {SOURCE: entry}, QUERY, resamples=100, **options)


def difference(data):
    return pytest.approx(effect(data).risk_difference.estimate)


@pytest.mark.parametrize("others", [(), ("site",), ("year", "site")])
@pytest.mark.parametrize("name", ["n", "patients"])
def test_counts_beside_other_numbers_are_not_read_as_people(tmp_path, others, name):
    table = counted(*others, name=name)
    table.assign(pct=table[name] / 20, years=table[name] * 3).iloc[1:].to_csv(tmp_path / "t.csv")
    with pytest.raises(InputError, match=f"--count {name}"):
        effect(tmp_path / "t.csv")


def test_a_grouped_count_of_every_column_is_not_read_as_people():
    with pytest.raises(InputError, match="each pattern of values has one row"):
        effect(people().groupby(["c", "x", "y"]).count())


@pytest.mark.parametrize("seed", range(10))
def test_a_small_study_and_matched_pairs_are_read_as_people(seed):
    small = people(30, seed)
    assert effect(small).samples[SOURCE].startswith("30 observations")
    pairs = small.assign(x=[0, 1] * 15, c=np.repeat(range(15), 2))
    assert effect(pairs).samples[SOURCE].startswith("30 observations")


@pytest.mark.parametrize(("column", "label"), [("c", "All"), ("c", "18+"), ("site", "UK"), ("site", "")])
def test_subtotals_are_refused_until_a_filter_leaves_them_out(column, label):
    table = counted("site")
    totals = table.groupby([n for n in ("site", "c", "x", "y") if n != column])["count"].sum().reset_index()
    both = pd.concat([table, totals.assign(**{column: label})])
    with pytest.raises(InputError, match=f"where {column} = .* subtotals"):
        effect(both)
    found = effect(both, f"{column} != '{label}'")
    assert found.risk_difference.estimate == difference(table)
    assert found.samples[SOURCE].startswith("2,000 of 4,000")


def test_shares_of_two_to_one_to_one_are_no_subtotals():
    table = counted().assign(count=[10, 20, 30, 40] * 3)
    table.loc[table.c == "old", "count"] *= 2
    assert effect(table).samples[SOURCE].startswith("400 observations")
    named = table.replace({"old": "all"})
    with pytest.raises(InputError, match="declare the states of c"):
        effect(named)
    assert effect(named, states={"c": 3}).reliable


def test_no_row_is_read_under_opposite_pins():
    frame, trial, target = people(), "P(y,c|do(x),t=1)", "P(c|t=0)"

    def transported(first, second):
        return estimate("t -> c -> y; x -> y", {trial: first, target: second}, "P(y|do(x),t=0)")

    leeds, york = ({"data": frame, "where": f"site = {site}"} for site in ("Leeds", "York"))
    for first in (frame, leeds):
        with pytest.raises(InputError, match="no row has both t=0 and t=1"):
            transported(first, frame)
    pinned = frame.assign(t=frame.site == "Leeds")
    assert transported(leeds, york).risk_ratio.estimate == transported(pinned, pinned).risk_ratio.estimate


def test_a_label_to_leave_out_must_occur():
    with pytest.raises(InputError, match="never has 'Yrok'; did you mean 'York'"):
        effect(people(), "site != Yrok")
    assert (
        effect(people(), "site != york and y != NA").risk_ratio == effect(people(), "site = Leeds").risk_ratio
    )


@pytest.mark.parametrize("where", ["c != NA", 'c != ""', "year != NA and year > 0"])
def test_a_filter_keeps_the_complete_rows(tmp_path, where):
    gaps = pd.DataFrame({"c": ["", "NA", " ", "Missing", "."], "x": 1, "y": "yes"})
    pd.concat([people(), gaps]).convert_dtypes().to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="in 5 of 2,005 rows.*--where 'c != NA'"):
        effect(path)
    found = effect(path, where)
    assert found.risk_difference.estimate == difference(people())
    assert found.samples[SOURCE].endswith(f"{where} (one a row)")


@pytest.mark.parametrize("code", ["Unknown", "-99", "999"])
def test_a_code_for_missing_values_is_no_outcome_unless_declared(code):
    frame = pd.concat([people(), people(50).assign(y=code)])
    with pytest.raises(InputError, match=f"--where 'y != {code}'; if it is a state"):
        effect(frame)
    assert effect(frame, f"y != {code}").risk_difference.estimate == difference(people())
    assert len(effect(frame, states={"y": 3}).rows) == 6
    assert effect(people().replace({"old": code})).risk_difference.estimate == difference(people())


@pytest.mark.parametrize("at", [0, 3, 7])
@pytest.mark.parametrize("last", [11, 900])
def test_stray_quotes_swallow_no_rows(tmp_path, at, last):
    frame = people()
    frame.insert(at, "note", "ok")
    frame.loc[[10, last], "note"] = "DITTO"
    (tmp_path / "t.csv").write_text(frame.to_csv(index=False).replace("DITTO", '"'))
    with pytest.raises(InputError, match=f"'note' joins {last - 9} rows"):
        effect(tmp_path / "t.csv")


def test_a_note_of_several_lines_is_one_cell(tmp_path):
    frame = people()[["c", "x", "y"]].assign(note='seen "twice"\nfever, cough, rash, pain')
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert effect(tmp_path / "t.csv").risk_difference.estimate == difference(people())


@pytest.mark.parametrize("line", ["1,old", "1,old,1,yes,St Albans, Herts,2000,25"])
def test_a_ragged_line_is_named(tmp_path, line):
    (tmp_path / "t.csv").write_text(people(3000).to_csv(index=False) + line + "\n")
    with pytest.raises(InputError, match="line 3002"):
        effect(tmp_path / "t.csv")


def test_slips_in_a_reference_and_in_error_rates_are_named(capsys):
    with pytest.raises(InputError, match="reference: expected a mapping"):
        effect(people(), reference="never")
    command = "estimate --graph y->w --query P(y) --table P(w|y) sens=0.8,spec=0.95"
    assert main(command.split()) == 2
    assert "sensitivity=S,specificity=T" in capsys.readouterr().err
