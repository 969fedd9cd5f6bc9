"""Cases that random queries seldom hit, and each feature that takes a query."""

import json
import pickle

import pytest

from idme_asp import (
    Formula,
    InputError,
    counterexample,
    draw,
    identify,
    identify_all,
    run_batch,
    run_experiment,
    sufficient_sources,
    suggest,
    verify,
)
from idme_asp.cli.main import main
from idme_asp.models.check import formula_fault
from idme_asp.models.random import RandomModel

BINARY = {"x": 2, "y": 2}
BOW, BACK_DOOR = "x -> y; x <-> y", "c -> x; c -> y; x -> y"
MEDIATION = "x -> m; m -> y; x -> y"
PROXIES = "u -> x; u -> y; x -> y; u -> w; u -> z; z -> x"
TRIAL_AND_SURVEY = ["P(x,y)", "P(y|do(x))"]

FORMULAS = [
    (BACK_DOOR, ["P(c,x,y)"], "P(y[x]|x)", {}),
    (BACK_DOOR, ["P(c,y|x)"], "P(y[x=drug]|x=placebo)", {}),
    (BACK_DOOR, ["P(c,x,y)"], "P(x=1|y[x=1]=1)", {}),
    (BOW, TRIAL_AND_SURVEY, "P(y[x]|x)", BINARY),
    (BOW + "; x -> m; m -> y", ["P(x,m,y)", "P(y|do(x,m))"], "P(y[x=1,m[]])", BINARY),
    (MEDIATION, ["P(x,m,y)"], "P(y[x=1,m[x]])", {}),
    (MEDIATION, ["P(x,m,y)"], "P(y[x=1]|m[x=1]=1,m[x=0]=1)", {}),
    (MEDIATION + "; x -> r", ["P(x,m*,y)"], "P(y[x,m[x=0]])", {}),
    (PROXIES, ["P(x,y,z,w)"], "P(y[x]|x)", {"x": 3}),
    ("x -> y", ["P(x,y)"], "P(y[x=1],y|x=1)", {}),
    ("x -> y", ["P(x,y)"], "P(y=1|y[x=1]=1,y[x=0]=0)", BINARY),
]


@pytest.mark.parametrize(("graph", "data", "query", "states"), FORMULAS)
def test_a_formula_is_right_in_every_form(graph, data, query, states):
    result = identify(graph, data, query, states, missing={"r": "m"} if "*" in data[0] else None)
    formula = result.formula
    assert formula_fault(result.problem, formula) is None
    assert Formula.from_json(formula.to_json()).expression is formula.expression
    assert verify(result.certificate()).expression is formula.expression
    assert pickle.loads(pickle.dumps(result)).explain() == result.explain()
    assert "Part 1" in result.explain() and formula.to_latex() and "digraph" in draw(result, format="dot")


def test_a_source_that_conditions_on_an_effect_of_the_treatment_is_not_read_as_an_experiment():
    graph = "x -> y; x -> z; u -> x; u -> y; u -> z"
    assert identify(graph, ["P(x,y,z)", "P(x|y,z)"], "P(y[x=1]|z=1)", {"u": 2}, rules=[]).formula is None


def test_a_binary_treatment_may_have_three_values_in_a_query():
    states = dict.fromkeys("xyzu", 2)
    result = identify("x -> y; x -> z; u -> x; u -> y; u -> z", ["P(x,y,z)"], "P(y[x],z[x=0]|x=1)", states)
    assert result.formula is None


def test_sympy_gives_the_value_of_a_formula_with_two_values_of_the_treatment():
    result = identify(BOW, TRIAL_AND_SURVEY, "P(y[x]=1|x=0)", BINARY)
    model = RandomModel(result.problem, 0)
    exported = result.formula.to_sympy({text: table.values for text, table in model.tables().items()})
    (treatment,) = (symbol for symbol in exported.free_symbols if symbol.name == "x")
    values = [float(exported.subs(treatment, state).doit()) for state in (0, 1)]
    assert values == pytest.approx(model.table(result.problem.query).values)


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("P(y[x=1]=0|x=1,y=1)", 0),
        ("P(x[x=1]=0)", 0),
        ("P(x[y=0]=0,x=1)", 0),
        ("P(y[x=0]=0,y[x=1]=0,y=1)", 0),
        ("P(y[x=1]=1|x=1,y=1)", 1),
        ("P(y=1|y[x=0]=1,y[x=1]=1)", 1),
        ("P(x=1|y[x=0]=0,y[x=1]=1,y=1)", 1),
    ],
)
def test_an_impossible_or_certain_query_needs_no_data(query, value):
    result = identify(BOW, ["P(x)"], query, BINARY)
    assert result.formula.evaluate({}).values == value
    assert verify(result.certificate()).expression is result.formula.expression


def test_impossible_conditions_are_an_error():
    with pytest.raises(InputError, match="conditions contradict each other"):
        identify(BOW, ["P(x,y)"], "P(x[y=0]|x=1,y=1,y[x=1]=0)")


@pytest.mark.parametrize(
    ("query", "crosses"), [("P(y[x]|x=1)", False), ("P(y[x=1,m[x=1]])", False), ("P(y[x,m[x=0]])", True)]
)
def test_the_result_says_when_it_rests_on_the_cross_world_model(query, crosses):
    assert ("cross-world" in str(identify(MEDIATION, "P(x,m,y)", query))) == crosses


