"""Raw times: a CSV file for each row of the comparison, with a line for each tool and problem."""

import csv
from collections import defaultdict
from typing import NamedTuple

from comparison.tools import IDME_PLAIN, PEERS


class Record(NamedTuple):
    family: str
    size: int
    tool: str
    id: str
    seconds: float
    verdict: str  # formula, none, timeout or error
    peak_mb: float
    limit: float

    @property
    def finished(self):
        return self.verdict in ("formula", "none")


def save(path, records):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([Record._fields, *records])


def load(path):
    kinds = Record.__annotations__
    with path.open(newline="") as file:
        return [Record(**{key: kinds[key](line[key]) for key in kinds}) for line in csv.DictReader(file)]


def by_series(records):
    """(family, size) -> tool -> records. The tools of a series have the same problems, in one order."""
    series = defaultdict(lambda: defaultdict(list))
    for record in records:
        series[record.family, record.size][record.tool].append(record)
    return dict(sorted(series.items()))


def verdict_pairs(records):
    """Each answer of idme beside each peer's, where both finished."""
    for tools in by_series(records).values():
        for ours in [tool for tool in tools if tool not in PEERS]:
            for peer in [tool for tool in tools if tool in PEERS]:
                pairs = zip(tools[ours], tools[peer], strict=True)
                yield from ((one, other) for one, other in pairs if one.finished and other.finished)


def faults(records):
    """Errors of idme, and disagreements. With all rules, idme may find a formula that a peer lacks."""
    failed = [r for r in records if r.verdict == "error" and r.tool not in PEERS]
    return [f"{record.id}: {record.tool} ended in an error" for record in failed] + [
        f"{ours.id}: {ours.tool} gives {ours.verdict}, but {peer.tool} gives {peer.verdict}"
        for ours, peer in verdict_pairs(records)
        if ours.verdict != peer.verdict and (ours.tool == IDME_PLAIN or ours.verdict == "none")
    ]
