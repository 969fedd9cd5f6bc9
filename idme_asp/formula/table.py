"""Tables: numpy arrays whose axes have names."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from idme_asp.errors import InputError

Array = NDArray[np.float64]


class Table:
    """An array with one axis for each variable. `labels` may name the states along any of them."""

    def __init__(
        self,
        variables: Iterable[str],
        values: ArrayLike,
        labels: Mapping[str, Sequence[object]] | None = None,
    ) -> None:
        self.variables = tuple(variables)
        try:
            self.values: Array = np.asarray(values, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"the table of {', '.join(self.variables)} needs an array of numbers") from error
        if not self.values.ndim == len(self.variables) == len(set(self.variables)):
            raise InputError(
                f"a table needs one axis for each of its distinct variables, but has {self.values.ndim} axes "
                f"for {list(self.variables)}"
            )
        self.labels = {name: tuple(map(str, states)) for name, states in (labels or {}).items()}
        for name, states in self.labels.items():
            if not self.sizes.get(name) == len(states) == len(set(states)):
                raise InputError(f"the labels of {name!r} must name each state along its axis once")

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.variables, self.values.shape, strict=True))

    def along(self, variables: Sequence[str]) -> Array:
        """The values with their axes in this order, and an axis of length 1 for each absent variable."""
        sizes = self.sizes
        order = [self.variables.index(name) for name in variables if name in sizes]
        return self.values.transpose(order).reshape([sizes.get(name, 1) for name in variables])

    def summed(self, variables: Collection[str]) -> "Table":
        axes = tuple(axis for axis, name in enumerate(self.variables) if name in variables)
        return Table([name for name in self.variables if name not in variables], self.values.sum(axis=axes))

    def renamed(self, names: Mapping[str, str]) -> "Table":
        return Table([names.get(name, name) for name in self.variables], self.values)

    def __repr__(self) -> str:
        labels = f", labels={self.labels}" if self.labels else ""
        return f"Table({list(self.variables)}, {self.values!r}{labels})"


def joint_sizes(tables: Iterable[Table]) -> dict[str, int]:
    return {name: size for table in tables for name, size in table.sizes.items()}


def multiply(first: Table, second: Table) -> Table:
    """NaN stands for a probability without a value, so zero times NaN is zero."""
    variables = list(joint_sizes([first, second]))
    a, b = first.along(variables), second.along(variables)
    product = a * b
    if np.isnan(a).any() or np.isnan(b).any():
        product = np.where((a == 0) | (b == 0), 0.0, product)
    return Table(variables, product)


def divide(numerator: Table, denominator: Table) -> Table:
    """NaN where the denominator is zero."""
    variables = list(joint_sizes([numerator, denominator]))
    below = denominator.along(variables)
    return Table(variables, numerator.along(variables) / np.where(below == 0, np.nan, below))


def contract(factors: Iterable[Table], summed: Iterable[str] = ()) -> Table:
    """The product summed over some variables, each taken out where that makes the smallest table."""
    tables, rest = list(factors), list(summed)
    while rest:
        name = min(rest, key=lambda n: math.prod(joint_sizes(t for t in tables if n in t.variables).values()))
        holding = [table for table in tables if name in table.variables]
        tables = [table for table in tables if name not in table.variables]
        done = set(rest).intersection(joint_sizes(holding)).difference(joint_sizes(tables)) | {name}
        tables.append(contract(holding).summed(done))
        rest = [other for other in rest if other not in done]
    product = tables.pop() if tables else Table((), 1.0)
    for table in tables:
        product = multiply(product, table)
    return product
