"""Data as users really have them, through the function and through the command."""

import json
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from idme_asp import InputError, Table, estimate
from idme_asp.cli.main import main
from idme_asp.data.opening import open_dataset

DATA = Path(__file__).parents[2] / "instances" / "data"
COUNTS = "x,y,count\nno,0,8\nno,1,2\nyes,0,6\nyes,1,4\n"
ROWS = "x,y\n" + "yes,1\n" * 4 + "no,0\n" * 8 + "yes,0\n" * 6 + "no,1\n" * 2
FRAME = pd.DataFrame([line.split(",") for line in ROWS.split()[1:]], columns=["x", "y"])
COMMAND = ["estimate", "--graph", "x -> y", "--query", "P(y|do(x))"]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="it's [a] study.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


def effect(data, source="P(x,y)", **options):
    return estimate("x -> y; s", {source: data}, "P(y|do(x))", **options)


@pytest.fixture(scope="module")
def ratio():
    expected = effect(FRAME).risk_ratio
    assert expected.estimate == pytest.approx(2)
    return expected


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        COUNTS,
        "\ufeff" + COUNTS.replace(",", ";").replace("\n", "\r\n"),
        ROWS.replace(",", "\t").upper(),
        "My study\n\n" + COUNTS,
        "My study,,\n,,\n" + COUNTS + ",,\n\n",
        ROWS.replace(",", " , "),
        ROWS.replace("yes,1", "yes,1.0", 2),
        ROWS.replace("yes", "#yes"),
        ROWS.replace("yes", "exposed").replace("no", "unexposed"),
    ],
)
def test_every_way_to_save_a_study_gives_the_same_interval(saved, ratio, text):
    assert effect(saved(text)).risk_ratio == ratio


def test_parquet_frames_and_tables_agree(tmp_path, ratio):
    duckdb.from_df(FRAME).write_parquet(str(tmp_path / "study.parquet"))
    typed = pd.DataFrame({"x": pd.cut((FRAME.x == "yes") * 5, [-1, 2, 10]), "y": FRAME.y == "1"})
    table = Table(["x", "y"], [[8, 2], [6, 4]])
    for data in (tmp_path / "study.parquet", typed, FRAME.value_counts(), table):
        assert effect(data).risk_ratio == ratio


def test_published_probabilities_are_matched_by_label(saved):
    rates = saved("w;y;probability\nPOS;ill;0,8\nNEG;ill;20%\nNEG;well;0,9\nPOS;well;0,1\n")
    main_study = pd.DataFrame({"w": ["pos", "neg"], "count": [310, 690]})
    found = estimate("y -> w", {"P(w)": main_study, "P(w|y)": rates}, "P(y=ill)")
    assert found.rows[0].value.estimate == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        (ROWS + "yes,\nno,NA\n", "'y' is empty or NA in 2 of 22 rows"),
        (ROWS + "Yes,1\n", "both 'Yes' and 'yes'"),
        (ROWS + ROWS, "header appears again"),
        (ROWS + "yes\n", "same number of cells"),
        (ROWS.replace("x,y", "x,yy"), "no column 'y'"),
        ("x,y,y\n0,0,1\n1,1,0\n", "2 columns are called 'y'"),
        ("x,y\n" + "".join(f"{i / 7},{i % 2}\n" for i in range(30)), "'x' looks continuous"),
        ("x,y\n0,1\n1,1\n", "'y' takes only '1'"),
        (COUNTS.replace("count", "Freq"), "--count Freq"),
        (COUNTS.replace("8", "-8"), "'count' has '-8'"),
        (COUNTS.replace("8", "1.449"), "point between thousands"),
        (COUNTS.replace("8", ""), "an empty cell"),
        ("x,y,probability\n0,0,0.4\n0,1,0.1\n1,0,0.3\n1,1,0.1\n", "add up to 0.9"),
    ],
)
def test_bad_files_are_refused_with_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        effect(saved(text))


@pytest.mark.parametrize("labels", [["no", "yes"], [1, 2], [0, 1, 2]])
def test_labels_that_do_not_match_are_refused(labels):
    rates = Table(["y", "w"], [[0.9, 0.1], [0.2, 0.8]])
    with pytest.raises(InputError, match="labels of 'w' do not match"):
        estimate("y -> w", {"P(w)": pd.DataFrame({"w": labels * 5}), "P(w|y)": rates}, "P(y)")


