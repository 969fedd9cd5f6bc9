"""`idme generate`: a family of problems as JSON Lines."""

import argparse
import gzip
import json
import sys
from contextlib import nullcontext

from idme_asp.experiments.families import DEFAULT_COUNT, FAMILIES, generate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_family_arguments(parser)
    parser.add_argument("--size", type=int, metavar="N", help="variables (default: by family)")
    parser.add_argument("-o", "--output", metavar="PROBLEMS.jsonl[.gz]", help="default: standard output")


def add_family_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "families, with their usual sizes:\n" + "\n".join(
        f"  {name:9}{family.usual_size:3}  {family.summary}" for name, family in FAMILIES.items()
    )
    add = parser.add_argument
    add("family", type=str.lower, metavar="FAMILY", help="one of those below")
    add("--count", type=int, metavar="N", help=f"problems (default: {DEFAULT_COUNT}; all for 'every')")
    add("--seed", type=int, default=0, help="default: 0")
    add("--most-sources", type=int, default=1, metavar="N", help="for the family 'every' (default: 1)")


def run(options: argparse.Namespace) -> int:
    problems = generate(options.family, options.size, options.count, options.seed, options.most_sources)
    opener = gzip.open if (options.output or "").lower().endswith(".gz") else open
    with (
        opener(options.output, "wt", encoding="utf-8") if options.output else nullcontext(sys.stdout) as file
    ):
        for problem in problems:
            file.write(json.dumps(problem) + "\n")
    return 0
