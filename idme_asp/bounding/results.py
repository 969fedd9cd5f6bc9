"""`Bounds`: what was found, as text, JSON, a table or a plot."""

import math
from typing import TYPE_CHECKING, Any

from idme_asp.bounding.findings import Findings
from idme_asp.bounding.ranges import Range, Ranges
from idme_asp.bounding.report import report
from idme_asp.inference.document import as_html, as_text
from idme_asp.inference.text import cell_name, compared, flat_lines

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

VERSION = 1
NUMBERS = ("least", "most", "lower", "upper")
COLUMNS = (*NUMBERS, "sharp", "formulas")


class Bounds(Findings):
    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON; docs/bounds.md lists the keys."""
        return {
            "version": VERSION,
            "query": str(self.query),
            **_plain(self.ranges),
            "assumptions": list(map(str, self.assumptions)),
            "without": [
                {"assumptions": list(map(str, given_up)), **_plain(ranges)}
                for given_up, ranges in self.without.items()
            ],
            "compliers": self.compliers
            and {"query": str(self.compliers.query), **_plain(self.compliers.ranges)},
            "left_out": dict(self.left_out),
            "samples": dict(self.samples),
            "states": {name: list(labels) for name, labels in self.states.items()},
            "notes": list(self.notes),
            **self.settings._asdict(),
        }

    def records(self) -> list[dict[str, Any]]:
        """One for each row and each contrast, all with the same keys."""
        return [
            {
                "measure": measure,
                **{name: cell.get(name) for name in self.rows[0].cell},
                "reference": reference,
            }
            | {key: getattr(value, key, None) for key in (*NUMBERS, "sharp")}
            for measure, cell, reference, value in flat_lines(self.query, self.rows, self.contrasts)
        ]

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.records())

    def plot(self) -> "Figure":
        """A bar for each range, on a line for its interval."""
        from idme_asp.inference.forest import Line, forest_plot

        panels: dict[str, list[Line]] = {}
        for group, found in (("", self), (", among compliers", self.compliers)):
            for each in found.contrasts if found else ():
                label = compared(self.query, each._replace(stratum={}) if group else each) + group
                panels.setdefault(each.measure, []).append(Line(label, *(each.value or ())[:4]))
        events = [each.outcome.items() for each in self.contrasts]
        panels["mean" if self.query.mean else "probability"] = [
            Line(cell_name(self.query, cell), *(value or ())[:4])
            for cell, value in self.rows
            if not events or any(event <= cell.items() for event in events)
        ]
        return forest_plot(f"Bounds on {self.query}, with {self.settings.level * 100:g}% intervals", panels)

    def text(self, all_formulas: bool = False) -> str:
        return as_text(report(self, all_formulas))

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return as_html(report(self))


def _plain(ranges: Ranges) -> dict[str, Any]:
    return {
        "refuted": ranges.misfit.refutes,
        "misfit": ranges.misfit._asdict(),
        "formula": ranges.formula and str(ranges.formula),
        "rows": [row.cell | _numbers(row.value) for row in ranges.rows],
        "contrasts": [
            dict(zip(each._fields[:-1], each, strict=False)) | _numbers(each.value)
            for each in ranges.contrasts
        ],
    }


def _numbers(value: Range | None) -> dict[str, Any]:
    if value is None:
        return dict.fromkeys(NUMBERS) | {"sharp": False, "formulas": [None, None]}
    ends = {key: end if math.isfinite(end) else str(end) for key, end in zip(NUMBERS, value[:4], strict=True)}
    formulas = [
        each and {"text": each.text, "general": each.is_general, "where": list(each.definitions)}
        for each in value.formulas
    ]
    return ends | {"sharp": value.sharp, "formulas": formulas}
