"""Check a formula against the true effect in random models."""

from collections.abc import Mapping

import numpy as np

from idme_asp.errors import EvaluationError, RankError
from idme_asp.expression.tree import Probability, walk
from idme_asp.formula import Formula
from idme_asp.models.random import RandomModel
from idme_asp.numeric.table import Array, Table
from idme_asp.problem.problem import Problem

EXACT = 1e-10
# A larger gap is no evidence for a formula, even where rounding explains it.
CLOSE = 1e-5
# About a thousand rounding errors, yet too little to raise the numerical rank of a matrix.
NOISE = 2e-13
RANDOM_MODELS, DEGENERATE_MODELS, MOST_MODELS = 2, 4, 40


def formula_fault(problem: Problem, formula: Formula) -> str | None:
    """What is wrong with the formula, or None. Variables whose states are not declared get two.

    It must give the true effect in random models, and in degenerate ones too if it claims no condition.
    A gap is a fault unless a little noise on the tables moves the value as far, which shows an
    ill-conditioned model. Such a model counts neither way.
    """
    return _fault(problem, formula, False) or (None if formula.conditions else _fault(problem, formula, True))


def _fault(problem: Problem, formula: Formula, degenerate: bool) -> str | None:
    kind, wanted = ("degenerate", DEGENERATE_MODELS) if degenerate else ("random", RANDOM_MODELS)
    used = {
        formula.sources[node.source] for node in walk(formula.expression) if isinstance(node, Probability)
    }
    agreed = 0
    for seed in range(MOST_MODELS):
        model = RandomModel(problem, seed, degenerate)
        tables = {source.text: model.table(source) for source in formula.sources if source in used}
        truth = model.table(problem.query)
        try:
            value = _value(formula, tables, truth)
            gap = _gap(value, truth.values)
            if gap > EXACT and gap > 10 * _gap(value, _value(formula, _shaken(tables, seed), truth)):
                return f"off by {gap:.2g} in the {kind} model with seed {seed}"
        except EvaluationError as error:
            if isinstance(error, RankError) and formula.conditions:
                continue
            return f"no value in the {kind} model with seed {seed}: {error}"
        agreed += gap < CLOSE
        if agreed == wanted:
            return None
    return (
        f"the conditions hold well enough for a right value in only {agreed} of {MOST_MODELS} {kind} models"
    )


def _value(formula: Formula, tables: Mapping[str, Table], truth: Table) -> Array:
    return formula.evaluate(tables).along(truth.variables)


def _gap(value: Array, truth: Array) -> float:
    """The largest difference over the cells where the truth has a value."""
    gaps = np.where(np.isnan(truth), 0.0, np.abs(value - truth))
    return float(np.nan_to_num(gaps, nan=np.inf).max())


def _shaken(tables: Mapping[str, Table], seed: int) -> dict[str, Table]:
    generator = np.random.default_rng(seed)
    return {
        text: Table(
            table.variables,
            table.values * (1 - NOISE * generator.random(table.values.shape)),
            table.labels,
        )
        for text, table in tables.items()
    }
