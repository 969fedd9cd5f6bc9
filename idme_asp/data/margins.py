"""The counts of a source over a few of its variables, split into the independent units that hold them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from idme_asp.data.columns import Codes
from idme_asp.data.grouping import Key, grouped
from idme_asp.data.sources.source import Source
from idme_asp.errors import InputError
from idme_asp.numeric.table import Array, Table

MOST_CELLS = 2**20
# Past this many joint patterns or clusters, the units of a file are random blocks of them.
MOST_UNITS, BLOCKS = 4096, 2048
Wanted = tuple[Source, Mapping[str, Key]]  # by axis: each row's state, and the number of states


@dataclass(frozen=True)
class Margin:
    """Entry `i` says that the unit `units[i]` puts `amounts[i]` into the cell with the flat index `cells[i]`.

    A unit is a pattern of values, a cluster or a random block. The margins of one file share their units.
    """

    axes: tuple[str, ...]
    counts: Table  # of observations; survey weights keep their total
    size: float
    file: int
    cells: NDArray[np.intp]  # rising
    units: NDArray[np.intp]
    amounts: Array
    unit_sizes: Array  # the independent observations that each unit is worth
    clusters: int | None
    weighted: bool
    is_belief: bool  # the counts are the parameters of beta distributions


def check_size(source: Source, sizes: Mapping[str, int]) -> None:
    if (cells := math.prod(sizes.values())) > MOST_CELLS:
        raise InputError(
            f"{source}: the formula needs a table of {cells:,} or more cells, over {', '.join(sizes)}; "
            f"the limit is {MOST_CELLS:,}, so merge states, or leave out of the graph what is no confounder"
        )


def count_margins(wanted: Sequence[Wanted]) -> list[Margin]:
    """All are margins of one file."""
    sources = list(dict.fromkeys(source for source, _ in wanted))
    rows = len(sources[0].sheet)
    axes = {axis: key for _, keys in wanted for axis, key in keys.items()}
    # Each source has the states of its own rows only, so its keys cannot stand for another's.
    own = {(axis, sources.index(source)): key for source, keys in wanted for axis, key in keys.items()}
    units = _units(sources, len(wanted) > 1 and math.prod(size for _, size in axes.values()) > MOST_UNITS)
    if units is None:
        keys = [_spare(own[place]) for place in sorted(own)] + [k for each in sources for k in _filter(each)]
        for source in sources:
            _amounts(source)  # each source checks its own rows
        one_row, totals, sizes = _patterns(sources[0], keys)
        if all(source.blank_rows is not None for source in sources):
            # As a unit, blank rows would shift the seeded resamples.
            kept = ~np.asarray(sources[0].blank_rows)[one_row]
            one_row, totals, sizes = one_row[kept], totals[kept], sizes[kept]
        return [_margin(*each, one_row, np.arange(len(one_row)), totals, sizes) for each in wanted]
    found = []
    for source, keys_of_axes in wanted:
        keys = [*map(_spare, keys_of_axes.values()), *_filter(source), units]
        one_row, (totals,) = grouped(keys, rows, [_amounts(source)])
        found.append(_margin(source, keys_of_axes, one_row, units[0][one_row], totals, np.ones(units[1])))
    return found


def _units(sources: Sequence[Source], has_many_patterns: bool) -> Key | None:
    """Each row's cluster or block. None says that rows with one pattern make a unit."""
    generator = np.random.default_rng(0)
    clusters = [source.clusters for source in sources][0]  # each source checks its own rows
    if clusters is not None:
        size = int(clusters.max()) + 1
        return (
            (clusters, size)
            if size <= MOST_UNITS
            else ((generator.permutation(size) % BLOCKS)[clusters], BLOCKS)
        )
    weights_differ = len({source.roles.weights for source in sources}) > 1
    if sources[0].counts is not None or not (has_many_patterns or weights_differ):
        return None
    blocks = np.resize(np.arange(BLOCKS, dtype=np.uint16), len(sources[0].sheet))
    generator.shuffle(blocks)
    return blocks, min(BLOCKS, len(blocks))


def _patterns(source: Source, keys: Sequence[Key]) -> tuple[Codes, Array, Array]:
    """A row of each pattern, its total, and its size: Kish's effective one, if there are weights."""
    amounts, rows = _amounts(source), len(source.sheet)
    if source.weights is None:
        one_row, (totals,) = grouped(keys, rows, [amounts])
        return one_row, totals, totals
    assert amounts is not None
    one_row, (totals, squares) = grouped(keys, rows, [amounts, amounts * source.weights])
    return one_row, totals, totals**2 / np.where(squares > 0, squares, 1)


def _amounts(source: Source) -> Array | None:
    if source.counts is None or source.weights is None:
        return source.weights if source.counts is None else source.counts
    return source.counts * source.weights


def _spare(key: Key) -> Key:
    """Rows of other sources may have a state past the last."""
    return key[0], key[1] + 1


def _filter(source: Source) -> list[Key]:
    return [] if source.rows is None else [(source.rows.view(np.uint8), 2)]


def _margin(
    source: Source, keys: Mapping[str, Key], one_row: Codes, units: Codes, totals: Array, sizes: Array
) -> Margin:
    kept = np.arange(len(one_row)) if source.rows is None else np.flatnonzero(source.rows[one_row])
    cells = np.zeros(len(kept), dtype=np.intp)
    for states, size in keys.values():
        cells = cells * size + states[one_row[kept]]
    kept, cells = kept[order := cells.argsort(kind="stable")], cells[order]
    amounts = totals[kept]
    if source.weights is not None:  # `totals` may have the scale of another source of the file
        amounts = amounts * (source.total() / amounts.sum())
    shape = [size for _, size in keys.values()]
    return Margin(
        tuple(keys),
        Table(keys, np.bincount(cells, amounts, math.prod(shape)).reshape(shape)),
        source.total(),
        source.file,
        cells,
        units[kept].astype(np.intp),
        amounts,
        sizes,
        source.cluster_count,
        source.weights is not None,
        source.is_belief,
    )
