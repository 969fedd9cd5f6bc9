"""The Jacobian test agrees with known results, and with derivatives of explicit models."""

import pytest

import idme_asp
from idme_asp.experiments.families import generate
from idme_asp.models.random import RandomModel
from idme_asp.problem.files import problem_from_dict
from idme_asp.refutation.fitting import Fitting
from idme_asp.refutation.jacobian import jacobian_verdict

EFFECT = "P(y|do(x))"
ONE_PROXY = "u -> x; u -> y; x -> y; u -> w"
NAPKIN = "w -> z; z -> x; x -> y; w <-> x; w <-> y"
MISSING = {"missing": {"r": "x"}}

CASES = {
    "bow": ("x -> y; x <-> y", ["P(x,y)"], EFFECT, {}, False),
    "instrument": ("z -> x; x -> y; x <-> y", ["P(z,x,y)"], EFFECT, {}, False),
    "front door": ("x -> m; m -> y; x <-> y", ["P(x,m,y)"], EFFECT, {"states": {"m": 3}}, True),
    "napkin": (NAPKIN, ["P(w,z,x,y)"], EFFECT, {}, True),
    "napkin without w": (NAPKIN, ["P(z,x,y)"], EFFECT, {}, False),
    "chain of pairs": ("x -> a; a -> b; b -> y", ["P(x,b)", "P(a,b)", "P(a,y)"], EFFECT, {}, True),
    "two conditionals": ("x -> y", ["P(x|y)", "P(y|x)"], "P(x)", {}, True),
    "proxy": (ONE_PROXY, ["P(x,y,w)", "P(w|u)"], EFFECT, {}, True),
    "proxy alone": (ONE_PROXY, ["P(x,y,w)"], EFFECT, {}, False),
    "narrow proxy": (ONE_PROXY, ["P(x,y,w)", "P(w|u)"], EFFECT, {"states": {"u": 3}}, False),
    "selection on x": ("x -> y; x -> s", ["P(x,y|s=1)"], EFFECT, {}, True),
    "selection on y": ("x -> y; y -> s", ["P(x,y|s=1)"], EFFECT, {}, False),
    "the treated arm": ("x -> y", ["P(y|x=1)"], "P(y|do(x=1))", {}, True),
    "the other arm": ("x -> y", ["P(y|x=1)"], "P(y|do(x=0))", {}, False),
    "one of two outcomes": ("x -> y", ["P(y=1|x)"], EFFECT, {}, True),
    "one of three outcomes": ("x -> y", ["P(y=1|x)"], EFFECT, {"states": {"y": 3}}, False),
    "missing at random": ("y -> x; y -> r", ["P(x*,y,r)"], "P(x|y)", MISSING, True),
    "missing by its own value": ("x -> r", ["P(x*)"], "P(x)", MISSING, False),
    "missing, with a shadow": ("x -> r; x -> y", ["P(x*,y)"], "P(x)", MISSING, True),
}


@pytest.mark.parametrize("name", CASES)
def test_known_results(name):
    graph, data, query, declared, possible = CASES[name]
    assert idme_asp.jacobian_test(graph, data, query, **declared).allows_formula == possible


def test_the_verdict_matches_numeric_derivatives_of_a_model_with_explicit_confounders():
    verdicts, numeric = [], []
    for keys in generate("mixed", 3, 150):
        problem = problem_from_dict(keys)
        verdicts.append(jacobian_verdict(problem).allows_formula)
        models = (RandomModel(problem, seed, confounder_states=6) for seed in range(3))
        numeric.append(any(Fitting(m, list(m.mechanisms)).loose_direction() is None for m in models))
    assert verdicts == numeric
    assert 30 < sum(verdicts) < 120


def test_undeclared_states_weaken_the_claim():
    bow = ("x -> y; x <-> y", ["P(x,y)"], EFFECT)
    declared, assumed = (idme_asp.jacobian_test(*bow, states) for states in ({"x": 2, "y": 2}, {"x": 2}))
    assert declared.proves_no_formula and "with the declared states" in declared.reason
    assert not assumed.allows_formula and not assumed.proves_no_formula
    assert "2 states for y" in assumed.reason and "may still exist" in assumed.reason


def test_a_selection_node_needs_no_declared_states():
    graph, states = "x -> y -> s", {"x": 2, "y": 2}
    assert idme_asp.jacobian_test(graph, ["P(x,y|s=1)"], EFFECT, states).proves_no_formula
    assert idme_asp.jacobian_test(graph, ["P(x,y|s=1)", "P(s)"], EFFECT, states).undeclared == {"s": 2}


def test_variables_that_cannot_matter_do_not_count_towards_the_limit():
    effects = [f"e{number}" for number in range(50)]
    graph = "x -> y; x <-> y; " + "; ".join(f"y -> {name}" for name in effects)
    assert not idme_asp.jacobian_test(graph, [f"P(x,y,{','.join(effects)})"], EFFECT).allows_formula


@pytest.mark.parametrize("causes, states", [(30, 2), (2, 900)])
def test_a_problem_past_the_limit_is_refused(causes, states):
    names = [f"c{number}" for number in range(causes)]
    graph = "; ".join(f"{name} -> y; {name} -> x" for name in names)
    with pytest.raises(idme_asp.InputError, match="too large"):
        idme_asp.jacobian_test(graph, ["P(x,y)"], "P(y|x)", dict.fromkeys(names, states))
