"""The cells of a distribution as quotients of polynomials, with all that is identified put in as numbers."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from idme_asp.bounding.equations.knowns import Knowns
from idme_asp.bounding.equations.system import CERTAIN, ONE, Cell, Event, Indices
from idme_asp.bounding.limits import check_cells
from idme_asp.numeric.table import Array
from idme_asp.problem.counterfactual import Counterfactual
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.worlds import Joint, Kind, Response, Value, joints_of

UNIT, IMPOSSIBLE = 0, -1  # the place of 1 among the numbers, and what stands for an event that cannot happen


class Monomials(NamedTuple):
    """Each belongs to the polynomial `rows`, and is `scales` times its `numbers` times its `events`."""

    rows: Indices
    events: Indices
    numbers: Indices
    scales: Array


class Quotients(NamedTuple):
    """The polynomials above and below the line of each cell, in the order of a flat table."""

    above: Indices
    below: Indices
    monomials: list[Monomials]


class Expansion:
    """Numbers the events, the known probabilities and the polynomials of all the distributions it sees."""

    def __init__(self, knowns: Knowns) -> None:
        self.knowns, self.structure = knowns, knowns.structure
        self.events: dict[Event, int] = {(): CERTAIN}
        self.numbers: list[Array] = [np.ones(knowns.draws)]
        self.known: dict[Event, tuple[int, Cell | None]] = {}  # each with its place in `numbers`
        self.gaps = {CERTAIN}  # events that would be known, were a stratum not empty
        self.is_partly_known = False  # whether some event has a known part that is independent of the rest
        self.count = 1
        self._resolved: dict[tuple[Event, bool], tuple[int, int]] = {}

    def quotients(
        self, distribution: Distribution, values: Array | None = None, split: bool = False
    ) -> Quotients:
        """A mean needs the `values` of its outcome. `split` puts in the known parts of events too."""
        above, below = self._joints(distribution)
        averaged = distribution.outcomes[0] if distribution.mean else None
        sizes = {
            name: self.structure.sizes[distribution.variable_of(name)]
            for name in distribution.axes
            if name != averaged
        }
        found, monomials = [], []
        for joint in (above, below):
            if joint and not joint.responses and not joint.ties:
                found.append(np.full(math.prod(sizes.values()), ONE))
                continue
            own, columns = _columns(joint, list(sizes)) if joint else ([], [])
            shape = [size if name in own else 1 for name, size in sizes.items()]
            rows = self.count + np.arange(math.prod(shape)).reshape(shape)
            self.count += rows.size
            found.append(np.broadcast_to(rows, [*sizes.values()]).ravel())
            if joint:
                monomials.append(self._monomials(joint, columns, rows.ravel(), len(own), values, split))
        return Quotients(found[0], found[1], monomials)

    def constants(self, values: Array) -> Quotients:
        """A polynomial without unknowns for each row of `values`."""
        places = np.arange(len(values))
        rows, numbers = self.count + places, len(self.numbers) + places[:, None]
        self.count += len(values)
        self.numbers += list(values)
        monomials = Monomials(rows, np.full_like(numbers, CERTAIN), numbers, np.ones(len(rows)))
        return Quotients(rows, np.full_like(rows, ONE), [monomials])

    def number_of(self, event: Event) -> int:
        return self.events.setdefault(event, len(self.events))

    def district_of(self, event: Event) -> int:
        (variable, _), _ = event[0]
        return self.structure.district[variable]

    def _joints(self, distribution: Distribution) -> tuple[Joint | None, Joint]:
        """All the events and the conditions alone, without the factors that both have."""
        if not distribution.counterfactuals:
            settings = tuple((name, None) for name in distribution.interventions)
            names = distribution.outcomes + distribution.conditions
            meanings = tuple(Counterfactual(name, settings) for name in names)
            distribution = distribution._replace(counterfactuals=meanings)
        above, below = joints_of(self.structure.graph, distribution, {})
        if not above or not below.responses:
            return above, below
        shared = frozenset().union(*self._factors(above) & self._factors(below))
        first, second = (tuple(r for r in joint.responses if r not in shared) for joint in (above, below))
        return above._replace(responses=first), below._replace(responses=second)

    def _factors(self, joint: Joint) -> set[frozenset[Response]]:
        """The smallest groups of responses whose probabilities multiply."""
        graph, groups = self.structure.graph, set[frozenset[Response]]()
        for response in joint.responses:
            near = graph.bit[response.variable] | graph.siblings[graph.bit[response.variable]]
            summed = {value for value in response.inputs if value.kind == Kind.SUMMED}
            touched = {
                group
                for group in groups
                if any(graph.bit[other.variable] & near or other.value in summed for other in group)
            }
            groups = groups - touched | {frozenset([response]).union(*touched)}
        return groups

    def _monomials(
        self, joint: Joint, columns: list[Value], rows: Indices, axes: int, values: Array | None, split: bool
    ) -> Monomials:
        """One for each joint state of the columns. The first `axes` of them tell the polynomial."""
        sizes = {value: self.structure.sizes[value.variable] for value in columns}
        check_cells(math.prod(sizes.values()), self.knowns.draws, {value.variable for value in columns})
        grid = (
            dict(zip(columns, np.indices([*sizes.values()]).reshape(len(columns), -1), strict=True))
            if columns
            else {}
        )
        count = math.prod(sizes.values())
        is_possible, scales = np.ones(count, dtype=bool), np.ones(count)
        for first, second in joint.ties:
            is_possible &= grid[first] == (grid[second] if second in grid else int(second.label))
        for value in columns[axes:]:
            if value.kind == Kind.AXIS and values is not None:
                scales = values[grid[value]]

        by_district: dict[int, list[Response]] = {}
        for response in joint.responses:
            district = self.structure.district[self.structure.graph.index[response.variable]]
            by_district.setdefault(district, []).append(response)
        resolved = np.zeros((count, max(len(by_district), 1), 2), dtype=np.intp)
        is_zero = np.zeros(count, dtype=bool)
        for place, responses in enumerate(by_district.values()):
            own = [value for value in columns if any(value in (r.value, *r.inputs) for r in responses)]
            table = self._table(responses, own, split)
            cell = np.ravel_multi_index([grid[v] for v in own], [sizes[v] for v in own]) if own else 0
            resolved[:, place] = table[cell]
            is_zero |= np.array([self.numbers[number][0] == 0 for number in table[:, 1]])[cell]
        events, numbers = resolved[..., 0], resolved[..., 1]
        # A known zero makes an unknown harmless. Without an unknown it stays, for the sake of its resamples.
        kept = (
            is_possible & (events != IMPOSSIBLE).all(axis=1) & ~(is_zero & events.any(axis=1)) & (scales != 0)
        )
        return Monomials(rows.repeat(count // len(rows))[kept], events[kept], numbers[kept], scales[kept])

    def _table(self, responses: Sequence[Response], columns: Sequence[Value], split: bool) -> Indices:
        """The unknown event and the known number of one district, for each joint state of the columns."""
        index, sizes = self.structure.graph.index, self.structure.sizes
        fixed = list({v: None for r in responses for v in (r.value, *r.inputs) if v.kind == Kind.STATE})
        place = {value: number for number, value in enumerate([*columns, *fixed])}
        plan = [(index[r.variable], [place[value] for value in r.inputs], place[r.value]) for r in responses]
        choices = [*(range(sizes[value.variable]) for value in columns), *([int(v.label)] for v in fixed)]
        table = []
        for states in product(*choices):
            facts = {
                ((name, tuple([states[at] for at in inputs])), states[own]) for name, inputs, own in plan
            }
            key = tuple(sorted(facts)), split
            if key not in self._resolved:
                self._resolved[key] = self._resolve(*key)
            table.append(self._resolved[key])
        return np.array(table, dtype=np.intp)

    def _resolve(self, event: Event, split: bool) -> tuple[int, int]:
        if len(dict(event)) < len(event):
            return IMPOSSIBLE, UNIT
        known: dict[Event, tuple[Array, Cell]] = {}
        is_identified = True
        parts = self.structure.independent_parts(sum({1 << variable for (variable, _), _ in event}))
        for part in parts:
            own = event if len(parts) == 1 else tuple(fact for fact in event if part >> fact[0][0] & 1)
            if not (found := self.knowns.of_event(own, part)):
                is_identified = False
            elif not math.isnan((value := found[0].at(found[1]))[0]):
                known[own] = value, found[0].cell(found[1])
        rest = tuple(fact for fact in event if not any(fact in own for own in known))
        self.is_partly_known |= bool(known and rest)
        if not known or rest and not split:
            if is_identified:
                self.gaps.add(self.number_of(event))
            return self.number_of(event), UNIT
        for own, (value, cell) in known.items():
            self.known[own] = len(self.numbers), cell
            self.numbers.append(value)
        if len(known) > 1:
            self.numbers.append(np.prod([value for value, _ in known.values()], axis=0))
            self.known[tuple(fact for fact in event if fact not in rest)] = len(self.numbers) - 1, None
        return self.number_of(rest), len(self.numbers) - 1


def _columns(joint: Joint, axes: list[str]) -> tuple[list[str], list[Value]]:
    """Those of the axes that the joint depends on, and all its values that vary, with these axes first."""
    named = [value for response in joint.responses for value in (*response.inputs, response.value)]
    varying = {
        value: None for value in (*named, *(v for tie in joint.ties for v in tie)) if value.kind != Kind.STATE
    }
    own = {value.label: value for value in varying if value.kind == Kind.AXIS and value.label in axes}
    first = [own[name] for name in axes if name in own]
    return [value.label for value in first], first + [value for value in varying if value not in first]
