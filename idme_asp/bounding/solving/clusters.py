"""The joint responses that some events can tell apart, as a tree of small tables.

A type says how someone responds in every situation, and there are far too many to list. Two things spare the
list. A row leaves a response open if no event that is still possible asks for it. And responses that never
meet in an event go to different tables, which need only agree on what they share (a junction tree).
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from idme_asp.bounding.equations.system import Indices
from idme_asp.bounding.limits import MOST_TYPES, TooLargeToBound
from idme_asp.numeric.table import Array

Facts = tuple[tuple[int, int], ...]  # an event: numbered responses, causes first, each with its state
Order = tuple[int, int]  # the first response is at most the second
FEW_TYPES, MOST_IN_ONE_TABLE, WIDEST_JOIN, MOST_MARKS = 256, 2**16, 2**10, 2**26
OPEN = -1


class Cluster(NamedTuple):
    """A table of partial types. The row `rows[i]` makes the event `events[i]` happen."""

    size: int
    rows: Indices  # ascending
    events: Indices
    parent: int  # a later cluster; the last is the root, and its own parent
    joins: int  # the number of joint states of the responses that are shared with the parent
    key: Indices  # that state, in each row
    key_in_parent: Indices


class Bag(NamedTuple):
    responses: frozenset[int]
    parent: int


def clusters_of(sizes: Sequence[int], events: Sequence[Facts], orders: Sequence[Order]) -> list[Cluster]:
    """The smallest tree found. The events and orders must connect all the responses."""
    whole = [Bag(frozenset(range(len(sizes))), 0)]
    if found := _listed(whole, sizes, events, orders, FEW_TYPES):
        return found
    bags = _junction_tree(sizes, [*({response for response, _ in event} for event in events), *orders])
    in_full = sum(math.prod(sizes[response] for response in bag.responses) for bag in bags)
    found = _listed(whole, sizes, events, orders, min(in_full, MOST_IN_ONE_TABLE))
    if not found and in_full > MOST_TYPES:
        found = _listed(_contracted(bags, sizes, WIDEST_JOIN), sizes, events, orders, MOST_TYPES // 8)
    found = found or _listed(bags, sizes, events, orders, MOST_TYPES)
    if not found:
        raise TooLargeToBound(f"people could respond to the causes in over {MOST_TYPES:,} ways that matter")
    return found


def cheapest(clusters: Sequence[Cluster], costs: Array, number: int) -> tuple[Array, list[Indices]]:
    """The costs and events of the cheapest type and of some more cheap ones, by dynamic programming."""
    totals: list[Array] = [
        np.bincount(each.rows, costs[each.events], each.size).astype(float) for each in clusters
    ]
    best_rows = []
    for each, total in zip(clusters[:-1], totals, strict=False):
        least, best = np.full(each.joins, np.inf), np.zeros(each.joins, dtype=np.intp)
        np.minimum.at(least, each.key, total)
        winners = np.flatnonzero(total == least[each.key])
        best[each.key[winners]] = winners
        best_rows.append(best)
        totals[each.parent] = totals[each.parent] + least[each.key_in_parent]
    roots = np.argpartition(totals[-1], min(number, len(totals[-1])) - 1)[:number]
    roots = roots[np.isfinite(totals[-1][roots])]
    chosen = {len(clusters) - 1: roots}
    for place in reversed(range(len(clusters) - 1)):
        each = clusters[place]
        chosen[place] = best_rows[place][each.key_in_parent[chosen[each.parent]]]
    pieces = []
    for place, rows in chosen.items():
        each = clusters[place]
        spans = zip(each.rows.searchsorted(rows), each.rows.searchsorted(rows, "right"), strict=True)
        pieces.append([each.events[start:end] for start, end in spans])
    return totals[-1][roots], [np.concatenate(parts) for parts in zip(*pieces, strict=True)]


def _junction_tree(sizes: Sequence[int], groups: Sequence[Collection[int]]) -> list[Bag]:
    """Takes out one response after another, each time the one with the smallest table around it."""
    around: dict[int, set[int]] = {response: {response} for response in range(len(sizes))}
    for group in groups:
        for response in group:
            around[response].update(group)
    logs = [math.log(size) for size in sizes]
    costs = {response: sum(logs[other] for other in others) for response, others in around.items()}
    taken: dict[int, frozenset[int]] = {}
    while costs:
        response = min(costs, key=costs.__getitem__)
        taken[response] = frozenset(around[response])
        del costs[response]
        for neighbour in taken[response] - {response}:
            around[neighbour] |= taken[response]
            around[neighbour].remove(response)
            costs[neighbour] = sum(logs[other] for other in around[neighbour])
    place = {response: number for number, response in enumerate(taken)}
    bags = [
        Bag(bag, min((place[other] for other in bag if other != response), default=place[response]))
        for response, bag in taken.items()
    ]
    return _contracted(bags, sizes, math.inf)


def _contracted(bags: Sequence[Bag], sizes: Sequence[int], widest: float) -> list[Bag]:
    """Joins a bag to its parent if it holds all of the parent, or shares over `widest` states with it."""
    contents, into = [bag.responses for bag in bags], list(range(len(bags)))
    for place, bag in enumerate(bags[:-1]):
        shared = contents[place] & contents[bag.parent]
        if shared == contents[bag.parent] or math.prod(sizes[response] for response in shared) > widest:
            contents[bag.parent] |= contents[place]
            into[place] = bag.parent
    for place in reversed(range(len(bags))):
        into[place] = into[into[place]]
    kept = {place: number for number, place in enumerate(sorted(set(into)))}
    return [Bag(contents[place], kept[into[bags[place].parent]]) for place in kept]


def _listed(
    bags: Sequence[Bag], sizes: Sequence[int], events: Sequence[Facts], orders: Sequence[Order], room: int
) -> list[Cluster] | None:
    """None if the tables would have over `room` rows together."""
    joined = [sorted(bag.responses & bags[bag.parent].responses) for bag in bags[:-1]] + [[]]
    shared = [set(responses) for responses in joined]
    for bag, responses in zip(bags, joined, strict=True):
        shared[bag.parent].update(responses)
    if sum(math.prod(sizes[response] for response in each) for each in shared) > room:
        return None
    waiting, tables = dict(enumerate(events)), []
    for bag, whole in zip(bags, shared, strict=True):
        own = [n for n, event in waiting.items() if all(response in bag.responses for response, _ in event)]
        table = _rows(sorted(bag.responses), whole, sizes, [waiting.pop(n) for n in own], orders, room)
        if table is None:
            return None
        states, happens = table
        rows, places = np.nonzero(happens)
        tables.append((states, len(happens), rows, np.array(own, dtype=np.intp)[places]))
        room -= len(happens)

    def key(place: int, responses: list[int]) -> Indices:
        states, size = tables[place][:2]
        number = np.zeros(size, dtype=np.intp)
        for response in responses:
            number = number * sizes[response] + states[response]
        return number

    return [
        Cluster(
            *tables[place][1:],
            bag.parent,
            math.prod(sizes[response] for response in responses),
            key(place, responses),
            key(bag.parent, responses),
        )
        for place, (bag, responses) in enumerate(zip(bags, joined, strict=True))
    ]


def _rows(
    responses: list[int],
    always: set[int],
    sizes: Sequence[int],
    events: Sequence[Facts],
    orders: Sequence[Order],
    room: int,
) -> tuple[dict[int, np.ndarray], np.ndarray] | None:
    """The state of each response in each row, and which events each row makes happen."""
    column = {response: place for place, response in enumerate(responses)}
    wanted = np.full((len(responses), len(events)), OPEN, dtype=np.int16)
    for place, event in enumerate(events):
        for response, state in event:
            wanted[column[response], place] = state
    orders = [order for order in orders if order[0] in column and order[1] in column]
    room = min(room, MOST_MARKS // (len(events) + len(responses)))
    states = np.full((1, len(responses)), OPEN, dtype=np.int16)
    possible = np.ones((1, len(events)), dtype=bool)
    for place, response in enumerate(responses):
        asking = np.flatnonzero(wanted[place] != OPEN)
        is_asked = np.asarray(possible[:, asking].any(axis=1)) | (response in always)
        copies = np.where(is_asked, sizes[response], 1)
        if (count := int(copies.sum())) > room:
            return None
        origin = np.repeat(np.arange(len(copies)), copies)
        states, possible = states[origin], possible[origin]
        states[:, place] = np.where(
            is_asked[origin], np.arange(count) - (copies.cumsum() - copies)[origin], OPEN
        )
        possible[:, asking] &= states[:, [place]] == wanted[place, asking]
        # If the responses that are set keep their order, then the open ones can be set to keep it too.
        if pairs := [(column[low], column[high]) for low, high in orders if max(low, high) == response]:
            lows, highs = (states[:, list(side)] for side in zip(*pairs, strict=True))
            keeps_order = ((lows <= highs) | (highs == OPEN)).all(axis=1)
            states, possible = states[keeps_order], possible[keeps_order]
    return {response: states[:, place] for response, place in column.items()}, possible
