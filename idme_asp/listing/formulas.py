"""A lazy listing of formulas, which says afterwards whether it is complete."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from numbers import Integral

from idme_asp.errors import InputError
from idme_asp.identification import clock_for, result_of, searched
from idme_asp.kernel.calculus import within
from idme_asp.kernel.matrices import conditions_are_consistent
from idme_asp.kernel.names import checked_rules
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.kernel.views import views_of
from idme_asp.listing.adjustments import Adjustments
from idme_asp.listing.avoiding import setting_without
from idme_asp.listing.covers import JoinedPool
from idme_asp.listing.projections import Projections
from idme_asp.listing.proxies import with_conditions
from idme_asp.problem.problem import Problem
from idme_asp.result import Result, Status
from idme_asp.search.clock import Clock, OutOfTime


def list_formulas(
    problem: Problem,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    avoid: Iterable[str] = (),
    limit: int | None = None,
) -> "Listing":
    check_count(limit)
    return Listing(setting_without(problem, checked_rules(rules), avoid), time_limit, limit)


def check_count(limit: int | None) -> None:
    if limit is not None and (not isinstance(limit, Integral) or limit < 1):
        raise InputError(f"limit: expected a whole number, 1 or more, but got {limit!r}")


class Listing(Iterator[Result]):
    """An iterator of results. Once it has ended, `complete` and `note` say why."""

    def __init__(self, setting: Setting, time_limit: float, limit: int | None) -> None:
        self.complete = False
        self.note = "The listing has not ended yet."
        self._setting = setting
        self._clock = clock_for(time_limit)
        self._time_limit = self._seconds_left = float(time_limit)
        self._results = self._listed(limit)

    @cached_property
    def first(self) -> Result:
        """The result of the search for one formula. If the listing is empty, it has the reason."""
        started, setting = time.monotonic(), self._setting
        result = searched(setting, self._time_limit)
        self._seconds_left -= time.monotonic() - started
        if result.status == Status.NOT_FOUND and setting.views != views_of(setting.problem):
            return replace(result, reason="The search found no formula without what is to be avoided.")
        return result

    @property
    def status(self) -> Status:
        return self.first.status

    def __next__(self) -> Result:
        self.first  # noqa: B018 (it keeps its own time)
        self._clock.deadline = time.monotonic() + self._seconds_left
        try:
            return next(self._results)
        finally:
            self._seconds_left = self._clock.deadline - time.monotonic()

    def __repr__(self) -> str:
        return f"<Listing: {self.note}>"

    def _listed(self, limit: int | None) -> Iterator[Result]:
        if not self.first.formula:
            self.complete, self.note = self.status == Status.NOT_IDENTIFIABLE, self.first.reason
            return
        count, ending = 0, "The listing is complete"
        try:
            for count, result in enumerate(self._distinct(), 1):
                yield result
                if count == limit:
                    ending = "The limit cut the listing"
                    break
            else:
                self.complete = True
        except OutOfTime:
            ending = f"The time limit of {self._time_limit:g} s cut the listing"
        counted = f"{count} formula{'s' * (count != 1)}"
        self.note = f"{ending}: {counted}." if self.complete else f"{ending} at {counted}; there may be more."

    def _distinct(self) -> Iterator[Result]:
        yield self.first
        from idme_asp.listing.sameness import Distinct

        setting = self._setting
        distinct = Distinct(setting.problem)
        distinct.add(self.first)
        for step in derivations(setting, self._clock):
            self._clock.check()
            if step and setting.goal_pins.issuperset(step.pins) and conditions_are_consistent(setting, step):
                result = result_of(setting, step, shorten=False)
                if distinct.add(result):
                    yield result


def derivations(setting: Setting, clock: Clock) -> Iterator[Step | None]:
    """All that follows the first formula, with repeats. None stands for a step that the core refused."""
    yield from (within(setting, view, setting.goal) for view in setting.views)
    pool = JoinedPool(setting, clock)
    adjustments, projections = Adjustments(setting, clock), Projections(pool)
    for size in range(max(adjustments.largest, projections.largest) + 1):
        yield from adjustments.of_size(size)
        yield from projections.of_size(size)
    yield from with_conditions(pool)
