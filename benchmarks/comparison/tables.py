"""Markdown tables from raw times."""

from math import log
from statistics import median

from comparison.records import by_series, faults, verdict_pairs
from comparison.tools import PEERS


def markdown(header, lines):
    cells = [header, ["---"] * len(header), *lines]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in cells)


def figure(value):
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(seconds):
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1000 * seconds)} ms"


def times(records):
    return [record.seconds for record in records]


def cut_short(records):
    return sum(not record.finished for record in records)


def time_table(records):
    header = ["Family", "Variables", "Tool", "Problems", "Formulas", "Cut short", "Total", "Median", "Worst"]
    lines = []
    for (family, size), tools in by_series(records).items():
        for tool, found in tools.items():
            formulas, cut = sum(record.verdict == "formula" for record in found), cut_short(found)
            share = f"{cut} ({cut / len(found):.1%}) at {found[0].limit:g} s" if cut else "0"
            summaries = [duration(summary(times(found))) for summary in (sum, median, max)]
            lines.append([family, size, tool, len(found), formulas, share, *summaries])
    return markdown(header, lines)


def ratio_table(records):
    """How many times as fast idme is as the peer with the least total time in each series."""
    lines = []
    for (family, size), tools in by_series(records).items():
        peer = min(set(PEERS) & set(tools), key=lambda tool: sum(times(tools[tool])), default=None)
        for tool in [tool for tool in tools if peer and tool not in PEERS]:
            theirs, ours = times(tools[peer]), times(tools[tool])
            ratios = [their / our for their, our in zip(theirs, ours, strict=True)]
            values = sum(theirs) / sum(ours), median(ratios), median(theirs) / median(ours)
            bound = "≥ " * bool(cut_short(tools[peer]))
            lines.append([family, size, tool, peer, *(bound + figure(value) for value in values)])
    header = ["Family", "Variables", "Tool", "Times as fast as", "In total"]
    return markdown([*header, "Median of ratios", "Ratio of medians"], lines) if lines else ""


def worst_case(records):
    worst = max(records, key=lambda record: record.seconds)
    slow = sum(record.seconds > 1 for record in records)
    return f"Worst case: {duration(worst.seconds)} ({worst.id}). Over 1 s: {slow} of {len(records)}."


def growth_table(records):
    """The k for which time grows as size^k, from the smallest size of each family to its largest."""
    lines = []
    for family in sorted({record.family for record in records}):
        sizes = sorted({record.size for record in records if record.family == family})
        if len(sizes) > 1:
            small, large = (
                [record for record in records if (record.family, record.size) == (family, size)]
                for size in (sizes[0], sizes[-1])
            )
            powers = [
                log(summary(times(large)) / summary(times(small)), sizes[-1] / sizes[0])
                for summary in (median, max)
            ]
            bound = "≥ " * bool(cut_short(large))
            cells = ["unknown" if cut_short(small) else f"{bound}{power:.2f}" for power in powers]
            lines.append([family, f"{sizes[0]:,} to {sizes[-1]:,}", *cells])
    return markdown(["Family", "Variables", "Exponent of the median", "Of the worst"], lines) if lines else ""


def agreement(records):
    found, compared = faults(records), sum(1 for _ in verdict_pairs(records))
    summary = f"Verdicts compared with a peer's: {compared:,}. Faults: {len(found)}."
    return "\n".join([summary, *(f"- {fault}" for fault in found)]) if compared or found else ""


def peak_memory(records):
    ours = [record for record in records if record.tool not in PEERS and record.peak_mb]
    if not ours:
        return ""
    peak = max(ours, key=lambda record: record.peak_mb)
    return f"Peak memory of idme: {peak.peak_mb:.0f} MB (reached at {peak.id})."