def test_declared_states_may_differ_in_case_alone(saved):
    found = effect(saved(ROWS + "Yes,1\n"), states={"x": 3})
    assert {row.cell["x"] for row in found.rows} == {"no", "Yes", "yes"}


def test_a_filter_or_a_pin_picks_rows_and_the_others_may_be_incomplete(ratio):
    frame = pd.concat(
        [FRAME.assign(s=True, site="O'Hare"), pd.DataFrame({"s": [False] * 5, "site": "Leeds"})]
    )
    for where in ("s = TRUE", "s > 0 and site != Leeds", 'site = "o\'hare"'):
        assert effect({"data": frame, "where": where}).risk_ratio.estimate == ratio.estimate
    assert effect(frame, "P(x,y|s=1)").samples["P(x,y|s=1)"].startswith("20 of 25")
    for where, message in (("s = 2", "no rows"), ("site < 3", "no number"), ("s", "not understood")):
        with pytest.raises(InputError, match=message):
            effect({"data": frame, "where": where})


def test_an_empty_cell_is_the_missing_state_of_a_starred_variable(saved):
    found = estimate("x -> y; x -> r", {"P(x,y*)": saved(ROWS + "yes,\n" * 20)}, "P(y)", missing={"r": "y"})
    assert found.rows[1].value.estimate == pytest.approx(0.25 * 0.2 + 0.75 * 0.4)


def test_a_code_for_missing_values_is_not_guessed(saved):
    def risk(text, source="P(x,y*)", **options):
        found = estimate("x -> y; x -> r", {source: saved(text)}, "P(y=1)", missing={"r": "y"}, **options)
        return found.rows[0].value.estimate

    for states in (None, {"y": 2}):
        with pytest.raises(InputError, match="stands for a missing value"):
            risk(ROWS + "yes,2\n" * 20, states=states)
    flagged = ROWS.replace("\n", ",1\n").replace("y,1", "y,r", 1) + "yes,9,0\n" * 20
    assert risk(flagged, "P(x,y*,r)") == pytest.approx(0.35)
    with pytest.raises(InputError, match="just the rows where r is 0"):
        risk("x,y,r\n0,0,1\n0,1,1\n1,0,1\n1,1,1\n1,,0\n1,,1\n", "P(x,y*,r)")


def test_a_table_too_large_to_hold_is_refused():
    names = [f"c{i}" for i in range(22)]
    frame = pd.DataFrame({name: [0, 1, 1] for name in ["x", "y", *names]})
    graph = "x -> y; " + "; ".join(f"{name} -> x; {name} -> y" for name in names)
    with pytest.raises(InputError, match="16,777,216 or more cells"):
        open_dataset(graph, frame, "P(y|do(x))").count([(0, frozenset(frame))])


def test_the_command_reads_a_problem_file_and_draws(tmp_path, capsys):
    plot = tmp_path / "effect.svg"
    assert main(["estimate", str(DATA / "case-control.toml"), "--format", "json", "--plot", str(plot)]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert set(printed["rows"][0]) == {"exposure", "group", "estimate", "lower", "upper"}
    assert printed["contrasts"][-1]["estimate"] == pytest.approx(0.949, abs=5e-4)
    assert "odds ratio" in plot.read_text()


def test_csv_output_keeps_labels_as_text(saved, capsys):
    assert (
        main([*COMMAND, "--table", "P(x,y)", str(saved(COUNTS.replace("yes", "=A1"))), "--format", "csv"])
        == 0
    )
    assert "risk ratio,1,'=A1,x=no,2.0," in capsys.readouterr().out


def test_the_exit_status_tells_an_estimate_from_none_and_from_bad_input(saved):
    assert main([*COMMAND, "--table", "P(x,y)", str(saved("x,y,count\n0,0,3\n0,1,3\n1,0,0\n"))]) == 1
    assert main([*COMMAND, "--table", "P(y)", str(saved(ROWS))]) == 1
    assert main([*COMMAND, "--table", "P(x,y)", "absent.csv"]) == 2
    assert main([*COMMAND, "--data", "P(y)", "--table", "P(x,y)", str(saved(ROWS))]) == 2
