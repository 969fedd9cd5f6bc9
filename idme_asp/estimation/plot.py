"""A forest plot: a panel for the query's table, and one for each measure."""

import math
from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from idme_asp.errors import InputError
from idme_asp.estimation.effects import Interval
from idme_asp.estimation.report import cell_name, compared
from idme_asp.estimation.results import Estimate

MOST_LINES = 400
Line = tuple[str, Interval | None]


def forest_plot(estimates: Mapping[str, Estimate]) -> Figure:
    """`estimates` is keyed by what tells them apart in the labels."""
    panels: dict[str, list[Line]] = {}
    tags = [f", {name}" if name else "" for name in estimates]
    first = next(iter(estimates.values()))
    for rows in zip(*(estimate.rows for estimate in estimates.values()), strict=True):
        lines = [(cell_name(first, row.cell) + tag, row.value) for row, tag in zip(rows, tags, strict=True)]
        panels.setdefault("probability", []).extend(lines)
    for contrasts in zip(*(estimate.contrasts for estimate in estimates.values()), strict=True):
        lines = [(compared(each) + tag, each.value) for each, tag in zip(contrasts, tags, strict=True)]
        panels.setdefault(contrasts[0].measure, []).extend(lines)
    heights = [len(lines) + 1 for lines in panels.values()]
    if not 0 < sum(heights) <= MOST_LINES:
        raise InputError(f"a plot needs from 1 to {MOST_LINES} lines, but this one has {sum(heights)}")

    figure = Figure(figsize=(8, 0.28 * sum(heights) + 0.6 * len(panels) + 0.4), layout="constrained")
    figure.suptitle(
        f"{first.result.problem.query}, with {first.settings.level * 100:g}% intervals", parse_math=False
    )
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, (measure, lines) in zip(grid[:, 0], panels.items(), strict=True):
        _draw(axes, measure, lines)
    return figure


def _draw(axes: Axes, measure: str, lines: list[Line]) -> None:
    is_ratio = measure.endswith("ratio")
    null, floor = (1.0, 0.0) if is_ratio else (0.0, -math.inf)
    ends = [null, *(end for _, value in lines for end in value or () if floor < end < math.inf)]
    low, high = min(ends), max(ends)
    if is_ratio:
        low, high = low / 1.3, high * 1.3
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 200 else (1,)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        margin = 0.05 * (high - low or 1)
        low, high = low - margin, high + margin
    axes.axvline(null, color="grey", linewidth=0.8)
    for place, (_, value) in enumerate(lines):
        if value is None:
            axes.text(
                0.5,
                place,
                "withheld",
                color="C3",
                ha="center",
                va="center",
                transform=axes.get_yaxis_transform(),
            )
        else:
            # An unbounded interval runs to the edge.
            axes.plot([max(value.lower, low), min(value.upper, high)], [place, place], color="C0")
            axes.plot(value.estimate, place, "o", color="C0")
    axes.set_yticks(range(len(lines)), [label for label, _ in lines], parse_math=False)
    axes.set(xlim=(low, high), ylim=(len(lines) - 0.4, -0.6), xlabel=measure)
