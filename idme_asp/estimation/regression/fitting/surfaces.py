"""One fitted regression of a plan, which gives its table at any rows."""

import hashlib
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from idme_asp.estimation.regression.fitting.frames import Frame
from idme_asp.estimation.regression.nodes import Regression, Stratum, Symbols, keys_of, names_of
from idme_asp.learning.learners import ADDITIVE
from idme_asp.learning.sample import Array, Index, Learner, Model, Sample
from idme_asp.learning.strata import StratumMeans, stratum_means
from idme_asp.numeric.table import Table
from idme_asp.problem.distribution import Names

ROW, CELL = "\0row", "\0cell"  # axes over the rows of a frame, and over the cells of an answer


def digest(array: Array | Index) -> bytes:
    return hashlib.sha1(np.ascontiguousarray(array).data, usedforsecurity=False).digest()


@dataclass
class Trainer:
    """Runs the learner, and remembers fits: the two sides of a ratio must share theirs."""

    learner: Learner
    advance: Callable[[], object]
    curves: dict[Hashable, "Curve"] = field(default_factory=dict)
    has_learned: bool = False  # anything but means within strata

    def fit(self, sample: Sample, target: Array, binary: bool, simpler: Learner | None = None) -> Model:
        """A target of minor weight may name a `simpler` learner."""
        if simpler:
            model: Model = stratum_means(sample, target, binary) or simpler.fit(sample, target, binary)
        else:
            model = self.learner.fit(sample, target, binary)
        self.has_learned |= not isinstance(model, StratumMeans)
        self.advance()
        return model

    def curve(
        self,
        frame: Frame,
        rows: Index,
        context: Names,
        arms: Symbols,
        target: Array,
        simpler: Learner | None = None,
    ) -> "Curve":
        key = frame, context, names_of(arms), digest(rows), digest(target)
        if key not in self.curves:
            self.curves[key] = Curve(partial(self.fit, simpler=simpler), frame, rows, context, arms, target)
        return self.curves[key]


class Curve:
    """The mean of a target in each arm. Where it is the same in all rows of an arm, it is just that."""

    def __init__(
        self,
        fit: Callable[[Sample, Array, bool], Model],
        frame: Frame,
        rows: Index,
        context: Names,
        arms: Symbols,
        target: Array,
    ) -> None:
        self.context, self.shape = context, frame.shape(arms)
        cells, count = frame.cells(arms)
        cells = cells[rows]
        least, most = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(least, cells, target)
        np.maximum.at(most, cells, target)
        self.varies = most - least > 1e-12 * np.abs(target).max(initial=0)
        self.constants = np.where(np.isfinite(least), least, target.mean() if len(target) else 1.0)
        self.predictions: dict[Frame, Array] = {}
        if (fitted := self.varies[cells]).any():
            target = target[fitted]
            low, high = float(target.min()), float(target.max())
            binary = bool(((target == low) | (target == high)).all())
            self.offset, self.scale = (low, high - low) if binary else (0.0, 1.0)
            sample = frame.sample(rows[fitted], context, names_of(arms))
            self.model = fit(sample, (target - self.offset) / self.scale, binary)

    def at(self, frame: Frame) -> Array:
        """With an axis for the rows, and one for the arms."""
        if frame not in self.predictions:
            values = np.tile(self.constants, (len(frame), 1))
            _, columns = frame.predictors(self.context)
            for arm in np.flatnonzero(self.varies):
                states = [np.full(len(frame), float(state)) for state in np.unravel_index(arm, self.shape)]
                values[:, arm] = self.offset + self.scale * self.model.predict(columns + states, frame.folds)
            self.predictions[frame] = values
        return self.predictions[frame]


