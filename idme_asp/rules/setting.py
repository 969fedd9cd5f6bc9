"""A problem in the form that the rules and searches work on."""

from idme_asp.problem.problem import Problem
from idme_asp.problem.term import term_of
from idme_asp.rules.rank import Ranks
from idme_asp.rules.views import View, views_of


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
