"""The least value of a sum of the query's cells: by the relaxation, and then more tightly where it is one."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from idme_asp.bounding.equations.system import System
from idme_asp.bounding.limits import Deadline
from idme_asp.bounding.solving.ends import Direction, End
from idme_asp.bounding.solving.linear import SLIGHT, Programme
from idme_asp.bounding.solving.projection import Misfit, fit, scales_of
from idme_asp.bounding.solving.relaxation import Relaxation
from idme_asp.bounding.solving.tightening import Tightening


class Extremes:
    """`span` holds every cell. `complements` maps a cell to another that makes 1 with it."""

    def __init__(
        self, system: System, span: tuple[float, float], complements: Mapping[int, int], deadline: Deadline
    ) -> None:
        self.system, self.span, self.complements = system, span, complements
        self.ran_out = False  # whether more time might give narrower bounds
        self._ends: dict[Direction, End] = {}
        self._ranges = np.tile(np.array(span, dtype=float), (len(system.targets), 1))
        self.programme = Programme(system.merged(), deadline)
        self.scales = scales_of(self.programme.system)
        self.misfit = fit(self.programme, self.scales) if len(system.shares) else Misfit()
        self._is_linear = system.is_linear or not system.polynomials.has_unknowns[system.targets].any()
        if not self._is_linear and not self.misfit.refutes:
            self.misfit = self._tightening.fit() or self.misfit
        is_whole = all(map(system.structure.has_one_cause, system.districts))
        # Whether each solution of the equations is a model of the graph that gives the data.
        self._is_faithful = is_whole and not self.programme.is_dropped.any()
        self.relaxation = Relaxation(self.programme, self._is_faithful and system.is_linear)

    def is_convex(self, cells: list[int]) -> bool:
        """Whether linear programmes alone give the set of values that these cells take together."""
        return self._is_linear and self.relaxation.is_convex(cells)

    def least(self, direction: Direction, time_share: float = 1.0) -> End:
        """The global solver may take this share of the time that is left."""
        if direction not in self._ends:
            self._ends[direction] = end = self._least(direction, time_share)
            if len(direction) == 1:
                cell, factor = direction[0]
                self._ranges[cell, int(factor < 0)] = end.value / factor
        return self._ends[direction]

    @cached_property
    def _tightening(self) -> Tightening:
        return Tightening(self.system, self.programme, self.scales, self.complements)

    def _least(self, direction: Direction, time_share: float) -> End:
        cells, relaxation = [cell for cell, _ in direction], self.relaxation
        end = relaxation.least(direction) if relaxation.is_convex(cells) else self._by_parts(direction)
        floor = float(sum(min(factor * self._ranges[cell]) for cell, factor in direction))
        end = end._replace(value=floor) if floor > end.value + SLIGHT else end
        if self.is_convex(cells):
            self.ran_out |= end.cells is None
            return end
        end = self._tightening.tightened(direction, end._replace(cells=None), self._ranges, time_share)
        self.ran_out |= self._tightening.ran_out
        return end._replace(is_sharp=self._is_faithful and end.cells is not None)

    def _by_parts(self, direction: Direction) -> End:
        parts = [(abs(factor), self.least(((cell, math.copysign(1, factor)),))) for cell, factor in direction]
        value, anchor = (sum(size * getattr(end, key) for size, end in parts) for key in ("value", "anchor"))
        terms = [term._replace(factor=size * term.factor) for size, end in parts for term in end.terms]
        return End(value, None, False, anchor, tuple(terms))
