"""Experiments count what each set of rules identifies, catch wrong formulas, and shrink misses."""

import csv
from dataclasses import replace

from idme_asp.cli.main import main
from idme_asp.experiments import trial
from idme_asp.experiments.experiment import COLUMNS, Experiment
from idme_asp.experiments.report import save_report
from idme_asp.experiments.shrink import shrink, shrink_miss
from idme_asp.expression.tree import Probability
from idme_asp.identification import solve
from idme_asp.problem.files import problem_from_dict, read_problem
from idme_asp.problem.problem import make_problem
from idme_asp.refutation.jacobian import jacobian_verdict


def keys_of(graph, *data):
    problem = make_problem(graph, data, "P(y|do(x))")
    return problem.as_dict() | {"id": "example", "states": dict.fromkeys(problem.graph.names, 2)}


def test_each_set_of_rules_solves_more_than_the_one_before():
    def solved_by(*problem):
        return trial.try_problem(keys_of(*problem), 60).solved_by

    assert solved_by("x -> y", "P(x,y)") == ("GID-PO", "do-calculus", "paper", "all rules")
    assert solved_by("x -> a; a -> b; b -> y", "P(x,b)", "P(a,b)", "P(a,y)") == ("paper", "all rules")
    assert solved_by("x -> y; x <-> y", "P(x,y)") == ()


def test_a_wrong_formula_is_a_fault_with_a_problem_file(monkeypatch, tmp_path):
    def crude(problem, *arguments, **options):
        result = solve(problem, *arguments, **options)
        return replace(
            result, formula=replace(result.formula, expression=Probability(0, ("y",), ("x",), (), ()))
        )

    monkeypatch.setattr(trial, "solve", crude)
    keys, experiment = keys_of("u -> x; u -> y; x -> y", "P(u,x,y)"), Experiment("example")
    experiment.record(3, keys, trial.try_problem(keys, 60))
    save_report(experiment, tmp_path)
    assert "Faults: 1" in str(experiment)
    assert "off by" in (tmp_path / "fault-example.toml").read_text()
    assert read_problem(tmp_path / "fault-example.toml").as_dict()["data"] == keys["data"]


def test_shrinking_keeps_only_what_the_property_needs():
    problem = make_problem("a -> x; x -> y; a <-> y; x <-> y", ["P(a,x,y)", "P(a)"], "P(y|do(x))", {"x": 4})

    def confounded(p):
        observed = any({"x", "y"} <= set(source.outcomes) for source in p.sources)
        return observed and bool(p.query.interventions) and not jacobian_verdict(p).allows_formula

    smallest = {"graph": "x -> y; x <-> y", "data": ["P(x,y)"], "query": "P(y|do(x))", "states": {"x": 2}}
    assert shrink(problem, confounded).as_dict() == smallest


def test_a_shrunk_miss_is_still_a_miss():
    keys = keys_of("x -> y; x -> a; x -> b; b -> c; d", "P(y,a,b)", "P(c,d|b)")
    assert trial.try_problem(keys, 60).missed
    smaller, minimal = shrink_miss(keys, 60)
    assert minimal and problem_from_dict(smaller).graph.names == ("x", "y", "a", "b")
    assert trial.try_problem(smaller, 60).missed


def test_the_command_prints_a_table_and_saves_counts_and_a_plot(tmp_path, capsys):
    assert main(["experiment", "sources", "--sizes", "3,4", "--count", "40", "-o", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "Faults: 0" in printed
    with (tmp_path / "counts.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["size"], row["problems"]) for row in rows] == [("3", "40"), ("4", "40")]
    for row in rows:
        counts = [int(row[column]) for column in COLUMNS]
        assert counts == sorted(counts) and 0 < counts[0] < counts[-1] < 40
        assert f"{counts[-1] / 40:.1%}" in printed
    assert (tmp_path / "shares.png").read_bytes().startswith(b"\x89PNG")
