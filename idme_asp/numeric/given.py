"""Checks of the tables that a formula is evaluated on."""

from collections.abc import Mapping

import numpy as np

from idme_asp.errors import InputError
from idme_asp.numeric.gaps import stratum_text
from idme_asp.numeric.table import Table
from idme_asp.problem.distribution import Distribution

ROUNDING = 1e-5


def check_axes(source: Distribution, table: object) -> Table:
    if not isinstance(table, Table):
        raise InputError(f"{source} needs a Table(variables, values), not a {type(table).__name__}")
    if set(table.variables) != set(source.axes):
        raise InputError(
            f"the table of {source} has the axes {list(table.variables)}; it needs {list(source.axes)}, "
            "in any order"
        )
    return table


def check_probabilities(source: Distribution, table: Table, tolerance: float = ROUNDING) -> Table:
    """The totals of the strata. One that is NaN throughout counts as empty."""
    if (table.values < -ROUNDING).any():
        raise InputError(f"the table of {source} has the negative probability {np.nanmin(table.values):g}")
    totals = Table(table.variables, np.nan_to_num(table.values)).summed(source.outcomes)
    known = Table(table.variables, ~np.isnan(table.values)).summed(source.outcomes).values > 0
    partial = not set(source.outcomes) <= set(source.axes)
    wrong = totals.values > 1 + tolerance if partial else np.abs(totals.values - 1) > tolerance
    wrong &= known | (not known.any())
    if wrong.any():
        cell = dict(zip(totals.variables, np.argwhere(wrong)[0].tolist(), strict=True))
        are_counts = (np.nan_to_num(table.values) % 1 == 0).all() and totals.values.max() > 1
        advice = (
            "; these look like counts, so divide them by that total, or give them to `estimate` as counts, "
            "which also yields intervals"
        )
        stratum = stratum_text(totals.variables, cell, table.labels)
        raise InputError(
            f"the probabilities of {source} add up to {totals.at(cell).values:.6g}"
            f"{f' where {stratum}' if stratum else ''}; over all values of {', '.join(source.outcomes)} "
            f"they must add up to {'at most ' if partial else ''}1{advice if are_counts else ''}"
        )
    return totals


def common_sizes(tables: Mapping[Distribution, Table], declared: Mapping[str, int]) -> dict[str, int]:
    """The number of states of each variable. The last state of `x*` is none of `x`."""
    sizes, origins = dict(declared), dict.fromkeys(declared, "the declared states")
    for source, table in tables.items():
        for axis, length in table.sizes.items():
            name, size = axis.removesuffix("*"), length - axis.endswith("*")
            origins.setdefault(name, f"the table of {source}")
            if sizes.setdefault(name, size) != size:
                extra = f" (the last state of {axis} stands for a missing value)" if axis != name else ""
                raise InputError(
                    f"{name!r} has {size} states in the table of {source}{extra}, but {sizes[name]} in "
                    f"{origins[name]}; they must agree"
                )
    return sizes


def common_labels(tables: Mapping[Distribution, Table]) -> dict[str, tuple[str, ...]]:
    """One order for the labels of each variable that has some."""
    orders: dict[str, dict[tuple[str, ...], Distribution]] = {}
    unlabelled = {}
    for source, table in tables.items():
        for axis, length in table.sizes.items():
            name = axis.removesuffix("*")
            if axis in table.labels:
                orders.setdefault(name, {})[table.labels[axis][: length - (axis != name)]] = source
            else:
                unlabelled[name] = source
    labels = {}
    for name, sources in orders.items():
        first, *others = sources
        for other in others:
            if set(other) != set(first):
                raise InputError(
                    f"the labels of {name!r} do not match: {', '.join(first)} in {sources[first]}, "
                    f"but {', '.join(other)} in {sources[other]}"
                )
        numbers = tuple(map(str, range(len(first))))
        labels[name] = numbers if set(first) == set(numbers) else first
        if others and name in unlabelled and labels[name] != numbers:
            raise InputError(
                f"the table of {unlabelled[name]} needs labels for {name!r}, "
                "because other tables list its states in different orders"
            )
    return labels


def reordered(table: Table, labels: Mapping[str, tuple[str, ...]]) -> Table:
    """The table with its states in the order of `labels`."""
    values, named = table.values, {}
    for position, axis in enumerate(table.variables):
        if order := labels.get(axis.removesuffix("*")):
            own = table.labels.get(axis)
            named[axis] = (*order, own[-1] if own else "\0missing") if axis.endswith("*") else order
            if own:
                values = values.take([own.index(label) for label in named[axis]], axis=position)
    return Table(table.variables, values, named)
