"""The graph as bounds see it: only variables with states, and unrestricted hidden causes between them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

from idme_asp.problem.bits import members
from idme_asp.problem.graph import Graph


class Monotone(NamedTuple):
    """In no one does a higher `cause` lower `effect`, or raise it if `sign` is -1, other causes fixed."""

    cause: str
    effect: str
    sign: int

    def __str__(self) -> str:
        return f"{self.cause} -> {self.effect} is {'increasing' if self.sign > 0 else 'decreasing'}"


def first_kept(graph: Graph, start: int, kept: int) -> int:
    """The first kept variable on each directed path that leaves `start`."""
    return graph.children[graph.children.reach(start, graph.everything & ~kept)] & kept


def has_detour(graph: Graph, edge: Monotone, kept: Collection[str]) -> bool:
    """Whether the cause also acts through variables that are not kept, which may undo its direction."""
    visible = graph.mask(kept)
    hidden_children = graph.children[graph.bit[edge.cause]] & ~visible
    return bool(first_kept(graph, hidden_children, visible) & graph.bit[edge.effect])


class Structure:
    """The latent projection of `whole` onto the variables in `sizes`, with a hidden cause added for `joined`.

    A district is a largest set of variables that hidden causes join. Its members respond to their parents
    in ways that may depend on each other, and are independent of all other districts.
    """

    def __init__(
        self,
        whole: Graph,
        sizes: Mapping[str, int],
        monotone: Sequence[Monotone] = (),
        joined: Sequence[str] = (),
    ) -> None:
        self.whole, self.sizes, self.monotone = whole, sizes, tuple(monotone)
        kept = whole.mask(sizes)
        # The kept variables that each variable's own noise acts on directly.
        self._acts_on = {
            name: bit if bit & kept else first_kept(whole, bit, kept) for name, bit in whole.bit.items()
        }
        acts_on = {name: whole.named(mask) for name, mask in self._acts_on.items()}
        directed = [
            (name, child)
            for name in whole.named(kept)
            for child in whole.named(first_kept(whole, whole.bit[name], kept))
        ]
        confounded = [pair for names in acts_on.values() for pair in combinations(names, 2)]
        confounded += combinations(joined, 2)
        for first, second in whole.bidirected:
            confounded += [(a, b) for a, b in product(acts_on[first], acts_on[second]) if a != b]
        self.graph = graph = Graph(whole.named(kept), directed, confounded)
        self.states = [sizes[name] for name in graph.names]
        self.parents = [members(graph.parents[bit]) for bit in graph.bit.values()]
        self.district = [graph.siblings.reach(bit, graph.everything) for bit in graph.bit.values()]

    def signs(self, variable: int) -> tuple[int, ...]:
        """For each parent: 1 if its edge increases, -1 if it decreases, and 0 if nothing is assumed."""
        names = self.graph.names
        declared = {edge.cause: edge.sign for edge in self.monotone if edge.effect == names[variable]}
        return tuple(declared.get(names[parent], 0) for parent in self.parents[variable])

    def has_one_cause(self, district: int) -> bool:
        """Whether one hidden cause may act on the whole district, so that any joint response is possible.

        Variables that are all joined to each other by `<->` may share one.
        """
        whole = self.whole

        def covers(rest: int, allowed: int) -> bool:
            return not rest or any(
                covers(rest & ~self._acts_on[name], allowed & whole.siblings[whole.bit[name]])
                for name in whole.named(allowed)
                if self._acts_on[name] & rest & -rest
            )

        return covers(whole.mask(self.graph.named(district)), whole.everything)

    def independent_parts(self, variables: int) -> list[int]:
        """The largest subsets that hidden causes join without the help of other variables."""
        parts = []
        while variables:
            parts.append(self.graph.siblings.reach(variables & -variables, variables))
            variables &= ~parts[-1]
        return parts
