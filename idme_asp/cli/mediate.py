"""`idme mediate`: the total, direct and indirect effects, from data files."""

import argparse
import json
import sys

from idme_asp.cli.data_options import data_arguments
from idme_asp.cli.estimate import ESTIMATED, NO_ESTIMATE, add_estimate_arguments, options_from, warnings_of
from idme_asp.cli.interval_options import check_plot
from idme_asp.data.opening import open_dataset
from idme_asp.estimation.estimator import Estimator
from idme_asp.estimation.named.mediation import mediation_by
from idme_asp.inference.text import csv_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mediator",
        action="append",
        metavar="VARIABLE",
        help="repeat for more (default: all measured variables between the treatment and the outcome)",
    )
    add_estimate_arguments(parser)


def run(options: argparse.Namespace) -> int:
    check_plot(options)
    chosen = options_from(options)
    found = mediation_by(Estimator(open_dataset(**data_arguments(options)), chosen), options.mediator)
    if options.format == "json":
        print(json.dumps(found.to_dict(), ensure_ascii=False))
    elif options.format == "csv":
        print(csv_text(found.records()))
        for line in dict.fromkeys(
            [*warnings_of([found.total_estimate, found.direct_estimate]), *found.notes]
        ):
            print(f"idme: {line}", file=sys.stderr)
    else:
        print(found)
    if options.plot and found.effects:
        found.plot().savefig(options.plot)
    return ESTIMATED if found.reliable else NO_ESTIMATE
