"""Random counterfactual queries: formulas against twin networks, and proofs against explicit models.

IDME_PROBLEMS and IDME_SEED choose a longer or another run.
"""

import os
from collections import Counter

import numpy as np
import pytest

from idme_asp import Status, generate, verify
from idme_asp.counterfactuals import combined
from idme_asp.identification import solve
from idme_asp.kernel.worlds.reduction import METHODS, reductions
from idme_asp.models.check import compared
from idme_asp.models.model import Model
from idme_asp.models.random import RandomModel, fits_in_a_model
from idme_asp.problem.files import problem_from_dict
from idme_asp.refutation.fitting import Fitting
from idme_asp.refutation.worlds.proof import final_proof

COUNT = int(os.environ.get("IDME_PROBLEMS", 240))
SEED = int(os.environ.get("IDME_SEED", 0))


def problems(size, count):
    for keys in generate("counterfactuals", size, count, SEED):
        if fits_in_a_model(problem := problem_from_dict(keys)):
            yield keys, problem


@pytest.mark.parametrize("size", [3, 4, 5, 6])
def test_formulas_give_the_value_of_the_twin_network(size):
    seen = Counter()
    for keys, problem in problems(size, COUNT // 4):
        result = solve(problem, effort=0.02)
        seen[str(result.status)] += 1
        if result.formula:
            fault, is_confirmed = compared(problem, result.formula)
            assert fault is None, keys
            assert final_proof(problem) is None, keys
            seen.update({"confirmed": is_confirmed, result.reduced.reduction.method: 1})
            if seen["confirmed"] % 20 == 0:
                assert verify(result.certificate()).expression is result.formula.expression, keys
    print(size, dict(seen))
    assert seen["confirmed"] > COUNT // 16


@pytest.mark.parametrize("method", METHODS[1:])
def test_the_later_methods_are_right_also_where_an_earlier_one_would_do(method):
    confirmed = 0
    for keys, problem in problems(5, COUNT // 2):
        for reduction in reductions(problem, methods=[method]):
            if reduction.ratio and reduction.ratio == next(reductions(problem)).ratio:
                continue
            parts = [solve(part, ["invert", "proxy"], effort=0.02) for part in reduction.parts]
            if parts and (result := combined(reduction, parts)):
                fault, is_confirmed = compared(problem, result.formula)
                assert fault is None, keys
                confirmed += is_confirmed
    print(method, confirmed)
    assert confirmed


def has_a_neighbour(problem):
    """Whether some explicit model can change the query and no source. It uses no reduction."""
    for seed, confounder_states in enumerate([2, 3, 4, 6]):
        mechanisms = RandomModel(problem, seed, confounder_states=confounder_states).mechanisms
        apart, alike = (Model(problem, mechanisms, dict.fromkeys(mechanisms, share)) for share in (0, 0.9))
        gaps = np.abs(apart.table(problem.query).values - alike.table(problem.query).values)
        if np.nanmax(gaps, initial=0) > 1e-9:
            return True
        if Fitting(apart, list(mechanisms)).loose_direction(least_slope=3e-6) is not None:
            return True
    return False


@pytest.mark.parametrize("size", [3, 4])
def test_a_query_without_a_formula_differs_between_models_that_agree_on_the_sources(size):
    refuted = 0
    for keys, problem in problems(size, COUNT // 4):
        if solve(problem, effort=0.02).status == Status.NOT_IDENTIFIABLE:
            assert has_a_neighbour(problem), keys
            refuted += 1
    print(size, refuted)
    assert refuted > COUNT // 40
