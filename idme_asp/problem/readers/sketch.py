"""What a graph's text says, before it is checked: variables, edges, and marks such as `latent`."""

import math
import re

from idme_asp.errors import InputError
from idme_asp.problem.graph import Edge, Graph
from idme_asp.problem.limits import check_limit
from idme_asp.problem.names import excerpt, quoted

ONLY_A_CLASS = (
    "belongs to an equivalence class of graphs, and idme needs one graph; "
    "write -> for a cause and <-> for a hidden common cause"
)
_find_unprintable = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]").search


class Sketch:
    def __init__(self, where: str) -> None:
        self.where = where  # "graph", or the file's path
        self.names: dict[str, None] = {}
        self.directed: list[Edge] = []
        self.bidirected: list[Edge] = []
        self.roles: dict[str, set[str]] = {}  # a mark, such as exposure or latent -> variables
        self.positions: dict[str, tuple[float, float]] = {}  # to the right, and downwards
        self.marks_all_hidden = False  # whether a variable without the latent mark is known to be observed

    def join(self, left: str, arrow: str, right: str) -> None:
        """Adds an edge; `arrow` is `->`, `<-` or `<->`."""
        if arrow == "<->":
            self.bidirected.append((left, right))
        else:
            self.directed.append((left, right) if arrow == "->" else (right, left))

    def mark(self, name: str, role: str) -> None:
        self.roles.setdefault(role, set()).add(name)

    def place(self, name: str, position: str) -> None:
        """A position is only about the drawing, so one that is no pair such as `0.5,-1` is dropped."""
        try:
            right, down = map(float, position.split(","))
        except ValueError:
            return
        if math.isfinite(right + down):
            self.positions[name] = right, down

    def marked(self, role: str) -> tuple[str, ...]:
        chosen = self.roles.get(role)
        return tuple(name for name in self.names if name in chosen) if chosen else ()

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.where}{f', line {line}' if line else ''}: {message}")

    def edge_error(
        self, left: str, arrow: str, right: str, fault: str, line: int | None = None
    ) -> InputError:
        return self.error(f"the edge {quoted(left)} {arrow} {quoted(right)} {fault}", line)

    def check_size(self, more_edges: int = 0) -> None:
        check_limit(self.where, len(self.names), "variables")
        check_limit(self.where, len(self.directed) + len(self.bidirected) + more_edges, "edges")

    def graph(self) -> Graph:
        if not self.names:
            raise self.error("there are no variables; a graph looks like x -> z; z -> y; x <-> y")
        self.check_size()
        check_limit(self.where, max(map(len, self.names)), "characters in a name")
        together = "".join(self.names)
        if "" in self.names or _find_unprintable(together):
            name = next(name for name in self.names if not name or _find_unprintable(name))
            raise self.error(f"the name {excerpt(name)} is empty or has a control character; rename it")
        if "*" in together and (starred := [name for name in self.names if name.endswith("*")]):
            raise self.error(
                f"{excerpt(starred[0])} cannot be in the graph, since a last * means 'with missing values': "
                "declare those in missing, and give a mismeasured variable a name such as x_star"
            )
        return Graph(self.names, self.directed, self.bidirected)
