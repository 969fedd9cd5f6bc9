"""Spread a stream of tasks over local cores or a cluster, holding only a few chunks at a time."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from typing import TypeVar

from idme_asp.batch.cluster import attempt_on_node, cluster_executor
from idme_asp.batch.limits import Failure, Limits
from idme_asp.batch.workers import Attempt, Workers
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
    with ThreadPoolExecutor(jobs) as local, closing(Workers()) as workers:
        yield from _dispatch(
            lambda chunk: local.submit(workers.attempt, work, chunk, limits), iter(items), 2 * jobs
        )


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"the number of jobs must be from 1 to {MOST_JOBS}, not {jobs}")


def _dispatch(
    submit: Callable[[list[Item]], Future[Attempt]], items: Iterator[Item], window: int
) -> Iterator[tuple[Item, Outcome | Failure]]:
    running: dict[Future[Attempt], list[Item]] = {}
    handed_back: deque[Item] = deque()
    size = 1
    while True:
        while len(running) < window:
            chunk = [handed_back.popleft() for _ in range(min(size, len(handed_back)))] or list(
                islice(items, size)
            )
            if not chunk:
                break
            running[submit(chunk)] = chunk
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            chunk = running.pop(future)
            outcomes, seconds = _attempt_of(future)
            handed_back += chunk[len(outcomes) :]
            size = max(1, min(LARGEST_CHUNK, 4 * size, int(len(outcomes) * CHUNK_SECONDS / seconds)))
            yield from zip(chunk, outcomes, strict=False)


def _attempt_of(future: Future[Attempt]) -> Attempt:
    try:
        return future.result()
    except Exception as error:
        # Dask gives up on a chunk once several of its own workers have died with it.
        if type(error).__name__ == "KilledWorker":
            return Attempt(
                [Failure("crashed", "several workers of the cluster died while they held it")], 1.0
            )
        raise OSError(f"the workers cannot go on: {error!r}; a batch resumes when it is run again") from error
