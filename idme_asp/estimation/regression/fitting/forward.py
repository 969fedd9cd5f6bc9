"""The plug-in value of each node of a plan, at the rows of any frame."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np

from idme_asp.data.numerals import number
from idme_asp.errors import InputError
from idme_asp.estimation.regression import nodes
from idme_asp.estimation.regression.fitting.frames import Frame, Labels
from idme_asp.estimation.regression.fitting.slopes import SlopeFit, features
from idme_asp.estimation.regression.fitting.surfaces import ROW, Arms, Surface, Trainer
from idme_asp.estimation.regression.nodes import Node, Symbols, keys_of, names_of
from idme_asp.estimation.regression.planning.plans import Plan
from idme_asp.expression.tree import Probability
from idme_asp.learning.sample import Array
from idme_asp.numeric.leaves import state_number
from idme_asp.numeric.matrices import Decomposition, as_matrices
from idme_asp.numeric.table import Table, contract, joint_sizes

FEWEST_PEOPLE = 5
TAIL, HIGHEST_KNEE = 0.006, 8.0  # a share of the rows, and a multiple of the least divisor
LEAST_SINGULAR = 0.05  # of a matrix of error rates that is fitted at each row


class Forward:
    def __init__(
        self,
        plan: Plan,
        frames: Mapping[int, Frame],
        labels: Labels,
        given: Callable[[Probability], Table] | None,
        trainer: Trainer,
    ) -> None:
        self.plan, self.frames, self.labels, self.given, self.trainer = plan, frames, labels, given, trainer
        self.tables: dict[tuple[Node, Frame | None], Table] = {}
        self.surfaces: dict[Node, Surface] = {}
        self.slopes: dict[Node, SlopeFit] = {}
        self.lent: dict[tuple[Frame, tuple[str, ...]], Frame] = {}

    def value(self, node: Node, frame: Frame | None) -> Table:
        """The node's table, which has an axis for the frame's rows if it reads any of their columns."""
        frame = frame if node.reads else None
        if (node, frame) not in self.tables:
            self.tables[node, frame] = (
                self._of_row(node, frame) if frame is not None else self._of(node, None)
            )
        return self.tables[node, frame]

    def _of_row(self, node: Node, frame: Frame) -> Table:
        match node:
            case nodes.Score(outcome):
                return Table([ROW], frame.numbers(outcome.name) - self.centres)
            case nodes.Own(symbol):
                return Table([ROW, symbol.key], np.eye(frame.levels(symbol.name))[frame.codes(symbol.name)])
            case nodes.Features():
                return Table([ROW, node.axis.key], self._features(node, frame)[0])
            case nodes.Borrowed(body):
                return self.value(body, self.borrowing(node, frame))
        return self._of(node, frame)

    def _of(self, node: Node, frame: Frame | None) -> Table:
        match node:
            case nodes.Score(outcome, event):
                if event:
                    indicators = np.eye(len(self.labels[outcome.name]))[:, 1:]
                    return Table(keys_of([outcome, event]), indicators - self.centres)
                return Table([outcome.key], self._numbers(outcome.name) - self.centres)
            case nodes.Match():
                return self._match(node)
            case nodes.Published(symbols, leaf):
                assert self.given
                return Table(keys_of(symbols), self.given(leaf).along(sorted(leaf.free)))
            case nodes.Shares():
                return self._shares(node)
            case nodes.Regression():
                return self._surface(node).table(frame)
            case nodes.Slopes():
                arms = self._arms(node)
                tables = [self.value(child, arms.frame) for child in node.children]
                plain = [self._features(side, arms.frame)[1] for side in node.sides]
                self.slopes[node] = SlopeFit(node, arms, tables, plain)
                return self.slopes[node].table
        parts = [self.value(child, frame) for child in node.children]
        match node:
            case nodes.Product():
                return contract(parts, keys_of(sorted(node.summed)))
            case nodes.Total(signs=signs):
                axes = list(joint_sizes(parts))
                return Table(
                    axes, sum(sign * part.along(axes) for sign, part in zip(signs, parts, strict=True))
                )
            case nodes.Reciprocal():
                return Table(parts[0].variables, self._reciprocal(parts[0], frame))
            case nodes.Inverse():
                return self._inverse(node, parts[0])
        return parts[0]

    @cached_property
    def centres(self) -> Array:
        """What is taken off the score, so that an estimate moves with the outcome's origin."""
        assert self.plan.score
        name, event = self.plan.score.outcome.name, self.plan.score.event
        frame = self._holder(name)
        if frame is None or not len(frame):
            return np.zeros(len(self.labels[name]) - 1 if event else ())
        mass = frame.mass * ~frame.gaps[name] if name in frame.gaps else frame.mass
        if event:
            return np.asarray(
                np.bincount(frame.codes(name), mass, frame.levels(name))[1:] / (mass.sum() or 1)
            )
        return np.asarray(mass @ frame.numbers(name) / (mass.sum() or 1))

    def least_divisor(self, divisor: Table, frame: Frame) -> Array:
        """Under this, a divisor that is fitted at each row cannot be told from 0."""
        mean = contract([divisor, Table([ROW], frame.mass / frame.mass.sum())], [ROW])
        return mean.along(divisor.variables) * min(0.05, 1 / math.sqrt(frame.people.sum()))

    def _reciprocal(self, divisor: Table, frame: Frame | None) -> Array:
        """A plain 0 counts as 1, and is withheld later.

        The smallest fitted divisors are extrapolated, to about 0 or past it. In that tail the reciprocal
        falls back towards 0, so that those rows count as average ones instead of as huge ones.
        """
        values = divisor.values
        if frame is None:
            return np.asarray(1 / np.where(np.abs(values) > 1e-13, values, 1.0))
        least = np.maximum(self.least_divisor(divisor, frame), 1e-13)
        tail = np.quantile(values, TAIL, axis=divisor.variables.index(ROW), keepdims=True)
        knee = np.clip(tail, least, HIGHEST_KNEE * least)
        return np.asarray(np.maximum(values, knee / 1000) / np.maximum(values, knee) ** 2)

    def decomposed(self, node: nodes.Inverse, matrix: Table) -> tuple[list[str], Decomposition, int]:
        """The axes of the family of matrices, their decompositions, and the rank that they must have."""
        sides = keys_of(node.rows + node.columns)
        family = [axis for axis in matrix.variables if axis not in sides]
        parts = Decomposition.of(as_matrices(matrix, family, keys_of(node.rows), keys_of(node.columns)))
        states = {**self.plan.states, **{name: len(labels) for name, labels in self.labels.items()}}
        if node.link and all(name in states for name in node.link):
            return family, parts, math.prod(states[name] for name in node.link)
        return family, parts, parts.singular.shape[-1]

    def borrowing(self, node: nodes.Borrowed, frame: Frame) -> Frame:
        """The frame with values drawn from the middle of another column, where most contexts have them."""
        names = names_of(node.symbols)
        if (frame, names) not in self.lent:
            columns, rng = dict(frame.columns), np.random.default_rng(0)
            for name in names:
                holder = self._holder(name)
                assert holder is not None
                column = holder.columns[name]
                values = np.sort(column.values[~holder.gaps[name]] if name in holder.gaps else column.values)
                margin = 0.0 if column.labels else 0.2
                places = rng.uniform(margin, 1 - margin, len(frame)) * len(values)
                columns[name] = replace(column, values=values[places.astype(np.intp)])
            self.lent[frame, names] = replace(frame, columns=columns)
        return self.lent[frame, names]

    def _holder(self, name: str) -> Frame | None:
        """The largest frame that has the column."""
        holders = [frame for frame in self.frames.values() if name in frame.columns]
        return max(holders, key=lambda frame: frame.people.sum(), default=None)

    def _arms(self, node: nodes.Regression | nodes.Slopes) -> Arms:
        arms = Arms(self.frames[node.stratum.source], node.stratum)
        read = node.reads.union(names_of(node.stratum.given), *(child.reads for child in node.children))
        for name in read.intersection(arms.frame.gaps):
            if arms.frame.gaps[name][arms.rows].any():
                raise InputError(f"{name!r} has no value in some rows where the formula takes it as recorded")
        return arms

    def _surface(self, node: nodes.Regression) -> Surface:
        if node not in self.surfaces:
            arms = self._arms(node)
            target = self.value(node.target, arms.frame) if node.target else None
            # The curves of proxies mostly serve a test, and there may be many.
            major = (
                self._features(node.target, arms.frame)[1]
                if isinstance(node.target, nodes.Features)
                else None
            )
            self.surfaces[node] = Surface(node, arms, target, self.trainer, self.plan.query.outcomes, major)
        return self.surfaces[node]

    def _numbers(self, name: str) -> Array:
        values = [number(label) for label in self.labels[name]]
        if None not in values:
            return np.array(values, np.float64)
        holder = self._holder(name)
        if holder is None or holder.columns[name].numbers is None:
            raise InputError(
                f"a mean needs numbers, but {name!r} has the states {', '.join(self.labels[name])}"
            )
        return np.array(holder.columns[name].numbers)

    def _match(self, node: nodes.Match) -> Table:
        name = node.symbols[0].name
        size, keys = len(self.labels[name]), list(dict.fromkeys(keys_of(node.symbols)))
        values = np.zeros([size] * len(keys))
        for state in (
            range(size) if node.state is None else [state_number(name, node.state, size, self.labels[name])]
        ):
            values[(state,) * len(keys)] = 1
        return Table(keys, values)

    def _shares(self, node: nodes.Shares) -> Table:
        keys = keys_of(node.symbols)
        sizes = np.full([len(self.labels[name]) for name in names_of(node.symbols)], np.inf)
        least = []
        for stratum in node.strata:
            arms = Arms(self.frames[stratum.source], stratum)
            people = np.bincount(arms.of_row, arms.frame.people[arms.rows], arms.count).reshape(arms.shape)
            others = tuple(at for at, symbol in enumerate(stratum.given) if symbol not in node.symbols)
            kept: Symbols = tuple(symbol for symbol in stratum.given if symbol in node.symbols)
            least.append(Table(keys_of(kept), people.min(axis=others)).along(keys))
        sizes = reduce(np.minimum, least, sizes) if least else np.ones(sizes.shape)
        sizes = np.where(sizes >= min(FEWEST_PEOPLE, sizes.max()), sizes + (not sizes.any()), 0.0)
        return Table(keys, sizes / sizes.sum())

    def _inverse(self, node: nodes.Inverse, matrix: Table) -> Table:
        family, parts, rank = self.decomposed(node, matrix)
        singular = np.maximum(parts.singular[..., None, :rank], LEAST_SINGULAR if node.reads else 1e-9)
        rank = singular.shape[-1]
        values = (parts.u[..., :rank] / singular) @ parts.vt[..., :rank, :]
        axes = [*family, *keys_of(node.rows + node.columns)]
        return Table(axes, values.reshape([matrix.sizes[axis] for axis in axes]))

    def _features(self, node: nodes.Features, frame: Frame) -> tuple[Array, int]:
        """They are scaled by one frame, so that they are the same functions in all."""
        names = set(names_of(node.proxies))
        return features(node, frame, next(f for f in self.frames.values() if f.columns.keys() >= names))
