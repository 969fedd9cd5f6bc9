"""Tables: numpy arrays whose axes have names."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from string import ascii_letters

import numpy as np
from numpy.typing import ArrayLike, NDArray

from idme_asp.errors import EvaluationError, InputError

Array = NDArray[np.float64]
MOST_CELLS = 2**28


class Table:
    """An array with one axis for each variable. `labels` may name the states along any of them."""

    def __init__(
        self,
        variables: Iterable[str],
        values: ArrayLike,
        labels: Mapping[str, Sequence[object]] | None = None,
    ) -> None:
        self.variables = (variables,) if isinstance(variables, str) else tuple(variables)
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

    def at(self, cell: Mapping[str, int]) -> "Table":
        """The slice at these state numbers. Variables without an axis here are passed over."""
        picks = tuple(cell.get(name, slice(None)) for name in self.variables)
        return Table([name for name in self.variables if name not in cell], self.values[picks])

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """Axes that come to have one name are merged to their diagonal."""
        variables = [names.get(name, name) for name in self.variables]
        distinct = list(dict.fromkeys(variables))
        if distinct == variables:
            return Table(variables, self.values)
        axes = "".join(ascii_letters[distinct.index(name)] for name in variables)
        return Table(distinct, np.einsum(f"{axes}->{ascii_letters[: len(distinct)]}", self.values))

    def __repr__(self) -> str:
        labels = f", labels={self.labels}" if self.labels else ""
        return f"Table({list(self.variables)}, {self.values!r}{labels})"


def joint_sizes(tables: Iterable[Table]) -> dict[str, int]:
    return {name: size for table in tables for name, size in table.sizes.items()}


def multiply(first: Table, second: Table) -> Table:
    """NaN stands for a probability without a value, so zero times NaN is zero. Zero times infinity is not."""
    sizes = joint_sizes([first, second])
    if math.prod(sizes.values()) > MOST_CELLS:
        raise EvaluationError(f"a step of the formula needs a table of more than {MOST_CELLS:,} cells")
    a, b = first.along(list(sizes)), second.along(list(sizes))
    product = a * b
    if np.isnan(a).any() or np.isnan(b).any():
        product = np.where((a == 0) & np.isnan(b) | (b == 0) & np.isnan(a), 0.0, product)
    return Table(sizes, product)


def total(added: Sequence[Table], subtracted: Sequence[Table]) -> Table:
    variables = list(joint_sizes([*added, *subtracted]))
    plus, minus = (sum(table.along(variables) for table in side) for side in (added, subtracted))
    return Table(variables, plus - minus)


def divide(numerator: Table, denominator: Table) -> Table:
    variables = list(joint_sizes([numerator, denominator]))
    with np.errstate(divide="ignore", invalid="ignore"):
        return Table(variables, numerator.along(variables) / denominator.along(variables))


def contract(factors: Iterable[Table], summed: Iterable[str] = ()) -> Table:
    """The product summed over some variables, each taken out where that makes the smallest table."""
    tables = dict(enumerate(factors))
    sizes = joint_sizes(tables.values())
    holders = {name: {key for key in tables if name in tables[key].variables} for name in summed}

    def cost(name: str) -> int:
        return math.prod(sizes[n] for n in {n for key in holders[name] for n in tables[key].variables})

    costs = {name: cost(name) for name in holders if holders[name]}
    while costs:
        keys = holders[min(costs, key=costs.__getitem__)]
        product = reduce(multiply, [tables.pop(key) for key in sorted(keys)])
        touched = [name for name in product.variables if name in costs]
        done = [name for name in touched if holders[name] <= keys]
        tables[min(keys)] = product.summed(done)
        for name in touched:
            if name in done:
                del costs[name]
            else:
                holders[name] = holders[name] - keys | {min(keys)}
                costs[name] = cost(name)
    return reduce(multiply, tables.values()) if tables else Table((), 1.0)
