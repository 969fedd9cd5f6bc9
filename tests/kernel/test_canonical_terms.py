"""Canonical terms mean what they say."""

from collections import defaultdict
from itertools import product

import numpy as np

from idme_asp import generate
from idme_asp.models.random import RandomModel
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import make_problem
from idme_asp.problem.term import distribution_of, term_of


def test_distributions_have_one_term_exactly_when_they_are_equal():
    for raw in generate("sources", 4, 6):
        problem = make_problem(raw["graph"], [], "P(y)")
        graph, model, values = problem.graph, RandomModel(problem, 0), defaultdict(set)
        for roles in product(range(4), repeat=4):
            parts = [
                tuple(n for n, role in zip(graph.names, roles, strict=True) if role == r) for r in range(3)
            ]
            if len(parts[0]) == 1:
                term = term_of(graph, Distribution(*parts))
                for distribution in (Distribution(*parts), distribution_of(graph, term)):
                    table = np.broadcast_to(model.table(distribution).along(graph.names), [2] * 4)
                    values[term].add(tuple(table.round(9).ravel()))
        assert all(len(tables) == 1 for tables in values.values())
        assert len(set.union(*values.values())) == len(values)
