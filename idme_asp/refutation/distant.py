"""Look for a second model far from the first, in many pairs of models at once.

The second model of each pair is fitted to the sources of the first. Often the fit runs into a probability of
zero, because the other solution lies beyond. The two then change places: the fitted model, pulled back from
the edge, sets the sources, and the other is fitted to them. That walks the pair to where both are valid.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.sparse import csr_array

from idme_asp.models.model import Model
from idme_asp.numeric.table import Array, Table
from idme_asp.problem.distribution import Distribution

PAIRS, STEPS_IN_ROUND, MOST_EXCHANGES = 32, 25, 5
ROUND_WORK = 3000  # beside that for each number that a round handles; a unit is about 7 microseconds
CLOSE, APART = 1e-6, 5e-3
UNIFORM_SHARE, LARGEST_LOGIT = 0.06, 7


class Models:
    """Models with the variables of a given one. Each is a row with all the cells of its mechanisms."""

    def __init__(self, model: Model) -> None:
        self.model = model
        sizes = [table.values.size for table in model.mechanisms.values()]
        self.places = {
            name: start + np.arange(table.values.size).reshape(table.values.shape)
            for (name, table), start in zip(model.mechanisms.items(), np.cumsum([0, *sizes]), strict=False)
        }
        self._states = np.concatenate([[p.shape[-1]] * p[..., 0].size for p in self.places.values()])
        self._firsts, self.width = np.cumsum(self._states) - self._states, sum(sizes)
        self._free = np.setdiff1d(np.arange(self.width), self._firsts + self._states - 1)
        self.sources = [_Cells(self, source) for source in model.problem.sources]
        self.query = _Cells(self, model.problem.query)

    def _totals(self, rows: Array) -> Array:
        return np.add.reduceat(rows, self._firsts, axis=-1).repeat(self._states, axis=-1)

    def normalised(self, weights: Array, uniform_share: float = 0) -> Array:
        uniform = 1 / self._states.repeat(self._states)
        return np.asarray((1 - uniform_share) * weights / self._totals(weights) + uniform_share * uniform)

    def mechanisms(self, row: Array) -> dict[str, Table]:
        return {
            name: Table(self.model.mechanisms[name].variables, row[at]) for name, at in self.places.items()
        }

    def roots(self, rows: Array) -> Array:
        """The square roots of the sources' cells, on which scale all are about equally hard to fit."""
        cells = np.concatenate([np.ones((len(rows), 0)), *(each.values(rows) for each in self.sources)], 1)
        return np.asarray(np.sqrt(cells))

    def fitted(self, rows: Array, targets: Array) -> tuple[Array, Array]:
        """The models after some Levenberg-Marquardt steps on their logits, and how far each still misses."""
        damping, misses = np.full(len(rows), 1e-2), self.roots(rows) - targets
        for _ in range(STEPS_IN_ROUND if self.sources else 0):
            slopes = np.concatenate([each.log_slopes(rows) for each in self.sources], axis=1)
            slopes = (slopes - rows[:, None] * self._totals(slopes))[..., self._free]
            slopes *= (misses + targets)[..., None] / 2
            normal = slopes.mT @ slopes
            trials, lengths = [rows], np.linalg.norm(misses, axis=1)
            for factor in (0.1, 10):
                damped = normal + (factor * damping * lengths + 1e-13)[:, None, None] * np.eye(
                    len(self._free)
                )
                logits = np.log(rows)
                logits[:, self._free] -= np.linalg.solve(damped, slopes.mT @ misses[..., None])[..., 0].clip(
                    -3, 3
                )
                trials.append(self.normalised(self.normalised(np.exp(logits)).clip(math.exp(-LARGEST_LOGIT))))
            outcomes = np.stack([misses, *(self.roots(trial) - targets for trial in trials[1:])])
            best, each = np.linalg.norm(outcomes, axis=2).argmin(axis=0), np.arange(len(rows))
            rows, misses = np.stack(trials)[best, each], outcomes[best, each]
            damping = (damping * np.array([100, 0.2, 3])[best]).clip(1e-7, 1e4)
        return rows, np.linalg.norm(misses, axis=1)

    def relabelled(self, row: Array, generator: np.random.Generator) -> Array:
        """One variable's states reordered, in some of its mechanisms or in one stratum of another."""
        model, row = self.model, row.copy()
        shown = {name.removesuffix("*") for source in model.problem.sources for name in source.outcomes}
        names = model.problem.graph.names
        name = str(generator.choice([name for name in names if name not in shown] or names))
        context, share = str(generator.choice(names)), generator.choice([0.5, 1])
        order = np.arange(len(model.labels[name]))
        while (order == np.sort(order)).all():
            generator.shuffle(order)
        for owner, places in self.places.items():
            variables = model.mechanisms[owner].variables
            in_stratum = tuple(slice(1 if each == context != name else None) for each in variables)
            if name in variables and (context in variables if share == 1 else generator.random() < share):
                row[places[in_stratum]] = row[places.take(order, variables.index(name))[in_stratum]]
        return row


