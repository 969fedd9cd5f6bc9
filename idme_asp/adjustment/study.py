"""The effect of interest within one observational study."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from idme_asp.adjustment.sets import minimal_sets, most_precise
from idme_asp.errors import InputError
from idme_asp.explanation.paths import Edges, Path
from idme_asp.kernel.rules.adjustment import Effect
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem


@dataclass(frozen=True)
class AdjustmentTask:
    graph: Graph
    effect: Effect
    measured: int
    selected: int  # the sample has only one value of these, and the effect is wanted at all of them

    @cached_property
    def edges(self) -> Edges:
        return Edges.of(self.graph)

    @cached_property
    def without_effect(self) -> Edges:
        """The graph without the first arrow of each causal path. What is open in it is bias."""
        return self.edges.cut(out_of=self.effect.treatments, towards=self.effect.causal(self.graph))

    @cached_property
    def selection_bias(self) -> Path | None:
        """A path by which the sample differs from the population whatever is adjusted for within it.

        These are the conditions of Correa and Bareinboim (2017) that do not involve the covariates.
        """
        outcomes, treatments, conditions, _ = self.effect
        if not self.selected:
            return None
        if path := self.edges.cut(into=treatments).open_path(
            outcomes, self.selected, treatments | conditions
        ):
            return path
        selecting = treatments & self.edges.ancestors(self.selected)
        return self.edges.cut(out_of=treatments).open_path(selecting, outcomes, conditions)

    def is_valid(self, covariates: int) -> bool:
        return (
            not covariates & ~self.measured
            and not self.selection_bias
            and self.effect.is_adjusted_by(self.graph, covariates | self.selected)
        )

    def minimal_sets(self, beside: int = 0) -> Iterator[int]:
        if not self.selection_bias:
            yield from minimal_sets(self.graph, self.effect, self.measured, self.selected | beside)

    def most_precise(self) -> int | None:
        return (
            None
            if self.selection_bias
            else most_precise(self.graph, self.effect, self.measured, self.selected)
        )


def study_of(problem: Problem, unmeasured: int = 0) -> AdjustmentTask:
    graph, query = problem.graph, problem.query
    if not query.interventions or query.counterfactuals:
        raise InputError(
            f"query: adjustment is for an effect such as P(y|do(x)), not for {query}; see `idme identify`"
        )
    source, *others = problem.sources
    pinned = dict(source.pins).keys()
    if others or problem.missing or source.interventions or pinned != set(source.conditions):
        raise InputError(
            "data: adjustment sets are for one observational study without missing values, such as P(c,x,y) "
            "or P(c,x,y|s=1); for other data, `idme identify --all` lists every formula"
        )
    outcomes, conditions, treatments = map(graph.mask, query[:3])
    measured, selected = graph.mask(source.outcomes) & ~unmeasured, graph.mask(source.conditions)
    if absent := graph.named((outcomes | conditions & ~selected | treatments) & ~measured):
        raise InputError(
            f"{absent[0]!r} is in the query but is not measured, so nothing can be adjusted; "
            "`idme identify` can use its proxies"
        )
    effect = Effect(outcomes, treatments, conditions, graph.everything)
    return AdjustmentTask(graph, effect, measured, selected & ~conditions)
