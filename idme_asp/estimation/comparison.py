"""Formulas for one query, compared on the same resamples."""

from collections.abc import Sequence
from itertools import combinations
from statistics import NormalDist

import numpy as np

from idme_asp.estimation.cells.ranks import CERTAINTY
from idme_asp.estimation.contents import Disagreement
from idme_asp.estimation.results import Comparison, Estimate
from idme_asp.inference.contrasts import measured
from idme_asp.inference.query_cells import Labels, QueryCells
from idme_asp.numeric.table import Array

# Without this floor, formulas that are equal but for rounding would differ by many standard errors.
LEAST_ERROR = 1e-4


def compare(
    estimates: Sequence[Estimate], values: dict[int, Array], layout: QueryCells | None, note: str
) -> Comparison:
    """`values` holds the tables with their resamples by the formulas' numbers, also where a check failed."""
    errors = tuple(
        float(np.sqrt(np.nanvar(each.draws[..., 1:], axis=-1).mean()))
        if each.reliable and each.draws is not None
        else None
        for each in estimates
    )
    ranked = [(round(error, 12), number) for number, error in enumerate(errors, 1) if error is not None]
    gap = _largest_gap(values, layout) if layout else None
    return Comparison(tuple(estimates), errors, min(ranked)[1] if ranked else None, gap, note)


def _printed(layout: QueryCells, values: Array) -> Array:
    """A line for each row and each contrast that the report prints."""
    rows = [values[at] for _, at in layout.rows]
    contrasts = [
        measured(name, values[p.at], values[p.base]) for p in layout.pairs for name in layout.measures
    ]
    return np.array(rows + contrasts)


def _largest_gap(values: dict[int, Array], layout: QueryCells) -> Disagreement | None:
    """One test for all pairs of formulas and all printed lines: the largest gap, in its own standard errors.

    Its chance comes from the same maximum in the resamples. These enter by their normal scores, so that the
    long tails of one weak formula cannot hide a gap between two others.
    """
    names: list[tuple[str, Labels]] = [(layout.row_measure, cell) for cell, _ in layout.rows]
    names += [(name, p.outcome | p.treatment | p.stratum) for p in layout.pairs for name in layout.measures]
    is_ratio = np.array([[measure.endswith("ratio")] for measure, _ in names])
    lines = {number: _printed(layout, table) for number, table in values.items()}
    found, largest, by_chance = None, -1.0, np.zeros(1)
    for first, second in combinations(lines, 2):
        with np.errstate(divide="ignore", invalid="ignore"):
            a, b = lines[first], lines[second]
            gaps = np.where(is_ratio, np.log(a) - np.log(b), a - b)
        if not len(
            usable := np.flatnonzero(np.isfinite(gaps[:, 0]) & (np.isfinite(gaps).mean(axis=1) > 0.99))
        ):
            continue
        scaled, scores = _standardised(gaps[usable])
        by_chance = np.maximum(by_chance, scores.max(axis=0, initial=0))
        if scaled.max() > largest + 1e-9:
            line = usable[np.argmax(scaled > scaled.max() - 1e-9)]
            largest, found = scaled.max(), (first, second, line, float(a[line, 0] - b[line, 0]))
    if found is None:
        return None
    first, second, line, difference = found
    p_value = float((1 + (by_chance >= largest).sum()) / (1 + len(by_chance)))
    measure, cell = names[line]
    return Disagreement(first, second, cell, difference, p_value, p_value < 1 - CERTAINTY, measure)


def _standardised(gaps: Array) -> tuple[Array, Array]:
    """Each gap in standard errors, and the sizes of the normal scores of the resamples that vary."""
    noise = np.where(np.isfinite(gaps[:, 1:]), gaps[:, 1:] - gaps[:, :1], 0.0)
    errors, count = noise.std(axis=1), noise.shape[1]
    normal = np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])
    scores = np.abs(normal[noise[errors > 0].argsort(axis=1).argsort(axis=1)])
    return np.maximum(np.abs(gaps[:, 0]) - LEAST_ERROR, 0) / np.maximum(errors, LEAST_ERROR), scores
