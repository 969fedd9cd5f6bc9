"""A problem in the form that the rules and searches work on."""

from collections.abc import Container

from idme_asp.kernel.pins import pinned
from idme_asp.kernel.rank import Ranks
from idme_asp.kernel.views import View, views_of
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import term_of


class Setting:
    def __init__(self, problem: Problem, rules: frozenset[str], views: list[View] | None = None) -> None:
        self.problem = problem
        self.rules = rules
        self.graph = graph = problem.graph
        self.views = views_of(problem) if views is None else views
        self.goal = term_of(graph, problem.query)
        self.goal_pins = frozenset(problem.query.pins)
        self.ranks = Ranks(problem)
        self.measured = 0  # an outcome of some source
        self.mentioned = graph.mask(problem.query.variables)  # the others are hidden
        for view in self.views:
            self.measured |= view.outcomes
            self.mentioned |= view.outcomes | view.conditions | view.interventions

    def without(self, variables: int, sources: Container[int] = ()) -> "Setting":
        """Such an outcome is summed out of a source. A source that fixes such a variable is of no use."""
        views = [
            view._replace(outcomes=view.outcomes & ~variables)
            for view in self.views
            if view.source not in sources
            and view.outcomes & ~variables
            and not variables & (view.conditions | view.interventions | pinned(self.graph, view.pins))
        ]
        narrower = Setting(self.problem, self.rules, list(dict.fromkeys(views)))
        narrower.ranks = self.ranks
        return narrower
