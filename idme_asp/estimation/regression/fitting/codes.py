"""Finds columns of whole numbers that are codes, such as those of clinics, rather than measurements.

No curve through the codes follows what differs between clinics, so such a column becomes a category too.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from idme_asp.data.records import Column
from idme_asp.estimation.regression.fitting.frames import Frame
from idme_asp.learning.sample import Array, Index

FEWEST_VALUES, LEAST_REPEATS = 5, 2.0
# In standard errors. A false alarm costs a little precision; with very many values it would cost the answer.
ROUGH, CERTAINLY_ROUGH, MANY_VALUES = 2.5, 6.0, 500
MATTERS = 0.3  # times the root of the number of people: a smaller excess cannot bias an estimate visibly


def with_codes(frames: Mapping[int, Frame], targets: Collection[str]) -> tuple[dict[int, Frame], list[str]]:
    """The frames with labels for the columns along which a target jumps about, and a note on each."""
    found, notes = dict(frames), []
    for name in sorted({name for frame in frames.values() for name in frame.columns}.difference(targets)):
        holders = {source: frame for source, frame in frames.items() if name in frame.columns}
        if not any(_is_rough(frame, name, targets) for frame in holders.values()):
            continue
        numbers = np.unique(np.concatenate([frame.columns[name].values for frame in holders.values()]))
        labels = tuple(f"{number:.15g}" for number in numbers)
        for source, frame in holders.items():
            codes = np.searchsorted(numbers, frame.columns[name].values).astype(np.float64)
            columns = {**found[source].columns, name: Column(codes, labels, tuple(numbers))}
            found[source] = replace(frame, columns=columns)
        notes.append(
            f"{name} is adjusted for as {len(numbers):,} groups as well as a number, since people with "
            "neighbouring values differ more than a curve can follow"
        )
    return found, notes


def _is_rough(frame: Frame, name: str, targets: Collection[str]) -> bool:
    column = frame.columns[name]
    if column.labels is not None or (column.values != column.values.round()).any():
        return False
    numbers, groups = np.unique(column.values, return_inverse=True)
    if len(numbers) < FEWEST_VALUES:
        return False
    bar = (ROUGH if len(numbers) <= MANY_VALUES else CERTAINLY_ROUGH) * 2 * np.sqrt(len(numbers))
    for target in sorted(frame.columns.keys() & targets):
        rows = np.flatnonzero(
            ~(frame.gaps.get(name, False) | frame.gaps.get(target, np.zeros(len(frame), bool)))
        )
        excess = _excess(frame, rows, groups[rows], frame.columns[target].values[rows])
        if excess > max(bar, MATTERS * np.sqrt(frame.independent(rows))):
            return True
    return False


def _excess(frame: Frame, rows: Index, groups: Index, values: Array) -> float:
    """By how much the squared gaps between each group's mean and its neighbours' exceed chance."""
    people = frame.people[rows]
    if frame.clustered:
        pairs, inverse = np.unique(np.stack([groups, frame.units[rows]]), axis=1, return_inverse=True)
        values = np.bincount(inverse, people * values) / np.bincount(inverse, people)
        groups, people = pairs[0], np.ones(len(values))
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups, people)
    if len(sizes) < FEWEST_VALUES or sizes.mean() < LEAST_REPEATS:
        return 0.0
    means = np.bincount(groups, people * values) / sizes
    noise = people @ (values - means[groups]) ** 2 / (sizes.sum() - len(sizes))
    gaps = means[1:-1] - (means[:-2] + means[2:]) / 2
    variances = noise * (1 / sizes[1:-1] + (1 / sizes[:-2] + 1 / sizes[2:]) / 4)
    # A target that the column decides is a matter for the test of overlap.
    return float((gaps**2 / variances - 1).sum()) if noise > 0 else 0.0
