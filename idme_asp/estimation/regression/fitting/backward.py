"""Corrects a plug-in value for the errors of the learners, by going back through the plan.

As in reverse-mode differentiation, each node receives the derivative of the answer by its value. A regression
turns that into a weight for each of its rows, adds their weighted residuals to the answer, and passes the
weights on to its target (Chernozhukov, Newey and Singh 2022). The same terms are the rows' influence.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from idme_asp.estimation.regression import nodes
from idme_asp.estimation.regression.fitting.balance import rebalancing
from idme_asp.estimation.regression.fitting.forward import FEWEST_PEOPLE, Forward
from idme_asp.estimation.regression.fitting.frames import Frame
from idme_asp.estimation.regression.fitting.overlap import MOST_UNMATCHED, who
from idme_asp.estimation.regression.fitting.surfaces import CELL, ROW, Arms, Surface
from idme_asp.estimation.regression.fitting.weights import Group, Weigher
from idme_asp.estimation.regression.nodes import Node, children_first, keys_of, names_of
from idme_asp.learning.sample import Array, Index
from idme_asp.numeric.table import Table, contract
from idme_asp.problem.distribution import Names

Mask = NDArray[np.bool_]
FEWEST_CLUSTERS = 2


class Adjoint(NamedTuple):
    """The derivatives of some cells by a node's values, and the columns of a row that they depend on."""

    table: Table
    reads: frozenset[str]


