"""Check a formula against the true effect in random models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from idme_asp.errors import EvaluationError, RankError
from idme_asp.expression.tree import Indicator, Probability, walk
from idme_asp.formula import Formula
from idme_asp.models.random import RandomModel, fits_in_a_model
from idme_asp.models.states import state_counts
from idme_asp.numeric.table import Array, Table
from idme_asp.problem.problem import Problem

EXACT = 1e-10
# A larger gap is no evidence for a formula, even where rounding explains it.
CLOSE = 1e-5
# About a thousand rounding errors, yet too little to raise the numerical rank of a matrix.
NOISE = 2e-13
RANDOM_MODELS, DEGENERATE_MODELS, MOST_MODELS = 2, 4, 40
MOST_FOR_CHEAP = 16  # variables, and bidirected edges


class Agreement(NamedTuple):
    fault: str | None  # a wrong value, or a missing one
    is_confirmed: bool  # without a fault it is not, if too few models meet the conditions well enough


def is_cheap_to_compare(problem: Problem) -> bool:
    graph = problem.graph
    return max(len(graph.names), len(graph.bidirected)) <= MOST_FOR_CHEAP and fits_in_a_model(problem)


def formula_fault(problem: Problem, formula: Formula) -> str | None:
    """Why random models do not confirm the formula, or None."""
    fault, is_confirmed = compared(problem, formula)
    doubt = f"the conditions hold well enough for a right value in too few of {MOST_MODELS} models"
    return None if is_confirmed else fault or doubt


def compared(problem: Problem, formula: Formula) -> Agreement:
    """The formula against the truth. Variables whose states are not declared get two.

    It must give the true effect in random models, and in degenerate ones too if it claims no condition.
    A gap is a fault unless a little noise on the tables moves the value as far, which shows an
    ill-conditioned model. Such a model counts neither way.
    """
    # The formula of a mean is that of its outcome's distribution.
    formula = replace(formula, query=formula.query._replace(mean=False))
    # The tables that the formula uses need not show the states of an indicator's variable.
    if names := {node.variable for node in walk(formula.expression) if isinstance(node, Indicator)}:
        counts = {name: count for name, count in state_counts(problem).items() if name in names}
        formula = replace(formula, states={**formula.states, **counts})
    plain = _compared(problem, formula, False)
    return _compared(problem, formula, True) if plain.is_confirmed and not formula.conditions else plain


def _compared(problem: Problem, formula: Formula, degenerate: bool) -> Agreement:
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
                return Agreement(f"off by {gap:.2g} in the {kind} model with seed {seed}", False)
        except EvaluationError as error:
            if isinstance(error, RankError) and formula.conditions:
                continue
            return Agreement(f"no value in the {kind} model with seed {seed}: {error}", False)
        agreed += gap < CLOSE
        if agreed == wanted:
            return Agreement(None, True)
    return Agreement(None, False)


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
