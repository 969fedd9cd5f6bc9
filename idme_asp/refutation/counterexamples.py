"""Search for two models that agree on the sources and differ on the query.

Where the Jacobian test fails, a model has such neighbours: step away in a direction that the sources do not
see, then settle back on them. Where it passes, a second solution can only lie far away, so the search starts
from random models.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

import numpy as np

from idme_asp.errors import InputError
from idme_asp.models.model import Model
from idme_asp.models.random import RandomModel, fits_in_a_model
from idme_asp.models.states import state_labels
from idme_asp.numeric.table import Array, Table
from idme_asp.problem.problem import Problem, make_problem
from idme_asp.refutation.fitting import Fitting
from idme_asp.refutation.jacobian import jacobian_verdict
from idme_asp.refutation.pair import DECIMALS, Counterexample

MOST_JOINT_STATES = 1024
MOST_PARAMETERS = 500
AGREEMENT, LEAST_GAP, CLEAR_GAP = 1e-10, 1e-4, 0.02
# Small confounders are tried first, because they make short tables.
CONFOUNDER_STATES = (2, 2, 2, 3, 2, 4)
STEPS = (2.0, -2.0, 0.7, -0.7)
DISTANT_STARTS = 2
COUPLED_MODELS, CLOSE_AGREEMENT = 8, 0.9
# Effort is counted, not timed, so that every machine gives the same answer.
MOST_MODELS, MOST_EFFORT = 120, 1400


def counterexample(
    graph: object,
    data: str | Sequence[str],
    query: str,
    states: Mapping[str, int | str] | None = None,
    missing: Mapping[str, str] | None = None,
) -> Counterexample | None:
    """Two positive models that agree on `data` and differ on `query`. None means only that none was found.

    Variables whose states are not declared get two.
    """
    return find_counterexample(make_problem(graph, data, query, states, missing))


def find_counterexample(problem: Problem) -> Counterexample | None:
    joint_states = (
        math.prod(map(len, state_labels(problem).values())) if fits_in_a_model(problem) else math.inf
    )
    if joint_states > MOST_JOINT_STATES:
        raise _too_large(f"{MOST_JOINT_STATES} joint states (10 binary variables)")
    if problem.query.counterfactuals and (found := _coupled_pair(problem)):
        return found
    verdict = None if problem.query.counterfactuals else jacobian_verdict(problem)
    isolated = verdict is not None and verdict.allows_formula
    best, effort = None, 0.0
    for seed, confounder_states in zip(range(MOST_MODELS), cycle(CONFOUNDER_STATES)):
        first = _plain_model(problem, seed, confounder_states)
        parameters = sum(table.values[..., 1:].size for table in first.mechanisms.values())
        if parameters > MOST_PARAMETERS:
            if seed == 0:
                raise _too_large(f"{MOST_PARAMETERS} parameters")
            continue
        for fitting, start in _distant_starts(first, seed) if isolated else _near_starts(first):
            found = _pair(fitting, start)
            if found and found.query_gap > (best.query_gap if best else LEAST_GAP):
                best = found
            effort += (len(problem.sources) + 1) * (1 + len(start) * joint_states / 2000)
            if effort > MOST_EFFORT or (best and best.query_gap > CLEAR_GAP):
                return best
    return best


def _plain_model(problem: Problem, seed: int, confounder_states: int) -> Model:
    drawn = RandomModel(problem, seed, confounder_states=confounder_states).mechanisms
    return Model(problem, {name: _rounded(table.variables, table.values, 2) for name, table in drawn.items()})


def _coupled_pair(problem: Problem) -> Counterexample | None:
    """Models with the same mechanisms, which differ in how one variable's responses go together."""
    models = [_plain_model(problem, seed, 2) for seed in range(COUPLED_MODELS)]
    pairs = [
        Counterexample(first, Model(problem, first.mechanisms, {name: CLOSE_AGREEMENT}))
        for name, copies in models[0].twins(problem.query).copies.items()
        if len(copies) > 1
        for first in models
    ]
    best = max(pairs, key=lambda pair: pair.query_gap, default=None)
    return best if best and best.query_gap > LEAST_GAP else None


def _near_starts(model: Model) -> Iterator[tuple[Fitting, Array]]:
    """Models that differ in one mechanism come first, since they are the easiest to compare."""
    for names in [*([name] for name in model.mechanisms), list(model.mechanisms)]:
        fitting = Fitting(model, names)
        direction = fitting.loose_direction()
        if direction is not None:
            yield from ((fitting, fitting.origin + step * direction) for step in STEPS)


def _distant_starts(model: Model, seed: int) -> Iterator[tuple[Fitting, Array]]:
    fitting = Fitting(model, list(model.mechanisms))
    # A loose direction here means that this one model breaks a rank condition, which would show nothing.
    if fitting.loose_direction() is None:
        starts = np.random.default_rng(seed).normal(0, 1.5, (DISTANT_STARTS, len(fitting.origin)))
        yield from ((fitting, start) for start in starts)


def _pair(fitting: Fitting, start: Array) -> Counterexample | None:
    """The pair with the second model as it will be printed, if that still has the first one's sources."""
    point = fitting.settle(start)
    if point is None:
        return None
    moved = {
        name: _rounded(table.variables[1:], table.values[0], DECIMALS)
        for name, table in fitting.mechanisms(point[None]).items()
    }
    found = Counterexample(fitting.model, Model(fitting.model.problem, fitting.model.mechanisms | moved))
    return found if found.source_gap < AGREEMENT else None


def _rounded(variables: Sequence[str], values: Array, decimals: int) -> Table:
    """Short decimals that are positive and sum to 1."""
    rounded = values.round(decimals).clip(10.0**-decimals)
    largest = rounded.argmax(axis=-1)[..., None] == np.arange(values.shape[-1])
    return Table(variables, (rounded + largest * (1 - rounded.sum(axis=-1, keepdims=True))).round(decimals))


def _too_large(limit: str) -> InputError:
    return InputError(
        f"counterexamples are built for models with at most {limit}; leave out variables, edges or states"
    )
