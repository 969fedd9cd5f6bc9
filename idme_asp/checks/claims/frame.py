"""What one source shows of the graph."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from idme_asp.checks.claims.claim import Fixing
from idme_asp.explanation.paths import Edges
from idme_asp.problem.bits import singletons
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem


class Frame(NamedTuple):
    number: int
    source: Distribution
    graph: Graph
    edges: Edges  # without those into what the source intervenes on
    columns: int
    design: int  # the columns whose distribution the investigators chose: conditions and interventions
    pinned: int
    indicators: Mapping[int, int]  # of each variable that has gaps

    @property
    def gappy(self) -> int:
        return sum(self.indicators)

    def indicators_of(self, variables: int) -> int:
        return sum(indicator for variable, indicator in self.indicators.items() if variable & variables)

    @property
    def can_reweight(self) -> bool:
        """Weights are those of a population, so the source may select only on variables without causes."""
        chosen = self.design | self.pinned
        return not self.edges.parents[chosen] | self.edges.siblings[chosen]

    def relevant(self, edges: Edges, targets: int) -> int:
        """The columns without gaps that can bear on the targets."""
        return self.columns & ~self.gappy & edges.ancestors(targets | self.design)

    def fixable(self, edges: Edges, targets: int) -> list[int]:
        """The relevant columns that share no district with their effects (Richardson et al. 2023)."""
        among = self.relevant(edges, targets)
        hidden_ties = edges.cut(out_of=among | self.pinned)
        return [
            variable
            for variable in singletons(among & ~self.design)
            if edges.parents[variable] | edges.siblings[variable]
            and not hidden_ties.reached(variable, among) & among & edges.descendants(variable)
        ]

    def fixed(self, order: Sequence[int], targets: int) -> tuple[Edges, tuple[Fixing, ...]] | None:
        """The graph and the weights that fixing these variables in turn gives, if each can be fixed."""
        edges, fixings = self.edges, []
        for variable in order:
            if variable not in self.fixable(edges, targets):
                return None
            before = self.relevant(edges, targets) & ~edges.descendants(variable)
            given = edges.boundary(variable, before, self.pinned)
            fixings.append(Fixing(self.graph.named(variable)[0], self.graph.named(given)))
            edges = edges.cut(into=variable)
        return edges, tuple(fixings)


def frames_of(problem: Problem, unusable: Iterable[str] = ()) -> list[Frame]:
    """The `unusable` columns count as hidden. A source that is given one, or is not whole, has no frame."""
    graph, frames = problem.graph, []
    barred = graph.mask(set(unusable))
    for number, source in enumerate(problem.sources):
        outcomes, conditions, interventions = (
            graph.mask(name.removesuffix("*") for name in names) for names in source[:3]
        )
        pinned = graph.mask(name for name, _ in source.pins)
        design = (conditions | interventions) & ~pinned
        if pinned & outcomes or design & barred:
            continue
        indicators = {
            graph.bit[name]: graph.bit[indicator]
            for indicator, name in problem.missing.items()
            if f"{name}*" in source.variables and not graph.bit[name] & barred
        }
        frame = Frame(
            number, source, graph, Edges.of(graph).cut(into=interventions), 0, 0, pinned, indicators
        )
        design |= frame.indicators_of(design) & ~pinned
        columns = (outcomes | design | sum(indicators.values())) & ~pinned & ~barred
        frames.append(frame._replace(columns=columns, design=design))
    return frames