class Arms:
    """The rows of a stratum, and the arm of each."""

    def __init__(self, frame: Frame, stratum: Stratum) -> None:
        self.frame, self.stratum, self.rows = frame, stratum, frame.matching(stratum)
        cells, self.count = frame.cells(stratum.given)
        self.of_row = cells[self.rows]
        self.shape = frame.shape(stratum.given)

    def places(self, arm: int) -> Index:
        """Positions in `rows`."""
        return np.flatnonzero(self.of_row == arm)

    def describe(self, arm: int) -> str:
        states = zip(names_of(self.stratum.given), np.unravel_index(arm, self.shape), strict=True)
        named = [(name, (self.frame.columns[name].labels or ())[state]) for name, state in states]
        return ", ".join(f"{name}={label}" for name, label in (*named, *self.stratum.pins))

    def own_values(self, table: Table, own: Symbols, family: Symbols) -> Array:
        """A table at each row's own states of `own`, with one axis for the rows and one for the family."""
        values = table.along([ROW, *keys_of(own), *keys_of(family)])
        picks = [self.rows, *(self.frame.codes(name)[self.rows] for name in names_of(own))]
        taken = values[tuple(pick * (size > 1) for pick, size in zip(picks, values.shape, strict=False))]
        return np.asarray(taken.reshape(len(self.rows), math.prod(taken.shape[1:])))

    def scattered(self, weights: Array, like: Table, own: Symbols, family: Symbols) -> Table:
        """The transpose of `own_values`, for weights with a last axis of cells."""
        own = tuple(symbol for symbol in own if symbol.key in like.variables)
        cells, count = self.frame.cells(own)
        values = np.zeros((len(self.frame), count, *weights.shape[1:]))
        values[self.rows, cells[self.rows]] = weights
        axes = keys_of(own + family)
        shape = [len(self.frame), *(like.sizes[axis] for axis in axes), -1]
        return Table([ROW, *axes, CELL], values.reshape(shape))


class Surface:
    """The risks of the outcomes, times the target's mean at each of their states.

    Fitting these apart keeps a ratio such as E[y · 1(w)] / P(w) within the range of y. Arrays have axes for
    the rows, the arms, the outcomes' states and the family.
    """

    def __init__(
        self,
        node: Regression,
        arms: Arms,
        target: Table | None,
        trainer: Trainer,
        last: Names,
        major: int | None,
    ) -> None:
        """The outcomes in `last` come last in the chain rule. Only the first `major` targets get a search."""
        self.node, self.arms = node, arms
        frame, rows, given = arms.frame, arms.rows, node.stratum.given
        events, self.events = frame.cells(node.outcomes)
        self.event_of_row = events[rows]
        self.shape = frame.shape(given + node.outcomes)
        self.target = np.ones((len(rows), 1))
        if target is not None:
            self.target = arms.own_values(target, given + node.outcomes, node.family)
            self.shape += [target.sizes[key] for key in keys_of(node.family)]
        if not node.context:
            self.means = self._means()
            return
        context = names_of(node.context)
        self.chain = tuple(sorted(node.outcomes, key=lambda symbol: (symbol.name in last, symbol)))
        self.risks = []
        for place, name in enumerate(names_of(self.chain)):
            states = range(frame.levels(name) == 2, frame.levels(name))
            shown = [(frame.codes(name)[rows] == state).astype(np.float64) for state in states]
            self.risks.append(
                [trainer.curve(frame, rows, context, given + self.chain[:place], s) for s in shown]
            )
        self.curves = [
            trainer.curve(
                frame, rows, context, given + node.outcomes, g, ADDITIVE if major and at >= major else None
            )
            for at, g in enumerate(self.target.T)
        ]

    def table(self, frame: Frame | None) -> Table:
        axes = keys_of(self.node.axes)
        if frame is None:
            return Table(axes, self.means.reshape(self.shape))
        values = np.stack([curve.at(frame) for curve in self.curves], axis=-1).reshape([-1, *self.shape])
        for place, curves in enumerate(self.risks):
            risks = np.stack([curve.at(frame) for curve in curves], axis=-1)
            if self.arms.frame.levels(self.chain[place].name) == 2:
                risks = np.concatenate([1 - risks, risks], axis=-1)
            risks = risks / np.maximum(risks.sum(axis=-1, keepdims=True), 1e-300)
            known = self.node.stratum.given + self.chain[: place + 1]
            shaped = risks.reshape([-1, *self.arms.frame.shape(known)])
            values = values * Table([ROW, *keys_of(known)], shaped).along([ROW, *axes])
        return Table([ROW, *axes], values)

    def fitted(self, table: Table) -> Array:
        """At the rows that it was fitted to, each in its own arm."""
        values = self.arms.own_values(table, self.node.stratum.given, self.node.outcomes + self.node.family)
        return values.reshape(len(values), self.events, self.target.shape[1])

    def _means(self) -> Array:
        """An empty arm gets a 1, so that it does not hide what else an answer needs."""
        arms, mass = self.arms, self.arms.frame.mass[self.arms.rows]
        cells, count = arms.of_row * self.events + self.event_of_row, arms.count * self.events
        sums = np.stack([np.bincount(cells, mass * g, count) for g in self.target.T], axis=-1)
        totals = np.bincount(arms.of_row, mass, arms.count)[:, None]
        sums = sums.reshape(arms.count, -1)
        return np.asarray(np.divide(sums, totals, out=np.ones(sums.shape), where=totals > 0))
