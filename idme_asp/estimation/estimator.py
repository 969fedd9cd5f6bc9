"""The order of work: search, count what the formula needs, search again with the states, resample."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from idme_asp.data.dataset import Data, Need
from idme_asp.data.labels import listed
from idme_asp.data.samples import sample_notes, samples
from idme_asp.errors import InputError
from idme_asp.estimation.cells.bootstrap import ROUNDING, Bootstrap
from idme_asp.estimation.cells.diagnosis import Diagnosis
from idme_asp.estimation.comparison import compare
from idme_asp.estimation.effects import ODDS_RATIO, Cells, Row, treatments_of
from idme_asp.estimation.odds import mirrored, stratum_advice
from idme_asp.estimation.references import references
from idme_asp.estimation.results import RESERVED, Comparison, Estimate, Settings
from idme_asp.expression.tree import Probability, walk
from idme_asp.formula import Formula
from idme_asp.identification import solve
from idme_asp.numeric.evaluator import Inverting
from idme_asp.numeric.table import Array
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.names import excerpt
from idme_asp.problem.problem import Problem
from idme_asp.result import Result, Status

FEWEST_RESAMPLES, MOST_RESAMPLES, MOST_VALUES = 100, 100_000, 2**25


class Estimator:
    """`tables` has one entry for each source of the problem."""

    def __init__(
        self,
        problem: Problem,
        tables: Sequence[Any],
        rules: Iterable[str] | None,
        time_limit: float,
        settings: Settings,
        reference: Mapping[str, object],
    ) -> None:
        _check(problem.query, settings, reference)
        self.rules = rules if rules is None or isinstance(rules, str) else list(rules)
        self.time_limit, self.settings, self.reference = time_limit, settings, reference
        self.query, self.data = problem.query, Data(problem, tables)

    def one(self) -> Estimate:
        result = self._search()
        if result.formula:
            return self._estimates([result])[0][0]
        if result.status == Status.TIMEOUT:
            return Estimate(result, self.settings)
        return self._odds_ratio_alone(result) or Estimate(
            result, self.settings, notes=stratum_advice(result.problem, self.rules, self.time_limit)
        )

    def all(self, limit: int) -> Comparison:
        from idme_asp.listing import list_formulas

        if limit < 1:
            raise InputError(f"the limit must be at least 1, not {limit}")
        self._count_labels()
        listing = list_formulas(self.data.with_states, self.rules, self.time_limit, limit=limit)
        if not (results := list(listing)):
            return Comparison((self.one(),), (None,), None, None, listing.note)
        self.data.count(need for result in results for need in self._needs(result))
        estimates, values = zip(*self._estimates(results), strict=True)
        return compare(estimates, values, self._query_labels(), listing.note)

    def _search(self) -> Result:
        """Only the columns that a formula uses are read, but their states may call for another formula."""
        while True:
            problem = self.data.with_states
            result = solve(problem, self.rules, self.time_limit)
            if result.formula:
                self.data.count(self._needs(result))
                if not any(isinstance(node, Inverting) for node in walk(result.formula.expression)):
                    return result
            elif result.status == Status.NOT_FOUND:
                self._count_labels()
            if self.data.with_states.states == problem.states:
                return result

    def _count_labels(self) -> None:
        self.data.count(self.data.needs_for_labels(self.data.problem.graph.names))

    def _needs(self, result: Result) -> list[Need]:
        leaves = [node for node in walk(_formula(result).expression) if isinstance(node, Probability)]
        needs = [self.data.need_of(leaf) for leaf in leaves]
        shown = {axis.removesuffix("*") for _, axes in needs for axis in axes}
        return needs + self.data.needs_for_labels(set(result.problem.query.axes) - shown)

    def _query_labels(self) -> dict[str, tuple[str, ...]]:
        problem = self.data.problem
        numbered = {name: tuple(map(str, range(size))) for name, size in self.data.with_states.states.items()}
        return {
            name: self.data.labels.get(name) or numbered.get(name, ("any",)) for name in problem.query.axes
        }

    def _estimates(self, results: Sequence[Result]) -> list[tuple[Estimate, Array]]:
        labels, (resamples, seed, level) = self._query_labels(), self.settings
        if (cells := math.prod(map(len, labels.values()))) * resamples * len(results) > MOST_VALUES:
            raise InputError(
                f"the query's {cells:,} cells in {resamples:,} resamples make over {MOST_VALUES:,} values; "
                "pin some of its variables, or take fewer resamples"
            )
        reference, choices = references(self.query, labels, self.reference)
        bootstrap = Bootstrap(self.data, [_formula(result).expression for result in results], resamples, seed)
        found = []
        for result in results:
            diagnosis = Diagnosis(_formula(result), bootstrap)
            table = Cells(result.problem.query, diagnosis.values, labels, level)
            rows = table.rows()
            notes = (*diagnosis.notes(), *_range_notes(rows), *sample_notes(self.data), *choices)
            parts = rows, table.contrasts(reference), diagnosis.inverses, diagnosis.causes, notes
            found.append(
                (
                    Estimate(result, self.settings, *parts, samples(self.data), self.data.labels),
                    diagnosis.values,
                )
            )
        return found

    def _odds_ratio_alone(self, failed: Result) -> Estimate | None:
        problem = self.data.problem
        query, treatments = problem.query, treatments_of(problem.query)
        if not (mirror := mirrored(problem.graph, query)):
            return None
        self.data.problem = replace(problem, query=mirror)
        result = self._search()
        if not result.formula or any(
            len(self._query_labels()[n]) != 2 for n in (*treatments, *query.outcomes)
        ):
            return None
        found = self._estimates([result])[0][0]
        contrasts = tuple(
            each._replace(outcome=each.treatment, treatment=each.outcome, reference=self._base(each.outcome))
            for each in found.contrasts
            if each.measure == ODDS_RATIO
        )
        note = f"the risks have no formula, but their odds ratio equals that of {mirror}, which is {result}"
        notes = (note.replace("\n", "\n    "), *found.notes)
        return replace(found, result=failed, rows=(), contrasts=contrasts, notes=notes)

    def _base(self, treated: Mapping[str, str]) -> dict[str, str]:
        labels = self._query_labels()
        return {name: labels[name][1 - labels[name].index(label)] for name, label in treated.items()}


def _formula(result: Result) -> Formula:
    assert result.formula
    return result.formula


def _range_notes(rows: Sequence[Row]) -> Iterator[str]:
    if any(row.value and (row.value.lower < -ROUNDING or row.value.upper > 1 + ROUNDING) for row in rows):
        yield (
            "an interval reaches outside [0, 1] and is shown uncut; "
            "in ratios, a resampled risk past 0 or 1 counts as 0 or 1"
        )


def _check(query: Distribution, settings: Settings, reference: Mapping[str, object]) -> None:
    resamples, seed, level = settings
    if not isinstance(resamples, Integral) or not FEWEST_RESAMPLES <= resamples <= MOST_RESAMPLES:
        raise InputError(
            f"resamples must be from {FEWEST_RESAMPLES} to {MOST_RESAMPLES:,}, not {resamples!r}"
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"the seed must be a whole number from 0 up, not {seed!r}")
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"the level must lie between 0 and 1, such as 0.95, not {level!r}")
    if (needed := math.ceil(2 / (1 - level) - 1 - 1e-6)) > resamples:
        raise InputError(f"the level {level} needs at least {needed:,} resamples")
    if not isinstance(reference, Mapping):
        raise InputError(
            f"reference: expected a mapping from a variable to its state, such as {{'x': 'never'}}, "
            f"but found {excerpt(reference)}"
        )
    compared = [name for name in query.axes if name in (*query.outcomes, *treatments_of(query))]
    for name in reference:
        if name not in compared:
            raise InputError(
                f"reference: {name!r} is none of the query's variables that are compared, {listed(compared)}"
            )
    for name in set(query.variables).intersection(RESERVED):
        raise InputError(
            f"the output has a column {name!r} of its own; give the query's variable another name"
        )
