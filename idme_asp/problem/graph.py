"""The causal graph: directed edges for causes, bidirected edges for unnamed confounders."""

import heapq
from collections.abc import Iterable

from idme_asp.errors import InputError
from idme_asp.problem.bits import Neighbours, Parents, members
from idme_asp.problem.names import quoted

Edge = tuple[str, str]
Unions = Neighbours | list[int]


class Graph:
    """An acyclic mixed graph. Variables are numbered in a topological order, ties by first mention."""

    def __init__(self, names: Iterable[str], directed: Iterable[Edge], bidirected: Iterable[Edge]) -> None:
        self.directed = tuple(dict.fromkeys(directed))
        confounded = list(bidirected)
        mentioned = dict.fromkeys(
            [*names, *(name for edge in (*self.directed, *confounded) for name in edge)]
        )
        self.names = _topological_order(list(mentioned), self.directed)
        self.index = index = {name: number for number, name in enumerate(self.names)}
        self.bit = bit = {name: 1 << number for name, number in index.items()}
        self.bidirected = tuple(
            dict.fromkeys((a, b) if index[a] < index[b] else (b, a) for a, b in confounded)
        )
        self.everything = (1 << len(index)) - 1

        parents, children, siblings = ([0] * len(index) for _ in range(3))
        for cause, effect in self.directed:
            parents[index[effect]] |= bit[cause]
            children[index[cause]] |= bit[effect]
        for first, second in self.bidirected:
            if first == second:
                raise InputError(f"graph: {quoted(first)} <-> {quoted(first)} needs two different variables")
            siblings[index[first]] |= bit[second]
            siblings[index[second]] |= bit[first]
        self.parents = Parents(parents)
        self.children = Neighbours(children)
        self.siblings = Neighbours(siblings)
        self.is_large = len(index) > 32
        self.unions: tuple[Unions, Unions, Unions] = self.parents, self.children, self.siblings
        self.list_unions(6)

    def list_unions(self, most_variables: int) -> None:
        """With few variables, plain lists of all unions are quicker, once they have repaid their making."""
        if len(self.names) <= most_variables and self.unions[0] is self.parents:
            self.unions = self.parents.listed(), self.children.listed(), self.siblings.listed()

    def mask(self, names: Iterable[str]) -> int:
        """The set of these variables, which must be distinct."""
        return sum(map(self.bit.__getitem__, names))

    def named(self, mask: int) -> tuple[str, ...]:
        return tuple([self.names[number] for number in members(mask)])

    def __str__(self) -> str:
        """The graph in idme's own notation."""
        joined = {name for edge in (*self.directed, *self.bidirected) for name in edge}
        return "; ".join(
            [
                *(f"{quoted(cause)} -> {quoted(effect)}" for cause, effect in self.directed),
                *(f"{quoted(first)} <-> {quoted(second)}" for first, second in self.bidirected),
                *(quoted(name) for name in self.names if name not in joined),
            ]
        )


def _topological_order(names: list[str], edges: tuple[Edge, ...]) -> tuple[str, ...]:
    position = {name: number for number, name in enumerate(names)}
    waiting = [0] * len(names)
    effects: list[list[int]] = [[] for _ in names]
    for cause, effect in edges:
        effects[position[cause]].append(position[effect])
        waiting[position[effect]] += 1
    ready = [number for number, count in enumerate(waiting) if not count]
    order = []
    while ready:
        number = heapq.heappop(ready)
        order.append(names[number])
        for child in effects[number]:
            waiting[child] -= 1
            if not waiting[child]:
                heapq.heappush(ready, child)
    if len(order) < len(names):
        import networkx

        cycle = [quoted(cause) for cause, _ in networkx.find_cycle(networkx.DiGraph(edges))]
        raise InputError(
            f"graph: the cycle {' -> '.join([*cycle, cycle[0]])} makes a variable its own cause; "
            "remove one of its edges, or write a <-> b for a hidden common cause"
        )
    return tuple(order)
