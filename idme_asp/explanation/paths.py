"""Open paths and d-separation (Pearl 2009, section 1.2.3), in a graph with some edges cut or added."""

from typing import NamedTuple

from idme_asp.problem.bits import Neighbours, singletons
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import quoted


class Path(NamedTuple):
    variables: tuple[int, ...]  # each as a set of one
    arrows: tuple[str, ...]  # between them: `->`, `<-` or `<->`

    @property
    def colliders(self) -> int:
        """The variables at which two arrowheads meet."""
        inner = zip(self.variables[1:], self.arrows, self.arrows[1:], strict=False)
        return sum(variable for variable, before, after in inner if before[-1] == ">" and after[0] == "<")

    def text(self, graph: Graph) -> str:
        first, *others = (quoted(*graph.named(variable)) for variable in self.variables)
        return " ".join([first, *map(" ".join, zip(self.arrows, others, strict=True))])


class Edges(NamedTuple):
    """A graph's edges. Unlike a new `Graph`, a changed copy keeps the numbers of the variables."""

    parents: Neighbours
    children: Neighbours
    siblings: Neighbours

    @staticmethod
    def of(graph: Graph) -> "Edges":
        return Edges(graph.parents, graph.children, graph.siblings)

    def cut(self, into: int = 0, out_of: int = 0, towards: int = -1) -> "Edges":
        """Without the arrowheads at `into`, and without the arrows from `out_of` to `towards`."""
        if not into | out_of:
            return self
        parents, children, siblings = (list(each.of_variable) for each in self)
        for number in range(len(parents)):
            variable = 1 << number
            parents[number] &= 0 if variable & into else ~out_of if variable & towards else -1
            children[number] &= ~(into | towards) if variable & out_of else ~into
            siblings[number] &= 0 if variable & into else ~into
        return Edges(Neighbours(parents), Neighbours(children), Neighbours(siblings))

    def with_arrow(self, cause: int, effect: int) -> "Edges":
        parents, children = list(self.parents.of_variable), list(self.children.of_variable)
        parents[effect.bit_length() - 1] |= cause
        children[cause.bit_length() - 1] |= effect
        return Edges(Neighbours(parents), Neighbours(children), self.siblings)

    def ancestors(self, variables: int) -> int:
        """These variables and all their causes."""
        return self.parents.reach(variables, -1)

    def descendants(self, variables: int) -> int:
        """These variables and all that they affect."""
        return self.children.reach(variables, -1)

    def adjacent(self, variables: int) -> int:
        return self.parents[variables] | self.children[variables] | self.siblings[variables]

    def reached(self, start: int, given: int) -> int:
        """The other variables at which an open path from `start` ends. They may be among `given`."""
        parents, children, siblings = self
        given &= ~start
        at_tail = new_at_tail = start
        at_head = new_at_head = 0
        while new_at_tail | new_at_head:
            climbing = new_at_tail & ~given | new_at_head & given
            descending = (new_at_tail | new_at_head) & ~given
            new_at_tail = parents[climbing] & ~at_tail
            new_at_head = (children[descending] | siblings[climbing]) & ~at_head
            at_tail |= new_at_tail
            at_head |= new_at_head
        return (at_tail | at_head) & ~start

    def boundary(self, variables: int, among: int, given: int = 0) -> int:
        """The least part of `among` that, with `given`, separates the variables from the rest of it."""
        return self.reached(variables, among | given) & among & ~given

    def open_path(self, start: int, end: int, given: int = 0) -> Path | None:
        """A shortest path that `given` leaves open."""
        opening = self.ancestors(given)
        queue = [Path((variable,), ()) for variable in singletons(start)]
        seen = {"<-": start, "->": start}
        for path in queue:
            last, at_head = path.variables[-1], bool(path.arrows) and path.arrows[-1] != "<-"
            if last & end:
                return path
            passes = not last & given & ~start
            climbs = bool(last & opening) if at_head else passes
            for arrow, neighbours, is_open in (
                ("<->", self.siblings, climbs),
                ("<-", self.parents, climbs),
                ("->", self.children, passes),
            ):
                new = neighbours[last] & ~seen[arrow[-2:]] if is_open else 0
                seen[arrow[-2:]] |= new
                queue += [Path((*path.variables, step), (*path.arrows, arrow)) for step in singletons(new)]
        return None

    def causal_path(self, start: int, end: int) -> Path | None:
        """A shortest path along the arrows."""
        nothing = Neighbours([0] * len(self.parents.of_variable))
        return Edges(nothing, self.children, nothing).open_path(start, end)
