"""`idme counterexample`: exit status 0 with two models, 1 without."""

import argparse
import json

from idme_asp.cli.options import add_problem_arguments, problem_from
from idme_asp.identification import solve
from idme_asp.refutation.counterexamples import find_counterexample


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_arguments(parser)
    parser.add_argument("--format", choices=["text", "json"], default="text")


def run(options: argparse.Namespace) -> int:
    problem = problem_from(options)
    result = solve(problem, time_limit=10)
    # Rank conditions may ask for more states than a model gives to an undeclared variable.
    settled = result.formula is not None and not result.conditions
    found = None if settled else find_counterexample(problem)
    if options.format == "json":
        print(json.dumps(found and found.to_dict()))
    elif found:
        print(found)
    elif result.formula is not None:
        where = " where its conditions hold" if result.conditions else ""
        print(f"`idme identify` gives a formula, so there is no counterexample{where}.")
    else:
        print("No counterexample was found. That does not prove that there is none.")
    return 0 if found else 1
