"""A formula with the way to estimate it, and the columns that it needs."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from idme_asp.data.dataset import Dataset
from idme_asp.estimation.cells.support import leaves_of
from idme_asp.expression.tree import Rates, Solution, Solve, walk
from idme_asp.formula import Formula
from idme_asp.problem.distribution import named_in
from idme_asp.problem.problem import Problem
from idme_asp.result import Result

if TYPE_CHECKING:
    from idme_asp.estimation.regression import Plan


@dataclass(frozen=True)
class Method:
    """How the formula of `result` is to be estimated: by `plan`, by cells without one, or not at all."""

    result: Result
    formula: Formula  # with people merged over the variables that do not matter
    avoided: frozenset[str]
    plan: "Plan | None" = None
    reason: str = ""  # why cells would not do
    obstacle: str = ""  # why nothing would, and what would work


def with_states(problem: Problem, dataset: Dataset) -> Problem:
    """The problem with all that the data have shown of their variables so far."""
    known = dataset.with_states
    return replace(problem, states=known.states, continuous=known.continuous)


def columns_of(formula: Formula) -> set[str]:
    """The variables that are read for the formula. Pins of a source only pick its rows."""
    query, names = formula.query, set()
    for leaf in leaves_of(formula.expression):
        picked = dict(formula.sources[leaf.source].pins)
        names |= {*leaf.outcomes, *(n for n in leaf.conditions + leaf.interventions if n not in picked)}
    return names.union(map(query.variable_of, query.axes)).intersection(named_in(formula.sources))


def labels_shown(dataset: Dataset, method: Method) -> dict[str, tuple[str, ...]]:
    names = columns_of(method.formula).union(*(method.plan.columns.values() if method.plan else ()))
    kinds = dataset.kinds(sorted(names))
    return {name: kind.labels for name, kind in kinds.items() if kind.labels}


def links_of(formula: Formula) -> set[str]:
    """The variables on whose numbers of states the formula's inverses rest."""
    nodes = list(walk(formula.expression))
    links = {name for node in nodes if isinstance(node, Solve | Rates) for name in node.link}
    return links.union(*(node.unknown.variables for node in nodes if isinstance(node, Solution)))
