"""Which arrows, if the graph had them, would void a formula's derivation."""

from collections.abc import Iterator

from idme_asp.checks.mending import can_add
from idme_asp.explanation.independences import Independence
from idme_asp.explanation.paths import Edges
from idme_asp.explanation.steps import independences_used
from idme_asp.kernel.step import in_order
from idme_asp.kernel.verify import Derivation
from idme_asp.problem.graph import Edge, Graph
from idme_asp.problem.term import free
from idme_asp.result import Result


class Separation:
    """A d-separation that a derivation uses."""

    def __init__(self, graph: Graph, used: Independence) -> None:
        mask = graph.mask
        self.groups, self.given = [mask(group) for group in used.groups], mask(used.given)
        self.cuts = mask(used.no_edges_into), mask(used.no_edges_out_of), mask(used.only_towards) or -1
        self.edges = Edges.of(graph).cut(*self.cuts)
        self.reaches = [group | self.edges.reached(group, self.given) for group in self.groups]

    def is_ended_by(self, cause: int, effect: int) -> bool:
        into, out_of, towards = self.cuts
        if cause & self.given or effect & into or cause & out_of and effect & towards:
            return False
        if sum(bool(reach & (cause | effect)) for reach in self.reaches) < 2:
            return False
        edges, everyone = self.edges.with_arrow(cause, effect), sum(self.groups)
        return any(edges.reached(group, self.given) & everyone for group in self.groups[:-1])


class Exclusion:
    """A term sets only the parents of its variables, and so claims that nothing else reaches them."""

    def __init__(self, variables: int, outsiders: int) -> None:
        self.variables, self.outsiders = variables, outsiders

    def is_ended_by(self, cause: int, effect: int) -> bool:
        return bool(cause & self.outsiders and effect & self.variables)


class Reliance:
    def __init__(self, result: Result) -> None:
        problem = result.problem
        graph, query = problem.graph, problem.query
        self.graph, self.edges, self._known = graph, Edges.of(graph), dict[Edge, bool]()
        settings = (name for each in query.counterfactuals for name, _ in each.all_settings())
        self.treatments = graph.mask({*query.interventions, *settings})
        self.affected = self.edges.descendants(self.treatments)
        outcomes = graph.mask(set(map(query.variable_of, query.outcomes)))
        self.may_be_affected = self.affected | self.edges.ancestors(outcomes & ~self.affected)
        self.randomised = graph.mask({name for source in problem.sources for name in source.interventions})
        self.claims: list[Separation | Exclusion] = []
        if result.reduced and result.reduced.reduction.split:
            # Its graph has copies of the treatments, so any arrow to these or their effects counts.
            self.claims.append(Exclusion(self.affected, graph.everything))
            return
        for derivation in result.derivations:
            self.claims += [Separation(graph, used) for used in independences_used(derivation)]
            self.claims += self._exclusions(derivation)

    def voids(self, arrow: Edge) -> bool:
        if arrow not in self._known:
            cause, effect = map(self.graph.bit.__getitem__, arrow)
            self._known[arrow] = (
                any(claim.is_ended_by(cause, effect) for claim in self.claims)
                and self.is_plausible(arrow)
                and can_add(self.graph, self.edges, arrow)
            )
        return self._known[arrow]

    def is_plausible(self, arrow: Edge) -> bool:
        """Users know what their treatment affects, unless they deny its effect on the outcome altogether.

        A dependence that would give it a new effect is read the other way, if no experiment rules that out.
        """
        cause, effect = map(self.graph.bit.__getitem__, arrow)
        return bool(effect & self.may_be_affected or not cause & self.affected & ~self.randomised)

    def _exclusions(self, derivation: Derivation) -> Iterator[Exclusion]:
        own, last = derivation.setting.graph, derivation.last
        terms = [
            [self.graph.mask(own.named(each)) for each in (step.term.variables, free(own, step.term))]
            for step in in_order(last)
        ]
        if last.rule.reads_sources or not last.premises:
            # Its separations leave two things unsaid: that the treatments do not affect the covariates, and
            # that an experiment on something else does not affect the answer.
            for variables, _ in terms[:-1]:
                yield Exclusion(self.edges.ancestors(variables) & ~self.affected, self.affected)
            terms, moved = terms[-1:], self.edges.descendants(self.randomised & ~self.treatments)
        else:
            moved = self.affected
            for _, arguments in terms:
                moved |= self.edges.descendants(arguments)
        for variables, arguments in terms:
            yield Exclusion(variables, moved & ~variables & ~arguments)
