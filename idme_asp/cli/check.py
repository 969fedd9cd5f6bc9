"""`idme check`: what a graph implies, and whether the data agree."""

import argparse
import json
import sys

from idme_asp.checks.api import check
from idme_asp.cli.data_options import add_data_arguments, data_arguments

STANDS, REFUTED = 0, 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add = parser.add_argument
    add("--level", type=float, default=0.05, help="the chance of refuting a true graph (default: 0.05)")
    add("--all", action="store_true", help="list every test, also those that pass")
    add("--format", choices=["text", "json"], default="text", help="default: text")


def run(options: argparse.Namespace) -> int:
    report = check(**data_arguments(options), level=options.level, progress=sys.stderr.isatty())
    as_json = options.format == "json"
    print(json.dumps(report.to_dict(), ensure_ascii=False) if as_json else report.text(options.all))
    return REFUTED if report.refuted else STANDS
