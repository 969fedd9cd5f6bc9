"""`idme experiment`: exit status 1 if any answer was at fault."""

import argparse
from pathlib import Path

from idme_asp.cli.batch import add_worker_arguments, worker_options
from idme_asp.cli.generate import add_family_arguments
from idme_asp.experiments.experiment import run_experiment
from idme_asp.experiments.families import family_named
from idme_asp.experiments.report import save_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_family_arguments(parser)
    add = parser.add_argument
    add("--sizes", type=sizes, metavar="N,N", help="numbers of variables (default: by family)")
    add("--time-limit", type=float, default=60.0, metavar="SECONDS", help="for one search (default: 60)")
    add(
        "--effort", type=float, default=1.0, metavar="FACTOR", help="scales the work of a search (default: 1)"
    )
    add("-o", "--output", type=Path, metavar="FOLDER", help="default: experiment-FAMILY")
    add_worker_arguments(parser)


def sizes(text: str) -> list[int]:
    return [int(size) for size in text.replace(",", " ").split()]


def run(options: argparse.Namespace) -> int:
    family_named(options.family)
    folder = options.output or Path(f"experiment-{options.family}")
    folder.mkdir(parents=True, exist_ok=True)  # fail now, not after hours of work
    experiment = run_experiment(
        options.family,
        options.sizes,
        count=options.count,
        seed=options.seed,
        most_sources=options.most_sources,
        effort=options.effort,
        **worker_options(options),
    )
    print(experiment)
    for fault in experiment.faults:
        print(f"Fault in {fault.id}: {fault.note}")
    save_report(experiment, folder)
    print(f"Saved in {folder}: counts.csv, shares.png and {len(experiment.misses)} shrunk misses.")
    return 1 if experiment.faults else 0
