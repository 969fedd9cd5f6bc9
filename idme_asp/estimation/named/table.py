"""The table of a mediation analysis, as text, HTML, JSON, records and a plot."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from idme_asp.estimation.report import WITHHELD, data_lines
from idme_asp.estimation.results import Estimate, frame_of
from idme_asp.explanation.words import spoken
from idme_asp.inference.contrasts import Contrast, Interval, for_json
from idme_asp.inference.document import Block, Grid, Paragraph, Section, Verbatim, as_html, as_text
from idme_asp.inference.forest import Line, forest_plot
from idme_asp.inference.query_cells import RISK_RATIO
from idme_asp.inference.text import assignments, compared, interval_text

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

VERSION = 1
TOTAL, DIRECT, INDIRECT, SHARE = "total", "direct", "indirect", "share mediated"


class Effect(NamedTuple):
    name: str
    contrast: Contrast[Interval]


@dataclass(frozen=True, repr=False)
class Mediation:
    """`total`, `direct` and `indirect` are differences. `effects` has the ratios too, and each contrast."""

    mediators: tuple[str, ...]
    total_estimate: Estimate
    direct_estimate: Estimate
    effects: tuple[Effect, ...]

    @property
    def total(self) -> Interval | None:
        return self._only(TOTAL)

    @property
    def direct(self) -> Interval | None:
        return self._only(DIRECT)

    @property
    def indirect(self) -> Interval | None:
        return self._only(INDIRECT)

    @property
    def share_mediated(self) -> Interval | None:
        """None also where the total effect may be 0."""
        return self._only(SHARE)

    def _only(self, wanted: str) -> Interval | None:
        values = [each.value for name, each in self.effects if name == wanted and each.measure != RISK_RATIO]
        if len(values) > 1:
            raise ValueError(f"this query has {len(values)} contrasts; see `effects`")
        return values[0] if values else None

    @property
    def reliable(self) -> bool:
        return self.total_estimate.reliable and self.direct_estimate.reliable

    @property
    def notes(self) -> list[str]:
        notes = [*self.total_estimate.notes, *self.direct_estimate.notes]
        if self.reliable and any(name == SHARE and not each.value for name, each in self.effects):
            notes.insert(0, "no share is given where the interval of the total effect includes 0")
        return list(dict.fromkeys(notes))

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "mediators": list(self.mediators),
            "reliable": self.reliable,
            "effects": [
                {"effect": name}
                | {key: part for key, part in each._asdict().items() if key != "value"}
                | for_json(each.value)
                for name, each in self.effects
            ],
            "notes": self.notes,
            "total": self.total_estimate.to_dict(),
            "direct": self.direct_estimate.to_dict(),
        }

    def records(self) -> list[dict[str, Any]]:
        query = self.total_estimate.result.problem.query
        return [
            {"measure": name if name == SHARE else f"{name} {each.measure}"}
            | {key: cell[key] for key in query.variables if key in cell}
            | {"reference": assignments(each.reference)}
            | (each.value._asdict() if each.value else dict.fromkeys(Interval._fields))
            for name, each in self.effects
            for cell in [each.outcome | each.treatment | each.stratum]
        ]

    def to_frame(self) -> "pandas.DataFrame":
        return frame_of(self.records())

    def plot(self) -> "Figure":
        query = self.total_estimate.result.problem.query
        lines: dict[str, list[Line]] = {}
        for name, each in self.effects:
            if name != SHARE and each.value:
                line = Line(f"{name}: {compared(query, each)}", each.value.estimate, *each.value)
                lines.setdefault(each.measure, []).append(line)
        return forest_plot(f"{query}, through {spoken(self.mediators)}", lines)

    def __str__(self) -> str:
        return as_text(self._report())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return as_html(self._report())

    def _report(self) -> list[Block]:
        both = self.total_estimate, self.direct_estimate
        query, mediators = self.total_estimate.result.problem.query, spoken(self.mediators)
        methods = [f"by {each.method}: {each.description}" for each in both if each.method]
        methods += [f"assumed: {text}" for each in both for text in each.assumptions]
        misfits = [str(misfit) for each in both for misfit in each.misfits]
        return [
            Paragraph(
                f"How much of the effect of {query.interventions[0]} on {spoken(query.outcomes)} passes "
                f"through {mediators}. The direct effect is the effect with {mediators} left as without "
                "treatment, and the indirect effect is the rest."
            ),
            Section(WITHHELD, list(dict.fromkeys(cause for each in both for cause in each.causes))),
            Section("The data contradict the graph", list(dict.fromkeys(misfits))),
            self._grid(),
            Verbatim(f"Total effect: {self.total_estimate.result}"),
            Verbatim(f"Direct effect: {self.direct_estimate.result}"),
            Section("Method", list(dict.fromkeys(methods))),
            Section("Data", data_lines(max(both, key=lambda each: len(each.states)))),
            Section("Notes", self.notes),
        ]

    def _grid(self) -> Grid:
        query, level = self.total_estimate.result.problem.query, self.total_estimate.settings.level
        measures = list(dict.fromkeys(each.measure for _, each in self.effects))
        has_formulas = self.total_estimate.result.formula and self.direct_estimate.result.formula
        gap = "undefined" if self.reliable else "withheld" if has_formulas else "no formula"
        cells: dict[str, dict[str, dict[str, str]]] = {}
        for name, each in self.effects:
            row = cells.setdefault(compared(query, each), {}).setdefault(name, dict.fromkeys(measures, ""))
            row[each.measure] = interval_text(each.value, gap)
        lines = [["", *(f"{measure} ({level * 100:g}% interval)" for measure in measures)]] if cells else []
        for heading, rows in cells.items():
            lines += [[f"For {heading}"], *([f"  {name}", *row.values()] for name, row in rows.items())]
        return Grid(lines)
