"""Identify every problem of a JSON Lines file."""

import math
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from idme_asp.batch.dispatch import check_jobs, run_tasks
from idme_asp.batch.limits import DEFAULT_MEGABYTES, Failure, checked_limits
from idme_asp.batch.lines import answer, failed_answer, read_lines
from idme_asp.batch.results import Results, opened_alone
from idme_asp.errors import InputError
from idme_asp.kernel.rulebook import checked_rules
from idme_asp.progress import with_progress


@dataclass(frozen=True)
class Summary:
    statuses: Mapping[str, int]  # of all results, earlier ones too
    resumed: int  # the results that were there before this run
    seconds: float

    def __str__(self) -> str:
        earlier = f", {self.resumed} of them from an earlier run" if self.resumed else ""
        counts = [f"{count:9} {status}" for status, count in sorted(self.statuses.items())]
        return "\n".join([f"{sum(self.statuses.values())} results in {self.seconds:.1f} s{earlier}", *counts])


def run_batch(
    problems: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    rules: Iterable[str] | None = None,
    time_limit: float = 60,
    effort: float = 1,
    memory_limit: int = DEFAULT_MEGABYTES,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Summary:
    """Write a result for each line of `problems` that has none in `output` yet.

    The limits, in seconds and MB, hold for each problem. `scheduler` is the address of a dask cluster.
    """
    start = time.monotonic()
    source, target = Path(problems), Path(output)
    chosen, limits = sorted(checked_rules(rules)), checked_limits(time_limit, memory_limit)
    if not 0 < effort < math.inf:
        raise InputError(f"the effort must be a positive number, not {effort}")
    check_jobs(jobs)
    _check_paths(source, target)
    options = {"rules": chosen, "time_limit": limits.seconds, "memory_limit": limits.megabytes}
    options |= {"effort": float(effort)} if effort != 1 else {}
    with opened_alone(target) as file:
        results = Results(target, file, read_lines(source), options)
        resumed = results.statuses.total()
        waiting = (line for line in read_lines(source) if not results.has(line))
        outcomes = run_tasks(
            partial(answer, rules=chosen, limits=limits, effort=effort), waiting, limits, jobs, scheduler
        )
        for line, outcome in with_progress(outcomes, results.total, progress, resumed):
            results.add(line, failed_answer(line, outcome) if isinstance(outcome, Failure) else outcome)
        results.put_in_order()
    return Summary(dict(results.statuses), resumed, time.monotonic() - start)


def _check_paths(source: Path, target: Path) -> None:
    for path in (source, target):
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: a batch needs a regular file, which it can read again to resume")
    if next(read_lines(source), None) is None:
        raise InputError(f"{source}: there are no problems in it")
    if target.exists() and target.samefile(source):
        raise InputError(f"{target}: this is the file of problems; choose another output file")
    if target.suffix.lower() == ".gz":
        raise InputError(
            f"{target}: results are plain text, so that a run can resume; compress them afterwards"
        )
