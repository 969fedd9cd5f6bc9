"""Closes the gap between a relaxation's bound and the best model, from both sides."""

import math
from collections.abc import Mapping

import numpy as np

from idme_asp.bounding.equations.system import System
from idme_asp.bounding.solving.ends import Direction, End, Influence, Optimum
from idme_asp.bounding.solving.linear import SLIGHT, Programme
from idme_asp.bounding.solving.polynomial import GlobalSolver, Reached
from idme_asp.bounding.solving.projection import Misfit, filled_strata, fit, project
from idme_asp.bounding.solving.relaxation import cells_at, slopes_at
from idme_asp.bounding.solving.repair import Repair
from idme_asp.numeric.table import Array

CLOSE = 1e-5  # a model that comes this near to a bound proves it sharp
RAREST = 1e-4  # in a model whose conditions are rarer, the solver's tolerance is too coarse for a proof
SPARE_TIME, FITTING_TIME = 0.15, 0.25  # shares of the time: for the intervals, and for the first model


class Tightening:
    """`programme` is the relaxation of `system`, fitted to the data."""

    def __init__(
        self, system: System, programme: Programme, scales: Array, complements: Mapping[int, int]
    ) -> None:
        self.system, self.programme, self.scales, self.complements = system, programme, scales, complements
        self.deadline, self.is_sampled = programme.deadline, system.shares.shape[1] > 1
        self.ran_out = False
        self._solver = GlobalSolver(system, programme.shares, programme.is_dropped)
        self._repair = Repair(self._solver, self.deadline) if self._solver.is_worthwhile else None
        self._spare = SPARE_TIME * self.deadline.left
        self._reached: dict[Direction, Reached] = {}
        self._models: list[Array] = []

    def fit(self) -> Misfit | None:
        """Data that fit the relaxation may still fit no model, and the solver would close in on nothing.

        So a sample is tightened only once a model is found that gives it, or very nearly.
        """
        solver, programme = self._solver, self.programme
        if not self._repair or not len(solver.shares):
            return None
        floors = {stratum: 0.01 * value for stratum, value in filled_strata(programme).items()}
        if self._repaired(programme.nearest(self.scales).probabilities, floors):
            return None
        nearest = solver.nearest(self.scales, floors, self._seconds(FITTING_TIME))
        if nearest.probabilities is None:
            self._repair, self.ran_out = None if self.is_sampled else self._repair, True
            return None
        values = solver.values(nearest.probabilities)
        above, below = values[self.system.numerators], values[self.system.denominators]
        fitted = np.divide(
            above, below, out=solver.shares.copy(), where=(below > SLIGHT) & ~solver.is_dropped
        )
        changes = np.abs(fitted - solver.shares)
        if changes.max() < CLOSE:
            self._keep(nearest.probabilities)
            return None
        misfit = None
        if nearest.bound > 0.5 * nearest.value and not floors:  # proved: no model is much nearer
            misfit = fit(self._tangent(nearest.probabilities), self.scales)
        elif not self.is_sampled or (changes > 2 * self.scales).any():
            self._repair = None if self.is_sampled else self._repair
            return None
        solver.shares = fitted
        programme.load(programme.weights, fitted)
        project(programme, self.scales)
        return misfit

    def tightened(self, direction: Direction, end: End, ranges: Array, time_share: float) -> End:
        """It has `cells` if a model reaches it. `ranges` hold each cell."""
        if not self._repair:
            return end
        bound, relaxed = end.value, end.terms[0].optimum if end.terms else None
        if relaxed and relaxed.programme is self.programme and self._best(direction)[0] > bound + CLOSE:
            start = relaxed.solution.probabilities
            assert start is not None
            values = self.programme.values(start)
            self._repaired(start, {stratum: values[stratum] / 2 for stratum in self.system.strata.tolist()})
        if self._best(direction)[0] > bound + CLOSE:
            bound = self._global_bound(direction, bound, ranges, self._seconds(time_share))
        value, model = self._best(direction)
        if value < bound - 10 * CLOSE:  # the solver's rounding has cut off a model, so do without it
            return end
        if model is None or value > bound + CLOSE:
            return end._replace(value=bound)
        end = end._replace(value=min(bound, value), cells=cells_at(self.system, self._solver.values(model)))
        if (
            self.is_sampled
            and end.value > end.anchor + CLOSE
            and (optimum := self._optimum(direction, model))
        ):
            return end._replace(anchor=end.value, terms=(Influence(optimum),))
        return end

    def _seconds(self, share: float) -> float:
        return max(self.deadline.left - self._spare, 0) * share

    def _keep(self, model: Array | None) -> bool:
        if model is None or not self._solver.is_model(model):
            return False
        self._models.append(model)
        return True

    def _repaired(self, start: Array | None, floors: Mapping[int, float]) -> bool:
        assert self._repair
        return start is not None and self._keep(self._repair.model_near(start, self.scales, floors))

    def _global_bound(self, direction: Direction, floor: float, ranges: Array, seconds: float) -> float:
        offset = sum(factor for cell, factor in direction if cell in self.complements)
        same = tuple(
            (self.complements[cell], -factor) if cell in self.complements else (cell, factor)
            for cell, factor in direction
        )
        if same not in self._reached:
            found = (
                self._solver.least(dict(same), ranges, floor - offset, seconds)
                if seconds
                else Reached(-math.inf)
            )
            self._reached[same] = found
            self.ran_out |= found.value > found.bound + CLOSE
            self._keep(found.probabilities)
        return max(floor, offset + self._reached[same].bound)

    def _best(self, direction: Direction) -> tuple[float, Array | None]:
        """Of the models so far in which the conditions of the sources and of the cells do occur."""
        best: tuple[float, Array | None] = math.inf, None
        conditions = np.append(self.system.strata, [self.system.targets[cell, 1] for cell, _ in direction])
        unknown = conditions[self.system.polynomials.has_unknowns[conditions]]
        for model in self._models:
            cells = cells_at(self.system, values := self._solver.values(model))
            value = sum(factor * cells[cell] for cell, factor in direction)
            if value < best[0] and (values[unknown] > RAREST).all():
                best = value, model
        return best

    def _tangent(self, model: Array) -> Programme:
        programme = Programme(self.system.tangent(model), self.deadline, self._solver.parts)
        programme.is_dropped = self._solver.is_dropped.copy()
        programme.load(programme.weights, self._solver.shares)
        return programme

    def _optimum(self, direction: Direction, model: Array) -> Optimum | None:
        """The linear programme that touches the system at this model, if the model is optimal in it too."""
        project(programme := self._tangent(model), self.scales)
        slopes = slopes_at(self.system, direction, self._solver.values(model))
        solution = programme.least(slopes)
        if solution.duals is None or solution.bound < -100 * CLOSE:
            return None
        return Optimum(programme, slopes, solution._replace(probabilities=model))
