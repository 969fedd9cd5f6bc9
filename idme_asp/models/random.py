"""Seeded random models of a problem's graph, in which every probability is positive."""

import math
from collections import Counter

import numpy as np

from idme_asp.models.model import Model
from idme_asp.models.states import state_labels
from idme_asp.models.twins import TwinNetwork
from idme_asp.numeric.table import Table
from idme_asp.problem.problem import Problem

# The share of each mechanism that is uniform. It keeps divisions and inverses well conditioned.
UNIFORM_SHARE = 0.08
IGNORED_SHARE = 0.35
LARGEST_TABLE = 2**16
MOST_VARIABLES = 24


class RandomModel(Model):
    """A degenerate model ignores about a third of its edges, so that its matrices lose rank."""

    def __init__(
        self, problem: Problem, seed: int, degenerate: bool = False, confounder_states: int | None = None
    ) -> None:
        graph = problem.graph
        sizes = {name: len(labels) for name, labels in state_labels(problem).items()}
        parents: dict[str, list[str]] = {name: [] for name in graph.names}
        for cause, effect in graph.directed:
            parents[effect].append(cause)
        crowding = Counter(name for edge in graph.bidirected for name in edge)
        for edge in graph.bidirected:
            confounder = " <-> ".join(edge)
            while confounder in parents:
                confounder += "'"
            parents[confounder] = []
            # Few states would be a bottleneck for ranks, but many confounders at one variable fill memory.
            crowded = max(crowding[name] for name in edge) > 4
            sizes[confounder] = confounder_states or max(2 if crowded else 4, *(sizes[n] for n in edge))
            for name in edge:
                parents[name].append(confounder)

        generator = np.random.default_rng([seed, degenerate])
        mechanisms = {}
        for name, causes in parents.items():
            shape = [sizes[variable] for variable in (*causes, name)]
            ignored = generator.random(len(causes)) < IGNORED_SHARE * degenerate
            weights = generator.standard_gamma(
                0.5, [*np.where(ignored, 1, shape[:-1]).astype(int), shape[-1]]
            )
            values = (1 - UNIFORM_SHARE) * weights / weights.sum(axis=-1, keepdims=True)
            mechanisms[name] = Table(
                [*causes, name], np.broadcast_to(values + UNIFORM_SHARE / shape[-1], shape)
            )
        agreement = dict(zip(graph.names, generator.uniform(0.3, 0.9, len(graph.names)), strict=True))
        super().__init__(problem, mechanisms, agreement)


def fits_in_a_model(problem: Problem) -> bool:
    """Whether the tables of the problem are small enough to be computed in a moment."""
    if len(problem.graph.names) > MOST_VARIABLES:
        return False
    labels = state_labels(problem)
    families = [
        (name, *problem.graph.named(problem.graph.parents[bit])) for name, bit in problem.graph.bit.items()
    ]
    query = problem.query
    if query.counterfactuals:
        causes = {family[0]: family[1:] for family in families}
        sizes = {name: len(own) for name, own in labels.items()}
        if TwinNetwork(query, causes, labels).largest_table(sizes) > LARGEST_TABLE:
            return False
    tables = [
        *families,
        *(source.variables for source in problem.sources),
        map(query.variable_of, query.variables),
    ]
    return all(math.prod(len(labels[name]) for name in table) <= LARGEST_TABLE for table in tables)
