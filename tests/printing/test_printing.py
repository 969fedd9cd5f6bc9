from dataclasses import replace
from itertools import pairwise

import pytest
from formula_samples import (
    CHAIN,
    FRONT_DOOR,
    MISSING,
    NAPKIN,
    ONE_PROXY,
    PROXIES,
    arbitrary_tables,
    formula_for,
    leaf,
    listed_results,
    tangled_formula,
    with_eigenvectors,
    with_linear_system,
)
from printed_reader import assert_text_means_value, assert_text_means_value_in_a_model

from idme_asp import EvaluationError, Formula, identify
from idme_asp.expression import tree
from idme_asp.printing.wrapping import wrapped
from idme_asp.problem.distribution import Distribution, parse_distribution
from idme_asp.problem.problem import make_problem


def test_the_text_of_every_listed_formula_means_what_evaluate_computes():
    checked = []
    for result in listed_results(60):
        if any(isinstance(node, tree.Proportion) for node in tree.walk(result.formula.expression)):
            continue  # the reader solves only linear equations
        try:
            assert_text_means_value_in_a_model(result.problem, result.formula)
            checked.append(str(result.formula))
        except EvaluationError:
            assert result.conditions  # two states each may be too few
    assert len(checked) > 90
    assert all(any(mark in text for text in checked) for mark in ("^+", "]_{U=u", "]_{U=1", "*", "P2(", "'"))


@pytest.mark.parametrize("names", [("a", "b", "c", "d"), ("X", "x", "größe", 'my "b", c')])
def test_the_text_of_tangled_formulas_means_what_evaluate_computes(names):
    sizes, texts = dict(zip(names, (2, 3, 2, 2), strict=True)), []
    for seed in range(60):
        formula = tangled_formula(seed, names, steps=2 + seed % 10)
        assert_text_means_value(formula, arbitrary_tables(formula, sizes, seed)[1], sizes)
        texts.append(str(formula))
    assert all(any(mark in text for text in texts) for mark in ("f3(", "×", "''", "_{any", "=1"))


@pytest.mark.parametrize("sample", [with_eigenvectors, with_linear_system])
def test_the_text_of_eigenvectors_and_systems_means_what_evaluate_computes(sample):
    assert_text_means_value_in_a_model(*sample())


@pytest.mark.parametrize(
    ("problem", "text"),
    [
        (PROXIES, "P(y|do(x)) = P(y|Z,x) P(W|Z,x)^+ P(W)"),
        (FRONT_DOOR, "P(y|do(x)) = Σ_m P(m|x) Σ_{x'} P(y|x',m) P(x')"),
        (NAPKIN, ", for any value of z"),
        (CHAIN, "P3(y|A) P2(B|A)^+ P1(B|x)\nwhere\n  P1 is from P(x,b)\n"),
        (MISSING, "x* is read at the value of x"),
    ],
)
def test_known_formulas_read_as_they_are_usually_printed(problem, text):
    assert text in str(identify(**problem).formula)


def test_indices_are_marked_where_capitals_would_be_ambiguous():
    capitals = {key: str(value).upper().replace("DO(", "do(").strip("[']") for key, value in PROXIES.items()}
    result = identify(capitals["graph"], [capitals["data"]], capitals["query"])
    assert str(result.formula) == "P(Y|do(X)) = P(Y|<Z>,X) P(<W>|<Z>,X)^+ P(<W>)"


def test_print_size_follows_the_distinct_parts_at_any_depth():
    problem = make_problem("x -> y", ["P(x,y)"], "P(x,y)")
    shared = chain = leaf("P(y|x)")
    for _ in range(1500):
        shared = tree.Product((tree.Sum(("x",), tree.Product((shared, leaf("P(x)")))), shared))
        chain = tree.Quotient(leaf("P(x)"), chain)
    for expression in shared, chain:
        formula = formula_for(problem, expression)
        assert len(str(formula)) < 100 * 1500
        assert max(map(len, formula.to_latex().splitlines())) < 400


def sentences(problem):
    return [str(condition) for condition in identify(**problem).conditions]


def test_a_condition_states_the_rank_and_the_declared_states_of_a_hidden_link():
    declared = PROXIES | {"states": {"u": 2, "w": 3, "z": 2}}
    assert sentences(declared) == ["P(W|Z,x) has rank 2 at each value of x; the hidden u has 2 states"]
    assert identify(**declared).conditions[0].rank == 2


def test_a_condition_says_how_many_states_are_needed_and_assumed():
    (sentence,) = sentences(PROXIES)
    assert "w has at least |u| states; z has at least |u| states" in sentence
    assert "the hidden u has as many states as the smaller side of the matrix" in sentence


def test_a_matrix_that_is_inverted_three_times_has_one_condition():
    (sentence,) = sentences(ONE_PROXY)
    assert sentence.startswith("P2(W|U) has rank |u|") and "hidden" not in sentence


