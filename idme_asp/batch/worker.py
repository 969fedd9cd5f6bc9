"""What runs in a worker process: a chunk of tasks, under a memory limit."""

import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import parent_process
from pathlib import Path
from typing import Any, NamedTuple

from idme_asp.batch.limits import Failure, Limits
from idme_asp.errors import InputError

# After this long the rest of a chunk is handed back, so that slow tasks spread over all workers.
SLICE_SECONDS = 0.2
WATCH_SECONDS = 0.02
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

_most_resident_bytes = 0  # set only where the system enforces no limit


class Attempt(NamedTuple):
    outcomes: list[Any]  # of the first items of the chunk
    seconds: float
    death: Failure | None = None  # if the worker ended at one of the items; there are then no outcomes


def start_worker(logs: Path) -> None:
    """Sends all that libraries print to a file, whose last words tell why a worker died."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # no handler could run during a grounding
    os.environ.update(ONE_THREAD)
    with (logs / str(os.getpid())).open("wb") as log:
        for descriptor in 1, 2:
            os.dup2(log.fileno(), descriptor)
    threading.Thread(target=_end_with_parent, args=[logs], daemon=True).start()


def attempt(work: Callable[[Any], Any], items: Sequence[Any], limits: Limits) -> Attempt:
    _limit_memory(limits.megabytes * 2**20)
    start, outcomes = time.monotonic(), []
    for item in items:
        outcomes.append(_outcome(work, item, limits))
        if time.monotonic() > start + SLICE_SECONDS:
            break
    return Attempt(outcomes, time.monotonic() - start)


def _outcome(work: Callable[[Any], Any], item: Any, limits: Limits) -> Any:
    try:
        return work(item)
    except InputError as error:
        return Failure("invalid", str(error))
    except MemoryError:
        pass  # leaving the handler frees what the task held
    except Exception as error:
        return Failure("crashed", f"{type(error).__name__}: {error}")
    return limits.out_of_memory()


def _limit_memory(size: int) -> None:
    """Linux refuses an allocation past the limit. Elsewhere a thread watches the size of the process."""
    global _most_resident_bytes
    if sys.platform == "linux":
        with suppress(ImportError):
            import resource

            hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
            soft = size if hard == resource.RLIM_INFINITY else min(size, hard)
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            return
    is_watched, _most_resident_bytes = bool(_most_resident_bytes), size
    if not is_watched:
        threading.Thread(target=_end_at_memory_limit, daemon=True).start()


def _end_at_memory_limit() -> None:
    import psutil  # type: ignore[import-untyped]

    process = psutil.Process()
    while process.memory_info().rss <= _most_resident_bytes:
        time.sleep(WATCH_SECONDS)
    os.write(2, b"out of memory\n")
    os._exit(1)


def _end_with_parent(logs: Path) -> None:
    if parent := parent_process():
        parent.join()
        shutil.rmtree(logs, ignore_errors=True)
        os._exit(1)
