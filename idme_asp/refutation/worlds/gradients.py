"""The Jacobian test for a counterfactual query that is a function of the graph's c-factors.

That is so if, after complements, each district keeps to one world. The test then sees what the changes
cannot: hidden variables with few states, and sources that are known only at some values.
"""

from functools import reduce

import numpy as np

from idme_asp.errors import InputError
from idme_asp.kernel.worlds.factors import Responses, factors, world_of
from idme_asp.models.states import state_counts, state_labels
from idme_asp.problem.problem import Problem
from idme_asp.problem.worlds import Kind
from idme_asp.refutation.jacobian import MOST_VARIABLES, Composite, Verdict, jacobian_verdict
from idme_asp.refutation.tangents import Residues, Tangents
from idme_asp.refutation.worlds.changes import Terms, expanded
from idme_asp.refutation.worlds.proof import cells_of


def counterfactual_verdict(problem: Problem) -> Verdict | None:
    """None if the test does not apply. Only "no formula" is a proof, since not every cell is tried."""
    graph = problem.graph
    if len(graph.names) > MOST_VARIABLES:
        return None
    states, labels = state_counts(problem), state_labels(problem)
    try:
        ratios = [
            (
                expanded(graph, above.responses, states, labels),
                expanded(graph, below.responses, states, labels),
            )
            for above, below in cells_of(problem, states, labels)
        ]
    except InputError:  # the conditions are impossible with so few states
        return None
    terms = {term for above, below in ratios for _, term in above + below if term}
    if not terms or not all(world_of(district) for term in terms for district in factors(graph, term)):
        return None

    def probability(tangents: Tangents, responses: Responses) -> Residues:
        tables = [tangents.c_factor(0)]
        for district in factors(graph, responses):
            table = tangents.c_factor(graph.mask(response.variable for response in district))
            for name, kind, state in (world_of(district) or {}).values():
                if kind == Kind.STATE:
                    table = table.take([labels[name].index(state)], tangents.axis[graph.bit[name]])
            tables.append(table)
        summed = graph.mask(each.variable for each in responses if each.value.kind == Kind.SUMMED)
        return tangents.summed(reduce(tangents.times, tables), summed).ravel()

    def total(tangents: Tangents, signed: Terms) -> Residues:
        zero = np.zeros(tangents.depth, np.int64)
        return sum((sign * probability(tangents, term) for sign, term in signed), zero) % tangents.prime

    def gradients(tangents: Tangents) -> Residues:
        sides = [(total(tangents, above), total(tangents, below)) for above, below in ratios]
        rows = [top[1:] * bottom[0] - top[0] * bottom[1:] for top, bottom in sides]
        return np.asarray(np.array(rows) % tangents.prime)

    made_of = sorted({graph.mask(response.variable for response in term) for term in terms})
    return jacobian_verdict(problem, composite=Composite(made_of, gradients))
