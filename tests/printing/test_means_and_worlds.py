"""Means, continuous variables and counterfactual formulas, in print, in numbers, in sympy and in JSON."""

import json
from dataclasses import replace

import numpy as np
import pytest
import sympy
from formula_samples import (
    FRONT_DOOR,
    ONE_PROXY,
    PROXIES,
    arbitrary_tables,
    leaf,
    listed_results,
    tangled_formula,
)
from printed_reader import assert_text_means_value, assert_text_means_value_in_a_model

from idme_asp import EvaluationError, Formula, InputError, RankError, Table, identify
from idme_asp.expression import tree
from idme_asp.expression.restriction import restricted
from idme_asp.problem.distribution import parse_distribution

BACK_DOOR = {"graph": "z -> x; z -> y; x -> y", "data": ["P(z,x,y)"]}
JOINT = [[[0.3, 0.1], [0.05, 0.05]], [[0.05, 0.05], [0.1, 0.3]]]


def mean_formula(problem, **changes):
    return identify(**problem | {"query": "E[y|do(x)]"} | changes).formula


def as_mean(formula):
    outcome, *others = formula.query.outcomes
    query = formula.query._replace(
        outcomes=(outcome,), conditions=(*others, *formula.query.conditions), mean=True
    )
    return replace(formula, query=query)


@pytest.mark.parametrize(
    ("problem", "text"),
    [
        (BACK_DOOR, "E[y|do(x)] = Σ_z E[y|x,z] P(z)"),
        (FRONT_DOOR, "E[y|do(x)] = Σ_m P(m|x) Σ_{x'} E[y|x',m] P(x')"),
        (PROXIES, "E[y|do(x)] = E[y|Z,x] P(W|Z,x)^+ P(W)"),
        (ONE_PROXY, " = E1[y|x,w] P1(w|x)\n  E1 and P1 are from P(x,y,w)"),
    ],
)
def test_means_read_as_users_write_them(problem, text):
    assert text in str(mean_formula(problem))


def test_a_mean_averages_the_labels_or_else_the_state_numbers():
    formula = mean_formula(BACK_DOOR)

    def mean(labels):
        return formula.evaluate({"P(z,x,y)": Table(["z", "x", "y"], JOINT, labels)})

    assert mean({}).variables == ("x",) and mean({}).values == pytest.approx([0.375, 0.625])
    assert mean({"y": [10, -2.5]}).values == pytest.approx(10 - 12.5 * np.array([0.375, 0.625]))
    assert formula.to_sympy({"P(z,x,y)": JOINT}).subs(sympy.Symbol("x"), 1).doit() == sympy.Rational(5, 8)
    with pytest.raises(InputError, match="a mean needs numbers as the labels of 'y'"):
        mean({"y": ["well", "ill"]})


def test_the_text_of_a_mean_means_what_evaluate_computes():
    texts, sizes = [], {"a": 3, "b": 2, "c": 2, "d": 2}
    for seed in range(60):
        formula = as_mean(tangled_formula(seed, tuple(sizes), steps=1 + seed % 5))
        assert_text_means_value(formula, arbitrary_tables(formula, sizes, seed)[1], sizes)
        texts.append(str(formula))
    assert all(any(mark in text for text in texts) for mark in ("E1[a|", "Σ_a a ", "^+"))
    for result in listed_results(10):
        if result.formula.query.outcomes[0] in result.formula.query.axes:
            try:
                assert_text_means_value_in_a_model(result.problem, as_mean(result.formula))
            except EvaluationError:
                assert result.conditions


def test_a_continuous_link_needs_complete_proxies_and_has_no_tables():
    formula = replace(mean_formula(PROXIES), continuous=frozenset("uwy"))
    (sentence,) = map(str, formula.conditions)
    assert "w is complete for the continuous u at each value of x" in sentence
    assert "z must be continuous too" in sentence and "w must" not in sentence
    assert "states" not in sentence and "rank" not in sentence
    with pytest.raises(RankError, match="u is continuous"):
        formula.evaluate(arbitrary_tables(formula, dict.fromkeys("xyzw", 2), 0)[1])


def test_continuous_proxies_of_a_discrete_link_need_no_count_of_states():
    formula = replace(mean_formula(PROXIES, states={"u": 3}), continuous=frozenset("wz"))
    assert str(formula.conditions[0]) == "P(W|Z,x) has rank 3 at each value of x; the hidden u has 3 states"


