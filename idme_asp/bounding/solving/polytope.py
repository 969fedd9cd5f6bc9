"""The probabilities that events can have together: mixtures of response types, as linear equations."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from idme_asp.bounding.equations.structure import Structure
from idme_asp.bounding.equations.system import Event, Indices, Response
from idme_asp.bounding.limits import MOST_TYPES, TooLargeToBound
from idme_asp.bounding.solving.clusters import Cluster, Facts, Order, clusters_of
from idme_asp.numeric.table import Array


class Part(NamedTuple):
    """Events that share responses. Each row of `events` is one copy of the part, such as one stratum."""

    clusters: list[Cluster]
    events: Indices

    @property
    def size(self) -> int:
        return sum(cluster.size for cluster in self.clusters)


class Mixture(NamedTuple):
    """A sparse matrix with a column for each partial type. Times their shares, it gives `totals`.

    The first rows are the events, whose own probabilities are still to be subtracted.
    """

    rows: Indices
    columns: Indices
    values: Array
    totals: Array
    width: int


def parts_of(structure: Structure, events: Sequence[Event]) -> list[Part]:
    """The first event must be the certain one."""
    responses = sorted({response for event in events for response, _ in event})
    number = {response: place for place, response in enumerate(responses)}
    facts = [tuple((number[response], state) for response, state in event) for event in events]
    orders = [(number[low], number[high]) for low, high in _orders(structure, responses)]
    leader = _leaders(len(responses), [*([response for response, _ in event] for event in facts), *orders])

    members: dict[int, dict[int, int]] = {}
    for response, first in enumerate(leader):
        own = members.setdefault(first, {})
        own[response] = len(own)
    inside: dict[int, dict[Facts, int]] = {first: {} for first in members}
    ordered: dict[int, list[Order]] = {first: [] for first in members}
    for place, event in enumerate(facts[1:], 1):
        own = members[first := leader[event[0][0]]]
        inside[first][tuple((own[response], state) for response, state in event)] = place
    for low, high in orders:
        ordered[leader[low]].append((members[leader[low]][low], members[leader[low]][high]))

    copies: dict[tuple[tuple[int, ...], tuple[Facts, ...], tuple[Order, ...]], list[list[int]]] = {}
    for first, own in members.items():
        sizes = tuple(structure.states[responses[response][0]] for response in own)
        local = tuple(sorted(inside[first]))
        copies.setdefault((sizes, local, tuple(ordered[first])), []).append([inside[first][e] for e in local])
    parts, room = [], MOST_TYPES
    for shape, numbers in copies.items():
        parts.append(Part(clusters_of(*shape), np.array(numbers, dtype=np.intp)))
        if (room := room - parts[-1].size * len(numbers)) < 0:
            raise TooLargeToBound(f"its strata have over {MOST_TYPES:,} ways of responding to the causes")
    return parts


def mixture(parts: Sequence[Part], events: int) -> Mixture:
    """The shares of a root's rows add up to 1, and each other table agrees with its parent."""
    entries: list[tuple[Indices, Indices, float]] = [(np.zeros(0, np.intp), np.zeros(0, np.intp), 0.0)]
    totals, height, width = [np.zeros(events)], events, 0
    for clusters, numbers in parts:
        copy, columns = np.arange(len(numbers))[:, None], []
        for each in clusters:
            columns.append(width + copy * each.size + np.arange(each.size))
            width += columns[-1].size
        for each, own in zip(clusters, columns, strict=True):
            joins = height + copy * each.joins
            entries += [(numbers[:, each.events], own[:, each.rows], 1.0), (joins + each.key, own, 1.0)]
            if each is not clusters[-1]:
                entries.append((joins + each.key_in_parent, columns[each.parent], -1.0))
            totals.append(np.full(len(numbers) * each.joins, float(each is clusters[-1])))
            height += len(totals[-1])
    return Mixture(
        np.concatenate([rows.ravel() for rows, _, _ in entries]),
        np.concatenate([places.ravel() for _, places, _ in entries]),
        np.concatenate([np.full(rows.size, value) for rows, _, value in entries]),
        np.concatenate(totals),
        width,
    )


def _orders(structure: Structure, responses: Sequence[Response]) -> Iterator[tuple[Response, Response]]:
    """Each pair of responses that the monotone edges put in order, the lower first."""
    effects = {structure.graph.index[edge.effect] for edge in structure.monotone}
    slopes = {variable: structure.signs(variable) for variable in effects}
    alike: dict[Response, list[Response]] = {}
    for variable, setting in responses:
        if variable in slopes:
            others = tuple(state for state, sign in zip(setting, slopes[variable], strict=True) if not sign)
            alike.setdefault((variable, others), []).append((variable, setting))
    for (variable, _), group in alike.items():
        for first, second in combinations(group, 2):
            steps = [sign * (b - a) for sign, a, b in zip(slopes[variable], first[1], second[1], strict=True)]
            if min(steps) >= 0:
                yield first, second
            elif max(steps) <= 0:
                yield second, first


def _leaders(count: int, groups: Sequence[Sequence[int]]) -> list[int]:
    """For each item, one that stands for all that the groups connect it with."""
    above = list(range(count))

    def leader(item: int) -> int:
        while above[item] != item:
            above[item] = above[above[item]]
            item = above[item]
        return item

    for group in groups:
        for item in group[1:]:
            above[leader(item)] = leader(group[0])
    return [leader(item) for item in range(count)]
