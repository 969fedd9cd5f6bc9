"""A forest plot: a panel for each measure, with its numbers in a column at the right."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from idme_asp.errors import InputError
from idme_asp.inference.text import numbers

MOST_LINES, LABEL_WIDTH = 400, 44
INK, BAND = "#1f4e79", "#8fb4d9"


class Line(NamedTuple):
    """An estimate has `least` equal to `most`; bounds differ in them. A line that is withheld has neither."""

    label: str
    least: float = math.nan
    most: float = math.nan
    lower: float = math.nan
    upper: float = math.nan

    @property
    def text(self) -> str:
        if math.isnan(self.least):
            return "no number"
        least, most, lower, upper = numbers(*self[1:])
        return f"{least if self.least == self.most else f'{least} to {most}'} ({lower} to {upper})"


class Plot(Figure):
    """Shows itself in Jupyter, where a plain figure needs pyplot for that."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=100)
        return image.getvalue()


def forest_plot(title: str, panels: Mapping[str, Sequence[Line]]) -> Figure:
    """The panels are keyed by their measure, and drawn in that order. A ratio gets a logarithmic axis."""
    numbered = {
        name: lines for name, lines in panels.items() if not all(math.isnan(line.least) for line in lines)
    }
    panels = numbered or {measure: lines for measure, lines in panels.items() if lines}
    if not 0 < (count := sum(map(len, panels.values()))) <= MOST_LINES:
        raise InputError(f"a plot needs from 1 to {MOST_LINES} lines, but this one has {count}")
    heights = [
        0.1 + len(lines) * (0.14 + 0.16 * max(len(_label(line)) for line in lines))
        for lines in panels.values()
    ]
    figure = Plot(figsize=(9, sum(heights) + 0.68 * len(panels) + 0.4), layout="constrained")
    figure.suptitle(textwrap.fill(title, 90), parse_math=False)
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, (measure, lines) in zip(grid[:, 0], panels.items(), strict=True):
        _draw(axes, measure, lines)
    return figure


def _label(line: Line) -> list[str]:
    return textwrap.wrap(line.label, LABEL_WIDTH) or [""]


def _draw(axes: Axes, measure: str, lines: Sequence[Line]) -> None:
    low, high = _scale(axes, measure, [end for line in lines for end in line[1:] if math.isfinite(end)])
    for place, line in enumerate(lines):
        if math.isnan(line.least):
            continue
        least, most, lower, upper = (min(max(end, low), high) for end in line[1:])
        axes.plot([lower, upper], [place, place], color=INK, linewidth=1.2)
        for end, edge, arrow in ((line.lower, low, "<"), (line.upper, high, ">")):
            if not low <= end <= high:
                axes.plot(edge, place, arrow, color=INK, clip_on=False)
        if line.least != line.most:
            axes.plot([least, most], [place, place], color=BAND, linewidth=8, solid_capstyle="butt")
        elif low <= line.least <= high:
            axes.plot(least, place, "s", color=INK)
    axes.set(xlim=(low, high), ylim=(len(lines) - 0.4, -0.6))
    axes.set_title(measure, loc="left", fontsize=10, fontweight="bold", parse_math=False)
    axes.set_yticks(range(len(lines)), ["\n".join(_label(line)) for line in lines], parse_math=False)
    column = axes.secondary_yaxis("right")
    column.set_ticks(range(len(lines)), [line.text for line in lines])
    column.spines["right"].set_visible(False)
    axes.spines[["top", "left", "right"]].set_visible(False)
    for each in (axes, column):
        each.tick_params(axis="y", length=0, pad=8)


def _scale(axes: Axes, measure: str, ends: list[float]) -> tuple[float, float]:
    """Sets the ticks, marks where there is no effect, and returns the limits."""
    is_ratio = measure.endswith("ratio")
    if measure not in ("mean", "probability"):
        axes.axvline(float(is_ratio), color="grey", linewidth=0.8, linestyle="--")
    if measure != "mean" or not ends:
        ends = [float(is_ratio), *ends]
    if not is_ratio:
        margin = 0.06 * (max(ends) - min(ends) or 1)
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        return min(ends) - margin, max(ends) + margin
    logs = [min(max(math.log(end), -9), 9) for end in ends if end > 0]
    margin = 0.08 * (max(logs) - min(logs) or 1)
    low, high = math.exp(min(logs) - margin), math.exp(max(logs) + margin)
    axes.set_xscale("log")
    if high / low < 5:
        ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
        axes.xaxis.set_major_locator(FixedLocator([tick for tick in ticks if low <= tick <= high]))
    else:
        steps = (1, 1.5, 2, 3, 5, 7) if high / low < 15 else (1, 2, 5) if high / low < 200 else (1,)
        axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=12))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    return low, high
