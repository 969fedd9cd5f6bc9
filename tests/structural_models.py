"""Random models in which each variable is a function of its parents and of listed noise.

Every combination of noise is one kind of person, so any counterfactual is a plain count. Nothing of the
bounds takes part.
"""

import numpy as np

from idme_asp import Table
from idme_asp.problem.counterfactual import Counterfactual
from idme_asp.problem.distribution import parse_distribution
from idme_asp.problem.readers.formats import read_graph


class People:
    """`signs` maps a monotone edge to 1 or -1. With little `noise`, many cells are zero."""

    def __init__(self, graph, sizes, rng, signs=(), missing=(), noise=3):
        self.graph = graph = read_graph(graph).graph()
        self.sizes, self.missing = {name: sizes.get(name, 2) for name in graph.names}, dict(missing)
        causes = [*((name,) for name in graph.names), *graph.bidirected]
        counts = [
            max(noise, self.sizes[cause[0]]) if len(cause) == 1 else 2 + (len(causes) < 8) for cause in causes
        ]
        kinds = np.indices(counts).reshape(len(counts), -1)
        self.shares = np.prod(
            [rng.dirichlet([2] * n)[kind] for n, kind in zip(counts, kinds, strict=True)], 0
        )
        self.noise, self.functions = {}, {}
        for name in graph.names:
            own = [place for place, cause in enumerate(causes) if name in cause]
            parents = graph.named(graph.parents[graph.bit[name]])
            shape = [*(self.sizes[parent] for parent in parents), *(counts[place] for place in own)]
            function = rng.integers(self.sizes[name], size=shape)
            if noise > 2:  # all states occur, whatever the other causes are
                ranks = rng.random(shape).argsort(axis=len(parents))
                function = np.where(ranks < self.sizes[name], ranks, function)
            for axis, parent in enumerate(parents):
                if sign := dict(signs).get((parent, name)):
                    function = sign * np.sort(sign * function, axis=axis)
            self.noise[name], self.functions[name] = kinds[own], function

    def values(self, meaning, free):
        settings, found = dict(meaning.settings), {}
        for name in self.graph.names:
            if name not in settings:
                parents = [
                    found[parent] for parent in self.graph.named(self.graph.parents[self.graph.bit[name]])
                ]
                found[name] = self.functions[name][(*parents, *self.noise[name])]
            elif isinstance(settings[name], Counterfactual):
                found[name] = self.values(settings[name], free)
            else:
                found[name] = np.full(
                    len(self.shares), free[name] if settings[name] is None else int(settings[name])
                )
        if meaning.variable.endswith("*"):
            name = meaning.variable[:-1]
            flag = next(flag for flag in self.missing if self.missing[flag] == name)
            return np.where(found[flag], found[name], self.sizes[name])
        return found[meaning.variable]

    def table(self, text):
        """NaN where no one meets the conditions. A mean has no axis for its outcome."""
        asked = parse_distribution(text)
        named, settings = (
            asked.outcomes + asked.conditions,
            tuple((name, None) for name in asked.interventions),
        )
        meanings = asked.meanings or {name: Counterfactual(name, settings) for name in named}
        shape = [
            self.sizes[asked.variable_of(name).rstrip("*")] + name.endswith("*") for name in asked.variables
        ]
        joint = np.zeros(shape)
        for states in np.ndindex(*shape[len(named) :]):
            free = dict(zip(asked.interventions, states, strict=True))
            np.add.at(joint, (*(self.values(meanings[name], free) for name in named), *states), self.shares)
        with np.errstate(invalid="ignore"):
            joint /= joint.sum(axis=tuple(range(len(asked.outcomes))), keepdims=True)
        table = Table(asked.variables, joint).at({name: int(state) for name, state in asked.pins})
        if asked.mean:
            return Table(table.variables[1:], np.tensordot(np.arange(shape[0]), table.values, 1))
        return table

    def sample(self, text, people, rng):
        """Counts, with as many people in each stratum."""
        table, outcomes = self.table(text), len(parse_distribution(text).outcomes)
        shares = np.nan_to_num(table.values).reshape(np.prod(table.values.shape[:outcomes]), -1).T
        counts = [rng.multinomial(people, each / each.sum()) if each.any() else 0 * each for each in shares]
        return Table(table.variables, np.array(counts).T.reshape(table.values.shape))


def true_values(found, truth):
    """Each row and contrast of some bounds, with its range and its value in the true table."""

    def at(cell):
        return float(truth.values[tuple(int(cell[name]) for name in truth.variables)])

    for row in found.rows:
        yield row, at(row.cell)
    for each in found.contrasts:
        a, b = (
            np.float64(round(at(each.outcome | each.stratum | arm), 13))
            for arm in (each.treatment, each.reference)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = a * (1 - b) / (b * (1 - a))
            yield each, a - b if "difference" in each.measure else odds if "odds" in each.measure else a / b
