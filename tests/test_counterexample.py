"""Counterexamples are real: their printed numbers give equal sources and different effects."""

import json
import re
from fractions import Fraction
from itertools import product

import pytest

import idme_asp
from idme_asp.cli.main import main

BOW = ["--graph", "x -> y; x <-> y", "--data", "P(x,y)", "--query", "P(y|do(x))"]


def test_the_printed_mechanisms_can_be_checked_by_hand(capsys):
    assert main(["counterexample", *BOW]) == 0
    rows = re.findall(
        r"  (P\S*) = ([\d.]+)(?: in A, ([\d.]+) in B)?", capsys.readouterr().out.replace('"x <-> y"', "u")
    )

    def joint_and_effect(model):
        zero = {name: Fraction(values[model] or values[0]) for name, *values in rows}

        def p(name, state, given=""):
            first = zero[f"P({name}=0{given})"]
            return 1 - first if state else first

        def terms(x, y):
            return [(p("u", u) * p("y", y, f"|x={x},u={u}"), p("x", x, f"|u={u}")) for u in (0, 1)]

        cells = list(product((0, 1), repeat=2))
        return [float(sum(a * b for a, b in terms(*c))) for c in cells], [
            float(sum(a for a, _ in terms(*c))) for c in cells
        ]

    (joint_a, effect_a), (joint_b, effect_b) = map(joint_and_effect, (0, 1))
    assert joint_a == pytest.approx(joint_b, abs=1e-10)
    assert effect_a != pytest.approx(effect_b, abs=0.01)


@pytest.mark.parametrize(
    "graph, data, query, declared",
    [
        ("z -> x; x -> y; x <-> y", ["P(z,x,y)"], "P(y|do(x))", {"states": {"x": 3}}),
        ("x -> y; y -> s", ["P(x,y|s=1)"], "P(y=1|do(x))", {}),
        ("x -> r", ["P(x*)"], "P(x)", {"missing": {"r": "x"}}),
    ],
)
def test_models_agree_on_the_sources_and_differ_on_the_query(graph, data, query, declared):
    found = idme_asp.counterexample(graph, data, query, **declared)
    assert found.source_gap < 1e-10 and found.query_gap > 0.01
    for table in (*found.first.mechanisms.values(), *found.second.mechanisms.values()):
        assert table.values.min() > 0 and table.values.sum(axis=-1) == pytest.approx(1, abs=1e-13)


def test_two_isolated_solutions_are_found_though_the_jacobian_test_passes():
    measured_twice = ("x -> y; x -> a; x -> b", ["P(y,a,b)"], "P(y|do(x))")
    assert idme_asp.jacobian_test(*measured_twice).allows_formula
    found = idme_asp.counterexample(*measured_twice)
    swapped = found.second.mechanisms["y"].values[::-1]
    assert found.first.mechanisms["y"].values == pytest.approx(swapped, abs=1e-6)


@pytest.mark.parametrize(
    "graph, data, declared",
    [
        ("u -> x; u -> y; u -> a; u -> b; x -> y; x -> a; x -> b", ["P(x,y,a,b)"], {}),
        ("x -> y; v -> y", ["P(v,x|y)"], {}),
        ("x -> y; v -> y; y -> s", ["P(v,x|y,s=1)"], {}),
        ("x -> y; x -> a; x -> b; y -> r", ["P(y,a*,b,r)"], {"missing": {"r": "a"}}),
    ],
)
def test_a_distant_solution_is_found(graph, data, declared):
    assert idme_asp.jacobian_test(graph, data, "P(y|do(x))", **declared).allows_formula
    found = idme_asp.counterexample(graph, data, "P(y|do(x))", **declared)
    assert found.source_gap < 1e-10 and found.query_gap > 0.01


@pytest.mark.parametrize(
    "graph, data, query",
    [
        ("u -> w", ["P(w)", "P(w|u)"], "P(u)"),
        ("u -> x; u -> y; x -> y; u -> w; x -> w; i -> x", ["P(x,y,w,i)"], "P(y|do(x))"),
    ],
)
def test_a_model_that_breaks_a_condition_is_not_offered(graph, data, query, monkeypatch):
    monkeypatch.setattr("idme_asp.refutation.counterexamples.DISTANT_EFFORT", 80_000)
    assert idme_asp.counterexample(graph, data, query) is None


def test_the_command_writes_json_and_knows_of_formulas(capsys):
    assert main(["counterexample", *BOW, "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["models"][1]["y"]["parents"] == ["x", "x <-> y"]
    assert main(["counterexample", *BOW, "--data", "P(y|do(x))"]) == 1
    assert "gives a formula" in capsys.readouterr().out


def test_a_large_problem_is_refused():
    chain = "; ".join(f"v{number} -> v{number + 1}" for number in range(12))
    with pytest.raises(idme_asp.InputError, match="at most 1024 joint states"):
        idme_asp.counterexample(chain, ["P(v0)"], "P(v12)")
