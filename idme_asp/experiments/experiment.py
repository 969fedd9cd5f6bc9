"""Measure how much of a family each set of rules identifies, beside the most that any method could."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from idme_asp.batch.dispatch import check_jobs, run_tasks
from idme_asp.batch.limits import DEFAULT_MEGABYTES, Failure, checked_limits
from idme_asp.experiments.draft import ProblemDict
from idme_asp.experiments.families import DEFAULT_COUNT, family_named, generate
from idme_asp.experiments.shrink import shrink_miss
from idme_asp.experiments.trial import RULE_SETS, Trial, try_problem
from idme_asp.progress import with_progress
from idme_asp.search.budget import Budget

CEILING = "ceiling"
COLUMNS = (*RULE_SETS, CEILING)


class Finding(NamedTuple):
    id: str
    problem: ProblemDict
    note: str


@dataclass
class Experiment:
    family: str
    # For each size: "problems", each of COLUMNS, "missed", "undecided", "unfinished", "checked", "unchecked".
    counts: dict[int, Counter[str]] = field(default_factory=dict)
    misses: list[Finding] = field(default_factory=list)  # shrunk, each one once
    faults: list[Finding] = field(default_factory=list)

    def share(self, size: int, column: str) -> float:
        return self.counts[size][column] / self.counts[size]["problems"]

    def record(self, size: int, problem: ProblemDict, trial: Trial | Failure) -> None:
        counts = self.counts.setdefault(size, Counter())
        counts["problems"] += 1
        if isinstance(trial, Failure):
            counts.update([CEILING, "undecided", "unfinished"])
            faults = [trial.message] if trial.status in ("crashed", "invalid") else []
        else:
            counts.update(trial.solved_by)
            counts[CEILING] += trial.possible is not False
            counts["undecided"] += trial.possible is None
            counts.update(missed=trial.missed, unfinished=trial.timed_out)
            counts.update(checked=trial.checked, unchecked=trial.unchecked)
            faults = list(trial.faults)
        if faults:
            self.faults.append(Finding(problem["id"], problem, "; ".join(faults)))

    def __str__(self) -> str:
        rows = [["size", "problems", *COLUMNS, "reach"]]
        for size, counts in self.counts.items():
            shares = [f"{self.share(size, column):.1%}" for column in COLUMNS]
            reach = f"{counts['all rules'] / counts[CEILING]:.1%}" if counts[CEILING] else "-"
            rows.append([str(size), str(counts["problems"]), *shares, reach])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        total = sum(self.counts.values(), Counter[str]())
        lines += ["", f"Formulas checked in random models: {total['checked']}. Faults: {len(self.faults)}."]
        notes = {
            "unchecked": "Formulas whose tables are too large to check",
            "undecided": "Problems that the Jacobian test cannot take, counted in the ceiling",
            "unfinished": "Problems on which a search did not finish",
            "missed": "Problems that the Jacobian test allows and no rule solves",
        }
        return "\n".join([*lines, *(f"{note}: {total[key]}." for key, note in notes.items() if total[key])])


def run_experiment(
    family: str,
    sizes: Sequence[int] | None = None,
    *,
    count: int | None = None,
    seed: int = 0,
    most_sources: int = 1,
    time_limit: float = 60,
    effort: float = 1,
    memory_limit: int = DEFAULT_MEGABYTES,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Experiment:
    """Try each set of rules on the problems that `generate` gives at each size.

    The time limit holds for each search, and for the shrinking of each miss.
    """
    limits = checked_limits(time_limit, memory_limit)
    check_jobs(jobs)
    Budget(effort=effort)  # refuses a wrong one before any worker starts
    chosen = family_named(family)
    streams = {
        n: generate(family, n, count, seed, most_sources) for n in sorted(sizes or [chosen.usual_size])
    }
    total = count or (DEFAULT_COUNT if chosen.draw else None)
    # One share of time for each search, and one for the checks.
    whole = checked_limits((len(RULE_SETS) + 1) * limits.seconds, memory_limit)
    experiment, missed = Experiment(family), []
    for size, problems in streams.items():
        trials = run_tasks(
            partial(try_problem, time_limit=limits.seconds, effort=effort), problems, whole, jobs, scheduler
        )
        for problem, trial in with_progress(trials, total, progress):
            experiment.record(size, problem, trial)
            if isinstance(trial, Trial) and trial.missed:
                missed.append(problem)

    shrinking = run_tasks(
        partial(shrink_miss, time_limit=limits.seconds, effort=effort), missed, whole, jobs, scheduler
    )
    shrunk = {problem["id"]: outcome for problem, outcome in with_progress(shrinking, len(missed), progress)}
    distinct: dict[str, Finding] = {}
    for problem in sorted(missed, key=lambda each: (len(each["id"]), each["id"])):
        outcome = shrunk[problem["id"]]
        smallest, minimal = (problem, False) if isinstance(outcome, Failure) else outcome
        note = "minimal" if minimal else "perhaps not minimal, as a limit ended the shrinking"
        distinct.setdefault(repr(smallest), Finding(problem["id"], smallest, note))
    experiment.misses = list(distinct.values())
    experiment.faults.sort(key=lambda finding: finding.id)
    return experiment
