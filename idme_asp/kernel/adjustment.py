"""Covariate adjustment, by the complete criterion of Shpitser, VanderWeele and Robins (2010).

Do-calculus implies it, but through other formulas: some valid sets hold descendants of the treatment.
"""

from typing import NamedTuple

from idme_asp.kernel.pins import merged, on_term, pinned
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step, following
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import canon, factor_around


class Effect(NamedTuple):
    """P(outcomes | do(treatments), conditions), in a study that intervenes on all outside `active`."""

    outcomes: int
    treatments: int
    conditions: int
    active: int

    def causal(self, graph: Graph) -> int:
        """The variables on causal paths from the treatments to the outcomes, the treatments aside."""
        untreated = self.active & ~self.treatments
        return graph.children.reach(self.treatments, untreated) & graph.parents.reach(
            self.outcomes, untreated
        )

    def forbidden(self, graph: Graph) -> int:
        """What no valid set holds. Within strata, nothing that the treatments affect is allowed."""
        start = self.treatments if self.conditions else self.causal(graph)
        affected = graph.children.reach(start, self.active & ~self.treatments)
        return affected | self.treatments | self.outcomes | ~self.active

    def cliques(self, graph: Graph, covariates: int) -> list[int]:
        """The moral graph of the relevant ancestors, without the first edges of causal paths."""
        start = self.outcomes | self.treatments | self.conditions | covariates
        ancestors = rest = graph.parents.reach(start, self.active)
        causal, cliques = self.causal(graph), []
        while rest:
            district = factor_around(graph, rest & -rest, ancestors, 0)
            parents = graph.parents[district & ~causal] | graph.parents[district & causal] & ~self.treatments
            cliques.append(district | parents & self.active)
            rest &= ~district
        return cliques

    def is_adjusted_by(self, graph: Graph, covariates: int) -> bool:
        blocked = covariates | self.conditions
        if blocked & self.forbidden(graph):
            return False
        reached, cliques = self.treatments, self.cliques(graph, covariates)
        while touched := [clique for clique in cliques if clique & reached]:
            cliques = [clique for clique in cliques if not clique & reached]
            for clique in touched:
                reached |= clique & ~blocked
        return not reached & self.outcomes


def adjust(setting: Setting, premises: tuple[Step, ...], effect: Effect) -> Step | None:
    """Premises: P(z|c) and P(y|x,z,c), straight from sources. Gives P(y|do(x),c), with `z` as the link."""
    graph, (weights, strata) = setting.graph, premises
    outcomes, treatments, conditions, active = effect
    covariates = weights.term.outcomes
    pins = merged([weights.pins, strata.pins])
    if (
        pins is None
        or pinned(graph, pins) & covariates
        or {weights.rule, strata.rule} != {"source"}
        or covariates & conditions
        or not effect.is_adjusted_by(graph, covariates)
        or weights.term != canon(graph, covariates, conditions, active)
        or strata.term != canon(graph, outcomes, treatments | covariates | conditions, active)
    ):
        return None
    term = canon(graph, outcomes, conditions, active & ~treatments)
    kept = on_term(graph, pins, term)
    return following("adjust", term, kept, premises, (effect,), link=covariates, at=(pins, pins))
