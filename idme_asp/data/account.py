"""An account of what was read, so that every row of a file is accounted for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from idme_asp.data.sources.source import Source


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
