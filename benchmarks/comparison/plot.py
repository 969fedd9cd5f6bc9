"""Time against size, with a panel for each row of the comparison."""

from math import ceil
from statistics import median

from comparison.records import by_series
from comparison.tables import times
from comparison.tools import IDME, IDME_PLAIN, PEERS

COLOURS = {tool: f"C{number}" for number, tool in enumerate([IDME, IDME_PLAIN, *PEERS])}


def save_plot(path, panels):
    """`panels` maps each title to its records."""
    from matplotlib.figure import Figure

    columns = min(2, len(panels))
    height = ceil(len(panels) / columns)
    figure = Figure(figsize=(6 * columns, 4 * height), layout="constrained")
    for number, (title, records) in enumerate(panels.items(), 1):
        _draw(figure.add_subplot(height, columns, number, title=title), records)
    figure.supxlabel("Lines: medians. Dots: problems. Triangles: cut short, so lower bounds.", size="small")
    figure.savefig(path, dpi=110)


def _draw(axes, records):
    series = by_series(records)
    lines = list(dict.fromkeys((record.family, record.tool) for record in records))
    by_family = len({family for family, _ in lines}) > 1
    for number, (family, tool) in enumerate(lines):
        colour = f"C{number + len(COLOURS)}" if by_family else COLOURS[tool]
        found = {size: tools[tool] for (name, size), tools in series.items() if name == family}
        medians = [median(times(one)) for one in found.values()]
        axes.plot(list(found), medians, ".-", color=colour, label=f"{tool}, {family}" if by_family else tool)
        for finished, marker, alpha in ((True, ".", 0.3), (False, "^", 1.0)):
            shown = [record for one in found.values() for record in one if record.finished == finished]
            axes.scatter([r.size for r in shown], times(shown), color=colour, marker=marker, alpha=alpha)
    sizes = sorted({record.size for record in records})
    axes.set(xlabel="variables", ylabel="seconds", yscale="log")
    axes.set_xscale("log" if sizes[-1] > 4 * sizes[0] else "linear")
    ticks = sizes[-1:]
    for size in reversed(sizes):
        if 1.1 * size < ticks[-1]:
            ticks.append(size)
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_xticks([], minor=True)
    axes.grid(alpha=0.2)
    axes.legend(fontsize="small")
