"""`idme bounds`: the range that the data allow for an effect that has no formula."""

import argparse
import json
import sys

from idme_asp.bounding.api import bounds_of
from idme_asp.bounding.report import refusal
from idme_asp.cli.data_options import add_data_arguments, data_arguments
from idme_asp.cli.interval_options import add_interval_arguments, check_plot, reference_from, settings_from
from idme_asp.data.opening import open_dataset
from idme_asp.inference.text import csv_text

BOUNDED, REFUTED = 0, 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add = parser.add_argument_group("the bounds").add_argument
    for flag, verb in (("--increasing", "lowers"), ("--decreasing", "raises")):
        meaning = f"such as 'z -> x': in no one does it happen that a higher z {verb} x; may be repeated"
        add(flag, action="append", default=[], metavar="EDGE", help=meaning)
    add("--formulas", action="store_true", help="print the formula of every bound, however long")
    add("--time-limit", type=float, default=60.0, metavar="SECONDS", help="for narrowing them (default: 60)")
    add_interval_arguments(parser)


def run(options: argparse.Namespace) -> int:
    check_plot(options)
    settings, reference = settings_from(options), reference_from(options)
    found = bounds_of(
        open_dataset(**data_arguments(options)),
        increasing=options.increasing,
        decreasing=options.decreasing,
        time_limit=options.time_limit,
        reference=reference,
        progress=sys.stderr.isatty(),
        **settings._asdict(),
    )
    if options.format == "json":
        print(json.dumps(found.to_dict(), ensure_ascii=False))
    elif options.format == "csv":
        print(csv_text(found.records()))
        for line in (*[refusal(found)] * found.refuted, *found.notes):
            print(f"idme: {line}", file=sys.stderr)
    else:
        print(found.text(options.formulas))
    if options.plot and not found.refuted:
        found.plot().savefig(options.plot)
    return REFUTED if found.refuted else BOUNDED
