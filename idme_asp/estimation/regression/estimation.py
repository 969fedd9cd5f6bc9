"""`fit`: the cells of a query with their uncertainty, from a plan and the rows of its sources."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from idme_asp.data.records import Records
from idme_asp.errors import InputError
from idme_asp.estimation.regression import nodes
from idme_asp.estimation.regression.fitting.backward import Backward, Mask
from idme_asp.estimation.regression.fitting.codes import with_codes
from idme_asp.estimation.regression.fitting.degeneracy import degenerate
from idme_asp.estimation.regression.fitting.forward import Forward
from idme_asp.estimation.regression.fitting.frames import Frame, Labels, frame_of
from idme_asp.estimation.regression.fitting.surfaces import CELL, Trainer
from idme_asp.estimation.regression.fitting.weights import Weigher
from idme_asp.estimation.regression.intervals import Spread, draws, influence_of
from idme_asp.estimation.regression.nodes import children_first, keys_of
from idme_asp.estimation.regression.planning.plans import Plan
from idme_asp.expression.tree import Probability
from idme_asp.learning.learners import learner_for
from idme_asp.learning.sample import Array
from idme_asp.learning.threads import threads_for
from idme_asp.numeric.table import Table
from idme_asp.progress import progress_bar

MOST_VALUES = 2**27  # in one node's table at all rows
PASS_VALUES = 2**24  # in one derivative; more cells take more passes
MOST_LEVELS = 1500  # of all categorical covariates together


@dataclass(frozen=True)
class Fitted:
    """`values` has the query's axes, less a mean's outcome, and then one of the estimate and its draws."""

    values: Array
    causes: tuple[str, ...]  # why some cells are NaN
    notes: tuple[str, ...]
    assumptions: tuple[str, ...]
    method: str
    spread: Spread  # of the cells that are estimated directly
    layout: Callable[[Array], Array]  # from those cells and their draws to `values`


def fit(
    plan: Plan,
    records: Mapping[int, Records],
    labels: Labels,
    given: Callable[[Probability], Table] | None = None,
    *,
    learner: object = None,
    seed: int = 0,
    resamples: int = 1000,
    progress: bool = False,
) -> Fitted:
    """`records` has the columns that the plan names, and `given` the leaves of its exact, rowless sources."""
    labels = {name: tuple(labels[name]) for name in plan.axes}
    frames = {source: frame_of(records[source], labels, seed) for source in plan.columns}
    frames, coded = with_codes(frames, {*plan.axes, *map(plan.query.variable_of, plan.query.outcomes)})
    order = children_first(plan.root)
    largest = _largest_table(order, frames, labels)
    learned = any(isinstance(node, nodes.Regression) and node.context for node in order)
    with (
        progress_bar(None, progress, "fits") as advance,
        threads_for(max(map(len, frames.values()), default=0)) if learned else nullcontext(),
    ):
        trainer = Trainer(learner_for(learner), advance)
        forward, weigher = Forward(plan, frames, labels, given, trainer), Weigher(trainer)
        shape = [
            len(labels[axis.name]) - (plan.score is not None and axis == plan.score.event)
            for axis in plan.cells
        ]
        cells, step = math.prod(shape), max(PASS_VALUES // largest, 1)
        seeds = [
            np.eye(cells, min(step, cells - at), -at).reshape([*shape, -1]) for at in range(0, cells, step)
        ]
        axes = [*keys_of(plan.cells), CELL]
        passes = [Backward(forward, weigher, plan.root, Table(axes, each)) for each in seeds]
        withheld = _withheld(passes)
        for cause, marks in degenerate(forward, weigher):
            withheld[cause] = np.broadcast_to(marks.along(axes[:-1]) > 0, shape).ravel()

    estimates = np.concatenate([each.estimates for each in passes])
    if plan.score:
        centres = Table(keys_of([plan.score.event] if plan.score.event else []), forward.centres)
        estimates = (estimates.reshape(shape) + centres.along(axes[:-1])).ravel()
    influence = influence_of([each.influence for each in passes], [each.cells for each in passes])
    variances = influence.variances(cells) + np.concatenate([each.unseen for each in passes])
    counted = not plan.query.mean and not any(
        isinstance(node, nodes.Inverse | nodes.Slopes) for node in order
    )
    if counted:
        estimates = np.where(estimates < 1e-12, 0.0, np.where(estimates > 1 - 1e-12, 1.0, estimates))
    gaps = np.any([np.zeros(cells, bool), *withheld.values()], axis=0)
    spread = Spread(estimates, influence.mapped(np.diag(1.0 - gaps)), variances * ~gaps, counted)

    def layout(drawn: Array) -> Array:
        values = np.where(gaps[:, None], np.nan, np.column_stack([estimates, drawn])).reshape([*shape, -1])
        if not (plan.score and plan.score.event):
            return values
        axis = plan.cells.index(plan.score.event)
        return np.concatenate([1 - values.sum(axis=axis, keepdims=True), values], axis=axis)

    plain = "two-stage least squares" if forward.slopes else "plain means"
    method = f"{plain}, with intervals from the influence function"
    if trainer.has_learned:
        method = f"nested regressions ({trainer.learner.description}), cross-fitted and debiased"
    notes = (*coded, *dict.fromkeys(note for each in passes for note in each.notes if not gaps.all()))
    found = Fitted(np.empty(0), tuple(withheld), notes, plan.assumptions, method, spread, layout)
    return replace(found, values=jointly([found], resamples, seed)[0])


def jointly(fits: Sequence[Fitted], resamples: int = 1000, seed: int = 0) -> list[Array]:
    """The `values` of fits to the same data and seed, with draws that are correlated as their errors are."""
    drawn = draws([each.spread for each in fits], resamples, seed)
    return [each.layout(part) for each, part in zip(fits, drawn, strict=True)]


def _withheld(passes: Sequence[Backward]) -> dict[str, Mask]:
    causes = dict.fromkeys(cause for each in passes for cause in each.withheld)
    return {
        cause: np.concatenate([each.withheld.get(cause, np.zeros(each.cells, bool)) for each in passes])
        for cause in causes
    }


def _largest_table(order: Sequence[nodes.Node], frames: Mapping[int, Frame], labels: Labels) -> int:
    """Refuses work that would not fit in memory."""
    states = max(math.prod(len(labels.get(axis.name, "..")) for axis in node.axes) for node in order)
    rows = max(map(len, frames.values()), default=1)
    if states * rows > MOST_VALUES:
        raise InputError(
            f"the formula needs {states:,} values for each of {rows:,} rows, which is over {MOST_VALUES:,} "
            "in all; pin some of the query's variables, as in do(x=1)"
        )
    for frame in frames.values():
        levels = {name: frame.levels(name) for name in frame.columns}
        if sum(levels.values()) > MOST_LEVELS:
            name = max(levels, key=levels.__getitem__)
            raise InputError(
                f"the covariates have over {MOST_LEVELS:,} states in all, and {name!r} alone has "
                f"{levels[name]:,}; merge its states, or if it only groups people, give it as the clusters"
            )
    return max(states * rows, 1)
