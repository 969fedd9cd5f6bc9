"""A formula for a query, with all that is needed to print and evaluate it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from idme_asp.formula.tree import Expression, needs_condition, walk
from idme_asp.problem.distribution import Distribution

if TYPE_CHECKING:
    from idme_asp.formula.table import Table


@dataclass(frozen=True)
class Formula:
    query: Distribution
    expression: Expression  # its free variables are unpinned variables of the query
    sources: tuple[Distribution, ...]
    states: Mapping[str, int]  # as declared
    missing: Mapping[str, str]

    @property
    def conditions(self) -> tuple[object, ...]:
        return tuple(node for node in walk(self.expression) if needs_condition(node))

    def evaluate(self, tables: Mapping[str, "Table"]) -> "Table":
        """The query's table, from a table for each source that the formula uses, keyed as in `data`."""
        from idme_asp.formula.evaluate import evaluate

        return evaluate(self, tables)
