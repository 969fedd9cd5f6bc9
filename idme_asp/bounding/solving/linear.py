"""A linear system of equations as a programme for HiGHS.

Its columns are the events, two slacks for each equation, and the response types. Where the types are many,
the programme starts with one and asks for those that would help (column generation).
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import highspy
import numpy as np

from idme_asp.bounding.equations.system import CERTAIN, Indices, System
from idme_asp.bounding.limits import Deadline
from idme_asp.bounding.solving.clusters import cheapest
from idme_asp.bounding.solving.polytope import Part, mixture, parts_of
from idme_asp.numeric.table import Array

TOLERANCE = 1e-9
MOST_LISTED, NEW_TYPES = 3000, 40  # types in a part that is listed whole, and types added in a round
SLIGHT = 1e-7  # a smaller probability counts as zero
OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "presolve": "off",
    "simplex_strategy": 0,
    "primal_feasibility_tolerance": TOLERANCE,
    "dual_feasibility_tolerance": TOLERANCE,
    "small_matrix_value": 1e-12,
}


class Minimum(NamedTuple):
    """`bound` is never above the least value. If that was reached, the rest says where and why."""

    bound: float
    probabilities: Array | None = None  # of the events
    duals: Array | None = None  # of the equations
    slack: Array | None = None


class Programme:
    """`parts` spares the work of finding them again."""

    def __init__(self, system: System, deadline: Deadline, parts: Sequence[Part] | None = None) -> None:
        self.system, self.deadline = system, deadline
        self.parts = parts_of(system.structure, system.events) if parts is None else parts
        self._events, self._equations = len(system.events), len(system.numerators)
        self._generated = [
            (part.clusters, events)
            for part in self.parts
            if part.size > MOST_LISTED
            for events in part.events
        ]
        self._index_entries()
        self._highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        for option, value in OPTIONS.items():
            self._highs.setOptionValue(option, value)
        self.weights, self.shares = system.polynomials.weights[:, 0], system.shares[:, 0]
        self.is_dropped = np.zeros(self._equations, dtype=bool)
        self.floors: dict[int, float] = {}  # the least values of some polynomials, for `nearest` only
        self._entries, totals = self._numbers()
        self._build(totals)

    def load(self, weights: Array, shares: Array) -> None:
        """Puts other numbers into the equations. Those that are dropped hold whatever the events are."""
        self.weights, self.shares = weights, shares
        entries, totals = self._numbers()
        for place in np.flatnonzero(entries != self._entries).tolist():
            self._highs.changeCoeff(self._first_row + self._rows[place], self._columns[place], entries[place])
        self._entries = entries
        rows = self._first_row + np.arange(self._equations, dtype=np.int32)
        room = np.where(self.is_dropped, np.inf, 0)
        self._highs.changeRowsBounds(len(rows), rows, totals - room, totals + room)

    def least(self, coefficients: Array) -> Minimum:
        """Of a sum of the polynomials with these coefficients."""
        costs = self._costs(coefficients)
        # The solver's tolerances are absolute, and the probability of a rare event is small.
        size = float(np.abs(costs[1:]).max(initial=0)) or 1.0
        self._highs.changeColsCost(self._events, np.arange(self._events, dtype=np.int32), costs / size)
        found = self._solved()
        return found._replace(
            bound=found.bound * size, duals=None if found.duals is None else found.duals * size
        )

    def nearest(self, scales: Array) -> Minimum:
        """The least sum of the amounts by which the equations fail, each divided by its scale."""
        count, size = self._events + 2 * self._equations, float(scales.max(initial=0)) or 1.0
        columns = np.arange(count, dtype=np.int32)
        slacks, nothing = columns[self._events :], np.zeros(2 * self._equations)
        costs = np.concatenate([np.zeros(self._events), size / scales, size / scales])
        self._highs.changeColsCost(count, columns, costs)
        self._highs.changeColsBounds(len(slacks), slacks, nothing, nothing + np.inf)
        for polynomial, floor in self.floors.items():
            row = self._costs(np.arange(self.system.polynomials.count) == polynomial)
            self._highs.addRow(floor, np.inf, self._events, columns[: self._events], row)
        found = self._solved()
        if self.floors:
            last = self._first_row + self._equations
            self._highs.deleteRows(len(self.floors), np.arange(last, last + len(self.floors), dtype=np.int32))
        self._highs.changeColsCost(len(slacks), slacks, nothing)
        self._highs.changeColsBounds(len(slacks), slacks, nothing, nothing)
        return found._replace(
            bound=found.bound / size, duals=None if found.duals is None else found.duals / size
        )

    def values(self, probabilities: Array) -> Array:
        """Those of the polynomials."""
        return self.system.polynomials.at(probabilities, self.weights[:, None])[:, 0]

    def _costs(self, coefficients: Array) -> Array:
        polynomials = self.system.polynomials
        weights = coefficients[polynomials.rows] * self.weights
        return np.bincount(polynomials.events[:, 0], weights, self._events).astype(float, copy=False)

    def _solved(self) -> Minimum:
        highs, bound = self._highs, -math.inf
        while self._run():
            solution, value = highs.getSolution(), highs.getObjectiveValue()
            duals = np.array(solution.row_dual)
            # No mixture can gain more than the best missing type of each part would.
            gain = self._add_types(duals)
            bound = max(bound, value - gain)
            if gain == 0:
                columns = np.array(solution.col_value[: self._events + 2 * self._equations])
                slack = columns[self._events :].reshape(2, -1).sum(axis=0)
                return Minimum(
                    value, columns[: self._events], duals[self._first_row :][: self._equations], slack
                )
        return Minimum(bound)

    def _run(self) -> bool:
        highs = self._highs
        for _ in range(2):
            if not (seconds := self.deadline.left):
                break
            highs.setOptionValue("time_limit", highs.getRunTime() + seconds)
            highs.run()
            if highs.getModelStatus() == highspy.HighsModelStatus.kOptimal:
                return True
            highs.clearSolver()  # a warm start can fail where a cold one does not
        return False

    def _add_types(self, duals: Array) -> float:
        """Adds the types that would lower the value, and tells by how much at most."""
        gain, columns = 0.0, list[Indices]()
        for row, (clusters, events) in enumerate(self._generated, self._first_row - len(self._generated)):
            costs, types = cheapest(clusters, -duals[events], NEW_TYPES)
            better = np.flatnonzero(costs < duals[row] - 10 * TOLERANCE)
            columns += [np.append(events[types[place]], row) for place in better]
            gain += duals[row] - costs.min() if len(better) else 0.0
        self._add_columns(columns)
        return gain

    def _add_columns(self, columns: Sequence[Indices]) -> None:
        if columns:
            rows, nothing = np.concatenate(columns).astype(np.int32), np.zeros(len(columns))
            starts = np.cumsum([0, *map(len, columns[:-1])], dtype=np.int32)
            self._highs.addCols(
                len(columns), nothing, nothing, nothing + np.inf, len(rows), starts, rows, np.ones(len(rows))
            )

    def _index_entries(self) -> None:
        """Each monomial of an equation adds to one entry of the matrix, or to its right side."""
        system = self.system
        sides = np.concatenate([system.numerators, system.denominators])
        self._sides, self._monomials = system.polynomials.monomials_of(sides)
        events = system.polynomials.events[self._monomials, 0]
        keys = self._sides % max(self._equations, 1) * self._events + events
        keys, self._adds_to = np.unique(keys, return_inverse=True)
        rows, columns = np.divmod(keys, self._events)
        self._is_entry = columns != CERTAIN
        self._rows, self._columns = rows[self._is_entry], columns[self._is_entry]
        self._constant_rows = rows[~self._is_entry]

    def _numbers(self) -> tuple[Array, Array]:
        factors = np.concatenate([np.ones(self._equations), -self.shares])
        sums = np.bincount(self._adds_to, factors[self._sides] * self.weights[self._monomials])
        totals = np.bincount(self._constant_rows, -sums[~self._is_entry], self._equations)
        return sums[self._is_entry].astype(float), totals.astype(float)

    def _build(self, totals: Array) -> None:
        types = mixture([part for part in self.parts if part.size <= MOST_LISTED], self._events)
        self._first_row = len(types.totals) + len(self._generated)
        events, slacks = np.arange(1, self._events), np.arange(2 * self._equations)
        first_type = self._events + len(slacks)
        equations = self._first_row + np.arange(self._equations)
        rows = np.concatenate([events, self._first_row + self._rows, equations, equations, types.rows])
        columns = np.concatenate([events, self._columns, self._events + slacks, first_type + types.columns])
        signs = np.repeat([1.0, -1.0], self._equations)
        values = np.concatenate([-np.ones(len(events)), self._entries, signs, types.values])
        order, width = np.argsort(columns, kind="stable"), first_type + types.width
        # With bounds of their own, events would take shares of the duals that belong to the equations.
        lower = np.concatenate([[1], np.full(len(events), -np.inf), np.zeros(width - self._events)])
        upper = np.concatenate([[1], np.full(len(events), np.inf), 0 * slacks, np.full(types.width, np.inf)])
        totals = np.concatenate([types.totals, np.ones(len(self._generated)), totals])
        self._highs.addRows(len(totals), totals, totals, 0, [], [], [])
        starts = columns[order].searchsorted(np.arange(width)).astype(np.int32)
        self._highs.addCols(
            width,
            np.zeros(width),
            lower,
            upper,
            len(order),
            starts,
            rows[order].astype(np.int32),
            values[order],
        )
        self._add_columns(
            [
                np.append(events[cheapest(clusters, np.zeros(len(events)), 1)[1][0]], row)
                for row, (clusters, events) in enumerate(self._generated, len(types.totals))
            ]
        )
