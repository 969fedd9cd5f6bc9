"""Formulas for one query, compared on the same resamples."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from idme_asp.estimation.cells.ranks import CERTAINTY
from idme_asp.estimation.results import Comparison, Disagreement, Estimate
from idme_asp.numeric.table import Array

# Without this floor, formulas that are equal but for rounding would differ by many standard errors.
LEAST_ERROR = 1e-4


def compare(
    estimates: Sequence[Estimate], values: Sequence[Array], labels: Mapping[str, Sequence[str]], note: str
) -> Comparison:
    """`values` holds each estimate's table, with the resamples along the last axis."""
    errors = tuple(
        float(np.sqrt(np.nanvar(table[..., 1:], axis=-1).mean())) if estimate.reliable else None
        for estimate, table in zip(estimates, values, strict=True)
    )
    ranked = [(round(error, 12), number) for number, error in enumerate(errors, 1) if error is not None]
    axes = {name: labels[name] for name in estimates[0].result.problem.query.axes}
    return Comparison(
        tuple(estimates), errors, min(ranked)[1] if ranked else None, _largest_gap(values, axes), note
    )


def _largest_gap(values: Sequence[Array], labels: Mapping[str, Sequence[str]]) -> Disagreement | None:
    """One test for all pairs and cells: the largest scaled gap, against that of each centred resample."""
    found, largest, by_chance = None, -1.0, np.zeros(values[0].shape[-1] - 1)
    for first, second in combinations(range(len(values)), 2):
        gaps = (values[first] - values[second]).reshape(-1, len(by_chance) + 1)
        cells = np.flatnonzero(np.isfinite(gaps[:, 0]))
        if not len(cells):
            continue
        gap, noise = gaps[cells, :1], np.nan_to_num(gaps[cells, 1:] - gaps[cells, :1], nan=1.0)
        scale = np.maximum(noise.std(axis=1, keepdims=True), LEAST_ERROR)
        by_chance = np.maximum(by_chance, np.abs(noise / scale).max(axis=0))
        scaled = (np.maximum(np.abs(gap) - LEAST_ERROR, 0) / scale)[:, 0]
        if scaled.max() > largest + 1e-9:
            at = int(np.argmax(scaled > scaled.max() - 1e-9))
            largest, found = scaled.max(), (first + 1, second + 1, cells[at], float(gap[at, 0]))
    if found is None:
        return None
    first, second, cell, difference = found
    states = np.unravel_index(cell, values[0].shape[:-1])
    named = {name: labels[name][state] for name, state in zip(labels, states, strict=True)}
    p_value = float((1 + (by_chance >= largest).sum()) / (1 + len(by_chance)))
    return Disagreement(first, second, named, difference, p_value, p_value < 1 - CERTAINTY)
