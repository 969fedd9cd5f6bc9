"""Random tables that follow no graph and do not agree with each other.

A source's table is a mixture of product tables, so each margin is built without the whole.
"""

from collections.abc import Mapping
from functools import cache, lru_cache

import numpy as np

from idme_asp.expression.tree import Expression, Probability
from idme_asp.numeric.evaluator import Evaluator, Inverting
from idme_asp.numeric.table import Array, Table

# No matrix of a source has a higher rank than this.
COMPONENTS = 16
MOST_LEAVES = 2000
WEIGHTS = -1  # in the place of a source's number


class _UncutEvaluator(Evaluator):
    def needed_rank(self, node: Inverting, matrices: Array) -> None:
        """A formula is compared as it is printed, with whole pseudoinverses."""


class ArbitraryTables:
    def __init__(self, labels: Mapping[str, tuple[str, ...]], seed: int) -> None:
        self.labels = labels
        self._generator = np.random.default_rng(seed)
        self._components = cache(self._drawn)
        self._leaf = lru_cache(MOST_LEAVES)(self._leaf_table)

    def summary(self, expression: Expression) -> float:
        """A random weighted mean of the formula's table."""
        table = _UncutEvaluator(self._leaf, {}, self.labels).value(expression)
        values = table.values
        for name in reversed(table.variables):
            values = values @ self._components(WEIGHTS, name)[:, 0]
        return float(values)

    def _drawn(self, source: int, name: str) -> Array:
        """A distribution of the variable for each component, as columns."""
        weights = 0.05 + self._generator.random((len(self.labels[name]), COMPONENTS)) ** 2
        return np.asarray(weights / weights.sum(axis=0))

    def _leaf_table(self, leaf: Probability) -> Table:
        pins = dict(leaf.pins)

        def components(names: tuple[str, ...]) -> Array:
            table = np.ones((1, COMPONENTS))
            for name in names:
                columns = self._components(leaf.source, name)
                rows = columns[[self.labels[name].index(pins[name])]] if name in pins else columns
                table = (table[:, None] * rows).reshape(-1, COMPONENTS)
            return table

        def margin(names: tuple[str, ...]) -> Array:
            """As a product of two halves, so that no large table has an axis for the components."""
            half = len(names) // 2
            return (components(names[:half]) @ components(names[half:]).T).reshape(-1, 1)

        given = leaf.interventions + leaf.conditions
        weights = margin(given)
        values = margin(given + leaf.outcomes).reshape(len(weights), -1) / weights
        free = [name for name in given + leaf.outcomes if name not in pins]
        return Table(free, values.reshape([len(self.labels[name]) for name in free]))