class _Cells:
    """A distribution as sums of products of a model's cells: one product for each state of all its causes."""

    def __init__(self, models: Models, distribution: Distribution) -> None:
        model, missing = models.model, models.model.problem.missing
        records = {f"{name}*": (indicator, name) for indicator, name in missing.items()}
        shown = [*distribution.outcomes, *distribution.conditions]
        random = list(dict.fromkeys(each for name in shown for each in records.get(name, [name])))
        random = [name for name in random if name not in distribution.interventions]
        for name in random:
            parents = model.mechanisms[name].variables
            random += [
                each for each in parents if each not in random and each not in distribution.interventions
            ]
        names = [*random, *distribution.interventions]
        grid = np.indices([models.places[name].shape[-1] for name in names]).reshape(len(names), -1)
        state: dict[str, np.ndarray] = dict(zip(names, grid, strict=True))
        for record in records.keys() & shown:
            indicator, name = records[record]
            state[record] = np.where(state[indicator], state[name], len(model.labels[name]))
        self._factors = np.stack(
            [models.places[name][tuple(map(state.get, model.mechanisms[name].variables))] for name in random]
        )
        cell, context = (
            _numbered(state, group, grid.shape[1])
            for group in (distribution.variables, distribution.conditions + distribution.interventions)
        )
        is_kept = np.ones(len(cell), dtype=bool)
        for name, label in distribution.pins:
            is_kept &= state[name] == model.labels[name].index(label)
        self._cells, first = np.unique(cell[is_kept], return_index=True)
        self._contexts = cell.max() + 1 + context[is_kept][first]
        both, products = np.stack([cell, cell.max() + 1 + context]), np.arange(len(cell))
        self._sums = _counting(both, products, both.max() + 1)
        self._by_cell = _counting(
            both[:, None] * models.width + self._factors, products, (both.max() + 1) * models.width
        )
        self.work = self._factors.size + len(self._cells) * models.width * 3

    def _products(self, rows: Array) -> Array:
        return np.asarray(rows.T[self._factors].prod(axis=0))

    def values(self, rows: Array) -> Array:
        sums = self._sums @ self._products(rows)
        return np.asarray((sums[self._cells] / sums[self._contexts]).T)

    def log_slopes(self, rows: Array) -> Array:
        """The derivative of each cell's logarithm by the logarithm of each cell of the model."""
        products = self._products(rows)
        sums = self._sums @ products
        shares = (self._by_cell @ products).reshape(len(sums), -1, len(rows)) / sums[:, None]
        return np.asarray((shares[self._cells] - shares[self._contexts]).transpose(2, 0, 1))


def _numbered(state: Mapping[str, np.ndarray], names: tuple[str, ...], count: int) -> np.ndarray:
    """For each product, the number of its joint state of these variables, among the states that occur."""
    joint = np.stack([np.zeros(count, dtype=int), *(state[name] for name in names)])
    return np.unique(joint, axis=1, return_inverse=True)[1].ravel()


def _counting(rows: np.ndarray, columns: np.ndarray, height: int) -> csr_array:
    at = tuple(each.ravel() for each in np.broadcast_arrays(rows, columns))
    return csr_array((np.ones(len(at[0])), at), shape=(height, len(columns)))


def distant_pairs(model: Model, effort: float) -> Iterator[tuple[dict[str, Table], dict[str, Table]]]:
    """The mechanisms of two models like this one, with nearly the same sources and different queries."""
    models, generator = Models(model), np.random.default_rng(0)
    first, second = np.ones((2, PAIRS, models.width))
    exchanges = np.full(PAIRS, MOST_EXCHANGES)
    work = ROUND_WORK + sum(each.work for each in models.sources) + models.width**3 / 50
    for _ in range(int(effort / work)):
        for at in np.flatnonzero(exchanges >= MOST_EXCHANGES):
            first[at], second[at] = models.normalised(generator.standard_gamma(0.5, (2, models.width)), 0.1)
            if generator.random() < 0.6:
                second[at] = models.normalised(models.relabelled(first[at], generator))
            exchanges[at] = 0
        fitted, misses = models.fitted(second, models.roots(first))
        are_apart = np.abs(models.query.values(first) - models.query.values(fitted)).max(axis=1) > APART
        for at in np.flatnonzero(are_apart & (misses < CLOSE)):
            yield models.mechanisms(first[at]), models.mechanisms(fitted[at])
        exchanges += np.where(are_apart & (misses >= CLOSE), 1, MOST_EXCHANGES)
        first, second = models.normalised(fitted, UNIFORM_SHARE), first
