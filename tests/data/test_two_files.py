"""A graph and one data file are a whole problem, in Python, in a problem file and on the command line."""

import argparse

import numpy as np
import pytest
from test_dataset import margin, people, saved

from idme_asp import InputError
from idme_asp.cli.data_options import add_data_arguments, data_arguments
from idme_asp.data.opening import open_dataset

DRAWN = "dag {{ x [exposure] y [outcome] c -> x -> y  c -> y  {} }}"


def stated(dataset):
    return f"{dataset.problem.query} from {' and '.join(map(str, dataset.problem.sources))}"


def from_command(*words):
    add_data_arguments(parser := argparse.ArgumentParser())
    return data_arguments(parser.parse_args(list(map(str, words))))


def test_marks_give_the_query_and_the_header_gives_the_source():
    dataset = open_dataset(
        DRAWN.format("stress -> y"), people().rename(columns=str.upper).assign(id=range(600))
    )
    assert stated(dataset) == "P(y|do(x)) from P(x,y,c)"
    assert "no column for stress, so it is taken to be unmeasured" in dataset.notes()[0]
    assert "'id'" in dataset.notes()[0]


def test_a_measured_outcome_is_asked_for_its_mean():
    assert stated(open_dataset(DRAWN.format(""), people().assign(y=np.arange(600) / 7))).startswith(
        "E[y|do(x)]"
    )


def test_a_latent_mark_wins_over_a_column():
    dataset = open_dataset(DRAWN.format("c [latent]"), people())
    assert stated(dataset).endswith("P(x,y)") and "c is marked as latent" in dataset.notes()[0]


def test_a_selected_mark_pins_the_source_and_picks_rows():
    graph, frame = DRAWN.format("s [selected] c -> s"), people()
    assert stated(open_dataset(graph, frame)).endswith("P(x,y,c|s=1)")
    assert margin(open_dataset(graph, frame.assign(s=frame.index < 100))).size == 100


def test_a_column_serves_only_one_of_two_names_that_differ_in_case():
    assert stated(open_dataset(DRAWN.format("X -> x"), people())).endswith("P(x,y,c)")


@pytest.mark.parametrize(
    ("name", "title", "stops"),
    [
        ("income", "incme", True),
        ("BirthWeight", "birth_weight", True),
        ("wave1", "wave2", False),
        ("sex", "ses", False),
    ],
)
def test_a_near_miss_is_not_taken_for_a_hidden_variable(name, title, stops):
    graph, frame = DRAWN.format(f"{name} -> y"), people().assign(**{title: 1})
    if stops:
        with pytest.raises(InputError, match=f"no column '{name}', but has '{title}'"):
            open_dataset(graph, frame)
    assert stated(open_dataset(graph, frame, ignore=title if stops else None)).endswith("P(x,y,c)")


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"x": "drug"}, "no column 'x' for the query"), ({"c": "a", "x": "b", "y": "d"}, "no column for any")],
)
def test_a_file_that_lacks_the_query_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        open_dataset(DRAWN.format(""), people().rename(columns=columns))


def test_the_command_and_a_problem_file_say_the_same(tmp_path):
    path = saved(people().value_counts().reset_index(name="n").assign(freq=7), tmp_path)
    (graph := tmp_path / "g.dagitty").write_text(DRAWN.format(""))
    (tmp_path / "p.toml").write_text('graph = "g.dagitty"\ntables = "t.csv"\ncount = "n"\nignore = ["freq"]')
    (tmp_path / "q.toml").write_text(
        'graph = "g.dagitty"\n[tables]\n"P(x,y,c)" = {data = "t.csv", count = "n"}'
    )
    for words in (
        [graph, path, "--count", "n"],
        [path, "--graph", graph, "--count", "n"],
        [graph, "--table", "P(x,y,c)", path, "--count", "n"],
        [tmp_path / "p.toml"],
        [tmp_path / "q.toml"],
        [tmp_path / "q.toml", path],
    ):
        dataset = open_dataset(**from_command(*words, "--where", "c != old"))
        assert stated(dataset) == "P(y|do(x)) from P(x,y,c)"
        assert margin(dataset).size == (people().c != "old").sum()
    assert margin(open_dataset(tmp_path / "p.toml")).size == 600


def test_files_may_follow_a_filter(tmp_path):
    path = saved(people(), tmp_path)
    keys = from_command("--graph", "x -> y", "--where", "c = old", path)
    assert keys["tables"] == {"data": str(path), "where": "c = old"}
    with pytest.raises(InputError, match="one filter, in quotes"):
        from_command("--graph", "x -> y", path, "--where", "c", "=", "old")


def test_error_rates_on_the_command_line():
    rates = "sensitivity[y=1]=45/50, sensitivity[y=0]=beta(8,2),specificity=0.9,positive=yes"
    assert from_command("--table", "P(w|x,y)", rates)["tables"]["P(w|x,y)"] == {
        "sensitivity": {"y=1": "45/50", "y=0": "beta(8,2)"},
        "specificity": "0.9",
        "positive": "yes",
    }
