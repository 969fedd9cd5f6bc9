"""The time limit and Ctrl-C. Long searches also count their work, so that answers repeat on any machine."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class OutOfTime(Exception):
    pass


class Clock:
    def __init__(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds

    def check(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    @contextmanager
    def interrupt_deferred(self) -> Iterator[None]:
        """Ctrl-C runs the clock out, and is raised on leaving.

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
