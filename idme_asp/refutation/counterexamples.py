"""Search for two models that agree on the sources and differ on the query.

Where the Jacobian test fails, a model has such neighbours: step away in a direction that the sources do not
see, then settle back on them. Where it passes, a second solution can only lie far away, and `distant`
looks for it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice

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
NUDGE, MOST_CANDIDATES = 2e-3, 12
COUPLED_MODELS, CLOSE_AGREEMENT = 8, 0.9
# Effort is counted, not timed, so that every machine gives the same answer.
MOST_MODELS, MOST_EFFORT, DISTANT_EFFORT = 120, 1400, 700_000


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
    if _parameters(_plain_model(problem, 0, 2)) > MOST_PARAMETERS:
        raise _too_large(f"{MOST_PARAMETERS} parameters")
    best = None
    for found in _distant(problem) if verdict and verdict.allows_formula else _near(problem, joint_states):
        if found and found.query_gap > (best.query_gap if best else LEAST_GAP):
            best = found
            if best.query_gap > CLEAR_GAP:
                break
    return best


def _parameters(model: Model) -> int:
    return sum(table.values[..., 1:].size for table in model.mechanisms.values())


def _near(problem: Problem, joint_states: float) -> Iterator[Counterexample | None]:
    effort = 0.0
    for seed, confounder_states in zip(range(MOST_MODELS), cycle(CONFOUNDER_STATES)):
        first = _plain_model(problem, seed, confounder_states)
        for fitting, start in _near_starts(first) if _parameters(first) <= MOST_PARAMETERS else ():
            yield _pair(fitting, start)
            effort += (len(problem.sources) + 1) * (1 + len(start) * joint_states / 2000)
            if effort > MOST_EFFORT:
                return


def _distant(problem: Problem) -> Iterator[Counterexample | None]:
    from idme_asp.refutation.distant import distant_pairs

    generator = np.random.default_rng(0)
    choices = (2, 3) if problem.graph.bidirected else (2,)
    models = (_plain_model(problem, 0, confounder_states) for confounder_states in choices)
    pairs = (pair for model in models for pair in distant_pairs(model, DISTANT_EFFORT / len(choices)))
    for first, second in islice(pairs, MOST_CANDIDATES):
        start = Fitting(Model(problem, second), list(second)).origin
        # Two solutions count only if they survive a nudge. Otherwise this model just breaks a condition.
        fitting = Fitting(Model(problem, first), list(first))
        nudged = fitting.mechanisms(fitting.origin[None] + generator.normal(0, NUDGE, len(start)))
        tables = {name: Table(table.variables[1:], table.values[0]) for name, table in nudged.items()}
        if _pair_at(problem, tables, start, DECIMALS):
            yield next(filter(None, (_pair_at(problem, first, start, places) for places in (2, 3, 5))), None)


def _pair_at(
    problem: Problem, first: Mapping[str, Table], start: Array, decimals: int
) -> Counterexample | None:
    rounded = {name: _rounded(table.variables, table.values, decimals) for name, table in first.items()}
    fitting = Fitting(Model(problem, rounded), list(rounded))
    # A loose direction here means that this one model breaks a rank condition, which would show nothing.
    found = _pair(fitting, start) if fitting.loose_direction() is None else None
    return found if found and found.query_gap > LEAST_GAP else None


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
