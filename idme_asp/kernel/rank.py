"""Whether some model gives a matrix the rank that a rule needs.

Counting states is not enough, because a path may pass through a variable with fewer. The exact rank in one
random model decides: it can fall below the generic rank, which at worst loses an answer, but never exceed it.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

from idme_asp.models.states import state_counts
from idme_asp.problem.bits import members
from idme_asp.problem.distribution import Names
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import Term, c_factors, canon, free

# A condition that binary variables cannot meet weighs as much as this many that they can.
STRETCHED = 8


class Matrix(NamedTuple):
    term: Term
    rows: int
    columns: int
    link: int  # its number of states is the rank that is needed

    def named(self, graph: Graph) -> tuple[Names, Names, Names]:
        return graph.named(self.rows), graph.named(self.columns), graph.named(self.link)


class Ranks:
    def __init__(self, problem: Problem, graph: Graph) -> None:
        self.graph = graph
        self.sizes = list(map(state_counts(problem).__getitem__, graph.names))
        self.undeclared = self._unbounded = graph.mask(graph.bit.keys() - problem.states.keys())
        self.continuous = graph.mask(graph.bit.keys() & problem.continuous)
        self._weights: dict[Matrix, int | None] = {}

    def states(self, variables: int) -> int:
        return _states(variables, self.sizes)

    def weight(self, matrix: Matrix) -> int | None:
        """What the condition adds to a formula's cost, or None if no model meets it."""
        if matrix not in self._weights:
            weight = None
            if matrix.link & self.continuous and not self._is_unbounded(matrix):
                return None
            if self._is_met(matrix, self.sizes):
                weight = self.states(matrix.link) - 1
            elif (sizes := self._stretched(matrix, self.sizes)) != self.sizes and self._is_met(matrix, sizes):
                weight = STRETCHED * self.states(matrix.link)
            self._weights[matrix] = weight
        return self._weights[matrix]

    def is_plain(self, matrix: Matrix) -> bool:
        """Whether some model meets the condition with undeclared variables binary."""
        return self.weight(matrix) == self.states(matrix.link) - 1

    def fix_undeclared(self) -> None:
        """From now on, undeclared variables are binary."""
        self.undeclared = 0
        self._weights.clear()

    def can_all_be_met(self, matrices: Collection[Matrix]) -> bool:
        """Whether one choice of the undeclared numbers of states serves every condition."""
        sizes = self.sizes
        if all(map(self.is_plain, matrices)):
            return True
        for _ in range(len(matrices) + 1):
            unmet = next((matrix for matrix in matrices if not self._is_met(matrix, sizes)), None)
            if unmet is None:
                return True
            sizes = self._stretched(unmet, sizes)
        return False

    def _is_unbounded(self, matrix: Matrix) -> bool:
        """Whether rows and columns that may be continuous are joined by more than declared states."""
        (outcomes, given, summed), rows, columns, _ = matrix
        opened = Term(outcomes | summed & ~self._unbounded, given, summed & self._unbounded)
        scopes = (free(self.graph, factor) & self._unbounded for factor in c_factors(self.graph, opened))
        return any(scope & rows and scope & columns for scope in scopes)

    def _stretched(self, matrix: Matrix, sizes: list[int]) -> list[int]:
        """The sizes with each undeclared variable that could limit the rank made large enough."""
        sizes, rank = list(sizes), _states(matrix.link, sizes)
        for number in members(
            (matrix.rows | matrix.columns | matrix.term.summed) & self.undeclared & ~matrix.link
        ):
            sizes[number] = max(sizes[number], rank)
        return sizes

    def _is_met(self, matrix: Matrix, sizes: list[int]) -> bool:
        term, rows, columns, link = matrix
        rank = _states(link, sizes)
        if not link or min(_states(rows, sizes), _states(columns, sizes)) < rank:
            return False
        if rank == 2 and (self._depends(term, rows, columns) or self._depends(term, columns, rows)):
            return True
        from idme_asp.models.exact import exact_table, rank_of

        table = exact_table(self.graph, term, (rows, columns), sizes, rank)
        return table is not None and rank_of(table) >= rank

    def _depends(self, term: Term, these: int, those: int) -> bool:
        """Whether the distribution of `these` changes with `those`, which is what rank 2 takes."""
        outcomes = term.outcomes & these
        if not outcomes:
            return False
        given = term.conditions | term.outcomes & ~these
        return bool(free(self.graph, canon(self.graph, outcomes, given, term.variables)) & those)


def _states(variables: int, sizes: list[int]) -> int:
    return math.prod([sizes[number] for number in members(variables)])
