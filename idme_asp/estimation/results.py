"""What an estimation ends with: for one formula, and for all of them side by side."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from idme_asp.estimation.cells.diagnosis import Inverse
from idme_asp.estimation.effects import ODDS_RATIO, Contrast, Interval, Row
from idme_asp.result import Result

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

VERSION = 1
RESERVED = ("formula", "measure", "reference", *Interval._fields)


class Settings(NamedTuple):
    resamples: int
    seed: int
    level: float


@dataclass(frozen=True, repr=False)
class Estimate:
    result: Result
    settings: Settings
    rows: tuple[Row, ...] = ()
    contrasts: tuple[Contrast, ...] = ()
    inverses: tuple[Inverse, ...] = ()
    causes: tuple[str, ...] = ()  # why some rows have no value
    notes: tuple[str, ...] = ()
    samples: Mapping[str, str] = field(default_factory=dict)  # what was read for each source
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the labels that were found

    @property
    def reliable(self) -> bool:
        """Whether there is a formula, and the data support a value for each of its rows."""
        return bool(self.rows) and not self.causes

    @property
    def risk_difference(self) -> Interval | None:
        return self._only("risk difference")

    @property
    def risk_ratio(self) -> Interval | None:
        return self._only("risk ratio")

    @property
    def odds_ratio(self) -> Interval | None:
        return self._only(ODDS_RATIO)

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
            "reliable": self.reliable,
            "causes": list(self.causes),
            "rows": [row.cell | _plain(row.value) for row in self.rows],
            "contrasts": [
                {key: part for key, part in contrast._asdict().items() if key != "value"}
                | _plain(contrast.value)
                for contrast in self.contrasts
            ],
            "inverses": [
                {key: part for key, part in inverse._asdict().items() if part is not None}
                for inverse in self.inverses
            ],
            "samples": dict(self.samples),
            "states": {name: list(labels) for name, labels in self.states.items()},
            "notes": list(self.notes),
            **self.settings._asdict(),
        }

    def records(self) -> list[dict[str, Any]]:
        """The rows and the contrasts as one flat table."""
        lines = [("probability", row.cell, "", row.value) for row in self.rows]
        lines += [
            (
                each.measure,
                each.outcome | each.treatment | each.stratum,
                assignments(each.reference),
                each.value,
            )
            for each in self.contrasts
        ]
        return [
            {"measure": measure}
            | {name: cell[name] for name in self.result.problem.query.variables}
            | {"reference": reference}
            | (value._asdict() if value else dict.fromkeys(Interval._fields))
            for measure, cell, reference, value in lines
        ]

    def to_frame(self) -> "pandas.DataFrame":
        return _frame(self.records())

    def plot(self) -> "Figure":
        from idme_asp.estimation.plot import forest_plot

        return forest_plot({"": self})

    def __str__(self) -> str:
        from idme_asp.estimation.report import estimate_text

        return estimate_text(self)

    __repr__ = __str__


class Disagreement(NamedTuple):
    """The largest gap between two formulas, in standard errors, and how often chance gives such a gap."""

    first: int
    second: int
    cell: dict[str, str]
    difference: float
    p_value: float
    flagged: bool


@dataclass(frozen=True, repr=False)
class Comparison:
    """`most_precise` and the formulas of `disagreement` count from 1, as the printed table does."""

    estimates: tuple[Estimate, ...]
    standard_errors: tuple[float | None, ...]  # the root mean square over each formula's rows
    most_precise: int | None
    disagreement: Disagreement | None
    note: str  # whether the list of formulas is complete

    @property
    def best(self) -> Estimate:
        return self.estimates[(self.most_precise or 1) - 1]

    @property
    def reliable(self) -> bool:
        return self.best.reliable

    def to_dict(self) -> dict[str, Any]:
        """The keys of the most precise estimate, and those of the comparison."""
        return self.best.to_dict() | {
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
        return _frame(self.records())

    def plot(self) -> "Figure":
        from idme_asp.estimation.plot import forest_plot

        return forest_plot({f"formula {number}": each for number, each in enumerate(self.estimates, 1)})

    def __str__(self) -> str:
        from idme_asp.estimation.report import comparison_text

        return comparison_text(self)

    __repr__ = __str__


def assignments(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={label}" for name, label in labels.items())


def _plain(value: Interval | None) -> dict[str, float | str | None]:
    if value is None:
        return dict.fromkeys(Interval._fields)
    return {key: end if math.isfinite(end) else str(end) for key, end in value._asdict().items()}


def _frame(records: list[dict[str, Any]]) -> "pandas.DataFrame":
    import pandas

    frame = pandas.DataFrame(records, columns=list(records[0] if records else Interval._fields))
    return frame.astype(dict.fromkeys(Interval._fields, float))
