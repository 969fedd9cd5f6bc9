"""From the influence of each person or cluster to draws, whose percentiles give the intervals."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from idme_asp.estimation.regression.fitting.frames import Frame
from idme_asp.learning.sample import Array, Index

LEAST_FREEDOM = 5.0


@dataclass(frozen=True)
class Part:
    """Independent terms of some cells' errors, one line for each of `units`."""

    units: Index
    terms: Array
    people: Array | None  # how many equal terms a line stands for; None for clusters


@dataclass(frozen=True)
class Influence:
    files: Mapping[int, Part]

    def covariance(self, cells: int) -> Array:
        return sum((part.terms.T @ part.terms for part in self.files.values()), np.zeros((cells, cells)))

    def variances(self, cells: int) -> Array:
        return sum(((part.terms**2).sum(axis=0) for part in self.files.values()), np.zeros(cells))

    @property
    def clustered(self) -> bool:
        return any(part.people is None for part in self.files.values())

    def freedom(self, cells: int) -> Array:
        """Satterthwaite's degrees of freedom, which are few if a few people or clusters decide a variance."""
        noise = np.zeros(cells)
        for part in self.files.values():
            squares, people = part.terms**2, np.ones(len(part.terms)) if part.people is None else part.people
            totals = squares.sum(axis=0)
            units = np.maximum(people @ (squares > 1e-20 * totals), 2)
            observed = ((1 / people) @ squares**2 - totals**2 / units) / 2
            noise += np.maximum(np.minimum(observed, totals**2 / LEAST_FREEDOM), totals**2 / (units - 1))
        return np.asarray(
            np.divide(self.variances(cells) ** 2, noise, out=np.full(cells, 1e6), where=noise > 0)
        )

    def mapped(self, matrix: Array) -> "Influence":
        """That of linear combinations of the cells."""
        return Influence({file: Part(p.units, p.terms @ matrix, p.people) for file, p in self.files.items()})


def influence_of(passes: Sequence[Mapping[Frame, Array]], widths: Sequence[int] = ()) -> Influence:
    """Joins the rows that sources share, and sets the cells of several passes side by side."""
    widths = widths or [max((parts.shape[1] for parts in each.values()), default=0) for each in passes]
    pieces = [
        [(f.file, Part(*f.by_unit(parts), None if f.clustered else f.people)) for f, parts in each.items()]
        for each in passes
    ]
    return _joined(pieces, widths)


def _joined(groups: Sequence[Iterable[tuple[int, Part]]], widths: Sequence[int]) -> Influence:
    starts = np.cumsum([0, *widths])
    by_file: dict[int, list[tuple[int, Part]]] = {}
    for start, group in zip(starts, groups, strict=False):
        for file, part in group:
            by_file.setdefault(file, []).append((start, part))
    files = {}
    for file, parts in by_file.items():
        units = np.unique(np.concatenate([part.units for _, part in parts]))
        terms, people = np.zeros((len(units), starts[-1])), np.ones(len(units))
        for start, part in parts:
            lines = np.searchsorted(units, part.units)
            terms[lines, start : start + part.terms.shape[1]] += part.terms
            people[lines] = 1 if part.people is None else part.people
        files[file] = Part(units, terms, None if parts[0][1].people is None else people)
    return Influence(files)


@dataclass(frozen=True)
class Spread:
    """Some cells, and what is known of their errors."""

    estimates: Array
    influence: Influence
    variances: Array  # no less than the influence shows
    counted: bool  # whether the cells are risks whose errors are like those of counts


def draws(spreads: Sequence[Spread], count: int, seed: int) -> list[Array]:
    """For each spread, its cells along one axis and `count` draws along another, correlated across all."""
    from scipy.special import ndtr, ndtri
    from scipy.stats import qmc

    widths = [len(spread.estimates) for spread in spreads]
    covariance = _joined([spread.influence.files.items() for spread in spreads], widths).covariance(
        sum(widths)
    )
    errors = np.sqrt(covariance.diagonal())
    floor = 1e-9 * np.sqrt(np.concatenate([spread.variances for spread in spreads]))
    errors = np.where(errors > floor, errors, np.inf)
    correlation = covariance / np.outer(errors, errors)
    np.fill_diagonal(correlation, 1)
    values, vectors = np.linalg.eigh(correlation)
    with warnings.catch_warnings(action="ignore"):  # that the count is no power of two
        even = qmc.Sobol(len(errors), seed=seed).random(count)
    normal = (vectors * np.sqrt(values.clip(0))) @ vectors.T @ ndtri(even.clip(1e-9, 1 - 1e-9)).T
    levels = np.split(ndtr(normal).clip(1e-9, 1 - 1e-9), np.cumsum(widths)[:-1])
    return [_quantiles(spread, level) for spread, level in zip(spreads, levels, strict=True)]


def _quantiles(spread: Spread, levels: Array) -> Array:
    """Student's t; for a risk, the beta distribution that adds half an event, as Jeffreys' interval does."""
    from scipy.special import betaincinv, ndtr, stdtrit

    estimates, variances = spread.estimates[:, None], spread.variances[:, None]
    freedom = spread.influence.freedom(len(estimates))[:, None]
    scores = stdtrit(freedom, levels)
    values = estimates + np.sqrt(variances) * scores
    if not spread.counted:
        return np.asarray(values)
    rarer = np.minimum(estimates, 1 - estimates).clip(0)
    mean = (rarer + np.sqrt(rarer**2 + 2 * variances * (1 - 2 * rarer) ** 2)) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        size = mean * (1 - mean) / variances
    levels = ndtr(scores) if spread.influence.clustered else levels
    high = estimates > 0.5
    risks = betaincinv(mean * size, (1 - mean) * size, np.where(high, 1 - levels, levels))
    return np.asarray(np.where((size > 1) & (size < 1e9), np.where(high, 1 - risks, risks), values))
