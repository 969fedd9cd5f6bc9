import json
from itertools import permutations

import pytest

from idme_asp import InputError, generate, identify, suggest
from idme_asp.cli.main import main
from idme_asp.models.check import formula_fault
from idme_asp.problem.files import problem_from_dict
from idme_asp.suggestion.suggestions import parts_of

GRAPH, EFFECT = "u -> x; u -> y; x -> y; u -> w", "P(y|do(x))"
APART = {"u": ["x", "y"]}


def data_of(*arguments, **options):
    return [suggestion.data for suggestion in suggest(*arguments, **options)]


def test_a_confounder_that_cannot_be_measured_calls_for_an_outside_study_or_an_experiment():
    assert data_of(GRAPH, ["P(x,y,w)"], EFFECT, apart=APART) == [["P(x,y,w)", EFFECT], ["P(x,y,w)", "P(w|u)"]]


def test_to_measure_the_confounder_is_cheapest_unless_costs_say_otherwise():
    assert data_of(GRAPH, ["P(x,y,w)"], EFFECT)[0] == ["P(x,y,w,u)"]
    found = suggest(GRAPH, ["P(x,y,w)"], EFFECT, costs={"measure:u": 7.5, "experiment": 0})
    assert [(each.cost, each.additions[0].kind) for each in found] == [
        (0, "experiment"),
        (7.5, "measure"),
        (3, "validation"),
    ]


def test_additions_are_combined_when_no_single_one_is_enough():
    assert data_of(GRAPH, ["P(x,y)"], EFFECT, apart=APART, exclude=["experiment"]) == [["P(x,y,w)", "P(w|u)"]]
    two_proxies = data_of(GRAPH + "; u -> z; z -> x", ["P(x,y)"], EFFECT, exclude=["u", "experiment:x"])
    assert two_proxies == [["P(x,y,w,z)"]]


def test_variables_that_must_stay_apart_are_not_added_to_one_study():
    graph = "a -> x; a -> y; b -> x; b -> y; x -> y"
    assert data_of(graph, ["P(x,y)"], EFFECT)[0] == ["P(x,y,a,b)"]
    assert data_of(graph, ["P(x,y)"], EFFECT, apart={"a": "b"}) == [["P(x,y)", EFFECT]]


def test_an_experiment_intervenes_on_no_more_than_it_must():
    found = suggest("a -> y; b -> y; a <-> y", ["P(a,b,y)"], "P(y|do(a,b))")
    assert [each.additions[0].variables for each in found] == [("a",)]


def test_missing_values_can_be_filled_in():
    assert data_of("x -> y; y -> r", ["P(x,y*)"], EFFECT, missing={"r": "y"}, rules=[])[0] == ["P(x,y,r)"]


@pytest.mark.parametrize(
    ("family", "size", "count"), [("mixed", 4, 50), ("hidden", 4, 8), ("studies", 30, 18)]
)
def test_identify_confirms_each_suggestion_and_none_contains_another(family, size, count):
    checked = 0
    for drawn in generate(family, size, count):
        del drawn["id"]
        found = suggest(**drawn, rules=["invert", "proxy"], limit=3)
        order = [(bool(each.result.conditions), each.cost) for each in found]
        assert order == sorted(order)
        assert not any(parts_of(a.additions) < parts_of(b.additions) for a, b in permutations(found, 2))
        for suggestion in found:
            again = drawn | {"data": suggestion.data}
            result = identify(**again, rules=["invert", "proxy"])
            assert result.formula and result.status == suggestion.result.status
            assert size > 10 or formula_fault(problem_from_dict(again), result.formula) is None
            checked += 1
    assert checked >= 5


def test_a_large_study_that_lacks_two_confounders_gets_both():
    drawn = next(generate("proxied", 36))
    everything = ",".join(problem_from_dict(drawn).graph.names)
    data = [f"P({everything.replace('u1,', '').replace('u4,', '')})"]
    (found,) = suggest(drawn["graph"], data, drawn["query"], rules=[], limit=1)
    assert [addition.variables for addition in found.additions] == [("u1",), ("u4",)]


