import numpy as np
import pytest

from idme_asp import EvaluationError, Formula, Table
from idme_asp.expression.tree import Probability, Raked
from idme_asp.numeric.raking import raked
from idme_asp.problem.distribution import parse_distribution


def rescaled(tables, rng):
    """Tables with the same odds ratios, and the margins to be recovered."""
    rows, columns = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    return tables * rng.lognormal(0, 5, rows.shape) * rng.lognormal(0, 5, columns.shape), rows, columns


@pytest.mark.parametrize("risk", [1e-2, 1e-4, 1e-8, 1e-15, 1e-100])
def test_rare_states_are_recovered_to_many_digits(risk):
    table = np.array([[0.7, 0.7 * risk], [0.3, 1.2 * risk]])
    assert raked(*rescaled(table, np.random.default_rng(0))) == pytest.approx(table, rel=1e-10, abs=0)


@pytest.mark.parametrize("risk", [1e-2, 1e-4, 1e-6, 1e-9])
def test_extreme_odds_ratios_are_recovered(risk):
    table = np.array([[0.6, risk], [2 * risk, 0.4]])
    assert raked(*rescaled(table, np.random.default_rng(0))) == pytest.approx(table, rel=1e-5, abs=0)


@pytest.mark.parametrize("shape", [(2, 2), (2, 7), (6, 3), (12, 12)])
def test_stacks_of_very_uneven_tables_are_recovered(shape):
    rng = np.random.default_rng(1)
    tables = rng.lognormal(0, 8, (3, 300, *shape))
    tables /= tables.sum(axis=(-2, -1), keepdims=True)
    assert np.allclose(raked(*rescaled(tables, rng)), tables, rtol=1e-5, atol=1e-13)


def test_a_resample_with_zeros_spoils_no_other():
    odds = np.array([[[1, 2], [3, 4]], [[1, 0], [0, 1]], [[1, np.nan], [1, np.nan]], [[1, 1], [0, 1]]])
    columns = np.array([[[0.2, 0.8]], [[0.2, 0.8]], [[1, 0]], [[0.2, 0.8]]])
    found = raked(odds, np.array([[[0.5], [0.5]]]), columns)
    assert found[0].sum(axis=0) == pytest.approx([0.2, 0.8]) and np.isnan(found[1]).all()
    assert found[2:] == pytest.approx(np.array([[[0.5, 0], [0.5, 0]], [[0.2, 0.3], [0, 0.5]]]))


def test_rounded_margins_are_taken_and_zeros_are_blamed_only_where_they_are():
    sources = tuple(map(parse_distribution, ["P(a|b)", "P(a)", "P(b)"]))
    leaves = [Probability(number, *source[:4]) for number, source in enumerate(sources)]
    formula = Formula(parse_distribution("P(a,b)"), Raked(*leaves, ("a",), ("b",)), sources, {}, {})
    margins = {"P(a)": Table("a", [0.333333, 0.666666]), "P(b)": Table("b", [0.9999, 0.0001])}
    joint = formula.evaluate(margins | {"P(a|b)": Table(["a", "b"], [[0.9, 0.2], [0.1, 0.8]])}).values
    assert joint.sum(axis=0) == pytest.approx([0.9999, 0.0001])
    assert joint[0, 0] * joint[1, 1] / joint[0, 1] / joint[1, 0] == pytest.approx(36)
    with pytest.raises(EvaluationError, match="no table has the odds ratios"):
        formula.evaluate(margins | {"P(a|b)": Table(["a", "b"], np.eye(2))})
