"""Worker processes that may die at any moment, at the cost of one task.

They are plain subprocesses, because a dask worker may not have children of `multiprocessing`, and because a
pool's timeout covers a whole chunk, while a task for each problem would cost as much as the problem.
"""

import contextlib
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from idme_asp.batch.limits import Failure, Limits

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Attempt(NamedTuple):
    outcomes: list[Any]  # of the first items of the chunk; never none
    seconds: float


class Worker:
    def __init__(self) -> None:
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "idme_asp.batch.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )

    def run(
        self, work: Callable[[Any], Any], items: Sequence[Any], limits: Limits, outcomes: list[Any]
    ) -> bool:
        """Add the outcomes of some first items to the list. False if the process died at the next item."""
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(pickle.dumps((work, items, limits)))
            self.process.stdin.flush()
            last = False
            while not last:
                outcome, last = pickle.load(self.process.stdout)
                outcomes.append(outcome)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            return False
        return True

    def cause_of_death(self, limits: Limits) -> Failure:
        code = self.process.wait()
        self.log.seek(max(0, self.log.seek(0, os.SEEK_END) - 1000))
        last_words = self.log.read().decode(errors="replace").strip()
        if code == -signal.SIGALRM:
            return limits.timeout()
        if re.search("(?i)memory|bad_alloc", last_words):
            return limits.out_of_memory()
        ending = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit status {code}"
        return Failure(
            "crashed", ": ".join([f"the worker ended with {ending}", *last_words.splitlines()[-1:]])
        )

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError), self.log, self.process:
            self.process.kill()


class Workers:
    """As many workers as there are threads that call `attempt` at once."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock = threading.Lock()
        self._closed = False

    def attempt(self, work: Callable[[Any], Any], items: Sequence[Any], limits: Limits) -> Attempt:
        start = time.monotonic()
        outcomes: list[Any] = []
        # A crash may have come from outside, so the item gets a second chance in a new process.
        for second_chance in (False, True):
            worker = self._take(fresh=second_chance)
            survived = worker.run(work, items, limits, outcomes)
            with self._lock:
                self._busy.remove(worker)
                if survived and not self._closed:
                    self._idle.append(worker)
                    break
            failure = worker.cause_of_death(limits)
            worker.close()
            if failure.status != "crashed" or second_chance:
                outcomes.append(failure)
            if outcomes:
                break
        return Attempt(outcomes, time.monotonic() - start)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.process.kill()
            while self._idle:
                self._idle.pop().close()

    def _take(self, fresh: bool) -> Worker:
        with self._lock:
            if self._closed:
                raise RuntimeError("the workers are closed")
            worker = Worker() if fresh or not self._idle else self._idle.pop()
            self._busy.add(worker)
        return worker