def test_the_list_says_if_nothing_is_needed_or_time_ran_out():
    needless = suggest(GRAPH, ["P(x,y,u)"], EFFECT)
    assert not needless and needless.complete and needless.result.formula
    cut = suggest(GRAPH, ["P(x,y)"], EFFECT, time_limit=1e-9)
    assert not cut.complete and "time limit" in cut.note


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"costs": {"experiments": 2}}, "did you mean 'experiment'"),
        ({"costs": {"measure": -1}}, "0 or more"),
        ({"costs": {"measure:U": 1}}, "did you mean 'u'"),
        ({"costs": [1]}, "expected a dict"),
        ({"exclude": ["q"]}, "unknown variable"),
        ({"exclude": [1]}, "expected a list"),
        ({"apart": {"u": ["q"]}}, "unknown variable"),
        ({"limit": 0}, "1 or more"),
    ],
)
def test_bad_input_is_explained(bad, message):
    with pytest.raises(InputError, match=message):
        suggest(GRAPH, ["P(x,y)"], EFFECT, **bad)


def run(*flags):
    return main(["suggest", "--graph", GRAPH, "--data", "P(x,y,w)", "--query", EFFECT, *flags])


def test_the_command_takes_costs_and_prints_json(capsys):
    assert run("--apart", "u: x, y", "--cost", "experiment:x=2, validation=4", "--format", "json") == 0
    printed = json.loads(capsys.readouterr().out)
    assert [(each["cost"], each["additions"][0]["study"]) for each in printed["suggestions"]] == [
        (2, EFFECT),
        (4, "P(w|u)"),
    ]
    assert printed["complete"] and printed["formula"] is None


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (["--exclude", "u,experiment"], 1),
        (["--cost", "measure"], 2),
        (["--apart", "u"], 2),
        (["--formulas"], 0),
    ],
)
def test_exit_status(flags, status):
    assert run(*flags) == status


@pytest.mark.parametrize(
    ("graph", "data", "query", "census"),
    [
        ("x -> y -> s", "P(x,y|s=1)", EFFECT, "P(y)"),
        ("a -> x -> y -> s; a -> y; a -> s", "P(a,x,y|s=1)", EFFECT, "P(a,y)"),
        ("t -> z -> y <- x", "P(y,z|do(x),t=1)", "P(y|do(x),t=0)", "P(z|t=0)"),
    ],
)
def test_an_outside_margin_undoes_selection(graph, data, query, census):
    assert data_of(graph, [data], query)[0] == [data, census]
    assert [data, census] not in data_of(graph, [data], query, exclude=["census"])


def test_a_wider_census_is_listed_if_it_needs_no_conditions():
    found = suggest("x -> y -> s; a -> s; b; a -> y; b -> y", ["P(a,b,x,y|s=1)"], EFFECT)
    statuses = {each.data[-1]: each.result.status for each in found}
    assert (statuses["P(y)"], statuses["P(a,y)"]) == ("identified-if", "identified")


def test_nobody_is_told_to_randomise_a_population():
    found = str(suggest("t -> age -> y; x -> y", ["P(y,age|do(x),t=1)"], "P(y|do(x),t=0)"))
    assert "P(age|t=0)" in found and "experiment on x" in found and "experiment on t" not in found


def test_a_suggestion_shows_its_conditions():
    assert "provided that P2(W|U) has rank" in str(suggest(GRAPH, ["P(x,y,w)"], EFFECT)[-1])


@pytest.mark.parametrize(("hidden", "is_listed"), [("ab", True), ("abc", False)])
def test_one_proxy_for_many_hidden_variables_is_not_suggested(hidden, is_listed):
    graph = "; ".join(["x -> y", *(f"{name} -> {end}" for name in hidden for end in "xyw")])
    found = suggest(graph, ["P(x,y,w)"], EFFECT, exclude=["measure"])
    assert any(each.additions[0].kind == "validation" for each in found) == is_listed
