"""All that was found about one query, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass

from idme_asp.bounding.equations.structure import Monotone
from idme_asp.bounding.ranges import DIFFERENCES, Range, Ranges
from idme_asp.inference.contrasts import Contrast, Row
from idme_asp.inference.settings import Settings
from idme_asp.inference.text import cell_name, compared
from idme_asp.problem.distribution import Distribution


@dataclass(frozen=True, repr=False)
class Findings:
    query: Distribution
    ranges: Ranges
    settings: Settings
    assumptions: tuple[Monotone, ...]
    without: Mapping[tuple[Monotone, ...], Ranges]  # the bounds when these assumptions are given up
    compliers: "Findings | None"  # the same effect among those whom a monotone instrument moves
    left_out: Mapping[str, str]  # covariates, each with the reason
    samples: Mapping[str, str]
    states: Mapping[str, tuple[str, ...]]
    is_sampled: bool
    notes: tuple[str, ...]

    @property
    def rows(self) -> tuple[Row[Range], ...]:
        return self.ranges.rows

    @property
    def contrasts(self) -> tuple[Contrast[Range], ...]:
        return self.ranges.contrasts

    @property
    def refuted(self) -> bool:
        """Whether no model of the graph and the assumptions can give these data. Then there are no bounds."""
        return self.ranges.misfit.refutes

    @property
    def informative(self) -> bool:
        """Whether the data rule out any value of a row or a difference."""
        least, most = self.ranges.span
        widths = [(row.value, most - least) for row in self.rows]
        widths += [(each.value, 2 * (most - least)) for each in self.contrasts if each.measure in DIFFERENCES]
        return any(value and value.most - value.least < widest - 1e-6 for value, widest in widths)

    @property
    def difference(self) -> Range | None:
        """That of the risks or the means, if there is just one."""
        found = [each.value for each in self.contrasts if each.measure in DIFFERENCES]
        return found[0] if len(found) == 1 else None

    def main_ranges(self, ranges: Ranges) -> list[tuple[str, Range | None]]:
        """The differences with their names, or the rows if there are none."""
        differences = [each for each in ranges.contrasts if each.measure in DIFFERENCES]
        return [(f"{each.measure} for {compared(self.query, each)}", each.value) for each in differences] or [
            (cell_name(self.query, row.cell), row.value) for row in ranges.rows
        ]
