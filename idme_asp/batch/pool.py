"""A pool of worker processes, any of which may be stopped or die without harm to the others."""

import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from types import ModuleType
from typing import Any

from pebble import ProcessExpired, ProcessPool

from idme_asp.batch.limits import GRACE_SECONDS, Failure, Limits
from idme_asp.batch.worker import SLICE_SECONDS, Attempt, attempt, start_worker

_starting = threading.RLock()


@contextmanager
def _apart_from_user_code() -> Iterator[None]:
    """A spawned Python would run the user's script again, and import from the working directory first."""
    with _starting:
        main, had_safe_path = sys.modules["__main__"], "PYTHONSAFEPATH" in os.environ
        sys.modules["__main__"] = ModuleType("__main__")
        os.environ.setdefault("PYTHONSAFEPATH", "1")
        try:
            yield
        finally:
            sys.modules["__main__"] = main
            if not had_safe_path:
                del os.environ["PYTHONSAFEPATH"]


class _Process(SpawnProcess):
    def start(self) -> None:
        self.daemon = True
        with _apart_from_user_code():
            super().start()


class _Context(SpawnContext):
    """Every system can spawn, and a forked worker would count its parent's memory against its limit."""

    Process = _Process


class WorkerPool:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._logs = tempfile.TemporaryDirectory(prefix="idme-", ignore_cleanup_errors=True)
        self._pool: ProcessPool | None = None

    def submit(self, work: Callable[[Any], Any], items: Sequence[Any], limits: Limits) -> Future[Attempt]:
        # A worker that is killed while it idles breaks the pool.
        if self._pool is None or not self._pool.active:
            self._start()
        assert self._pool
        # Each item starts within the slice, so it has all of its time.
        seconds = SLICE_SECONDS + limits.seconds + GRACE_SECONDS
        ended: Future[Attempt] = Future()
        scheduled = self._pool.schedule(attempt, (work, items, limits), timeout=seconds)
        scheduled.add_done_callback(partial(self._report, ended, limits))
        return ended

    def close(self) -> None:
        self._stop()
        self._logs.cleanup()

    def _start(self) -> None:
        self._stop()
        context: Any = _Context()
        self._pool = ProcessPool(
            self._jobs, initializer=start_worker, initargs=[Path(self._logs.name)], context=context
        )
        with _apart_from_user_code():
            if not self._pool.active:  # asking starts it
                raise OSError("the worker processes do not start")

    def _stop(self) -> None:
        if self._pool:
            self._pool.stop()  # type: ignore[no-untyped-call]
            self._pool.join()

    def _report(self, ended: Future[Attempt], limits: Limits, scheduled: Future[Attempt]) -> None:
        error = scheduled.exception()
        ended.set_result(Attempt([], 0, self._cause(error, limits)) if error else scheduled.result())

    def _cause(self, error: BaseException, limits: Limits) -> Failure:
        if isinstance(error, TimeoutError):
            return limits.timeout()
        if not isinstance(error, ProcessExpired):
            return Failure("crashed", f"{type(error).__name__}: {error}")
        last_words = ""
        with suppress(OSError):
            last_words = Path(self._logs.name, str(error.pid)).read_text(errors="replace")[-1000:].strip()
        if re.search("(?i)memory|bad_alloc", last_words):
            return limits.out_of_memory()
        ending = f"signal {-error.exitcode}" if error.exitcode < 0 else f"exit status {error.exitcode}"
        return Failure(
            "crashed", ": ".join([f"the worker ended with {ending}", *last_words.splitlines()[-1:]])
        )
