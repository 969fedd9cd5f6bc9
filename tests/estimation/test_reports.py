"""What an estimate looks like: as text, HTML, JSON, CSV and a plot."""

import json

import numpy as np
import pandas as pd
import pytest
from made_studies import coins, counts

from idme_asp import estimate, estimate_all
from idme_asp.cli.main import main

LONG = "pack_years_of_smoking_before_the_first_visit"


def study(x="x", y="y", labels=(0, 1)):
    rng = np.random.default_rng(0)
    c, treated = coins(rng, np.full(600, 0.5)), coins(rng, np.full(600, 0.5))
    frame = pd.DataFrame({"c": c, x: np.array(labels)[treated], y: coins(rng, 0.2 + 0.2 * treated + 0.3 * c)})
    return f'c -> "{x}" -> "{y}"; c -> "{y}"', frame, f'P("{y}"|do("{x}"))'


def test_the_answer_comes_first_in_plain_words():
    found = estimate(*study())
    first = " ".join(str(found).split("\n\n")[0].split())
    assert first.startswith("If the graph is right, setting x=1 instead of x=0 changes the risk of y=1 by")
    assert f"{found.risk_difference.estimate:.3f}" in first and "by cells" in str(found)


def test_an_association_is_not_called_an_effect():
    graph, frame, _ = study()
    assert "an association, not an effect" in " ".join(str(estimate(graph, frame, "P(y|x)")).split())


@pytest.mark.parametrize("run", [estimate, estimate_all])
def test_long_names_stay_within_a_hundred_columns(run):
    found = run(*study(LONG, "admitted_to_hospital_within_a_year", ("never smoked at all", "smoked daily")))
    assert max(map(len, str(found).splitlines())) <= 100


def test_names_stay_text_in_a_notebook_and_a_plot():
    found = estimate(*study("<b>$x^$", labels=("<i>", "$\\a$")))
    assert "<b>$" not in found._repr_html_() and "&lt;i&gt;" in found._repr_html_()
    assert found.plot()._repr_png_().startswith(b"\x89PNG")


def test_a_plot_has_the_contrasts_first_and_only_the_risks_of_the_event():
    panels = estimate(*study()).plot().axes
    titles = [axes.get_title("left") for axes in panels]
    assert titles == ["risk difference", "risk ratio", "odds ratio", "probability"]
    assert [label.get_text() for label in panels[-1].get_yticklabels()] == [
        "P(y=1|do(x=0))",
        "P(y=1|do(x=1))",
    ]


def test_a_plot_takes_infinite_and_withheld_numbers():
    table = counts("cxy", [[[50, 0], [40, 10]], [[5, 5], [0, 0]]])
    assert estimate("c -> x -> y; c -> y", {"P(c,x,y)": table}, "P(y|do(x),c)").plot()._repr_png_()


def test_a_mean_in_json_and_csv(tmp_path, capsys):
    graph, frame, _ = study()
    frame.to_csv(path := tmp_path / "study.csv", index=False)
    command = ["estimate", "--graph", graph, str(path), "--query", "E[y|do(x)]", "--format"]
    assert main([*command, "json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["method"] == "cells" and set(printed["rows"][0]) == {"x", "estimate", "lower", "upper"}
    assert [each["measure"] for each in printed["contrasts"]] == ["mean difference", "mean ratio"]
    assert main([*command, "csv"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "measure,x,reference,estimate,lower,upper" and lines[3].startswith(
        "mean difference,1,x=0,"
    )


def test_a_marked_set_that_is_not_the_one_used_is_pointed_out():
    graph = "dag { x [exposure]; y [outcome]; c [adjusted]; x -> c -> y; x -> y }"
    assert any("marks c as adjusted" in note for note in estimate(graph, study()[1]).notes)


def test_a_difference_that_the_graph_rules_out_is_not_called_an_estimate():
    _, frame, query = study()
    found = estimate("c -> y; x", frame.assign(x=frame.x[::-1].to_numpy()), query)
    assert found.risk_difference == (0, 0, 0) and "assumed, not estimated" in " ".join(str(found).split())
