"""Covariates that may be mediators, so that adjusting for them would give a wrong number."""

from dataclasses import replace

from idme_asp.checks.findings import Finding
from idme_asp.checks.reliance import imbalances
from idme_asp.data.dataset import Dataset
from idme_asp.estimation.method import columns_of
from idme_asp.explanation.words import spoken
from idme_asp.formula import Formula
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import quoted
from idme_asp.problem.problem import Problem


def open_directions(
    dataset: Dataset, stated: Graph, mended: Problem, formula: Formula
) -> tuple[list[Finding], str]:
    """The covariates of `formula` that may be mediators, and what to do about them.

    The arrows into a treatment that the checks added are guesses, so they are taken out again.
    """
    query, graph = mended.query, mended.graph
    named = set(query.named_variables)
    arrows = [
        edge for edge in graph.directed if edge[1] not in named - {*query.outcomes} or edge in stated.directed
    ]
    # Whoever marks a variable as adjusted says that it comes before the treatment.
    covariates = columns_of(formula) - named - {*mended.marks.adjusted, *mended.missing}
    found = imbalances(
        dataset, replace(mended, graph=Graph(graph.names, arrows, graph.bidirected)), covariates
    )
    if not found:
        return [], ""
    pairs = [sorted(each.claim.variables, key=covariates.__contains__) for each in found]
    treatment, first = map(quoted, pairs[0])
    names = list(dict.fromkeys(covariate for _, covariate in pairs))
    return found, (
        f"the data tie {treatment} to {spoken(names, most=6)}, and the answer depends on which causes which. "
        f"If {first} comes before {treatment}, add {first} -> {treatment} to the graph; "
        f"if {treatment} affects it, add {treatment} -> {first}"
        + ". Do the same for the others"
        * (len(names) > 1)
    )
