"""The range of each row and each contrast of one query, under one set of assumptions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from idme_asp.bounding.equations.assembly import system_for_query
from idme_asp.bounding.equations.structure import Monotone
from idme_asp.bounding.formulas import BoundFormula, Writer
from idme_asp.bounding.limits import MOST_ROWS, Deadline, TooLargeToBound
from idme_asp.bounding.solving.ends import Direction
from idme_asp.bounding.solving.extremes import Extremes
from idme_asp.bounding.solving.projection import Misfit
from idme_asp.bounding.solving.ratios import RatioEnd, greatest_ratio
from idme_asp.bounding.solving.sampling import Resamples
from idme_asp.bounding.study import Evidence
from idme_asp.errors import InputError
from idme_asp.formula import Formula
from idme_asp.inference.contrasts import Contrast, Row, interval
from idme_asp.inference.query_cells import (
    MEAN_DIFFERENCE,
    RISK_DIFFERENCE,
    Index,
    QueryCells,
    outcome_values,
)
from idme_asp.numeric.table import Array
from idme_asp.progress import progress_bar

DIFFERENCES = (RISK_DIFFERENCE, MEAN_DIFFERENCE)
POINT = 1e-7  # bounds that are no further apart meet


class Range(NamedTuple):
    """From `least` to `most`, if the data were exact. `lower` and `upper` add sampling error."""

    least: float
    most: float
    lower: float
    upper: float
    sharp: bool  # proved: no valid bounds are narrower
    formulas: tuple[BoundFormula | None, BoundFormula | None] = (None, None)


class Ranges(NamedTuple):
    rows: tuple[Row[Range], ...]
    contrasts: tuple[Contrast[Range], ...]
    span: tuple[float, float]  # what a row can be without any data
    misfit: Misfit
    formula: Formula | None  # the query's own
    rests_on: tuple[Formula, ...]  # formulas that were used, and hold under conditions
    ran_out: bool  # whether more time might narrow them


def ranges_of(
    study: Evidence,
    layout: QueryCells,
    monotone: Sequence[Monotone],
    deadline: Deadline,
    level: float | None,
    progress: bool = False,
) -> Ranges:
    """Without a `level` there are no intervals and no formulas."""
    query = layout.query
    shape = [len(layout.labels[name]) for name in layout.axes]
    if (count := math.prod(shape)) > MOST_ROWS:
        raise TooLargeToBound(f"the query has {count:,} rows, and the limit is {MOST_ROWS}")
    outcome = query.variable_of(query.outcomes[0])
    values = outcome_values(outcome, study.labels[outcome]) if query.mean else None
    span = (0.0, 1.0) if values is None else (float(values.min()), float(values.max()))
    knowns = study.knowns(query, monotone, deadline)
    identified = knowns.identified(knowns.problem.query._replace(mean=False))
    if identified and np.isnan(identified.values[..., 0]).any():
        identified = None
    is_binary = not query.mean and len(query.outcomes) == 1 and len(layout.outcomes) == 1 and shape[0] == 2
    complements = {cell: cell + count // 2 for cell in range(count // 2)} if is_binary else {}
    extremes = Extremes(system_for_query(knowns, identified, values), span, complements, deadline)
    table = _Table(study, layout, extremes, shape)
    if not extremes.misfit.refutes:
        table.solve(progress)
    rows, contrasts = table.finished(level)
    formula = identified.formula if identified else None
    return Ranges(
        rows,
        contrasts,
        span,
        extremes.misfit,
        formula,
        (*knowns.used.values(),),
        extremes.ran_out or not deadline.left,
    )


class _Table:
    """All ends are found before any is resampled, as they share the resamples that are solved in full."""

    def __init__(self, study: Evidence, layout: QueryCells, extremes: Extremes, shape: list[int]) -> None:
        self.study, self.layout, self.extremes, self.shape = study, layout, extremes, shape
        self.sums: dict[tuple[Index, ...], tuple[Direction, Direction]] = {}
        self.ratios: dict[tuple[str, Index, Index], RatioEnd] = {}

    def solve(self, progress: bool) -> None:
        layout, extremes = self.layout, self.extremes
        cells = {at: int(np.ravel_multi_index(at, self.shape)) if at else 0 for _, at in layout.rows}
        cells = {at: cell for at, cell in cells.items() if extremes.relaxation.can_occur(cell)}
        if not cells:
            raise InputError(
                f"query {layout.query}: by these data and assumptions, no one meets its condition"
            )
        pairs = [(pair.at, pair.base) for pair in layout.pairs if pair.at in cells and pair.base in cells]
        for places in [*((at,) for at in cells), *pairs]:
            least, most = (
                tuple(sorted((cells[at], side * sign) for at, side in zip(places, (1.0, -1.0), strict=False)))
                for sign in (1, -1)
            )
            self.sums[places] = least, most
        # Contrasts matter most if time runs out. But the global solver is much helped by the rows' ranges.
        directions = [each for both in self.sums.values() for each in both]
        directions.sort(key=len, reverse=extremes.system.is_linear)
        # A contrast gets the time of two rows, and a row that is one minus another needs none.
        claims = [
            len(each) * (len(each) > 1 or each[0][0] not in extremes.complements.values())
            for each in directions
        ]
        with progress_bar(len(directions), progress, "bounds") as advance:
            for done, direction in enumerate(directions):
                extremes.least(direction, len(direction) / max(sum(claims[done:]), len(direction)))
                advance()
        for measure in set(layout.measures).difference(DIFFERENCES) if extremes.span[0] >= 0 else ():
            for at, base in (*pairs, *(pair[::-1] for pair in pairs)):
                self.ratios[measure, at, base] = greatest_ratio(extremes, measure, cells[at], cells[base])

    def finished(self, level: float | None) -> tuple[tuple[Row[Range], ...], tuple[Contrast[Range], ...]]:
        extremes, layout = self.extremes, self.layout
        ends = [extremes.least(direction) for both in self.sums.values() for direction in both]
        ends += [ratio.slope for ratio in self.ratios.values() if ratio.slope]
        self.level, self.writer = level, Writer(extremes.relaxation, self.study.labels)
        self.resamples = Resamples(extremes.programme.system, extremes.scales, ends if level else [])
        return tuple(Row(cell, self._sum(at)) for cell, at in layout.rows), tuple(
            Contrast(
                measure,
                *pair[:4],
                self._sum(*pair[4:]) if measure in DIFFERENCES else self._ratio(measure, *pair[4:]),
            )
            for pair in layout.pairs
            for measure in layout.measures
        )

    def _sum(self, *places: Index) -> Range | None:
        if not (directions := self.sums.get(places)):
            return None
        low, high = map(self.extremes.least, directions)
        least, most = self.extremes.span
        limits = (least, most) if len(places) == 1 else (least - most, most - least)
        found = self._range(low.value, -high.value, low.is_sharp and high.is_sharp, limits)
        if not self.level:
            return found
        formulas = self.writer.formula(directions[0], low, 1), self.writer.formula(directions[1], high, -1)
        lower, upper = self._limit(self.resamples.of(low), 1), -self._limit(self.resamples.of(high), 1)
        return _widened(found, lower, upper, limits)._replace(formulas=formulas)

    def _ratio(self, measure: str, at: Index, base: Index) -> Range | None:
        """Its least is one over the most of its inverse."""
        high, low = self.ratios.get((measure, at, base)), self.ratios.get((measure, base, at))
        if not high or not low or math.isnan(high.value) or math.isnan(low.value):
            return None
        found = self._range(_inverse(low.value), high.value, low.is_sharp and high.is_sharp, (0, math.inf))
        if not self.level:
            return found
        lower, upper = (self._limit(self.resamples.of_ratio(measure, end), 2) for end in (low, high))
        return _widened(found, _inverse(lower), upper, (0, math.inf))

    def _range(self, least: float, most: float, is_sharp: bool, limits: tuple[float, float]) -> Range:
        least, most = (min(max(round(float(end), 12), limits[0]), limits[1]) + 0.0 for end in (least, most))
        if is_point := least == most or most - least < POINT * min(max(abs(least), 0.01), 1):
            least = most = (least + most) / 2
        return Range(least, most, least, most, is_point or bool(is_sharp) and not self.study.scope.left_out)

    def _limit(self, values: Array, which: int) -> float:
        """The lower confidence limit is 1, and the upper is 2."""
        assert self.level
        limits = interval(values, self.level) if len(values) > 1 else None
        return limits[which] if limits else float(values[0])


def _inverse(ratio: float) -> float:
    return 1 / ratio if ratio else math.inf


def _widened(found: Range, lower: float, upper: float, limits: tuple[float, float]) -> Range:
    lower, upper = min(max(lower, limits[0]), found.least), max(min(upper, limits[1]), found.most)
    return found._replace(lower=lower + 0.0, upper=upper + 0.0)
