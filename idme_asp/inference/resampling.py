"""Resampled counts, by Rubin's Bayesian bootstrap.

Each person, or each cluster, gets a random positive weight, so no stratum ever runs empty. The margins of one
file share their weights, and different files do not.
"""

import math
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from idme_asp.data.dataset import Dataset, Need
from idme_asp.data.margins import Margin
from idme_asp.inference.query_cells import treatments_of
from idme_asp.numeric.table import Array, Table, divide
from idme_asp.problem.distribution import Distribution

RESAMPLE = "\0resample"  # the axis of resamples; at position 0 are the data themselves
# In the resamples an empty stratum has even shares, which count once its weight is no longer zero.
TRACE = 1e-30
# With a lower shape, all the weights of a group could vanish together.
LEAST_SHAPE = 0.25


class Resampler:
    """Draws from the margins that `dataset` has counted last. `queries` are the ones to be answered.

    Resamples show only (n - 1) / (n + 1) of the variance within a stratum of n people. More uneven weights
    make up for that in `strata`, each a source's number and the axes that a term of it conditions on.
    """

    def __init__(
        self,
        dataset: Dataset,
        seed: int,
        queries: Collection[Distribution] = (),
        strata: Collection[Need] = (),
    ) -> None:
        queries = queries or [dataset.problem.query]
        outcomes = {query.variable_of(name) for query in queries for name in query.outcomes}
        treatments = {name for query in queries for name in treatments_of(query)}
        reported = {name for query in queries for name in query.named_variables} - outcomes
        self.generator = np.random.default_rng(seed)
        self.exact = dict(dataset.published)
        self.margins = {
            need: _Resampled(margin, outcomes, treatments, reported)
            for need, margin in dataset.margins.items()
        }
        self.thinness = {each.file: np.zeros(len(each.unit_sizes)) for each in dataset.margins.values()}
        for source, axes in strata:
            margin = next(m for (n, own), m in dataset.margins.items() if n == source and axes <= own)
            self.thinness[margin.file] = np.maximum(self.thinness[margin.file], _thinness(margin, axes))

    @property
    def cells(self) -> int:
        """About how many numbers one resample takes."""
        return sum(max(len(each.margin.units), each.counts.size) for each in self.margins.values())

    @property
    def fewest_clusters(self) -> float:
        """The least number of clusters in a group that the queries compare. Infinite without clusters."""
        return min((each.fewest_clusters for each in self.margins.values()), default=math.inf)

    def draw(self, number: int) -> dict[Need, Table]:
        """Counts with a last axis of the data and `number` resamples. Exact tables have no such axis."""
        factors: dict[int, Array] = {}
        counts = dict(self.exact)
        for need, each in self.margins.items():
            if (file := each.margin.file) not in factors:
                factors[file] = self._factors(file, each.margin.unit_sizes, number)
            counts[need] = each.weighted(factors[file], self.generator)
        return counts

    def _factors(self, file: int, sizes: Array, number: int) -> Array:
        clusters = min(each.effective_clusters for each in self.margins.values() if each.margin.file == file)
        shapes = (sizes * np.maximum(1 - 2 * self.thinness[file], LEAST_SHAPE))[:, None]
        if math.isfinite(clusters):
            # Exponential weights are too even for few clusters. With these shapes a mean of the clusters
            # gets its unbiased variance, and the tails of Student's t.
            freedom = max(clusters - 1, 1)
            doubt = self.generator.chisquare(freedom, number) / freedom
            shapes = sizes[:, None] * np.maximum(((clusters - 1) * doubt - 1) / clusters, LEAST_SHAPE)
        return self.generator.standard_gamma(shapes, (len(sizes), number)) / np.where(shapes > 0, shapes, 1)


def shares(dataset: Dataset, counts: Mapping[Need, Table]) -> dict[Need, Table]:
    """Counts as probabilities of their source's outcomes. An empty stratum is NaN."""
    return {
        need: table
        if need in dataset.published
        else divide(table, table.summed(dataset.problem.sources[need[0]].outcomes))
        for need, table in counts.items()
    }


