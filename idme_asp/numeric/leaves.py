"""The margins and conditionals of source tables that the leaves of a formula name."""

from collections.abc import Mapping

import numpy as np

from idme_asp.errors import InputError
from idme_asp.expression.tree import Probability
from idme_asp.numeric.table import Table, divide
from idme_asp.problem.distribution import Distribution


def leaf_table(leaf: Probability, source: Distribution, table: Table, missing: Mapping[str, str]) -> Table:
    """The leaf's values from its source's table. Axes that the source does not name are carried along."""
    recorded = {name: f"{name}*" for name in missing.values() if f"{name}*" in source.variables}
    labels = table.labels
    for indicator, name in missing.items():
        if recorded.get(name) in table.variables and indicator not in source.variables:
            table = _with_indicator(table, recorded[name], indicator, recorded[name] in source.outcomes)
    outcomes = {recorded.get(name, name) for name in leaf.outcomes}
    conditions = {recorded.get(name, name) for name in leaf.conditions}
    random = {*source.outcomes, *(r for r, name in missing.items() if recorded.get(name) in source.outcomes)}
    random -= {*source.conditions, *source.interventions}
    table = table.summed(random - outcomes - conditions)
    if conditions & random:
        table = divide(table, table.summed(outcomes))

    pins = dict(leaf.pins)
    plain = {star: name for name, star in recorded.items()}
    picks: list[int | slice] = []
    for axis, size in table.sizes.items():
        name = plain.get(axis, axis)
        if name in pins:
            picks.append(state_number(name, pins[name], size - (axis in plain), labels.get(axis)))
        else:
            picks.append(slice(-1) if axis in plain else slice(None))
    kept = [plain.get(axis, axis) for axis in table.variables if plain.get(axis, axis) not in pins]
    return Table(kept, table.values[tuple(picks)])


def state_number(name: str, state: str, size: int, labels: tuple[str, ...] | None) -> int:
    states = labels or tuple(map(str, range(size)))
    if state not in states[:size]:
        raise InputError(
            f"{name}={state} names no state of {name!r}; its states are {', '.join(states[:size])}"
        )
    return states.index(state)


def _with_indicator(table: Table, star: str, indicator: str, is_outcome: bool) -> Table:
    """`x*` shows by itself whether `x` was recorded."""
    size = table.sizes[star]
    recorded = np.arange(size) < size - 1
    shown = Table(
        [star, indicator], np.stack([~recorded, recorded], axis=1) if is_outcome else np.ones((size, 2))
    )
    variables = [*table.variables, indicator]
    return Table(variables, table.along(variables) * shown.along(variables))
