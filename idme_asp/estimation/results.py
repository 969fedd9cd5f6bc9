"""What an estimation ends with: for one formula, and for all of them side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from idme_asp.estimation.contents import ComparisonContents, EstimateContents
from idme_asp.estimation.report import comparison_report, estimate_report
from idme_asp.inference.contrasts import Interval, for_json
from idme_asp.inference.document import as_html, as_text
from idme_asp.inference.query_cells import (
    MEAN_DIFFERENCE,
    MEAN_RATIO,
    ODDS_RATIO,
    RISK_DIFFERENCE,
    RISK_RATIO,
)
from idme_asp.inference.text import flat_lines

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

VERSION = 1


class Estimate(EstimateContents):
    @property
    def risk_difference(self) -> Interval | None:
        return self._only(RISK_DIFFERENCE)

    @property
    def risk_ratio(self) -> Interval | None:
        return self._only(RISK_RATIO)

    @property
    def odds_ratio(self) -> Interval | None:
        return self._only(ODDS_RATIO)

    @property
    def mean_difference(self) -> Interval | None:
        return self._only(MEAN_DIFFERENCE)

    @property
    def mean_ratio(self) -> Interval | None:
        return self._only(MEAN_RATIO)

    def _only(self, measure: str) -> Interval | None:
        values = [contrast.value for contrast in self.contrasts if contrast.measure == measure]
        if len(values) > 1:
            raise ValueError(
                f"this query has {len(values)} values of the {measure}; see `contrasts`, "
                "or give `reference` the outcome's state that is no event"
            )
        return values[0] if values else None

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON: a number that is withheld is None, and an infinite one is the text `inf`."""
        return {
            "version": VERSION,
            **self.result.to_dict(),
            "query": str(self.result.problem.query),
            "reliable": self.reliable,
            "causes": list(self.causes),
            "method": self.method,
            "method_assumptions": list(self.assumptions),
            "rows": [row.cell | for_json(row.value) for row in self.rows],
            "contrasts": [
                {key: part for key, part in contrast._asdict().items() if key != "value"}
                | for_json(contrast.value)
                for contrast in self.contrasts
            ],
            "inverses": [
                {key: part for key, part in inverse._asdict().items() if part is not None}
                for inverse in self.inverses
            ],
            "misfits": [misfit.to_dict() for misfit in self.misfits],
            "bounds": self.bounds.to_dict() if self.bounds else None,
            "samples": dict(self.samples),
            "states": {name: list(labels) for name, labels in self.states.items()},
            "notes": [*self.result.notes, *self.notes],
            **self.settings._asdict(),
        }

    def records(self) -> list[dict[str, Any]]:
        """The rows and the contrasts as one flat table."""
        query = self.result.problem.query
        return [
            {"measure": measure}
            | {name: cell[name] for name in query.variables if name in cell}
            | {"reference": reference}
            | (value._asdict() if value else dict.fromkeys(Interval._fields))
            for measure, cell, reference, value in flat_lines(query, self.rows, self.contrasts)
        ]

    def to_frame(self) -> "pandas.DataFrame":
        return frame_of(self.records())

    def plot(self) -> "Figure":
        from idme_asp.estimation.plot import plot_of

        return self.bounds.plot() if self.bounds and not self.contrasts else plot_of({"": self})

    def __str__(self) -> str:
        return as_text(estimate_report(self))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return as_html(estimate_report(self))


@dataclass(frozen=True, repr=False)
class Comparison(ComparisonContents):
    estimates: Sequence[Estimate]

    @property
    def best(self) -> Estimate:
        return self.estimates[(self.most_precise or 1) - 1]

    @property
    def reliable(self) -> bool:
        """Not if two formulas disagree, and no check tells which of them is wrong."""
        gap = self.disagreement
        is_open = gap and gap.flagged and all(self.estimates[n - 1].reliable for n in (gap.first, gap.second))
        return self.best.reliable and not is_open

    def to_dict(self) -> dict[str, Any]:
        """The keys of the most precise estimate, and those of the comparison."""
        return self.best.to_dict() | {
            "reliable": self.reliable,
            "formulas": [
                estimate.to_dict() | {"standard_error": error}
                for estimate, error in zip(self.estimates, self.standard_errors, strict=True)
            ],
            "most_precise": self.most_precise,
            "disagreement": self.disagreement._asdict() if self.disagreement else None,
            "note": self.note,
        }

    def records(self) -> list[dict[str, Any]]:
        numbered = enumerate(self.estimates, 1)
        return [
            {"formula": number} | record for number, estimate in numbered for record in estimate.records()
        ]

    def to_frame(self) -> "pandas.DataFrame":
        return frame_of(self.records())

    def plot(self) -> "Figure":
        from idme_asp.estimation.plot import plot_of

        if len(self.estimates) == 1:
            return self.best.plot()
        return plot_of({f"formula {number}": each for number, each in enumerate(self.estimates, 1)})

    def __str__(self) -> str:
        return as_text(comparison_report(self))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return as_html(comparison_report(self))


def frame_of(records: list[dict[str, Any]]) -> "pandas.DataFrame":
    import pandas

    frame = pandas.DataFrame(records, columns=list(records[0] if records else Interval._fields))
    return frame.astype(dict.fromkeys(Interval._fields, float))
