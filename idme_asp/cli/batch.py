"""`idme batch`: exit status 0 once every line has a result, unless no line was a problem."""

import argparse
import json
import sys
from typing import Any

from idme_asp.batch.limits import DEFAULT_MEGABYTES
from idme_asp.batch.run import run_batch
from idme_asp.cli.options import add_search_arguments
from idme_asp.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problems", metavar="PROBLEMS.jsonl[.gz]", help="one problem a line")
    parser.add_argument("-o", "--output", required=True, metavar="RESULTS.jsonl", help="resumed if it exists")
    add_search_arguments(parser)
    add_worker_arguments(parser)


def add_worker_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the workers")
    place = group.add_mutually_exclusive_group()
    place.add_argument("-j", "--jobs", type=int, metavar="N", help="processes (default: one for each core)")
    place.add_argument("--scheduler", metavar="ADDRESS", help="run on this dask.distributed cluster")
    group.add_argument(
        "--memory-limit",
        type=int,
        default=DEFAULT_MEGABYTES,
        metavar="MB",
        help="for one problem (default: %(default)s)",
    )


def worker_options(options: argparse.Namespace) -> dict[str, Any]:
    names = ("time_limit", "memory_limit", "jobs", "scheduler")
    return {name: getattr(options, name) for name in names} | {"progress": sys.stderr.isatty()}


def run(options: argparse.Namespace) -> int:
    summary = run_batch(
        options.problems,
        options.output,
        rules=options.rules,
        effort=options.effort,
        **worker_options(options),
    )
    if set(summary.statuses) == {"invalid"}:
        with open(options.output, encoding="utf-8") as results:
            first = json.loads(results.readline())
        raise InputError(
            f"{options.problems}: no line is a problem; line {first['line']}: {first['message']}"
        )
    print(summary)
    return 0
