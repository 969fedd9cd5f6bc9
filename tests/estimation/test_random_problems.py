"""Whatever formula `estimate` chooses, and however it pools, vast samples give the truth of a random model.

For a long run, set IDME_PROBLEMS and IDME_SEED.
"""

import os

import numpy as np
import pytest

from idme_asp import InputError, Table, estimate, generate
from idme_asp.identification import solve
from idme_asp.models.random import RandomModel
from idme_asp.problem.files import problem_from_dict

PROBLEMS, SEED = int(os.environ.get("IDME_PROBLEMS", 15)), int(os.environ.get("IDME_SEED", 0))


@pytest.mark.parametrize("family", ["sources", "hidden", "mixed", "counterfactuals", "classic"])
def test_vast_samples_give_the_truth(family):
    given = withheld = 0
    for keys in generate(family, 5, PROBLEMS, SEED):
        states = dict.fromkeys(problem_from_dict(keys).graph.names, 2) | keys.get("states", {})
        problem = problem_from_dict(keys | {"states": states})
        if any(f"{name}*" not in "".join(keys["data"]) for name in problem.missing.values()):
            continue  # `estimate` takes an indicator that records nothing for a slip
        if not solve(problem, effort=0.05).formula:
            continue
        model = RandomModel(problem, SEED)
        # A source that shows only some states of its outcomes has no counts.
        tables = {
            source.text: table
            if set(source.outcomes) - set(source.axes)
            else Table(table.variables, np.round(table.values * 1e14))
            for source in problem.sources
            for table in [model.table(source)]
        }
        try:
            found = estimate(
                keys["graph"], tables, keys["query"], states, missing=keys.get("missing"), resamples=100
            )
        except InputError as error:
            pytest.fail(f"{keys}: {error}")
        assert not found.misfits, keys
        withheld += not found.reliable
        truth = model.table(problem.query)
        for cell, value in found.rows if found.reliable else ():
            expected = truth.at({name: int(cell[name]) for name in truth.variables}).values
            error = abs(value.estimate - expected)
            assert np.isnan(expected) or error <= max(value.upper - value.lower, 1e-7), keys
        given += found.reliable
    assert given > 5 * withheld
