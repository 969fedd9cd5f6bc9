"""The plain records behind an estimate and a comparison, which is all that reports and plots need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from idme_asp.checks.findings import Finding
from idme_asp.estimation.numbers import Inverse
from idme_asp.inference.contrasts import Contrast, Interval, Row
from idme_asp.inference.settings import Settings
from idme_asp.numeric.table import Array
from idme_asp.result import Result

if TYPE_CHECKING:
    from idme_asp.bounding.results import Bounds


@dataclass(frozen=True, repr=False)
class EstimateContents:
    result: Result
    settings: Settings
    rows: tuple[Row[Interval], ...] = ()
    contrasts: tuple[Contrast[Interval], ...] = ()
    inverses: tuple[Inverse, ...] = ()
    causes: tuple[str, ...] = ()  # why some rows have no value
    notes: tuple[str, ...] = ()
    samples: Mapping[str, str] = field(default_factory=dict)  # what was read for each source
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the labels that were found
    method: str | None = None  # "cells" or "regression"
    description: str = ""  # of the method
    assumptions: tuple[str, ...] = ()  # those of the method, beyond the graph and the formula's conditions
    misfits: tuple[Finding, ...] = ()  # where the data contradict the graph
    bounds: "Bounds | None" = None  # if there is no formula
    # Over the answer's axes, then the estimate and its resamples. NaN where a number is withheld.
    draws: Array | None = field(default=None, compare=False)

    @property
    def reliable(self) -> bool:
        """Whether there is a formula, and the data support a value for each of its rows."""
        return bool(self.rows) and not self.causes


class Disagreement(NamedTuple):
    """The largest gap between two formulas, in standard errors, and how often chance gives such a gap."""

    first: int
    second: int
    cell: dict[str, str]
    difference: float
    p_value: float
    flagged: bool
    measure: str


@dataclass(frozen=True, repr=False)
class ComparisonContents:
    """`most_precise` and the formulas of `disagreement` count from 1, as the printed table does."""

    estimates: Sequence[EstimateContents]
    standard_errors: tuple[float | None, ...]  # the root mean square over each formula's rows
    most_precise: int | None
    disagreement: Disagreement | None
    note: str  # whether the list of formulas is complete