def second_value(node):
    return tree.Renamed((("x'", "x"),), node)


def counterfactual(query, expression):
    return Formula(parse_distribution(query), expression, (parse_distribution("P(c,x,y)"),), {}, {})


TREATED = tree.Sum(("c",), tree.Product((leaf("P(y|c,x)"), second_value(leaf("P(c|x)")))))
UNTREATED = tree.Quotient(
    tree.Addition((tree.Sum(("c",), tree.Product((leaf("P(y|c,x=1)"), leaf("P(c)")))),), (leaf("P(y,x=1)"),)),
    leaf("P(x=0)"),
)
AGREEING = tree.Indicator("x", ("x", "x'"), None)
INNER_COPY = tree.Sum(("x",), tree.Product((leaf("P(y|x)"), AGREEING, tree.Indicator("x", ("x",), "1"))))
COUNTERFACTUALS = {
    "P(y[x]|x') = Σ_c P(y|c,x) P(c|x')": counterfactual("P(y[x]|x)", TREATED),
    "E[y[x]|x=1] = Σ_c E[y|x,c] P(c|x=1)": counterfactual("E[y[x]|x=1]", restricted(TREATED, {"x'": "1"})),
    "E[y[x=1]|x=0] = [[Σ_c E[y|x=1,c] P(c)] - E[y|x=1] P(x=1)] / P(x=0)": counterfactual(
        "E[y[x=1]|x=0]", UNTREATED
    ),
    "P(y[x]|x') = Σ_{x''} P(y|x'') I(x''=x') I(x''=1)": counterfactual("P(y[x]|x)", INNER_COPY),
    "P(y[x]|x') = P(y|x') I(x=x')": counterfactual(
        "P(y[x]|x)", tree.Product((second_value(leaf("P(y|x)")), AGREEING))
    ),
    "P(y[x=1,c[x=0]]=1) = 0": counterfactual("P(y[x=1,c[x=0]]=1)", tree.ZERO),
    "P(x[x=1]=1) = 1": counterfactual("P(x[x=1]=1)", tree.ONE),
}


@pytest.mark.parametrize("text", COUNTERFACTUALS)
def test_counterfactual_formulas_print_evaluate_and_export_alike(text):
    formula, sizes = COUNTERFACTUALS[text], {"c": 2, "x": 3, "y": 3}
    exact, tables = arbitrary_tables(formula, sizes, 0)
    assert str(formula) == text
    assert_text_means_value(formula, tables, sizes)
    assert Formula.from_json(formula.to_json()) == formula
    answer = formula.evaluate(tables)
    value = formula.to_sympy(exact).subs({sympy.Symbol(name): 1 for name in answer.variables}).doit()
    assert float(value) == pytest.approx(answer.values[(1,) * len(answer.variables)])


def test_latex_writes_worlds_as_subscripts():
    assert COUNTERFACTUALS["P(y[x=1,c[x=0]]=1) = 0"].to_latex() == "P({y}_{x=1,{c}_{x=0}}=1) = 0"


def test_pins_decide_indicators():
    assert restricted(AGREEING, {"x": "0", "x'": "1"}) is tree.ZERO
    assert restricted(AGREEING, {"x": "1", "x'": "1"}) is tree.ONE
    assert restricted(AGREEING, {"x": "1"}) is tree.Indicator("x", ("x'",), "1")


def test_a_setting_must_name_a_state_even_if_the_formula_lacks_it():
    formula = counterfactual("P(y[x=no])", leaf("P(y)"))
    with pytest.raises(InputError, match="x=no names no state"):
        formula.evaluate(arbitrary_tables(formula, dict.fromkeys("cxy", 2), 0)[1])


def test_only_what_version_1_cannot_say_is_written_as_version_2():
    plain = identify(**PROXIES).formula
    for formula, version in (plain, 1), (as_mean(plain), 2), (replace(plain, continuous=frozenset("y")), 2):
        assert json.loads(formula.to_json())["version"] == version
        assert Formula.from_json(formula.to_json()) == formula


@pytest.mark.parametrize("change", [{"mean": "yes"}, {"counterfactual": "P(y[c])"}, {"counterfactual": "P("}])
def test_a_damaged_query_of_version_2_is_refused(change):
    document = json.loads(counterfactual("P(y[x]|x)", TREATED).to_json())
    document["query"] |= change
    with pytest.raises(InputError, match=f"as '{next(iter(change))}'"):
        Formula.from_json(json.dumps(document))
