"""An account of what was read, so that every row of a file is accounted for."""

from collections.abc import Iterator

from idme_asp.data.dataset import Data
from idme_asp.data.sources import Accuracy


def samples(data: Data) -> dict[str, str]:
    margins = {number: margin for (number, _), margin in data.margins.items()}
    used = {number for number, _ in data.published} | margins.keys()
    found = {}
    for number, source in enumerate(data.sources):
        if number not in used:
            text = "not needed"
        elif isinstance(source, Accuracy):
            name = source.distribution.axes[1]
            positive = data.labels[name][source.positive_state(data.labels[name])]
            rates = f"sensitivity {source.sensitivity:g} and specificity {source.specificity:g}"
            text = f"{rates} for {name}={positive}"
        elif source.published:
            text = f"probabilities from {source}"
        else:
            margin = margins[number]
            whole = f" of {margin.file_size:,.0f}" if source.tests else ""
            text = f"{margin.size:,.0f}{whole} observations from {source}"
        found[str(source.distribution)] = text
    return found


def sample_notes(data: Data) -> Iterator[str]:
    exact = dict.fromkeys(str(data.problem.sources[number]) for number, _ in data.published)
    if exact:
        yield f"the intervals take the probabilities of {' and '.join(exact)} as exact"
    for file, margin in {margin.source.file: margin for margin in data.margins.values()}.items():
        if margin.tally.blank_rows:
            yield f"{file.name}: passed over {margin.tally.blank_rows:,} rows in which every cell is empty"
        if not margin.source.published and (margin.tally.amounts % 1).any():
            yield f"{file.name}: some counts are not whole; intervals take them as people, not survey weights"
