"""A problem in the form that the rules and searches work on. Its sets are masks in `Setting.graph`."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from idme_asp.kernel.rank import Ranks
from idme_asp.kernel.splits import product_of
from idme_asp.kernel.views import View, views_of, without_inert
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import Term, c_factors, canon, term_of


class Omitted(NamedTuple):
    """Such an outcome is summed out of each source. A source that fixes such a variable is of no use."""

    variables: frozenset[str] = frozenset()
    sources: frozenset[int] = frozenset()


class Setting:
    """All follows from the three arguments, so `verify` can make its own.

    With `omitted`, even if that is empty, the graph also loses the variables that cannot matter.
    """

    def __init__(self, problem: Problem, rules: frozenset[str], omitted: Omitted | None = None) -> None:
        self.problem, self.rules, self.omitted = problem, rules, omitted
        self.graph, self.query, self.views = problem.graph, problem.query, views_of(problem)
        if omitted:
            self._omit(self.graph.mask(omitted.variables), omitted.sources)
        self.goal = term_of(self.graph, self.query)
        self.goal_pins = frozenset(self.query.pins)
        self.known_views = frozenset(self.views)
        self.measured, self.mentioned = self._named()

    def _named(self) -> tuple[int, int]:
        """The outcomes of the sources, and all that they or the query mention. The others are hidden."""
        measured, mentioned = 0, self.graph.mask(self.query.variables)
        for view in self.views:
            measured |= view.outcomes
            mentioned |= view.outcomes | view.conditions | view.interventions
        return measured, mentioned

    def _omit(self, variables: int, sources: frozenset[int]) -> None:
        whole = self.graph
        self.views = [
            view._replace(outcomes=view.outcomes & ~variables)
            for view in self.views
            if view.source not in sources
            and view.outcomes & ~variables
            and not variables & (view.conditions | view.interventions | whole.mask(dict(view.pins)))
        ]
        self.graph = graph = without_inert(whole, self._named()[1])
        renumbered = (
            View(
                source,
                graph.mask(whole.named(a)),
                graph.mask(whole.named(b)),
                graph.mask(whole.named(c)),
                pins,
            )
            for source, a, b, c, pins in self.views
        )
        self.views = list(dict.fromkeys(self.views if graph is whole else renumbered))

    def without(self, variables: int, sources: Iterable[int] = ()) -> "Setting":
        names, numbers = self.omitted or Omitted()
        omitted = Omitted(names.union(self.graph.named(variables)), numbers.union(sources))
        narrower = Setting(self.problem, self.rules, omitted)
        if narrower.graph is self.graph:
            narrower.ranks = self.ranks
        return narrower

    @cached_property
    def ranks(self) -> Ranks:
        return Ranks(self.problem, self.graph)

    def __reduce__(self) -> tuple[Any, ...]:
        return Setting, (self.problem, self.rules, self.omitted)

    # A rule gets each identity that its proof uses from these methods. An explanation listens in on them.

    def term(self, outcomes: int, given: int, active: int) -> Term:
        """P(outcomes | given), when all outside `active` is intervened on."""
        return canon(self.graph, outcomes, given, active)

    def product(self, factors: Sequence[Term], link: int = 0) -> Term | None:
        return product_of(self.graph, factors, link)

    def whole(self, left: Term, right: Term, link: int) -> Term | None:
        """L·R: the split's whole, if the link is among the outcomes of the right side."""
        return None if link & ~right.outcomes else self.product((right, left), link)

    def c_factors(self, term: Term) -> list[Term]:
        return c_factors(self.graph, term)

    def separates(
        self, use: str, groups: Sequence[int], given: int, fixed: int, cut: int = 0, towards: int = 0
    ) -> None:
        """Mentions a d-separation that the rule has checked, with no edges into `fixed` or out of `cut`."""
