"""Random models give true tables, and the numeric check tells right formulas from wrong ones."""

from dataclasses import replace

import numpy as np
import pytest

from idme_asp.expression.tree import Probability, Product, Solve, Sum
from idme_asp.formula import Formula
from idme_asp.identification import solve
from idme_asp.models.check import formula_fault
from idme_asp.models.random import RandomModel, fits_in_a_model
from idme_asp.problem.distribution import parse_distribution
from idme_asp.problem.problem import make_problem

BACK_DOOR = make_problem("u -> x; u -> y; x -> y", ["P(u,x,y)"], "P(y|do(x))", {"u": 3})
PROXY = make_problem("u -> x; u -> y; x -> y; u -> w", ["P(x,y,w)", "P(w|u)"], "P(y|do(x))", {"u": 3, "w": 3})


def values(model, text):
    distribution = parse_distribution(text)
    return model.table(distribution).along(distribution.axes)


def formula_of(problem, expression):
    return Formula(problem.query, expression, problem.sources, problem.states, problem.missing)


def leaf(outcomes, conditions="", source=0):
    return Probability(source, tuple(outcomes), tuple(conditions), (), ())


@pytest.mark.parametrize("degenerate", [False, True])
def test_an_intervention_is_the_truncated_product(degenerate):
    model = RandomModel(BACK_DOOR, 1, degenerate)
    joint = values(model, "P(u,x,y)")
    assert joint.shape == (3, 2, 2) and joint.min() > 0 and joint.sum() == pytest.approx(1)
    adjusted = np.einsum("u,uxy->yx", joint.sum((1, 2)), joint / joint.sum(2, keepdims=True))
    assert values(model, "P(y|do(x))") == pytest.approx(adjusted)


def test_a_bidirected_edge_confounds():
    model = RandomModel(make_problem("x <-> y", ["P(x,y)"], "P(y|do(x))"), 0)
    assert np.ptp(values(model, "P(y|do(x))"), axis=1).max() < 1e-15
    assert np.ptp(values(model, "P(y|x)"), axis=1).max() > 1e-3


def test_a_seed_fixes_the_model():
    first, again, other = (values(RandomModel(BACK_DOOR, seed), "P(u,x,y)") for seed in (3, 3, 4))
    assert (first == again).all() and (first != other).all()


def test_pins_select_states_by_number_or_label():
    problem = make_problem("x -> y; y -> s", ["P(x,y|s=yes)", "P(y|x=1)"], "P(y)")
    model = RandomModel(problem, 0)
    chosen = model.table(parse_distribution("P(x,y|s)")).labels["s"].index("yes")
    assert values(model, "P(x,y|s=yes)") == pytest.approx(values(model, "P(x,y|s)")[..., chosen])
    assert values(model, "P(y|x=1)") == pytest.approx(values(model, "P(y|x)")[:, 1])


def test_a_record_is_its_variable_or_else_the_last_state():
    model = RandomModel(make_problem("x -> r", ["P(x*)"], "P(x)", {"x": 3}, {"r": "x"}), 0)
    assert values(model, "P(x*)") == pytest.approx(
        [*values(model, "P(x,r=1)"), float(values(model, "P(r=0)"))]
    )


def test_long_chains_do_not_fit():
    chain = "; ".join(f"v{number} -> v{number + 1}" for number in range(40))
    assert fits_in_a_model(BACK_DOOR) and not fits_in_a_model(make_problem(chain, ["P(v0)"], "P(v40)"))


def test_the_check_passes_adjustment_and_fails_the_crude_risk():
    adjusted = Sum(("u",), Product((leaf("y", "ux"), leaf("u"))))
    assert formula_fault(BACK_DOOR, formula_of(BACK_DOOR, adjusted)) is None
    assert "off by" in formula_fault(BACK_DOOR, formula_of(BACK_DOOR, leaf("y", "x")))


def test_a_formula_that_hides_its_rank_condition_fails_in_degenerate_models():
    problem = make_problem("u -> w", ["P(w)", "P(w|u)"], "P(u)")

    def inverse(link):
        return formula_of(problem, Solve(None, leaf("w", "u", 1), leaf("w"), ("w",), ("u",), link))

    assert formula_fault(problem, inverse(("u",))) is None
    assert "degenerate" in formula_fault(problem, inverse(()))


def test_an_inverse_fails_where_the_proxy_has_too_few_states():
    formula = solve(PROXY).formula
    narrow = replace(PROXY, states={"u": 3, "w": 2})
    assert formula_fault(PROXY, formula) is None
    assert formula_fault(narrow, replace(formula, states=narrow.states)) is not None
