"""Formulas for seeded random problems give the true effect in random models.

For a long run, set IDME_PROBLEMS to the number of problems and IDME_SEED to a fresh seed.
"""

import math
import os
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from idme_asp import Status, generate, verify
from idme_asp.identification import solve
from idme_asp.models.check import formula_fault
from idme_asp.models.model import Model
from idme_asp.models.random import RandomModel
from idme_asp.numeric.table import Table
from idme_asp.problem.files import problem_from_dict
from idme_asp.refutation.jacobian import jacobian_verdict

KINDS = [
    ("mixed", 3),
    ("mixed", 4),
    ("mixed", 5),
    ("mixed", 6),
    ("sources", 4),
    ("sources", 5),
    ("hidden", 5),
    ("hidden", 6),
]
COUNT = int(os.environ.get("IDME_PROBLEMS", 800)) // len(KINDS)
SEED = int(os.environ.get("IDME_SEED", 0))


def problems(family, size, count):
    """With all states declared, and now and then three of them."""
    random = Random(SEED)
    for raw in generate(family, size, count, SEED):
        problem = problem_from_dict(raw)
        drawn = {name: random.choice([2] * 6 + [3]) for name in problem.graph.names}
        yield replace(problem, states={**drawn, **problem.states})


@pytest.mark.parametrize(("family", "size"), KINDS)
def test_formulas_are_right(family, size):
    statuses = Counter()
    for number, problem in enumerate(problems(family, size, count := COUNT // (1 if size < 6 else 4))):
        result = solve(problem, time_limit=math.inf)
        statuses[result.status] += 1
        if result.formula:
            assert formula_fault(problem, result.formula) is None, problem.as_dict()
            assert bool(result.conditions) == (result.status == Status.IDENTIFIED_IF)
            assert number % 5 or verify(result.certificate()).expression is result.formula.expression
    assert statuses[Status.IDENTIFIED] + statuses[Status.IDENTIFIED_IF] >= count // 10


def slopes(model, distributions):
    """The derivative of each cell by each logit of the mechanisms, from differences of explicit models."""
    total, step = sum(table.values.size for table in model.mechanisms.values()), 1e-5
    shifts, start, moved = step * np.concatenate([np.eye(total), -np.eye(total)]), 0, {}
    for name, table in model.mechanisms.items():
        own = shifts[:, start : (start := start + table.values.size)]
        weights = table.values * np.exp(own.reshape(-1, *table.values.shape))
        moved[name] = Table(["#", *table.variables], weights / weights.sum(axis=-1, keepdims=True))
    tables = [Model(model.problem, moved).table(each).along(["#", *each.axes]) for each in distributions]
    cells = np.nan_to_num(np.concatenate([table.reshape(2 * total, -1) for table in tables], axis=1))
    return (cells[:total] - cells[total:]) / (2 * step)


def is_free_to_move(problem, seed):
    """The Jacobian test again, in floating point and with explicit confounders. They share no code."""
    model = RandomModel(problem, seed, confounder_states=6)
    basis, lengths, _ = np.linalg.svd(slopes(model, problem.sources), full_matrices=False)
    seen, query = basis[:, lengths > 1e-9], slopes(model, [problem.query])
    return np.abs(query - seen @ (seen.T @ query)).max() > 1e-5


@pytest.mark.parametrize(("family", "size"), [("mixed", 3), ("mixed", 4), ("sources", 4), ("hidden", 4)])
def test_proofs_and_the_jacobian_test_agree_with_differences_in_explicit_models(family, size):
    seen = set()
    for problem in problems(family, size, COUNT // 3):
        if len(problem.graph.bidirected) <= 2 and (verdict := jacobian_verdict(problem)):
            moves = all(is_free_to_move(problem, seed) for seed in range(3))
            assert verdict.allows_formula != moves, problem.as_dict()
            assert moves or solve(problem).status != Status.NOT_IDENTIFIABLE, problem.as_dict()
            seen.add(moves)
    assert seen == {True, False}
