"""Counterfactuals in an explicit model, by a network with a copy of each variable for each world.

Nothing here is merged by consistency or factorised, so it is an independent witness of the reduction.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import prod

import numpy as np

from idme_asp.numeric.table import Array, Table, contract, divide
from idme_asp.problem.counterfactual import Counterfactual
from idme_asp.problem.distribution import Distribution

Node = str | int  # the name of an axis, or the number of a state


class TwinNetwork:
    """`causes` lists the parents of each variable, confounders included."""

    def __init__(
        self, query: Distribution, causes: Mapping[str, Sequence[str]], labels: Mapping[str, Sequence[str]]
    ) -> None:
        self.query, self.causes, self.labels = query, causes, labels
        self.copies: dict[str, dict[tuple[Node, ...], str]] = {}  # by variable, then by parents
        self.nodes = {
            role: self._node(each.variable, dict(each.settings), {}) for role, each in query.meanings.items()
        }

    def _node(
        self, name: str, settings: Mapping[str, str | Counterfactual | None], world: dict[str, Node]
    ) -> Node:
        if name in settings:
            setting = dict(self.query.pins).get(name) if settings[name] is None else settings[name]
            if isinstance(setting, Counterfactual):
                return self._node(name, dict(setting.settings), {})
            return name if setting is None else self.labels[name].index(setting)
        if name not in world:
            parents = tuple([self._node(cause, settings, world) for cause in self.causes[name]])
            copies = self.copies.setdefault(name, {})
            world[name] = copies.setdefault(parents, f"\0{len(copies)} {name}")
        return world[name]

    def largest_table(self, sizes: Mapping[str, int]) -> int:
        return max((prod(self._axes(name, sizes).values()) for name in self.copies), default=1)

    def _axes(self, name: str, sizes: Mapping[str, int]) -> dict[str, int]:
        family = (*self.causes[name], name)
        return {
            node: sizes[variable]
            for parents, copy in self.copies[name].items()
            for node, variable in zip((*parents, copy), family, strict=True)
            if isinstance(node, str)
        }

    def table(self, mechanisms: Mapping[str, Table], agreement: Mapping[str, float]) -> Table:
        """Over the query's axes, and any axis that the mechanisms carry."""
        query = self.query
        sizes = {name: table.values.shape[-1] for name, table in mechanisms.items()}
        network = [
            self._responses(name, mechanisms[name], agreement.get(name, 0), sizes) for name in self.copies
        ]
        inner = [copy for copies in self.copies.values() for copy in copies.values()]
        given = [*network, *self._events(query.conditions)]
        joint = contract([*given, *self._events(query.outcomes)], inner)
        return divide(joint, contract(given, inner)) if query.conditions else joint

    def _events(self, roles: Sequence[str]) -> Iterator[Table]:
        """For each role, the table that is 1 where its node has the role's value."""
        pins = dict(self.query.pins)
        for role in roles:
            labels = self.labels[self.query.variable_of(role)]
            ends = labels.index(pins[role]) if role in pins else role, self.nodes[role]
            same = np.eye(len(labels))[tuple(slice(None) if isinstance(end, str) else end for end in ends)]
            yield Table([end for end in ends if isinstance(end, str)], same)

    def _responses(self, name: str, mechanism: Table, agreement: float, sizes: Mapping[str, int]) -> Table:
        """The joint mechanism of a variable's copies.

        With the chance `agreement`, one uniform number decides the response to all values of the parents, by
        the order of the states. Otherwise each value of the parents has a number of its own.
        """
        axes = self._axes(name, sizes)
        grid = dict(zip(axes, np.indices(tuple(axes.values()), sparse=True), strict=True))
        shape = (1,) * len(axes)
        cumulative = np.cumsum(mechanism.values, axis=-1)
        cells = [
            [grid[node] if isinstance(node, str) else np.full(shape, node) for node in (*parents, copy)]
            for parents, copy in self.copies[name].items()
        ]
        apart, start, end = np.ones(shape), np.zeros(shape), np.ones(shape)
        for place, cell in enumerate(cells):
            chance: Array = mechanism.values[..., *cell]
            start = np.maximum(start, cumulative[..., *cell] - chance)
            end = np.minimum(end, cumulative[..., *cell])
            for earlier in cells[:place]:
                same_parents = prod(a == b for a, b in zip(cell[:-1], earlier[:-1], strict=True))
                chance = np.where(same_parents, cell[-1] == earlier[-1], chance)
            apart = apart * chance
        carried = mechanism.variables[: -len(self.causes[name]) - 1]
        return Table([*carried, *axes], agreement * np.maximum(end - start, 0) + (1 - agreement) * apart)
