"""Spread a stream of tasks over local cores or a cluster, holding only a few chunks at a time."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from itertools import islice
from typing import TypeVar

from idme_asp.batch.cluster import attempt_on_node, cluster_executor
from idme_asp.batch.limits import Failure, Limits
from idme_asp.batch.pool import WorkerPool
from idme_asp.batch.worker import Attempt
from idme_asp.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CHUNK_SECONDS = 0.05
LARGEST_CHUNK = 128
MOST_JOBS = 1024
# Enough chunks for a cluster whose workers are still starting.
LEAST_ON_CLUSTER = 64


def run_tasks(
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    limits: Limits,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Item, Outcome | Failure], None, None]:
    """Each item with its outcome, in the order of completion. Workers must be able to import `work`."""
    if scheduler is not None:
        with cluster_executor(scheduler) as (cluster, threads):
            window = max(LEAST_ON_CLUSTER, 4 * threads)
            yield from _dispatch(
                lambda chunk: cluster.submit(attempt_on_node, work, chunk, limits), iter(items), window
            )
        return
    if jobs is None:
        jobs = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with closing(WorkerPool(jobs)) as pool:
        yield from _dispatch(lambda chunk: pool.submit(work, chunk, limits), iter(items), 2 * jobs)


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"the number of jobs must be from 1 to {MOST_JOBS}, not {jobs}")


def _dispatch(
    submit: Callable[[list[Item]], Future[Attempt]], items: Iterator[Item], window: int
) -> Iterator[tuple[Item, Outcome | Failure]]:
    running: dict[Future[Attempt], tuple[list[Item], bool]] = {}  # and whether it is an item's last chance
    handed_back: deque[Item] = deque()
    suspects: deque[Item] = deque()
    size = 1
    while True:
        while len(running) < window:
            if is_last_chance := bool(suspects):
                chunk = [suspects.popleft()]
            elif handed_back:
                chunk = [handed_back.popleft() for _ in range(min(size, len(handed_back)))]
            elif not (chunk := list(islice(items, size))):
                break
            running[submit(chunk)] = chunk, is_last_chance
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            chunk, is_last_chance = running.pop(future)
            outcomes, seconds, death = _attempt_of(future)
            if death is None:
                handed_back += chunk[len(outcomes) :]
                size = max(
                    1, min(LARGEST_CHUNK, 4 * size, int(len(outcomes) * CHUNK_SECONDS / (seconds + 1e-6)))
                )
                yield from zip(chunk, outcomes, strict=False)
            elif is_last_chance or len(chunk) == 1 and death.status != "crashed":
                yield chunk[0], death
            else:
                # Any item of the chunk may be to blame, and a crash may have come from outside.
                suspects += chunk


def _attempt_of(future: Future[Attempt]) -> Attempt:
    try:
        return future.result()
    except Exception as error:
        # Dask gives up on a chunk once several of its own workers have died with it.
        if type(error).__name__ == "KilledWorker":
            return Attempt(
                [], 0, Failure("crashed", "several workers of the cluster died while they held it")
            )
        raise OSError(f"the workers cannot go on: {error!r}; a batch resumes when it is run again") from error
