"""Estimates as a forest plot: a panel for each contrast, and then one for the query's table."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from idme_asp.estimation.contents import EstimateContents
from idme_asp.inference.contrasts import Interval
from idme_asp.inference.forest import Line, forest_plot
from idme_asp.inference.text import cell_name, compared


def plot_of(estimates: Mapping[str, EstimateContents]) -> Figure:
    """`estimates` is keyed by what tells them apart in the labels."""
    first = next(iter(estimates.values()))
    query = first.result.problem.query
    shown = {
        f", {name}" if name else "": each for name, each in estimates.items() if each.rows or each.contrasts
    }
    panels: dict[str, list[Line]] = {}
    for contrasts in zip(*(each.contrasts for each in shown.values()), strict=True):
        for tag, each in zip(shown, contrasts, strict=True):
            panels.setdefault(each.measure, []).append(_line(compared(query, each) + tag, each.value))
    events = [each.outcome.items() for estimate in shown.values() for each in estimate.contrasts]
    for rows in zip(*(each.rows for each in shown.values()), strict=True):
        # The chance of no event says nothing new, and would stretch the axis.
        if not events or any(event <= rows[0].cell.items() for event in events):
            panels.setdefault("mean" if query.mean else "probability", []).extend(
                _line(cell_name(query, row.cell) + tag, row.value)
                for tag, row in zip(shown, rows, strict=True)
            )
    return forest_plot(f"{query}, with {first.settings.level * 100:g}% intervals", panels)


def _line(label: str, value: Interval | None) -> Line:
    return Line(label, value.estimate, *value) if value else Line(label)
