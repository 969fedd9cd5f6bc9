"""How the routes of a linear system change when its unknown does: exactly, in one random model."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Self

import numpy as np

from idme_asp.errors import TooLargeError
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.rules.routes import Equation, idle_in_ratio, sides_exchanged
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step, agreed_pins
from idme_asp.models.exact import (
    LARGEST_TABLE,
    PRIME,
    ModularModel,
    Residues,
    kernel_within,
    rank_of,
    reciprocals,
)
from idme_asp.models.states import state_labels
from idme_asp.problem.bits import members
from idme_asp.problem.distribution import Pins
from idme_asp.problem.term import Term, free


class Variation:
    """Arrays have an axis for each variable, of length 1 where it is absent, and a last for directions."""

    def __init__(self, setting: Setting, terms: Sequence[Term], confounder_states: int) -> None:
        self.graph = setting.graph
        variables = 0
        for term in terms:
            variables |= free(self.graph, term)
        self.axes = members(variables)
        self.sizes, self._continuous = setting.ranks.sizes, setting.ranks.continuous
        self._model = ModularModel(self.graph, terms, variables, self.sizes, confounder_states)
        self._random = np.random.default_rng(0)
        self._values: dict[Term, Residues] = {}
        self._labels = state_labels(setting.problem)
        self._pseudoinverses: dict[
            tuple[Term, Term, int, int], list[tuple[Residues, Residues, Residues]]
        ] = {}
        self._places: dict[int, tuple[int, ...]] = {}

    def starting_at(self, root: Step) -> Self:
        self.root = root
        variables = free(self.graph, root.term)
        self._shape = [self.sizes[axis] if variables >> axis & 1 else 1 for axis in self.axes]
        cells = math.prod(self._shape)
        if cells * cells > LARGEST_TABLE:
            raise TooLargeError
        units = np.eye(cells, dtype=np.int64).reshape([*self._shape, -1])
        # The unknown sums to 1, so its first cell makes up for any change of the others.
        first = tuple(
            slice(1 if axis in self._placed(root.term.outcomes) else None) for axis in range(len(self.axes))
        )
        if not root.term.outcomes & self._continuous:  # there it says less than in this model of two states
            units[first] -= units.sum(axis=self._placed(root.term.outcomes), keepdims=True)
        directions = units.reshape(cells, cells) % PRIME
        self._confine_to(directions[:, directions.any(axis=0)])
        return self

    def _confine_to(self, basis: Residues) -> None:
        """From now on the unknown varies in these directions only."""
        self._basis, self.nullity = basis, basis.shape[1]
        direction = (basis * self._random.integers(1, PRIME, self.nullity) % PRIME).sum(axis=1) % PRIME
        self._along_a_solution = {self.root: direction.reshape([*self._shape, 1])}
        self._over_solutions: dict[Step, Residues] = {}
        self._products = np.zeros((0, self.nullity * (self.nullity + 3) // 2), dtype=np.int64)

    def _placed(self, variables: int) -> tuple[int, ...]:
        if variables not in self._places:
            self._places[variables] = tuple(i for i, axis in enumerate(self.axes) if variables >> axis & 1)
        return self._places[variables]

    def _summed(self, table: Residues, variables: int) -> Residues:
        return table.sum(axis=self._placed(variables), keepdims=True) % PRIME if variables else table

    def _at(self, table: Residues, pins: Pins) -> Residues:
        for name, state in pins:
            for axis in self._placed(self.graph.bit[name]):
                if table.shape[axis] > 1:
                    table = table.take([self._labels[name].index(state)], axis)
        return table

    def _value(self, term: Term) -> Residues:
        if term not in self._values:
            self._values[term] = self._model.values(term, self.axes)[..., None]
        return self._values[term]

    def _change(self, route: Step, changes: dict[Step, Residues]) -> Residues:
        if route not in changes:
            (table,) = (self._change(premise, changes) for premise in route.premises if premise.unknowns)
            changes[route] = (
                self._carried(route, route.matrix, table) if route.matrix else self._multiplied(route, table)
            )
        return changes[route]

    def _multiplied(self, route: Step, table: Residues) -> Residues:
        outcomes = 0
        for premise in route.premises:
            outcomes |= premise.term.outcomes
            if not premise.unknowns:
                table = table * self._value(premise.term) % PRIME
        return self._summed(self._at(table, agreed_pins(route.premises)), outcomes & ~route.term.outcomes)

    def _carried(self, route: Step, matrix: Matrix, table: Residues) -> Residues:
        """B A⁺ times the table, which is what the known premises give. Gram-Schmidt on A takes B along."""
        key = *sides_exchanged(route), matrix.rows, matrix.link
        if key not in self._pseudoinverses:
            found: list[tuple[Residues, Residues, Residues]] = []
            names = self.graph.named(matrix.link)
            for states in product(*(self._labels[name] for name in names)):
                a, b = (
                    self._at(self._value(side), tuple(zip(names, states, strict=True))) for side in key[:2]
                )
                for dual, earlier_a, earlier_b in found:
                    share = self._summed(dual * a % PRIME, matrix.rows)
                    a, b = (a - share * earlier_a) % PRIME, (b - share * earlier_b) % PRIME
                if not (square := self._summed(a * a % PRIME, matrix.rows)).all():
                    raise ZeroDivisionError
                found.append((a * reciprocals(square) % PRIME, a, b))
            self._pseudoinverses[key] = found
        parts = (
            b * self._summed(dual * table % PRIME, matrix.rows) % PRIME
            for dual, _, b in self._pseudoinverses[key]
        )
        return np.asarray(sum(parts) % PRIME)

    def _gap(self, equation: Equation, changes: dict[Step, Residues]) -> Residues:
        route, other, _ = equation
        table = self._change(route, changes)
        if other is route:
            kept = self._placed(free(self.graph, route.term))
            return table - table[tuple(slice(None if i in kept else 1) for i in range(len(self.axes)))]
        gap = table - self._change(other, changes) if other.unknowns else table
        return self._at(gap, agreed_pins((route, other)))

    def is_fixed(self, route: Step) -> bool:
        """Whether the equations so far fix the route's term."""
        return not self._change(route, self._along_a_solution).any()

    def impose(self, equation: Equation) -> bool:
        """Adds the equation if it does not follow from those so far."""
        if not self._gap(equation, self._along_a_solution).any():
            return False
        rows = self._gap(equation, {self.root: self._basis.reshape([*self._shape, -1])})
        self._confine_to(kernel_within(self._basis, rows.reshape(-1, self.nullity) % PRIME))
        return True

    def impose_proportion(self, route: Step, outcome: int) -> bool:
        """Adds a proportion, as equations in a solution's coordinates and their products, if it is new."""
        if not self._over_solutions:
            true = np.broadcast_to(self._value(self.root.term), [*self._shape, 1])
            self._over_solutions[self.root] = np.concatenate(
                [true, self._basis.reshape([*self._shape, -1])], axis=-1
            )
        table, idle = (
            self._change(route, self._over_solutions),
            idle_in_ratio(self.graph, route.term, outcome),
        )
        a, b, c, d = (self._summed(table, variables) for variables in (0, idle | outcome, outcome, idle))
        form = a[..., None] * b[..., None, :] % PRIME - c[..., None] * d[..., None, :] % PRIME
        first, second = np.triu_indices(self.nullity + 1)
        rows = (form + form.swapaxes(-1, -2))[..., first[1:], second[1:]].reshape(-1, len(first) - 1) % PRIME
        before, products = self._products, np.concatenate([self._products, rows])
        if rows.any() and rank_of(products) > rank_of(before):
            self._products = products
        return self._products is products

    def is_singled_out(self) -> bool:
        """Whether the proportions leave one solution of the linear equations."""
        return bool(rank_of(self._products) == self._products.shape[1])

    def nullity_fixing(self, target: Step, equations: Sequence[Equation]) -> int | None:
        """The dimension of the solutions of just these linear equations, if the target is fixed."""
        self.starting_at(self.root)
        for equation in sorted(equations, key=lambda equation: equation.outcome):
            if not equation.outcome:
                self.impose(equation)
            elif self.nullity:
                self.impose_proportion(equation.route, equation.outcome)
        has_proportions = any(equation.outcome for equation in equations)
        return self.nullity if (self.is_singled_out() if has_proportions else self.is_fixed(target)) else None
