"""Pooling over a variable at any value of which a formula holds, such as a study's site.

No weight depends on the outcomes. If it did, the strata without events would look the most precise.
"""

from collections.abc import Container, Mapping
from functools import reduce

import numpy as np

from idme_asp.data.dataset import Dataset, Need
from idme_asp.expression.scope import arbitrary_variables
from idme_asp.expression.tree import AnyValue, Expression, Probability, Quotient, walk
from idme_asp.inference.resampling import RESAMPLE
from idme_asp.numeric.evaluator import weighted_mean
from idme_asp.numeric.table import Table, divide, joint_sizes, multiply
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import free, term_of


def merged(expression: Expression, graph: Graph, sampled: Container[int]) -> Expression:
    """The expression with its people merged over such a variable, in each term that does not depend on it."""
    nodes = list(walk(expression))
    if not any(isinstance(node, AnyValue) for node in nodes):
        return expression
    arbitrary = arbitrary_variables(nodes)
    done: dict[Expression, Expression] = {}
    for node in nodes:
        if isinstance(node, Probability):
            done[node] = _without(node, arbitrary[node], graph) if node.source in sampled else node
        elif isinstance(node, AnyValue):
            body = done[node.body]
            left = tuple(name for name in node.variables if name in body.free)
            done[node] = AnyValue(left, body) if left else body
        else:
            done[node] = node.with_children(done.__getitem__)
    return done[expression]


def _without(leaf: Probability, names: frozenset[str], graph: Graph) -> Probability:
    if not names & leaf.free:
        return leaf
    term = term_of(graph, Distribution(leaf.outcomes, leaf.conditions, leaf.interventions))
    idle = (names & leaf.free).difference(graph.named(free(graph, term)))
    conditions, interventions = (
        tuple(name for name in group if name not in idle) for group in (leaf.conditions, leaf.interventions)
    )
    return Probability(leaf.source, leaf.outcomes, conditions, interventions, leaf.pins)


def people_in_strata(node: AnyValue, dataset: Dataset, counts: Mapping[Need, Table]) -> Table:
    """The harmonic sum of the people behind the terms that vary. It is resampled, as the terms are."""
    leaves = [leaf for leaf in walk(node.body) if isinstance(leaf, Probability)]
    responses = {name for leaf in leaves for name in leaf.outcomes}
    kept = {RESAMPLE, *node.variables, *(node.free - responses)}
    tables = [
        dataset.leaf_counts(leaf, counts)
        for leaf in leaves
        if leaf.free.intersection(node.variables) and not dataset.is_exact(leaf.source)
    ]
    tables = [table.summed(set(table.variables) - kept) for table in tables]
    axes = list(joint_sizes(tables))
    with np.errstate(divide="ignore"):
        return Table(axes, 1 / sum(1 / table.along(axes) for table in tables) if tables else 1.0)


def pooled(node: AnyValue, tables: Mapping[Expression, Table], weights: list[Table]) -> Table:
    """The mean under the product of `weights`, over the values at which the data give the body a value.

    A ratio is pooled above and below the line, as by Mantel and Haenszel, which small strata do not bias.
    """
    body = node.body
    parts = [tables[part] for part in (body.children if isinstance(body, Quotient) else [body])]
    defined = [Table((at := part.at({RESAMPLE: 0})).variables, np.isfinite(at.values)) for part in parts]
    if len(parts) > 1:
        # A stratum that was withheld for its negative divisor stays out.
        below = parts[1].at({RESAMPLE: 0})
        defined.append(Table(below.variables, below.values >= 0))
    weight = reduce(multiply, [*weights, *defined])
    sizes = joint_sizes([weight, *parts])
    weight, *parts = (
        Table(sizes, np.broadcast_to(table.along(list(sizes)), list(sizes.values())))
        for table in (weight, *parts)
    )
    return reduce(divide, [weighted_mean(part, weight, node.variables) for part in parts])
