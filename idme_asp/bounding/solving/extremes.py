"""The least value of a sum of the query's cells: by the relaxation, and then by the global solver."""

import math
from collections.abc import Mapping

import numpy as np

from idme_asp.bounding.equations.system import System
from idme_asp.bounding.limits import Deadline
from idme_asp.bounding.solving.ends import Direction, End, Optimum, Term
from idme_asp.bounding.solving.linear import SLIGHT, Programme
from idme_asp.bounding.solving.polynomial import GlobalSolver, Reached
from idme_asp.bounding.solving.projection import Misfit, filled_strata, fit, project, scales_of
from idme_asp.bounding.solving.relaxation import Relaxation, cells_at, slopes_at
from idme_asp.numeric.table import Array

CLOSE = 1e-5  # a model that comes this near to a bound proves it sharp
RAREST = 1e-4  # in a model whose conditions are rarer, the solver's tolerance is too coarse for a proof
SPARE_TIME, FITTING_TIME = 0.15, 0.25  # shares of the time: for the intervals, and for the first model


class Extremes:
    """`span` holds every cell. `complements` maps a cell to another that makes 1 with it."""

    def __init__(
        self, system: System, span: tuple[float, float], complements: Mapping[int, int], deadline: Deadline
    ) -> None:
        self.system, self.span, self.complements, self.deadline = system, span, complements, deadline
        self.time_share = 1.0  # of what is left, for the next end
        self.ran_out = False  # whether more time might give narrower bounds
        self._spare = SPARE_TIME * deadline.left
        self._ends: dict[Direction, End] = {}
        self._reached: dict[Direction, Reached] = {}
        self._models: list[Array] = []
        self._ranges = np.tile(np.array(span, dtype=float), (len(system.targets), 1))
        self._solver: GlobalSolver | None = None

        self.programme = Programme(system.merged(), deadline)
        self.scales = scales_of(self.programme.system)
        self.misfit = fit(self.programme, self.scales) if len(system.shares) else Misfit()
        has_unknowns = system.polynomials.has_unknowns[system.targets].any()
        self._is_solvable = system.is_linear or not has_unknowns
        if not self._is_solvable and not self.misfit.refutes:
            self._fit_globally()
        is_whole = all(map(system.structure.has_one_cause, system.districts))
        self._is_faithful = is_whole and not self.programme.is_dropped.any()
        self.relaxation = Relaxation(self.programme, self._is_faithful and system.is_linear)

    def is_convex(self, cells: list[int]) -> bool:
        """Whether linear programmes alone give the set of values that these cells take together."""
        return self._is_solvable and self.relaxation.is_convex(cells)

    def least(self, direction: Direction) -> End:
        if direction not in self._ends:
            self._ends[direction] = end = self._least(direction)
            if len(direction) == 1:
                cell, factor = direction[0]
                self._ranges[cell, int(factor < 0)] = end.value / factor
        return self._ends[direction]

    def _least(self, direction: Direction) -> End:
        cells = [cell for cell, _ in direction]
        end = (
            self.relaxation.least(direction)
            if self.relaxation.is_convex(cells)
            else self._by_parts(direction)
        )
        if self.is_convex(cells):
            self.ran_out |= end.cells is None
        else:
            end = self._tightened(direction, end._replace(cells=None, is_sharp=False))
        floor = self._floor(direction)
        return end._replace(value=floor) if floor > end.value + SLIGHT else end

    def _floor(self, direction: Direction) -> float:
        return float(sum(min(factor * self._ranges[cell]) for cell, factor in direction))

    def _by_parts(self, direction: Direction) -> End:
        parts = [(abs(factor), self.least(((cell, math.copysign(1, factor)),))) for cell, factor in direction]
        value, anchor = (sum(size * getattr(end, key) for size, end in parts) for key in ("value", "anchor"))
        terms = [term._replace(factor=size * term.factor) for size, end in parts for term in end.terms]
        return End(value, None, False, anchor, tuple(terms))

    def _seconds(self, share: float) -> float:
        return max(self.deadline.left - self._spare, 0) * share

    def _global_solver(self) -> GlobalSolver | None:
        if self._solver is None:
            self._solver = GlobalSolver(self.system)
            self._solver.shares, self._solver.is_dropped = self.programme.shares, self.programme.is_dropped
        return self._solver if self._solver.is_worthwhile else None

    def _fit_globally(self) -> None:
        """Data that fit the relaxation may still fit no model. Then the solver would close in on nothing."""
        if not (solver := self._global_solver()) or not len(solver.shares):
            return
        floors = {stratum: 0.01 * value for stratum, value in filled_strata(self.programme).items()}
        nearest = solver.nearest(self.scales, floors, self._seconds(FITTING_TIME))
        is_sampled = self.system.shares.shape[1] > 1
        if nearest.probabilities is None:
            solver.is_worthwhile, self.ran_out = not is_sampled, True
            return
        values = solver.values(nearest.probabilities)
        above, below = values[self.system.numerators], values[self.system.denominators]
        fitted = np.divide(
            above, below, out=solver.shares.copy(), where=(below > SLIGHT) & ~solver.is_dropped
        )
        changes = np.abs(fitted - solver.shares)
        is_proved = nearest.bound > 0.5 * nearest.value and not floors
        if changes.max() < CLOSE:
            self._models += [nearest.probabilities] * solver.is_model(nearest.probabilities)
        elif is_proved or is_sampled and (changes < 2 * self.scales).all():
            local = Programme(self.system.tangent(nearest.probabilities), self.deadline, solver.parts)
            self.misfit = fit(local, self.scales) if is_proved else self.misfit
            solver.shares = fitted
            self.programme.load(self.programme.weights, fitted)
            project(self.programme, self.scales)
        else:
            solver.is_worthwhile = not is_sampled

    def _tightened(self, direction: Direction, end: End) -> End:
        if not (solver := self._global_solver()):
            return end
        floor = max(end.value, self._floor(direction))
        bound = floor
        if self._best_model(solver, direction)[0] > floor + CLOSE:
            bound = self._global_bound(solver, direction, floor)
        value, model = self._best_model(solver, direction)
        if value < bound - 10 * CLOSE:  # the solver's rounding has cut off a model, so do without it
            return end
        if model is None or value > bound + CLOSE:
            return end._replace(value=bound)
        end = end._replace(value=min(bound, value), cells=cells_at(self.system, solver.values(model)))
        if end.value > end.anchor + CLOSE and (optimum := self._local_optimum(solver, direction, model)):
            end = end._replace(anchor=end.value, terms=(Term(optimum),))
        return end._replace(is_sharp=self._is_faithful)

    def _global_bound(self, solver: GlobalSolver, direction: Direction, floor: float) -> float:
        offset = sum(factor for cell, factor in direction if cell in self.complements)
        same = tuple(
            (self.complements[cell], -factor) if cell in self.complements else (cell, factor)
            for cell, factor in direction
        )
        if same not in self._reached:
            seconds = self._seconds(self.time_share)
            found = (
                solver.least(dict(same), self._ranges, floor - offset, seconds)
                if seconds
                else Reached(-math.inf)
            )
            self._reached[same] = found
            self.ran_out |= found.value > found.bound + CLOSE
            if found.probabilities is not None and solver.is_model(found.probabilities):
                self._models.append(found.probabilities)
        return max(floor, offset + self._reached[same].bound)

    def _best_model(self, solver: GlobalSolver, direction: Direction) -> tuple[float, Array | None]:
        """Of those found so far in which the conditions of the sources and of the cells do occur."""
        best: tuple[float, Array | None] = math.inf, None
        conditions = np.append(self.system.strata, [self.system.targets[cell, 1] for cell, _ in direction])
        unknown = conditions[self.system.polynomials.has_unknowns[conditions]]
        for model in self._models:
            values = solver.values(model)
            value = sum(factor * cells_at(self.system, values)[cell] for cell, factor in direction)
            if value < best[0] and (values[unknown] > RAREST).all():
                best = value, model
        return best

    def _local_optimum(self, solver: GlobalSolver, direction: Direction, model: Array) -> Optimum | None:
        """The linear programme that touches the system at this model, if the model is optimal in it too."""
        if self.system.shares.shape[1] == 1:
            return None
        programme = Programme(self.system.tangent(model), self.deadline, solver.parts)
        programme.is_dropped = solver.is_dropped.copy()
        programme.load(programme.weights, solver.shares)
        project(programme, self.scales)
        slopes = slopes_at(self.system, direction, solver.values(model))
        solution = programme.least(slopes)
        if solution.duals is None or solution.bound < -100 * CLOSE:
            return None
        return Optimum(programme, slopes, solution._replace(probabilities=model))
