"""The additions that are worth trying for a counterfactual query: those for the parts of its reductions."""

from idme_asp.kernel.worlds.reduction import METHODS, reductions
from idme_asp.problem.distribution import named_in
from idme_asp.problem.problem import Problem
from idme_asp.search.budget import Budget
from idme_asp.suggestion.additions import EXPERIMENT, Addition
from idme_asp.suggestion.candidates import Candidates
from idme_asp.suggestion.costs import Costs


def candidates_for_parts(
    problem: Problem, rules: frozenset[str], costs: Costs, budget: Budget
) -> list[Addition]:
    """Also for the parts that there would be if the hidden variables were measured."""
    named, methods = named_in((*problem.sources, problem.query)), [m for m in METHODS if m != "split"]
    settings = {
        part.query: reduction.setting(part, rules)
        for measurable in ((), problem.graph.names)
        for reduction in reductions(problem, None, methods, measurable)
        for part in reduction.parts
    }
    additions = (addition for setting in settings.values() for addition in Candidates(setting, costs, budget))
    return [
        addition
        for addition in dict.fromkeys(additions)
        if addition.kind != EXPERIMENT or all(name in named for name in addition.study.variables)
    ]
