"""Refusals and conditions in plain words: each kind by name, and their truth on random problems."""

import re

import pytest

from idme_asp import identify
from idme_asp.experiments.families import generate
from idme_asp.identification import solve
from idme_asp.problem.files import problem_from_dict
from idme_asp.result import Result, Status

EFFECT = "P(y|do(x))"
HIDDEN = "u -> x; u -> y; x -> y"
SMALL_PROXY = {"states": {"u": 3, "w": 2, "x": 2, "y": 2}}


@pytest.mark.parametrize(
    ("graph", "data", "options", "cause", "step"),
    [
        ("x -> y; x <-> y", ["P(x,y)"], {}, "the path x <-> y is open", "common causes of x and y"),
        (HIDDEN, ["P(x,y)"], {}, "not measured: the path x <- u -> y is open", "Measure u"),
        (HIDDEN, ["P(x,y)", "P(u)"], {}, "P(x,y) lacks u", "Measure u in the same people"),
        (HIDDEN + "; z -> x", ["P(z,x,y)"], {}, "x <- u -> y", "With z as an instrument"),
        (HIDDEN + "; u -> w", ["P(x,y,w)"], {}, "w is a proxy of u", "P(w|u)"),
        (HIDDEN + "; u -> w", ["P(x,y,w)", "P(w|u)"], SMALL_PROXY, "cannot tell the 3 states", "Measure u"),
        ("x -> m -> y; x <-> m", ["P(x,m,y)"], {}, "m, which is a cause of y", "common causes of x and m"),
        ("z -> x -> y; x <-> z; z <-> y", ["P(x,y,z)"], {}, "z opens the path x <-> z <-> y", "common"),
        ("x -> y -> s", ["P(x,y|s=1)"], {}, "the path y -> s is open", "Add data on y"),
        ("c -> x -> y; c -> y; c -> s", ["P(c,x,y|s=1)"], {}, "y <- c -> s", "Add data on c"),
        ("x -> z -> y; x -> y", ["P(x,z)", "P(z,y)"], {}, "measures x and y together", "the same people"),
        ("x -> y; x -> w", ["P(w,y)"], {}, "No source measures x", "P(w|x)"),
        ("z -> x -> y; z -> y", ["P(y|x,z)"], {}, "how z is distributed", "z is sampled"),
        (
            "x -> y -> r; x -> r",
            ["P(x,y*,r)"],
            {"missing": {"r": "y"}},
            "own value, by the path y -> r",
            "Follow",
        ),
        ("x -> m -> y", ["P(y|do(x,m))"], {}, "sets m by experiment", "without setting m"),
        ("x -> y", ["P(y|do(x=1))"], {}, "the other values of x", "ask about x=1 alone"),
    ],
)
def test_a_refusal_starts_with_its_cause_and_gives_a_next_step(graph, data, options, cause, step):
    result = identify(graph, data, EFFECT, **options)
    assert cause in result.cause and step in " ".join(result.next_steps)
    assert " ".join(str(result).split()).startswith(f"{result.status}: {result.cause}")
    assert not re.search("c-factor|hedge|Jacobian", str(result))
    assert result.explain().split() == result.reason.split() and result.to_dict()["cause"] == result.cause


def test_a_search_that_was_ended_early_says_so_and_claims_no_proof():
    problem = identify(HIDDEN, ["P(x,y)"], EFFECT).problem
    late = Result(problem, Status.TIMEOUT, reason="The time limit of 1 s ended the search.")
    assert late.cause == late.reason and "--time-limit" in str(late)
    cut = Result(problem, Status.NOT_FOUND, reason="The search found no formula.", was_cut=True)
    assert "does not prove" in str(cut) and "--effort" in cut.next_steps[0]


def test_assumptions_come_before_the_formula():
    result = identify(HIDDEN + "; u -> w; u -> z", ["P(x,y,w,z)"], EFFECT, states={"u": 2})
    assert str(result).splitlines()[:4] == [
        "identified-if",
        "You have to assume that",
        "  - the unmeasured u has exactly 2 states",
        "  - w and z each say enough about u to tell all its states apart",
    ]


def test_names_stay_text_in_a_notebook():
    name = '"<b>$u*_"'
    graph = f"{name} -> x; {name} -> y; x -> y; {name} -> w; {name} -> z"
    words = identify(graph, ["P(x,y,w,z)"], EFFECT)._repr_markdown_().split("$$")[0]
    assert "assume" in words and not set("<>$_") & set(words)


@pytest.mark.parametrize("family", ["sources", "hidden", "mixed", "classic", "studies", "pieces"])
def test_on_random_problems_each_refusal_has_a_plain_cause_whose_paths_exist(family):
    refusals = 0
    for keys in generate(family, 6, 60, seed=3):
        result = solve(problem := problem_from_dict(keys), rules=[])
        if result.formula:
            continue
        refusals += 1
        assert result.cause != result.reason, keys
        assert not re.search(r"  | \.| ,", " ".join([result.cause, *result.next_steps])), keys
        assert max(map(len, str(result).splitlines())) <= 100
        edges = {*str(problem.graph).split("; ")}
        for left, arrow, right in re.findall(r"(\w+) (<->|->|<-) (?=(\w+))", result.cause):
            assert {f"{left} {arrow} {right}", f"{right} {'->' if arrow == '<-' else '<->'} {left}"} & edges
    assert refusals
