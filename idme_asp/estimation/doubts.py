"""What would make a number wrong although its formula passes every check."""

from dataclasses import replace

import numpy as np

from idme_asp.checks.findings import Finding
from idme_asp.checks.reliance import imbalances
from idme_asp.data.dataset import Dataset
from idme_asp.errors import InputError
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


def check_for_events(dataset: Dataset, outcome: str) -> None:
    """A table of `cases` out of `n` in each stratum would pass for one of n people who all score `cases`."""
    problem = dataset.problem
    kind = dataset.kinds([outcome], glance=True).get(outcome)
    if not kind or kind.fault or kind.distinct < 3 or kind.labels and not kind.numbers:
        return
    if outcome in problem.states or outcome in problem.continuous:
        return
    for number, source in enumerate(problem.sources):
        if outcome not in source.outcomes or dataset.is_exact(number) or not dataset.has_counts(number):
            continue
        records = dataset.records(number, [outcome])
        if records.counts is None:
            continue
        column = records.columns[outcome]
        values = np.take(column.numbers, column.values.astype(int)) if column.numbers else column.values
        if not ((values % 1 == 0) & (values >= 0) & (values <= records.counts)).all():
            continue
        kinds = dataset.kinds(set(dataset.axes(number)) - {outcome})
        others = dataset.records(number, [name for name, each in kinds.items() if not each.fault]).columns
        patterns = set(zip(*(each.values.tolist() for each in others.values()), strict=True))
        if len(patterns) == len(values):
            raise InputError(
                f"{source}: {outcome!r} looks like the number of cases among the people of each row. Give "
                f"each stratum two rows, with {outcome}=1 for its cases and {outcome}=0 for the rest, and "
                f"their numbers as the count. If it is a measurement, declare the states {outcome}=continuous"
            )