class _Resampled:
    """One margin, made ready for many rounds of resamples."""

    def __init__(self, margin: Margin, outcomes: set[str], treatments: set[str], reported: set[str]) -> None:
        self.margin, self.counts = margin, margin.counts.values.ravel()
        self.filled, self.starts = np.unique(margin.cells, return_index=True)

        roles = {axis: axis.removesuffix("*") for axis in margin.axes}
        responses = [axis for axis, name in roles.items() if name in outcomes]
        groups = [axis for axis, name in roles.items() if name in reported]
        self.group_cells = _cells_by_group(margin.counts, groups)
        self.fewest_clusters = self.effective_clusters = math.inf
        if margin.clusters:
            self._count_clusters()
        is_split = any(name in treatments for name in roles.values())
        # A margin that the treatment does not split, such as error rates, has two sides of its own.
        self.strangers = 0 if margin.is_belief else 1 if is_split or len(roles) < 2 else 2
        self.chances = _chances(margin.counts, groups, responses if is_split else [])

    def weighted(self, factors: Array, generator: np.random.Generator) -> Table:
        """The counts when the rows of each unit are weighted by its row of `factors`."""
        number = factors.shape[1]
        values = np.full((self.counts.size, 1 + number), TRACE)
        values[:, 0] = self.counts
        amounts = factors[self.margin.units]
        amounts *= self.margin.amounts[:, None]
        values[self.filled, 1:] += np.add.reduceat(amounts, self.starts)
        # Without more, a cell that is empty would be a certain zero. So each group that is reported gains
        # one stranger in a random cell, which gives a single risk its mid-P interval.
        groups = np.arange(len(self.group_cells))[:, None]
        for _ in range(self.strangers):
            places = self.chances.searchsorted(groups + generator.random((len(groups), number)), "right")
            cells = self.group_cells.ravel()[places.clip(max=self.counts.size - 1)]
            values[cells, np.arange(1, 1 + number)] += generator.standard_exponential(cells.shape)
        return Table([*self.margin.axes, RESAMPLE], values.reshape([*self.margin.counts.values.shape, -1]))

    def _count_clusters(self) -> None:
        margin, units = self.margin, len(self.margin.unit_sizes)
        group_of = self.group_cells.ravel().argsort() // self.group_cells.shape[1]
        keys, merged = np.unique(group_of[margin.cells] * units + margin.units, return_inverse=True)
        sizes, groups = np.bincount(merged, margin.amounts), keys // units
        clusters, totals, squares = (np.bincount(groups, each) for each in (sizes > 0, sizes, sizes**2))
        self.fewest_clusters = float(clusters[totals > 0].min())
        self.effective_clusters = float((totals[totals > 0] ** 2 / squares[totals > 0]).min())


def _thinness(margin: Margin, axes: Collection[str]) -> Array:
    """For each unit, the mean over its people of one over the size of their stratum."""
    people = margin.counts.summed(set(margin.axes).difference(axes)).along(margin.axes)
    sizes = np.broadcast_to(people, margin.counts.values.shape).ravel()[margin.cells]
    totals, thin = (
        np.bincount(margin.units, each, len(margin.unit_sizes))
        for each in (margin.amounts, margin.amounts / np.maximum(sizes, 1))
    )
    return thin / np.where(totals > 0, totals, 1)


def _by_group(table: Table, axes: Collection[str], groups: list[str]) -> Array:
    values = table.along([*groups, *(axis for axis in axes if axis not in groups)])
    return values.reshape(math.prod(values.shape[: len(groups)]), -1)


def _cells_by_group(counts: Table, groups: list[str]) -> NDArray[np.intp]:
    numbered = Table(counts.variables, np.arange(counts.values.size).reshape(counts.values.shape))
    return _by_group(numbered, counts.variables, groups).astype(np.intp)


def _chances(counts: Table, groups: list[str], responses: list[str]) -> Array:
    """Where a stranger lands, summed up over the cells of one group after another.

    With outcomes in the margin, a stratum's chance is its share of a standardised risk's variance, which is
    large where few people of the group stand for many. That share does not depend on the outcomes.
    """
    axes, weights = counts.variables, np.ones_like(counts.values)
    if responses:
        own = counts.summed(responses)
        people, everyone = own.along(axes), own.summed(groups).along(axes)
        weights = weights * np.where(people > 0, everyone**2 / (people + 1), TRACE)
    grouped = _by_group(Table(axes, weights), axes, groups)
    return np.cumsum(grouped / grouped.sum(axis=1, keepdims=True))
