"""A polynomial system of equations for SCIP, whose bound holds whenever it is stopped."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from idme_asp.bounding.equations.system import CERTAIN, System
from idme_asp.bounding.solving.polytope import mixture, parts_of
from idme_asp.numeric.table import Array

MOST_TERMS = 50_000  # of a model that is worth building
GAP, FEASIBLE = 1e-6, 1e-8


class Reached(NamedTuple):
    bound: float
    value: float = math.inf  # in the best model found
    probabilities: Array | None = None  # of its events


class GlobalSolver:
    """`shares` take the place of the system's, and the equations that are dropped do not count."""

    def __init__(self, system: System, shares: Array, is_dropped: NDArray[np.bool_]) -> None:
        self.system, self.parts = system, parts_of(system.structure, system.events)
        entries = sum(len(each.rows) * len(part.events) for part in self.parts for each in part.clusters)
        self.is_worthwhile = entries + len(system.polynomials.rows) <= MOST_TERMS
        self.shares, self.is_dropped = shares, is_dropped

    def values(self, probabilities: Array) -> Array:
        """Those of the polynomials."""
        polynomials = self.system.polynomials
        return polynomials.at(probabilities, polynomials.weights[:, :1])[:, 0]

    def is_model(self, probabilities: Array) -> bool:
        """Whether the equations hold there, checked without the solver."""
        residuals = self.system.residuals(self.values(probabilities), self.shares)
        return bool((np.abs(residuals[~self.is_dropped]) < GAP).all())

    def nearest(self, scales: Array, floors: Mapping[int, float], seconds: float) -> Reached:
        """The least sum of changes to the shares, each over its scale. `floors` are for polynomials."""
        model = _Model(self.system, self)
        distance = 0
        for equation in np.flatnonzero(~self.is_dropped).tolist():
            more, less = model.scip.addVar(ub=1), model.scip.addVar(ub=1)
            model.equate(equation, self.shares[equation] + more - less)
            distance += (more + less) / scales[equation]
        for polynomial, floor in floors.items():
            model.scip.addCons(model.condition(polynomial) - floor >= 0)
        model.scip.setParam("limits/gap", 0.1)
        return model.least(distance, -math.inf, seconds)

    def least(self, direction: Mapping[int, float], ranges: Array, floor: float, seconds: float) -> Reached:
        """Of a sum of the query's cells. `ranges` hold each cell, and `floor` is known to bound the sum."""
        model = _Model(self.system, self)
        for equation in np.flatnonzero(~self.is_dropped).tolist():
            model.equate(equation, self.shares[equation])
        total = 0
        for cell, factor in direction.items():
            value = model.scip.addVar(lb=ranges[cell, 0] - FEASIBLE, ub=ranges[cell, 1] + FEASIBLE)
            above, below = self.system.targets[cell].tolist()
            model.scip.addCons(model.polynomial(above) == value * model.condition(below))
            total += factor * value
        return model.least(total, floor, seconds)


class _Model:
    def __init__(self, system: System, solver: GlobalSolver) -> None:
        import pyscipopt

        self.system, self.sum, self.between = system, pyscipopt.quicksum, pyscipopt.scip.ExprCons
        self.scip: Any = pyscipopt.Model()
        self.scip.hideOutput()
        self.events: list[Any] = [1.0, *(self.scip.addVar(ub=1) for _ in system.events[1:])]
        self._conditions: dict[int, Any] = {}
        types = mixture(solver.parts, len(system.events))
        shares = [self.scip.addVar(ub=1) for _ in range(types.width)]
        rows: list[list[Any]] = [[-event] for event in self.events] + [
            [] for _ in types.totals[len(self.events) :]
        ]
        for row, column, value in zip(*(each.tolist() for each in types[:3]), strict=True):
            rows[row].append(value * shares[column])
        for terms, total in zip(rows[1:], types.totals[1:].tolist(), strict=True):
            if terms:
                self.scip.addCons(self.sum(terms) == total)

    def polynomial(self, number: int) -> Any:
        polynomials = self.system.polynomials
        own = slice(*polynomials.rows.searchsorted([number, number + 1]))
        terms = zip(polynomials.weights[own, 0].tolist(), polynomials.events[own].tolist(), strict=True)
        return self.sum(
            math.prod((self.events[event] for event in events if event != CERTAIN), start=weight)
            for weight, events in terms
        )

    def condition(self, number: int) -> Any:
        """A denominator serves many cells, so one with unknowns gets a variable of its own."""
        if number not in self._conditions:
            self._conditions[number] = polynomial = self.polynomial(number)
            if self.system.polynomials.has_unknowns[number]:
                self._conditions[number] = variable = self.scip.addVar(ub=None)
                self.scip.addCons(polynomial - variable == 0)
        return self._conditions[number]

    def equate(self, equation: int, share: Any) -> None:
        above, below = self.system.numerators[equation], self.system.denominators[equation]
        difference = self.polynomial(above) - self.condition(below) * share
        # With a hair of room, rounding cannot make equations that repeat each other exclude a model.
        self.scip.addCons(self.between(difference, -FEASIBLE, FEASIBLE))

    def least(self, objective: Any, floor: float, seconds: float) -> Reached:
        scip = self.scip
        scip.setObjective(objective)
        scip.setParams({"limits/time": seconds, "limits/absgap": GAP, "numerics/feastol": 10 * FEASIBLE})
        if math.isfinite(floor):
            scip.setParam("heuristics/multistart/freq", -1)  # it takes half the time, and seldom helps
            scip.setParam("limits/primal", floor + GAP)
        try:
            scip.optimizeNogil()
        except Exception:  # the only kind that it raises, as when its linear solver fails
            return Reached(floor)
        if scip.getStatus() == "userinterrupt":
            raise KeyboardInterrupt
        if scip.getStatus() in ("infeasible", "inforunbd", "unbounded"):
            return Reached(floor)
        bound = max(floor, scip.getDualbound())
        if not scip.getNSols():
            return Reached(bound)
        best = scip.getBestSol()
        probabilities = np.array([1.0, *(best[event] for event in self.events[1:])]).clip(0, 1)
        return Reached(bound, scip.getPrimalbound(), probabilities)
