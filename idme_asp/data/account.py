"""An account of what was read, so that every row of a file is accounted for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from idme_asp.data.heaps import spelled
from idme_asp.data.readings import Reading
from idme_asp.data.sources.source import Source
from idme_asp.data.variables import SHORT_SCALE, heaps_of
from idme_asp.problem.problem import Problem


def sample_text(source: Source) -> str:
    if source.is_exact:
        return f"probabilities from {source}"
    roles, header = source.roles, source.sheet.header
    parts = ["one a row" if roles.counts is None else f"counted in {header[roles.counts] or 'its cells'}"]
    if roles.weights is not None:
        parts.append(f"weighted by {header[roles.weights]}")
    if roles.clusters is not None:
        parts.append(f"in {source.cluster_count:,} clusters by {header[roles.clusters]}")
    whole = f" of {_unfiltered(source):,.0f}" if source.tests else ""
    return f"{source.total():,.0f}{whole} observations from {source} ({', '.join(parts)})"


def _unfiltered(source: Source) -> float:
    return replace(source, tests=()).total() if source.counts is None else float(source.counts.sum())


def notes_on(sources: Sequence[Source]) -> Iterator[str]:
    if exact := dict.fromkeys(str(source.distribution) for source in sources if source.is_exact):
        yield f"the intervals take the probabilities of {' and '.join(exact)} as exact"
    for source in {source.file: source for source in sources}.values():
        name = source.sheet.name
        if source.blank_rows is not None:
            yield f"{name}: passed over {source.blank_rows.sum():,} rows in which every cell is empty"
        has_column = source.roles.counts is not None and source.sheet.header[source.roles.counts]
        if has_column and source.counts is not None and (source.picked(source.counts) % 1).any():
            yield f"{name}: some counts are not whole; if they are survey weights, give them with --weights"


def ranges_text(readings: Iterable[Reading]) -> str:
    """In a range, a reader may see a code that idme cannot tell from a true value."""
    ranges = [
        f"{each.name} {_span(each.values[0], each.values[-1])}"
        for each in readings
        if SHORT_SCALE < len(each.values) >= each.distinct and not each.column.ordered
    ]
    return f"; ranges: {', '.join(ranges)}" if ranges else ""


def notes_on_heaps(readings: Iterable[Reading], problem: Problem) -> Iterable[str]:
    return dict.fromkeys(
        f"{each.source}: {each.name} is {spelled(heap.values[0])} in {heap.rows:,.0f} rows, apart from "
        f"its other values ({_span(*heap.others)}); that is taken as a true value"
        for each in readings
        for heap in heaps_of(each, problem)
    )


def _span(*ends: float) -> str:
    return " to ".join(f"{end:.0f}" if 1000 <= abs(end) < 1e15 else f"{end:.4g}" for end in ends)
