"""`idme adjust`: the covariates to adjust for, and the instruments."""

import argparse
import json

from idme_asp.adjustment.api import MOST_LISTED, adjust
from idme_asp.adjustment.report import MOST_PRINTED
from idme_asp.cli.options import add_problem_arguments, problem_arguments
from idme_asp.errors import InputError

VALID, NOT_VALID = 0, 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_arguments(parser)
    add = parser.add_argument
    add("--set", action="append", metavar="A,B", help="judge this set, in place of those marked as adjusted")
    add("--unmeasured", action="append", default=[], metavar="A,B", help="variables that no set may hold")
    add("--limit", type=int, metavar="N", help=f"list up to N minimal sets (default: {MOST_PRINTED})")
    add("--format", choices=["text", "json"], default="text", help="default: text")


def run(options: argparse.Namespace) -> int:
    if options.limit is not None and options.limit < 1:
        raise InputError(f"--limit must be at least 1, not {options.limit}")
    if options.missing:
        raise InputError(
            "adjust takes no --missing; with missing values, `idme identify --all` lists every formula"
        )
    keys, as_json = problem_arguments(options), options.format == "json"
    advice = adjust(
        keys.get("graph"),
        keys.get("query"),
        covariates=options.set,
        data=keys.get("data"),
        unmeasured=options.unmeasured,
        limit=options.limit if options.limit and (as_json or options.limit > MOST_LISTED) else MOST_LISTED,
    )
    print(
        json.dumps(advice.to_dict(), ensure_ascii=False)
        if as_json
        else advice.text(options.limit or MOST_PRINTED)
    )
    return VALID if (advice.own.valid if advice.own else advice.minimal) else NOT_VALID
