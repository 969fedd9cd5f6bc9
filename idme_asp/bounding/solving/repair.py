"""From a solution of the relaxation to a model of the graph, by changing one district at a time.

With all other districts fixed the equations are linear. If that gives a model which reaches the relaxation's
bound, then the bound is sharp, and the global solver need not start.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from idme_asp.bounding.limits import Deadline
from idme_asp.bounding.solving.linear import Programme
from idme_asp.bounding.solving.polynomial import GlobalSolver
from idme_asp.numeric.table import Array


class Repair:
    def __init__(self, solver: GlobalSolver, deadline: Deadline) -> None:
        self.solver, system = solver, solver.system
        polynomials = replace(system.polynomials, weights=system.polynomials.weights[:, :1])
        self.system = replace(system, polynomials=polynomials)
        self.programme = Programme(self.system.tangent(np.ones(len(system.events))), deadline, solver.parts)
        district = system.structure.district
        self.districts = np.array(
            [0, *(district[event[0][0][0]] for event in system.events[1:])], dtype=object
        )
        asked = self.districts[polynomials.events[polynomials.monomials_of(system.targets.ravel())[1]]]
        self.order = sorted(system.districts, key=lambda each: (each in asked, each))

    def model_near(self, start: Array, scales: Array, floors: Mapping[int, float]) -> Array | None:
        """The districts of the query move last. `floors` keep the sources' conditions from vanishing."""
        solver, programme, point = self.solver, self.programme, start[: len(self.districts)]
        programme.is_dropped, programme.floors = solver.is_dropped, dict(floors)
        for district in self.order:
            is_moving = self.districts == district
            programme.load(self.system.tangent(point, is_moving).polynomials.weights[:, 0], solver.shares)
            if (moved := programme.nearest(scales).probabilities) is not None:
                point = np.where(is_moving, moved, point)
                if solver.is_model(point):
                    return point
        return None
