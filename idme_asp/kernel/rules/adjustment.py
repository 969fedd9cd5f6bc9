"""Covariate adjustment, by the complete criterion of Shpitser, VanderWeele and Robins (2010).

Do-calculus implies it, but through other formulas: some valid sets hold descendants of the treatment.
"""

from typing import NamedTuple

from idme_asp.expression.build import fraction, summed
from idme_asp.expression.restriction import restricted
from idme_asp.expression.tree import Expression
from idme_asp.kernel.pins import pinned
from idme_asp.kernel.rules.calculus import leaf_of, source
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, agreed_pins, require, rule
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


@rule(
    2,
    paper=("Section 3, adjustment criterion",),
    reads_sources=True,
    roles=lambda step: {"adjusted for": step.premises[0].term.outcomes},
)
def adjust(setting: Setting, premises: Premises, effect: Effect) -> Conclusion:
    """Premises: P(z|c) and P(y|x,z,c), straight from sources. Gives P(y|do(x),c)."""
    graph, (weights, strata), pins = setting.graph, premises, agreed_pins(premises)
    (y, x, c, active), z = effect, weights.term.outcomes
    readings = [require(source.arguments_of(each), "each premise must be a source") for each in premises]
    require(not (y | x) & ~active, "the study must leave the treatments and outcomes alone")
    require(not z & pinned(graph, pins), "a pinned variable cannot be summed over")
    require(not z & c, "a condition cannot be summed over")
    require(effect.is_adjusted_by(graph, z), "the covariates must meet the adjustment criterion")
    require(weights.term == canon(graph, z, c, active), "the first premise must be P(z|c)")
    require(strata.term == canon(graph, y, x | z | c, active), "the second premise must be P(y|x,z,c)")
    first_effects, fixed = effect.causal(graph) & graph.children[x], graph.everything & ~active
    setting.separates(
        "adjustment criterion", (y, x), z | c, fixed, x & graph.parents[first_effects], first_effects
    )

    def formula(*_: Expression) -> Expression:
        leaves = (restricted(leaf_of(graph, *reading), dict(pins)) for reading in reversed(readings))
        return summed(graph.named(z), fraction(leaves))

    return Conclusion(canon(graph, y, c, active & ~x), pins, formula)
