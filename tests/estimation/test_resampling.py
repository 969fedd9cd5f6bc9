"""Resamples through the nodes that need more than an inverse: eigenvectors and linear systems."""

import numpy as np
import pytest
from made_studies import sampled

from idme_asp.data.opening import open_dataset
from idme_asp.estimation.cells.bootstrap import Bootstrap
from idme_asp.estimation.cells.diagnosis import Diagnosis
from idme_asp.expression.tree import (
    AnyValue,
    Equation,
    ErrorRates,
    Probability,
    Product,
    Solution,
    Solve,
    Sum,
    Unknown,
)
from idme_asp.formula import Formula
from idme_asp.inference.contrasts import interval

STRONG = np.array([[0.85, 0.15], [0.2, 0.8]])
WEAK = np.array([[0.505, 0.495], [0.495, 0.505]])
SHARES = np.array([0.7, 0.3])


def p(source, outcomes, conditions=()):
    return Probability(source, tuple(outcomes), tuple(conditions), (), ())


def diagnosed(graph, query, expression, tables):
    data = open_dataset(graph, tables, query, {"u": 2})
    data.count((number, frozenset(table.variables)) for number, table in enumerate(tables.values()))
    stated = Formula(data.problem.query, expression, data.problem.sources, {"u": 2}, {})
    bootstrap = Bootstrap(data, data.with_states, [stated], 500, 0)
    return Diagnosis(stated, bootstrap, bootstrap.values[0])


@pytest.mark.parametrize(("probe", "cause"), [(STRONG, None), (WEAK, "cannot tell the states of u apart")])
def test_eigenvectors_are_used_only_if_their_eigenvalues_differ(probe, cause):
    rates = ErrorRates(p(0, "ac", "b"), p(0, "a", "b"), ("a",), ("b",), ("u",))
    shares = Solve(None, rates, p(0, "a"), ("a",), ("u",), ("u",))
    joint = np.einsum("u,ua,ub,uc->abc", SHARES, STRONG, STRONG, probe)
    again = Sum(("u",), Product((rates, shares)))
    found = diagnosed("u -> a; u -> b; u -> c", "P(a)", again, {"P(a,b,c)": sampled(joint, "abc", 20_000)})
    if cause:
        assert cause in found.causes[0] and np.isnan(found.values).all()
    else:
        assert interval(found.values[0], 0.95) == pytest.approx([SHARES @ STRONG[:, 0]] * 3, abs=0.015)
        # Hidden states that swapped places between resamples would show as noise.
        assert all(inverse.noise < 0.05 for inverse in found.inverses)


@pytest.mark.parametrize("nullity", [0, None])
@pytest.mark.parametrize("rates", [STRONG, WEAK])
def test_a_linear_system_is_held_to_its_rank(nullity, rates):
    unknown = Unknown(("u",))
    equation = Equation(Sum(("u",), Product((p(1, "w", "u"), unknown))), p(0, "w"))
    tables = {"P(w)": sampled(SHARES @ rates, "w", 5000), "P(w|u)": sampled(rates, "uw", 5000)}
    found = diagnosed("u -> w", "P(u)", Solution(unknown, (equation,), unknown, nullity), tables)
    if rates is WEAK:
        assert "from a matrix of rank 1" in found.causes[0]
    else:
        assert interval(found.values[1], 0.95) == pytest.approx([0.3] * 3, abs=0.05)


@pytest.mark.parametrize("poor", [WEAK, 0.6 * WEAK + 0.4 * STRONG])
def test_pooling_is_about_as_precise_as_the_best_stratum(poor):
    rates = np.array([poor, STRONG])
    solved = Solve(None, p(1, "w", "uc"), p(0, "w", "c"), ("w",), ("u",), ("u",))
    tables = {"P(w|c)": sampled(SHARES @ rates, "cw", 5000), "P(w|u,c)": sampled(rates, "cuw", 5000)}
    pooled = diagnosed("u -> w; c -> w", "P(u)", AnyValue(("c",), solved), tables)
    apart = diagnosed("u -> w; c -> w", "P(u|c)", solved, tables)
    assert not pooled.causes
    assert pooled.values[1].std() < 1.05 * apart.values[1, 1].std()
