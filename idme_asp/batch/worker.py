"""The program of a worker process: it reads chunks of tasks, and answers each task as it is done.

Grounding cannot be interrupted from Python, so the kernel enforces both limits: an unhandled alarm ends the
process, and allocations past the limit fail.
"""

import os
import pickle
import resource
import select
import signal
import threading
import time
from collections.abc import Callable
from typing import Any

from idme_asp.batch.limits import GRACE_SECONDS, Failure, Limits
from idme_asp.errors import InputError

# After this long the rest of a chunk is handed back, so that slow tasks spread over all workers.
SLICE_SECONDS = 0.2
IDLE_SECONDS = 60


def serve() -> None:
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that a library prints may reach the answers
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    while select.select([requests], [], [], IDLE_SECONDS)[0] and requests.peek(1):
        work, items, limits = pickle.load(requests)
        _limit_memory(limits.megabytes * 2**20)
        end = time.monotonic() + SLICE_SECONDS
        for number, item in enumerate(items, 1):
            outcome = _outcome(work, item, limits)
            last = number == len(items) or time.monotonic() > end
            answers.write(pickle.dumps((outcome, last)))
            answers.flush()
            if last:
                break


def _outcome(work: Callable[[Any], Any], item: Any, limits: Limits) -> Any:
    signal.setitimer(signal.ITIMER_REAL, limits.seconds + GRACE_SECONDS)
    try:
        return work(item)
    except InputError as error:
        return Failure("invalid", str(error))
    except MemoryError:
        pass  # leaving the handler frees what the task held
    except Exception as error:
        return Failure("crashed", f"{type(error).__name__}: {error}")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return limits.out_of_memory()


def _limit_memory(size: int) -> None:
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(
        resource.RLIMIT_DATA, (size if hard == resource.RLIM_INFINITY else min(size, hard), hard)
    )


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    serve()
