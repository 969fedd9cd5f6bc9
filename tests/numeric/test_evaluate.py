"""Formulas built by hand, evaluated in models built by hand."""

import numpy as np
import pytest

from idme_asp import EvaluationError, Formula, InputError, RankError, Table
from idme_asp.expression.tree import (
    AnyValue,
    Equation,
    ErrorRates,
    Probability,
    Product,
    Quotient,
    Solution,
    Solve,
    Sum,
    Unknown,
)
from idme_asp.problem.distribution import parse_distribution


def p(source, outcomes, conditions=(), pins=()):
    return Probability(source, tuple(outcomes), tuple(conditions), (), pins)


def formula(query, expression, *data, states=None, missing=None):
    sources = tuple(map(parse_distribution, data))
    return Formula(parse_distribution(query), expression, sources, states or {}, missing or {})


def conditionals(seed, *shapes):
    rng = np.random.default_rng(seed)
    return [rng.dirichlet(np.ones(shape[-1]), shape[:-1]) for shape in shapes]


ADJUSTED = Sum(("z",), Product((p(0, "y", "xz"), p(0, "z"))))
BACK_DOOR = formula("P(y|do(x))", ADJUSTED, "P(x,y,z)", "P(q)")
CORRECTED = formula("P(u)", Solve(None, p(1, "w", "u"), p(0, "w"), ("w",), ("u",), ("u",)), "P(w)", "P(w|u)")
RATES = [[0.9, 0.1], [0.2, 0.8]]


def test_a_chain_of_200_factors_is_contracted():
    names = [f"v{i}" for i in range(201)]
    steps = conditionals(0, *[(2, 2)] * 200)
    data = [f"P({b}|{a})" for a, b in zip(names, names[1:], strict=False)]
    factors = tuple(p(i, [names[i + 1]], [names[i]]) for i in range(200))
    chain = formula("P(v200|v0)", Sum(tuple(names[1:-1]), Product(factors)), *data)
    answer = chain.evaluate({data[i]: Table(names[i : i + 2], steps[i]) for i in range(200)})
    assert answer.along(["v0", "v200"]) == pytest.approx(np.linalg.multi_dot(steps))


@pytest.mark.parametrize("weakness", [0, 1e-15, 1e-13, 3e-11, 1e-10, 1e-8, 1e-4, 1])
def test_a_product_without_a_link_is_accurate_at_any_rank(weakness):
    a_x, b_a, y_b = conditionals(1, (2, 3), (3, 4), (4, 2))
    b_a = weakness * b_a + (1 - weakness) * b_a[0]
    solved = Solve(p(0, "y", "a"), p(1, "b", "a"), p(2, "b", "x"), ("b",), ("a",), ())
    tables = {
        "P(y|a)": Table(["a", "y"], b_a @ y_b),
        "P(b|a)": Table(["a", "b"], b_a),
        "P(b|x)": Table(["x", "b"], a_x @ b_a),
    }
    answer = formula("P(y|x)", solved, *tables).evaluate(tables)
    assert answer.along(["x", "y"]) == pytest.approx(a_x @ b_a @ y_b, abs=1e-9)


def test_states_are_matched_by_label():
    answer = CORRECTED.evaluate(
        {
            "P(w)": Table(["w"], [0.31, 0.69], {"w": ["pos", "neg"]}),
            "P(w|u)": Table(["u", "w"], RATES, {"w": ["neg", "pos"], "u": ["well", "ill"]}),
        }
    )
    assert dict(zip(answer.labels["u"], answer.values, strict=True)) == pytest.approx(
        {"well": 0.7, "ill": 0.3}
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (None, r"needs a table under the key 'P\(w\)'"),
        ([0.5, 0.5], "needs a Table"),
        (Table(["u"], [0.5, 0.5]), r"needs \['w'\]"),
        (Table(["w"], [0.5, 0.3, 0.2]), "2 states in .* but 3"),
        (Table(["w"], [1.5, -0.5]), "negative"),
        (Table(["w"], [0.5, 0.4]), "add up to 0.9"),
        (Table(["w"], [0.5, np.nan]), "add up to 0.5"),
        (Table(["w"], [0.5, 0.5], {"w": ["no", "yes"]}), "labels of 'w' do not match"),
    ],
)
def test_bad_tables_are_named(table, message):
    with pytest.raises(InputError, match=message):
        CORRECTED.evaluate({"P(w)": table, "P(w|u)": Table(["u", "w"], RATES, {"w": ["neg", "pos"]})})


def test_a_failed_rank_condition_names_the_matrix():
    tables = {"P(w)": Table(["w"], [0.3, 0.7]), "P(w|u)": Table(["u", "w"], [[0.3, 0.7]] * 2)}
    with pytest.raises(RankError) as caught:
        CORRECTED.evaluate(tables)
    assert CORRECTED.describe(CORRECTED.expression) in str(caught.value)


