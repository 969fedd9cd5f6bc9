"""Run chunks on a dask.distributed cluster. Dask cannot stop a task, so each runs in a worker of our own."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from multiprocessing import current_process
from typing import Any

from idme_asp.batch.limits import Limits
from idme_asp.batch.pool import WorkerPool
from idme_asp.batch.worker import Attempt
from idme_asp.errors import InputError

CONNECT_SECONDS = 10
_of_this_thread = threading.local()


def attempt_on_node(work: Callable[[Any], Any], items: Sequence[Any], limits: Limits) -> Attempt:
    if not hasattr(_of_this_thread, "pool"):
        # Dask starts its workers as daemons, which may have no children. Ours end with their parent.
        current_process().daemon = False
        _of_this_thread.pool = WorkerPool(1)
    pool: WorkerPool = _of_this_thread.pool
    return pool.submit(work, items, limits).result()


@contextmanager
def cluster_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on the cluster, and how many threads the cluster has now."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs dask; install it with: pip install 'idme[cluster]'") from None
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no dask scheduler answers at {address!r}, such as tcp://HOST:8786: {error}"
        ) from None
    with client:
        yield client.get_executor(pure=False), sum(client.nthreads().values())
