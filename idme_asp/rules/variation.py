"""How the routes of a linear system change when its unknown does: exactly, in one random model."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from idme_asp.models.exact import PRIME, ModularModel, Residues, inverse_along, null_vector, rank_of
from idme_asp.problem.bits import members
from idme_asp.problem.term import Term, free
from idme_asp.rules.setting import Setting
from idme_asp.rules.step import Equality, Step


class Variation:
    """Every array has an axis for each variable, of length 1 where it is absent, and a last one for directions."""

    def __init__(self, setting: Setting, terms: Sequence[Term], confounder_states: int) -> None:
        self.graph = setting.graph
        variables = 0
        for term in terms:
            variables |= free(self.graph, term)
        self.axes = members(variables)
        self.sizes = setting.ranks.sizes
        self._model = ModularModel(self.graph, terms, variables, self.sizes, confounder_states)
        self._values: dict[Term, Residues] = {}
        self._places: dict[int, tuple[int, ...]] = {}

    def starting_at(self, root: Step) -> Self:
        self.root = root
        variables = free(self.graph, root.term)
        self._shape = [self.sizes[axis] if variables >> axis & 1 else 1 for axis in self.axes]
        self.cells = int(np.prod(self._shape))
        self._in_all_directions = {root: np.eye(self.cells, dtype=np.int64).reshape([*self._shape, -1])}
        self.system = self._summed(self._in_all_directions[root], root.term.outcomes).reshape(-1, self.cells)
        self._in_one_direction: dict[Step, Residues] = {}
        return self

    def _placed(self, variables: int) -> tuple[int, ...]:
        if variables not in self._places:
            self._places[variables] = tuple(i for i, axis in enumerate(self.axes) if variables >> axis & 1)
        return self._places[variables]

    def _summed(self, table: Residues, variables: int) -> Residues:
        return table.sum(axis=self._placed(variables), keepdims=True) % PRIME if variables else table

    def _change(self, route: Step, changes: dict[Step, Residues]) -> Residues:
        if route not in changes:
            (earlier,) = (premise for premise in route.premises if premise.unknowns)
            table = self._change(earlier, changes)
            if route.rule == "transfer":
                factors, summed = [self._bridge(route)], route.rows
            else:
                factors = [self._value(premise.term) for premise in route.premises if not premise.unknowns]
                summed = sum(premise.term.outcomes for premise in route.premises) & ~route.term.outcomes
            for factor in factors:
                table = table * factor % PRIME
            changes[route] = self._summed(table, summed)
        return changes[route]

    def _value(self, term: Term) -> Residues:
        if term not in self._values:
            self._values[term] = self._model.values(term, self.axes)[..., None]
        return self._values[term]

    def _bridge(self, route: Step) -> Residues:
        """L L'⁻¹, which is what the two known premises of a transfer give."""
        left, _, near_left, _ = route.sides
        inverse = inverse_along(self._value(near_left), self._placed(route.rows), self._placed(route.link))
        return self._summed(self._value(left) * inverse % PRIME, route.link)

    def _gap(self, equation: Equality, changes: dict[Step, Residues]) -> Residues:
        route, other = equation
        table = self._change(route, changes)
        if other is route:
            kept = self._placed(free(self.graph, route.term))
            return table - table[tuple(slice(None if i in kept else 1) for i in range(len(self.axes)))]
        return table - self._change(other, changes) if other.unknowns else table

    def _along_a_solution(self) -> dict[Step, Residues]:
        if not self._in_one_direction:
            self._in_one_direction[self.root] = null_vector(self.system).reshape([*self._shape, 1])
        return self._in_one_direction

    def is_fixed(self, route: Step) -> bool:
        """Whether the equations so far fix the route's term."""
        return not self._change(route, self._along_a_solution()).any()

    def impose(self, equation: Equality) -> bool:
        """Adds the equation if it does not follow from those so far."""
        if not self._gap(equation, self._along_a_solution()).any():
            return False
        rows = self._gap(equation, self._in_all_directions).reshape(-1, self.cells) % PRIME
        self.system = np.concatenate([self.system, rows])
        self._in_one_direction = {}
        return True

    def nullity_fixing(self, target: Step, equations: Sequence[Equality]) -> int | None:
        """The dimension of the solutions of just these equations, or None if the target varies over them."""
        self.starting_at(self.root)
        for equation in equations:
            self.impose(equation)
        return self.cells - rank_of(self.system) if self.is_fixed(target) else None
