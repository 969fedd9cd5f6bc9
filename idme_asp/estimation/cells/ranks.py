"""The rank that theory gives a matrix, and whether the data bear it out."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from idme_asp.expression.tree import Expression, Probability, Solution, Solve, walk
from idme_asp.models.random import LARGEST_TABLE, RandomModel
from idme_asp.numeric.evaluator import Evaluator
from idme_asp.numeric.table import Array, Table
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem

# Noise is what this share of resamples stays below. A singular matrix passes for a regular one in the rest.
CERTAINTY = 0.99


def noise(matrices: Array, rank: int) -> Array:
    """How large sampling noise makes singular value number `rank` of a matrix whose true rank is lower.

    The first axis holds the matrices and then their resamples.
    """
    return np.asarray(np.quantile(_changes(matrices, rank), CERTAINTY, axis=0))


def joint_noise(matrices: Array, rank: int) -> Array:
    """As `noise`, but raised until all the matrices together stay below it as often as one would."""
    changes = _changes(matrices, rank)
    scale = np.maximum(np.quantile(changes, 0.9, axis=0), 1e-300)
    largest = (changes / scale).reshape(len(changes), -1).max(axis=1)
    return np.asarray(scale * np.quantile(largest, CERTAINTY))


def _changes(matrices: Array, rank: int) -> Array:
    """Only noise outside the `rank - 1` leading directions counts: the rest turns these, and adds no rank."""
    u, _, vt = np.linalg.svd(matrices[0])
    outside = u.mT[..., rank - 1 :, :] @ (matrices[1:] - matrices[0]) @ vt.mT[..., rank - 1 :]
    return np.asarray(np.linalg.norm(outside, ord=2 if min(outside.shape[-2:]) > 1 else "fro", axis=(-2, -1)))


def generic_ranks(problem: Problem, nodes: Iterable[Expression]) -> dict[Expression, int]:
    """The ranks, in a random model, of the matrices for which the formula states none.

    A matrix too large for that is left out. It is then held to full rank, which errs on the safe side.
    """
    ranks: dict[Expression, int] = {}
    for node in nodes:
        if isinstance(node, Solve) and not node.link or isinstance(node, Solution) and node.nullity is None:
            leaves = [_distribution(leaf) for leaf in walk(node) if isinstance(leaf, Probability)]
            if model := _roomy_model(replace(problem, sources=tuple(leaves)), _side(problem, node)):
                evaluator = Evaluator(partial(_table, model), model.problem.states, model.labels)
                evaluator.value(node)
                ranks[node] = evaluator.ranks[node]
    return ranks


def _side(problem: Problem, node: Solve | Solution) -> int:
    sides = (node.rows, node.columns) if isinstance(node, Solve) else (node.unknown.variables,)
    return min(math.prod(problem.states.get(name, 2) for name in names) for names in sides)


def _roomy_model(problem: Problem, side: int) -> RandomModel | None:
    """A model in which no variable of unknown size is a bottleneck for a matrix of this side."""
    graph = problem.graph
    states = {name: side for name in graph.names if name not in problem.missing} | dict(problem.states)
    for name, bit in graph.bit.items():
        family = math.prod(states.get(member, 2) for member in (name, *graph.named(graph.parents[bit])))
        if family * side ** graph.siblings[bit].bit_count() > LARGEST_TABLE * 16:
            return None
    return RandomModel(replace(problem, states=states), 0, confounder_states=side)


def _distribution(leaf: Probability) -> Distribution:
    return Distribution(leaf.outcomes, leaf.conditions, leaf.interventions, leaf.pins)


def _table(model: RandomModel, leaf: Probability) -> Table:
    return model.table(_distribution(leaf))