class Backward:
    """One pass, for the combinations of the root's values that `seed` lists along its axis CELL."""

    def __init__(self, forward: Forward, weigher: Weigher, root: Node, seed: Table) -> None:
        self.forward, self.weigher, self.cells = forward, weigher, seed.sizes[CELL]
        value = forward.value(root, None)
        axes = [axis for axis in seed.variables if axis != CELL]
        self.estimates: Array = contract([value, seed], axes).values.copy()
        self.influence: dict[Frame, Array] = {}
        self.unseen = np.zeros(self.cells)  # variance from events that were likely, but did not happen
        self.withheld: dict[str, Mask] = {}  # by cause
        self.notes: dict[str, None] = {}
        self.adjoints: dict[Node, dict[Frame | None, Adjoint]] = {}
        order = children_first(root)
        self.live: set[Node] = set()
        for node in order:
            learned = isinstance(node, nodes.Regression | nodes.Slopes)
            if not isinstance(node, nodes.Frozen) and (learned or self.live.intersection(node.children)):
                self.live.add(node)
        self._send(root, None, seed, frozenset())
        for node in reversed(order):
            uses = self.adjoints.pop(node, {})
            if isinstance(node, nodes.Regression) and uses:
                self._correct(forward.surfaces[node], uses)
                continue
            for frame, adjoint in uses.items():
                self._pass_on(node, frame, adjoint)

    def _send(self, node: Node, frame: Frame | None, table: Table, reads: frozenset[str]) -> None:
        if node not in self.live:
            return
        frame = frame if node.reads else None
        sizes = {**self.forward.value(node, frame).sizes, CELL: self.cells}
        table = table.summed(set(table.variables).difference(sizes))
        values = np.broadcast_to(table.along(list(sizes)), list(sizes.values()))
        if earlier := self.adjoints.setdefault(node, {}).get(frame):
            values, reads = values + earlier.table.values, reads | earlier.reads
        self.adjoints[node][frame] = Adjoint(Table(sizes, values), reads)

    def _pass_on(self, node: Node, frame: Frame | None, adjoint: Adjoint) -> None:
        forward, (table, reads) = self.forward, adjoint
        match node:
            case nodes.Product(factors):
                for factor in filter(self.live.__contains__, factors):
                    others = [other for other in factors if other is not factor]
                    parts = [table, *(forward.value(other, frame) for other in others)]
                    kept = {CELL, *forward.value(factor, frame).variables}
                    summed = sorted({axis for part in parts for axis in part.variables} - kept)
                    self._send(
                        factor, frame, contract(parts, summed), reads.union(*(o.reads for o in others))
                    )
            case nodes.Total(terms, signs):
                for term, sign in zip(terms, signs, strict=True):
                    self._send(term, frame, Table(table.variables, sign * table.values), reads)
            case nodes.Reciprocal(body):
                divisor = forward.value(body, frame)
                slope = Table(divisor.variables, -(forward.value(node, frame).values ** 2))
                self._send(body, frame, contract([table, slope]), reads | body.reads)
                if frame is not None:
                    self._check_divisor(node, frame, divisor, table)
            case nodes.Inverse(body):
                self._send(
                    body, frame, _through_inverse(node, forward.value(node, frame), table), reads | body.reads
                )
            case nodes.Borrowed(body):
                assert frame is not None
                self._send(body, forward.borrowing(node, frame), table, reads)
            case nodes.Slopes():
                self._correct_slopes(node, table)

    def _correct(self, surface: Surface, uses: dict[Frame | None, Adjoint]) -> None:
        node, arms, frame = surface.node, surface.arms, surface.arms.frame
        weights: Array = np.zeros((len(arms.rows), surface.events * surface.target.shape[1] * self.cells))
        wanted: dict[Frame, Array] = {}
        for used, (table, reads) in uses.items():
            values = table.along([ROW, *keys_of(node.axes), CELL]).reshape(-1, arms.count, weights.shape[1])
            for arm in range(arms.count):
                self._weigh(surface, arm, used, values[:, arm], reads, weights)
            wanted |= {} if used is None else {used: values}
        shape = len(arms.rows), surface.events, surface.target.shape[1], self.cells
        own = np.arange(len(weights)), surface.event_of_row
        if node.target:
            axes = node.stratum.given + node.outcomes
            self._to_target(arms, node.target, weights.reshape(shape)[own], axes, node.family, node.reads)
        if wanted and len(arms.rows):
            weights = weights + rebalancing(arms, names_of(node.context), wanted, weights)
        weights, fitted = weights.reshape(shape), surface.fitted(self.forward.value(node, frame))
        parts = np.einsum("rfc,rf->rc", weights[own], surface.target)
        parts -= np.einsum("refc,ref->rc", weights, fitted)
        self.estimates += parts.sum(axis=0)
        if not node.target and not frame.exact:
            self.unseen += _unseen_variance(arms, weights[:, :, 0], fitted[:, :, 0], parts)
        self._add_influence(arms, parts * _lost_freedom(arms, names_of(node.context)))

    def _weigh(
        self,
        surface: Surface,
        arm: int,
        used: Frame | None,
        slopes: Array,
        reads: frozenset[str],
        weights: Array,
    ) -> None:
        """Adds to `weights` those of one arm's rows, for one frame where the regression is used."""
        arms, context = surface.arms, names_of(surface.node.context)
        places = arms.places(arm)
        fitted = Group(arms.frame, arms.rows[places])
        for rows, columns in _supports(slopes):
            if not self._has_enough(arms, arm, fitted.rows, bool(context), columns):
                continue
            if used is None:
                weights[np.ix_(places, columns)] += np.outer(
                    fitted.mass / fitted.mass.sum(), slopes[0, columns]
                )
                continue
            group, wanted = Group(used, rows), slopes[np.ix_(rows, columns)]
            ratio, unmatched = self.weigher.ratio(context, fitted, group)
            if len(unmatched):
                shares = np.abs(slopes[np.ix_(unmatched, columns)]).sum(axis=0) / np.abs(wanted).sum(axis=0)
                among = f"with {arms.describe(arm)}" if arms.describe(arm) else "in the other source"
                text = f"{who(used, unmatched, rows, context)}, have almost no counterparts {among}"
                if self._reports_overlap(text, shares, columns, group):
                    continue
            level = self.weigher.level(context, fitted, group, wanted / group.mass[:, None], reads)
            weights[np.ix_(places, columns)] += ratio[:, None] * level

    def _has_enough(self, arms: Arms, arm: int, rows: Index, learned: bool, columns: Index) -> bool:
        frame = arms.frame
        people = frame.people[rows].sum()
        if (
            frame.exact
            and len(rows)
            or (people >= (FEWEST_PEOPLE if learned else 2) and frame.independent(rows) >= FEWEST_CLUSTERS)
        ):
            return True
        found = f"only {people:,.0f}" if people else "none"
        found += ", all in one cluster" * bool(frame.clustered and frame.independent(rows) == 1)
        where = f"with {arms.describe(arm)}" if arms.describe(arm) else "in its source"
        self._withhold(f"the formula needs people {where}, and the data have {found}", columns)
        return False

    def _reports_overlap(self, text: str, shares: Array, columns: Index, among: Group) -> bool:
        """Withholds the cells that rest too much on unmatched people. Says whether that is all of them."""
        poor = shares > MOST_UNMATCHED + 2 * np.sqrt(MOST_UNMATCHED / among.frame.independent(among.rows))
        if poor.any():
            advice = "Restrict the study to people who could be in either group"
            self._withhold(f"poor overlap: {text}. {advice}", columns[poor])
        elif shares.max() > MOST_UNMATCHED / 4:
            self.notes[f"{text}; for them the estimate rests on the fitted model"] = None
        return bool(poor.all())

    def _check_divisor(self, node: nodes.Reciprocal, frame: Frame, divisor: Table, adjoint: Table) -> None:
        tiny = Table(divisor.variables, divisor.values < self.forward.least_divisor(divisor, frame))
        needed = Table(adjoint.variables, adjoint.values != 0)
        others = set(adjoint.variables) - {ROW, CELL}
        failing, used = (t.summed(others).along([ROW, CELL]) > 0 for t in (contract([needed, tiny]), needed))
        if failing.any():
            shares = frame.mass @ failing / np.maximum(frame.mass @ used, 1e-300)
            rows, everyone = (np.flatnonzero(mask[:, shares.argmax()]) for mask in (failing, used))
            people = who(frame, rows, everyone, names_of(sorted(node.wide)))
            text = f"for {people}, the formula divides by {node.text}, which is almost 0"
            self._reports_overlap(text, shares, np.arange(self.cells), Group(frame, everyone))

    def _correct_slopes(self, node: nodes.Slopes, adjoint: Table) -> None:
        fit = self.forward.slopes[node]
        arms = fit.arms
        _, proxies = fit.levers.shape
        values = adjoint.along([*keys_of(node.axes), CELL]).reshape(arms.count, proxies, -1, self.cells)
        self.notes |= dict.fromkeys(fit.notes)
        for arm, fault in fit.faults.items():
            self._withhold(fault, np.flatnonzero(values[arm].any(axis=(0, 1))))
        own = np.einsum("rp,rpfc->rfc", fit.levers, values[arms.of_row])
        self._add_influence(arms, np.einsum("rfc,rf->rc", own, fit.residuals))
        self._to_target(arms, node.target, own, node.stratum.given, node.family, node.instruments.reads)

    def _to_target(
        self,
        arms: Arms,
        target: Node,
        weights: Array,
        own: nodes.Symbols,
        family: nodes.Symbols,
        reads: frozenset[str],
    ) -> None:
        if target in self.live:
            table = arms.scattered(weights, self.forward.value(target, arms.frame), own, family)
            self._send(target, arms.frame, table, reads.union(names_of(own), dict(arms.stratum.pins)))

    def _add_influence(self, arms: Arms, parts: Array) -> None:
        if not arms.frame.exact:
            self.influence.setdefault(arms.frame, np.zeros((len(arms.frame), self.cells)))[arms.rows] += parts

    def _withhold(self, cause: str, columns: Index) -> None:
        if len(columns):
            self.withheld.setdefault(cause, np.zeros(self.cells, bool))[columns % self.cells] = True