def test_one_value_is_enough_only_if_every_use_is_under_any_value():
    problem = make_problem(**PROXIES, states={"u": 2, "w": 2, "z": 2})
    product = tree.Solve(leaf("P(y|z,x)"), leaf("P(w|z,x)"), leaf("P(w)"), ("w",), ("z",), ("u",))
    anywhere = tree.AnyValue(("x",), product)
    for expression, place in [
        (anywhere, "one value of x"),
        (tree.Product((anywhere, product)), "each value of x"),
        (tree.AnyValue(("x",), tree.Product((tree.Sum(("x",), product), leaf("P(x)")))), "each value of x"),
    ]:
        (condition,) = formula_for(problem, expression).conditions
        assert f"rank 2 at {place};" in str(condition)


def test_eigenvectors_and_systems_state_their_conditions():
    eigenvalues, _ = with_eigenvectors()[1].conditions
    assert "P(W,y|Z,x) P(W|Z,x)^+ tell any two states of u apart" in str(eigenvalues)
    formula = with_linear_system()[1]
    assert [str(condition) for condition in formula.conditions] == ["the equations for T1 have rank 6"]
    assert formula.describe(formula.expression) == "the system of equations for T1"


def test_there_are_conditions_exactly_when_the_status_says_so():
    for result in listed_results(60):
        assert bool(result.conditions) == (result.status == "identified-if")
        assert result.to_dict()["conditions"] == [str(condition) for condition in result.conditions]
        assert ("provided that" in str(result)) == bool(result.conditions)


def test_undeclared_states_have_their_caveat_even_if_another_source_names_the_link():
    formula = identify(**PROXIES).formula
    formula = replace(formula, sources=(*formula.sources, parse_distribution("P(w|u)")))
    assert "u has as many states as the smaller side of the matrix (not declared)" in str(
        formula.conditions[0]
    )


def with_covariates(problem, covariates, effects):
    graph = problem["graph"] + "".join(f"; {name} -> {effect}" for name in covariates for effect in effects)
    return identify(
        graph, [problem["data"][0][:-1] + "".join(f",{name}" for name in covariates) + ")"], "P(y|do(x))"
    )


def test_a_long_list_of_covariates_gets_one_symbol():
    result = with_covariates(PROXIES, [f"c{number}" for number in range(47)], "xywz")
    first, _, second, *_ = str(result.formula).splitlines()
    assert first == "P(y|do(x)) = Σ_c P(c) [P(y|Z,c,x) P(W|Z,c,x)^+ P(W|c)]"
    assert second.startswith("  c stands for c0, c1, ") and str(result.formula).endswith(", c46")
    assert "at each value of x,c;" in str(result.conditions[0])


def test_bundles_mean_what_their_lists_do():
    result = with_covariates(FRONT_DOOR, ["smoking", "income", "region", "c"], "xmy")
    assert "  l stands for smoking, income, region, c" in str(result.formula)
    assert_text_means_value_in_a_model(result.problem, result.formula)
    bundled = 0
    for seed in range(12):
        formula = widened(tangled_formula(seed, ("a", "b", "d"), steps=4), "b", COVARIATES)
        sizes = dict.fromkeys(COVARIATES, 1) | dict.fromkeys(["a", "d", "smoking", "region"], 2)
        assert_text_means_value(formula, arbitrary_tables(formula, sizes, seed)[1], sizes)
        bundled += "stands for" in str(formula)
    assert bundled > 5


COVARIATES = ("smoking", "income", "region", "education")


def widened(formula, name, names):
    """The formula with several variables in the place of one."""

    def spread(value):
        if isinstance(value, tree.Expression):
            return type(value)(*map(spread, value.arguments))
        if not isinstance(value, tuple):
            return value
        items = [
            names
            if item == name
            else [(each, "0") for each in names]
            if item == (name, "1")
            else [spread(item)]
            for item in value
        ]
        return tuple(each for item in items for each in item)

    query, *sources = (Distribution(*spread(each[:3])) for each in (formula.query, *formula.sources))
    sources = tuple(source._replace(text=str(source)) for source in sources)
    return Formula(query, spread(formula.expression), sources, {}, {})


def test_wrapping_keeps_quoted_names_whole_and_loses_nothing():
    line = " ".join(f'P("a b, c{number}"|{"x," * number}y)' for number in range(80))
    rows = wrapped(line).splitlines()
    assert all(len(row) <= 100 and row.count('"') % 2 == 0 for row in rows)
    assert "".join(rows).replace(" ", "") == line.replace(" ", "")
    assert wrapped("x" * 300) == "x" * 300


def test_margins_of_a_long_part_name_only_what_they_keep():
    names = tuple(f"v{number}" for number in range(30))
    chain = tree.Product(tuple(leaf(f"P({effect}|{cause})") for cause, effect in pairwise(names)))
    ratio = tree.Quotient(tree.Sum(names[2:], chain), tree.Sum(names[1:], chain))
    formula = Formula(parse_distribution("P(v1|v0)"), ratio, (Distribution(names),), {}, {})
    lines = str(formula).splitlines()
    assert lines[0] == "P(v1|v0) = [Σ_… f1(v1,v0,…)] / [Σ_… f1(v0,…)]"
    assert lines[-1] == "  … stands for the arguments that are not shown"
