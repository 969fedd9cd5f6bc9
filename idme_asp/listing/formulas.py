"""A lazy listing of formulas, which says afterwards whether it is complete."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from numbers import Integral
from typing import Any

from idme_asp.errors import InputError
from idme_asp.identification import first_result, result_for, verified
from idme_asp.kernel.rulebook import checked_rules
from idme_asp.kernel.setting import Omitted, Setting
from idme_asp.listing.counterfactuals import through_reductions
from idme_asp.listing.later_rules import by_later_rules
from idme_asp.listing.studies import from_whole_studies
from idme_asp.problem.problem import Problem
from idme_asp.result import Result, Status
from idme_asp.search.avoiding import omitted_by
from idme_asp.search.budget import Budget, OutOfTime
from idme_asp.search.engine import Strategy, proposals
from idme_asp.search.state import Search

PREVIEWED = 5


def list_formulas(
    problem: Problem,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    avoid: Iterable[str] = (),
    limit: int | None = None,
    effort: float = 1,
) -> "Listing":
    check_count(limit)
    omitted = omitted_by(problem, avoid)
    return Listing(problem, checked_rules(rules), omitted, Budget(time_limit, effort), limit)


def check_count(limit: int | None) -> None:
    if limit is not None and (not isinstance(limit, Integral) or limit < 1):
        raise InputError(f"limit: expected a whole number, 1 or more, but got {limit!r}")


class Listing(Iterator[Result]):
    """An iterator of results. Once it has ended, `complete` and `note` say why."""

    def __init__(
        self,
        problem: Problem,
        rules: frozenset[str],
        omitted: Omitted | None,
        budget: Budget,
        limit: int | None,
    ) -> None:
        self.complete = False
        self.note = "The listing has not ended yet."
        self._problem, self._rules, self._omitted = problem, rules, omitted
        self._budget = budget
        self._seconds_left = budget.time_limit
        self._results = self._listed(limit)
        self._previewed: deque[Result] = deque()

    @cached_property
    def first(self) -> Result:
        """The result of the search for one formula. If the listing is empty, it has the reason."""
        with self._timed():
            return result_for(self._problem, self._rules, self._budget, omitted=self._omitted)

    @property
    def status(self) -> Status:
        return self.first.status

    def __next__(self) -> Result:
        return self._previewed.popleft() if self._previewed else self._found_next()

    def _found_next(self) -> Result:
        self.first  # noqa: B018 (it keeps its own time)
        with self._timed():
            return next(self._results)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        self._budget.deadline = time.monotonic() + self._seconds_left
        try:
            yield
        finally:
            self._seconds_left = self._budget.deadline - time.monotonic()

    def __repr__(self) -> str:
        return f"<Listing: {self.note}>"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """In a notebook, the next few formulas. They are still there to be iterated over."""
        note = "There may be more: loop over the listing to see them."
        with suppress(StopIteration):
            while len(self._previewed) < PREVIEWED:
                self._previewed.append(self._found_next())
        shown = [f"{number}. {result}" for number, result in enumerate(self._previewed, 1)]
        printer.text("\n\n".join([*shown, note if len(shown) == PREVIEWED else self.note]))

    def _listed(self, limit: int | None) -> Iterator[Result]:
        if not self.first.formula:
            self.complete, self.note = self.status == Status.NOT_IDENTIFIABLE, self.first.reason
            return
        count, ending = 0, "The listing is complete"
        try:
            for count, result in enumerate(_distinct(self.first, self._further(), self._budget), 1):
                yield result
                if count == limit:
                    ending = "The limit cut the listing"
                    break
            else:
                self.complete = not self._budget.cuts
                ending = ending if self.complete else "The bound on work cut the listing"
        except OutOfTime:
            ending = f"The time limit of {self._budget.time_limit:g} s cut the listing"
        counted = f"{count} formula{'s' * (count != 1)}"
        self.note = f"{ending}: {counted}." if self.complete else f"{ending} at {counted}; there may be more."

    def _further(self) -> Iterator[Result]:
        if self._problem.query.counterfactuals:
            return through_reductions(self.first, self._rules, self._budget, _all_of_part)
        return _with_repeats(Setting(self._problem, self._rules, self._omitted), self._budget)


def _with_repeats(setting: Setting, budget: Budget) -> Iterator[Result]:
    yield from verified(proposals(Search(setting, budget), LISTING), budget, shorten=False)


def _distinct(first: Result, further: Iterator[Result], budget: Budget) -> Iterator[Result]:
    yield first
    from idme_asp.listing.sameness import Distinct

    distinct = Distinct(first.problem)
    distinct.add(first)
    for result in further:
        budget.check_time()
        if distinct.add(result):
            yield result


def _all_of_part(setting: Setting, budget: Budget) -> Iterator[Result]:
    first = first_result(setting, budget)
    budget.check_time()
    if first.formula:
        yield from _distinct(first, _with_repeats(setting, budget), budget)


# All that follows the first formula, with repeats.
LISTING = (Strategy(from_whole_studies), Strategy(by_later_rules))