def _supports(slopes: Array) -> Iterator[tuple[Index, Index]]:
    """The columns that are not all zero, grouped by the rows where they are not."""
    nonzero = np.ascontiguousarray((slopes != 0).T)
    groups: dict[bytes, list[int]] = {}
    for column in np.flatnonzero(nonzero.any(axis=1)):
        groups.setdefault(nonzero[column].tobytes(), []).append(int(column))
    for columns in groups.values():
        yield np.flatnonzero(nonzero[columns[0]]), np.array(columns)


def _through_inverse(node: nodes.Inverse, inverse: Table, adjoint: Table) -> Table:
    """The change of M⁺ is -M⁺ · dM · M⁺, between sides that lie in the spans of M."""
    rows, columns = keys_of(node.rows), keys_of(node.columns)

    def primed(table: Table, axes: list[str]) -> Table:
        return Table([axis + "'" * (axis in axes) for axis in table.variables], table.values)

    parts = [primed(adjoint, rows + columns), primed(inverse, rows), primed(inverse, columns)]
    found = contract(parts, [f"{axis}'" for axis in rows + columns])
    return Table(found.variables, -found.values)


def _lost_freedom(arms: Arms, context: Names) -> Array:
    """The factor by which the residuals understate the error, as each person also moves the fit."""
    if context:
        terms = sum(max(arms.frame.levels(name) - 1, 1) for name in context)
        return np.asarray(np.sqrt(1 + terms / max(arms.frame.people[arms.rows].sum(), terms)))
    sizes = np.array([arms.frame.independent(arms.rows[arms.places(arm)]) for arm in range(arms.count)])
    return np.asarray(np.sqrt(sizes / np.maximum(sizes - 1, 1)).clip(1)[arms.of_row, None])


def _unseen_variance(arms: Arms, weights: Array, risks: Array, parts: Array) -> Array:
    """By how much the variance that the fitted risks imply exceeds the one that the events show.

    With rare events the latter is often far too small, and with none it is 0. So a risk of 0 counts as half
    a person in its arm.
    """
    people = arms.frame.people[arms.rows]
    risks = np.maximum(
        risks, 0.5 / (1 + np.bincount(arms.of_row, people, arms.count)[arms.of_row, None]) * (risks == 0)
    )
    risks = risks / risks.sum(axis=1, keepdims=True)
    centred = weights - np.einsum("rec,re->rc", weights, risks)[:, None]
    implied = np.einsum("rec,re->c", centred**2, risks / people[:, None])
    return np.asarray(np.maximum(implied - (1 / people) @ parts**2, 0))