@pytest.mark.parametrize(
    ("graph", "data", "query", "states", "words", "is_final"),
    [
        (
            MEDIATION + "; x -> l; l -> m; l -> y",
            ["P(x,l,m,y)"],
            "E[y[x,m[x=0]]]",
            {},
            "pass through l",
            True,
        ),
        (MEDIATION + "; m <-> y", ["P(m,y|do(x))"], "P(y[x=1,m[x=0]])", {}, "m <-> y", True),
        ("x -> w; w <-> y", ["P(x,w,y)"], "P(y|w[x=0]=0,w[x=1]=1)", {}, "w in two worlds", True),
        (BOW, ["P(x,y)"], "P(y[x=1]|x=0)", {}, "hedge", True),
        (BOW, TRIAL_AND_SURVEY, "P(y[x=1]|x=0)", {"x": 3}, "takes by itself", True),
        (BOW, TRIAL_AND_SURVEY, "P(y[x=1]|x=0)", {}, "If it has two, declare that", False),
        (MEDIATION + "; u -> m; u -> y", ["P(x,m,y)"], "P(y[x=1,m[x=0]])", {}, "any number of states", False),
        (BACK_DOOR, ["P(x,y)"], "P(y[x=1]|x=0)", {"c": 2, **BINARY}, "Jacobian", True),
    ],
)
def test_a_refusal_has_a_reason_and_two_models(graph, data, query, states, words, is_final):
    result = identify(graph, data, query, states, effort=0.1)
    assert (result.status, result.rules_out_conditions) == ("not-identifiable", is_final)
    assert words in result.reason
    if is_final:
        found = counterexample(graph, data, query, states)
        assert found.source_gap < 1e-9 and found.query_gap > 1e-4
        assert "Across worlds" in str(found) and json.dumps(found.to_dict())


def test_a_deep_query_and_a_deep_refusal_are_answered():
    chain = "; ".join(f"m{n} -> m{n + 1}; x -> m{n + 1}" for n in range(250))
    data = f"P(x,{','.join(f'm{n}' for n in range(251))})"
    nested = "m1[x=1]"
    for n in range(2, 251):
        nested = f"m{n}[x={n % 2},{nested}]"
    assert identify(chain, data, f"P({nested})").status == "identified"
    assert "two worlds" in identify(chain, data, "P(m250[x=1],m250[x=0])").reason


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document["problem"].update(query="P(y[x=0]|x=1)"), "the parts must be"),
        (lambda document: document["problem"]["states"].update(x=3), "does not apply"),
        (lambda document: document["reduction"].update(method="factors"), "does not apply"),
        (lambda document: document["reduction"]["parts"].pop(), "the parts must be"),
        (lambda document: document["reduction"]["parts"][0]["steps"][0]["view"].update(source=1), "part 1"),
    ],
)
def test_an_altered_certificate_is_refused(change, message):
    document = json.loads(identify(BOW, TRIAL_AND_SURVEY, "P(y[x=1]|x=0)", BINARY).certificate())
    change(document)
    with pytest.raises(InputError, match=message):
        verify(json.dumps(document))


def test_the_listing_has_right_formulas_and_heeds_what_is_avoided():
    problem = "c -> a; a -> x; c -> y; x -> y", ["P(a,c,x,y)"], "P(y[x]|x=1)"
    listing = identify_all(*problem, states={"x": 3})
    results = list(listing)
    assert listing.complete and len({str(result.formula) for result in results}) == len(results) > 1
    assert all(formula_fault(result.problem, result.formula) is None for result in results)
    without = next(identify_all(*problem, states={"x": 3}, avoid=["c"]))
    assert "c" not in str(without.formula) and formula_fault(without.problem, without.formula) is None
    assert verify(without.certificate()).expression is without.formula.expression


def test_the_sources_that_suffice_and_those_to_add():
    data = ["P(x,y)", "P(x)", "P(y|do(x))"]
    assert sufficient_sources(BOW, data, "P(y[x=1]|x=0)", BINARY) == [("P(x,y)", "P(y|do(x))")]
    assert "experiment on x" in str(suggest(BOW, ["P(x,y)"], "P(y[x=1]|x=0)", BINARY))
    confounded = MEDIATION + "; u -> m; u -> y"
    assert "measure u" in str(suggest(confounded, ["P(x,m,y)"], "E[y[x,m[x=0]]]", rules=[]))


def test_batches_experiments_and_the_command_take_them(tmp_path, capsys):
    keys = {"graph": MEDIATION, "data": ["P(x,m,y)"], "query": "E[y[x,m[x=0]]]"}
    (tmp_path / "in.jsonl").write_text(json.dumps(keys))
    run_batch(tmp_path / "in.jsonl", tmp_path / "out.jsonl", jobs=1)
    assert main(["identify", "--graph", MEDIATION, "--data", "P(x,m,y)", "--query", keys["query"]]) == 0
    assert json.loads((tmp_path / "out.jsonl").read_text())["formula"] in capsys.readouterr().out
    experiment = run_experiment("counterfactuals", [3], count=8, jobs=1)
    assert not experiment.faults and experiment.counts[3]["checked"]