def test_under_any_value_one_matrix_of_full_rank_is_enough():
    rates = np.array([[[0.3, 0.7]] * 2, RATES])
    solved = Solve(None, p(1, "w", "uc"), p(0, "w", "c"), ("w",), ("u",), ("u",))
    tables = {"P(w|c)": Table(["c", "w"], [0.7, 0.3] @ rates), "P(w|u,c)": Table(["c", "u", "w"], rates)}
    assert formula("P(u)", AnyValue(("c",), solved), *tables).evaluate(tables).values == pytest.approx(
        [0.7, 0.3]
    )
    with pytest.raises(RankError, match="at c=0"):
        formula("P(u|c)", solved, *tables).evaluate(tables)


def test_only_a_stratum_that_matters_is_blamed():
    joint = np.ones((2, 2, 3))
    joint[..., 0] = 0
    assert BACK_DOOR.evaluate({"P(x,y,z)": Table(["x", "y", "z"], joint / 8)}).values == pytest.approx(0.5)
    joint[1, :, 2] = 0
    with pytest.raises(EvaluationError, match="stratum x=1, z=2 is empty"):
        BACK_DOOR.evaluate({"P(x,y,z)": Table(["x", "y", "z"], joint / 6)})


def test_an_infinite_weight_on_an_empty_stratum_is_not_zero():
    weighted = Sum(("z",), Product((p(0, "xyz"), Quotient(p(0, "z"), p(0, "xz")))))
    joint = np.ones((2, 2, 2))
    joint[1, :, 0] = 0
    with pytest.raises(EvaluationError, match="zero in the stratum x=1, z=0"):
        formula("P(y|do(x))", weighted, "P(x,y,z)").evaluate({"P(x,y,z)": Table(["x", "y", "z"], joint / 6)})


def test_recorded_values_stand_for_the_variable():
    joint = np.array([[0.1, 0.2], [0.3, 0.1], [0.2, 0.1]])
    complete = p(0, "y", "xr", (("r", "1"),))
    answer = formula("P(y|x)", complete, "P(x*,y)", missing={"r": "x"}).evaluate(
        {"P(x*,y)": Table(["x*", "y"], joint)}
    )
    assert answer.along(["x", "y"]) == pytest.approx(np.array([[1 / 3, 2 / 3], [3 / 4, 1 / 4]]))


def test_three_views_give_the_error_rates():
    u, a_u, b_u, c_u = conditionals(2, (3,), (3, 4), (3, 3), (3, 2))
    rates = ErrorRates(p(0, "ac", "b"), p(0, "a", "b"), ("a",), ("b",), ("u",))
    views = formula("P(a|u)", rates, "P(a,b,c)", states={"u": 3})

    def tables(probe):
        return {"P(a,b,c)": Table(["a", "b", "c"], np.einsum("u,ua,ub,uc->abc", u, a_u, b_u, probe))}

    found = views.evaluate(tables(c_u)).along(["u", "a"])
    assert found[found[:, 0].argsort()] == pytest.approx(a_u[a_u[:, 0].argsort()])
    with pytest.raises(RankError, match="eigenvalues"):
        views.evaluate(tables(c_u[[0, 0, 1]]))


@pytest.mark.parametrize("nullity", [0, None])
def test_a_linear_system_gives_its_target(nullity):
    unknown = Unknown(("u",))
    equation = Equation(Sum(("u",), Product((p(1, "w", "u"), unknown))), p(0, "w"))
    system = formula("P(u)", Solution(unknown, (equation,), unknown, nullity), "P(w)", "P(w|u)")
    tables = {"P(w)": Table(["w"], [0.69, 0.31]), "P(w|u)": Table(["u", "w"], RATES)}
    assert system.evaluate(tables).values == pytest.approx([0.7, 0.3])
    with pytest.raises(RankError):
        system.evaluate(tables | {"P(w|u)": Table(["u", "w"], [[0.69, 0.31]] * 2)})


def test_binary_proxies_cannot_stand_for_two_undeclared_confounders():
    solved = Solve(p(0, "y", "zx"), p(0, "w", "zx"), p(0, "w"), ("w",), ("z",), ("u", "v"))
    proximal = formula("P(y|do(x))", solved, "P(x,y,z,w)")

    def tables(states):
        (joint,) = conditionals(3, (4 * states**2,))
        return {"P(x,y,z,w)": Table(["x", "y", "z", "w"], joint.reshape(2, 2, states, states))}

    with pytest.raises(RankError, match="is at most 2, .* states of u, v: at least 4"):
        proximal.evaluate(tables(2))
    assert np.isfinite(proximal.evaluate(tables(4)).values).all()
    assert "(not declared)" in str(proximal.conditions[0])
