"""The one budget of a search: seconds, and counted work, so that answers repeat on any machine.

A unit of work is one proposal, or about 10 microseconds. The engine grants each strategy its units.
"""

import math
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import TypeVar

from idme_asp.errors import InputError

T = TypeVar("T")


class OutOfTime(Exception):
    pass


class Budget:
    def __init__(self, time_limit: float = math.inf, effort: float = 1) -> None:
        if not isinstance(time_limit, float | int | Real) or not time_limit > 0:
            raise InputError(f"time limit: expected a positive number of seconds, but got {time_limit!r}")
        if not isinstance(effort, float | int | Real) or not 0 < effort < math.inf:
            raise InputError(f"effort: expected a positive number such as 10, but got {effort!r}")
        self.time_limit, self.effort = float(time_limit), float(effort)
        self.deadline = time.monotonic() + self.time_limit
        self.most = self.granted = self.left = math.inf
        self.spent = 0
        self.cuts = 0  # how often work was left undone for lack of units

    def part(self, most: float = math.inf) -> "Budget":
        """For one of many searches under this deadline, whose strategies may have this many units in all."""
        part = Budget(self.time_limit, self.effort)
        part.deadline, part.most = self.deadline, most * self.effort
        return part

    def grant(self, units: float) -> None:
        self.granted = units * self.effort
        self.renew()

    def renew(self) -> None:
        """The last grant again. A problem in many parts gets one for each part that it solves."""
        self.left = min(self.granted, self.most - self.spent) if self.granted < math.inf else math.inf

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def spend(self, units: int = 1) -> bool:
        """Whether the work may go on."""
        if time.monotonic() > self.deadline:
            raise OutOfTime
        self.left -= units
        self.spent += units
        self.cuts += self.left < 0
        return self.left >= 0

    def affords(self, units: int) -> bool:
        """Whether work of about this size is worth starting."""
        self.cuts += units > self.left
        return units <= self.left

    def each(self, items: Iterable[T]) -> Iterator[T]:
        """The items, at a unit each, for as long as units are left."""
        for item in items:
            if not self.spend():
                return
            yield item

    @contextmanager
    def half(self) -> Iterator[None]:
        """Holds back half of what is left, for the work that follows."""
        held = self.left / 2 if 0 < self.left < math.inf else 0
        self.left -= held
        yield
        self.left += held

    @contextmanager
    def interrupt_deferred(self) -> Iterator[None]:
        """Ctrl-C runs the time out, and is raised on leaving.

        Raised at once, it could land in a callback of clingo and abort the process, or in a destructor and
        be lost.
        """
        is_main = threading.current_thread() is threading.main_thread()
        if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return

        def run_out(*_: object) -> None:
            self.deadline = -math.inf

        signal.signal(signal.SIGINT, run_out)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            if self.deadline == -math.inf:
                raise KeyboardInterrupt from None
