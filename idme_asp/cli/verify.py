"""`idme verify`: exit status 0 only if the certificate holds."""

import argparse
import sys
from pathlib import Path

from idme_asp.kernel.certificates.reading import verified
from idme_asp.printing.wrapping import wrapped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="as `idme identify --certificate FILE` writes it; - reads a pipe"
    )


def run(options: argparse.Namespace) -> int:
    text = sys.stdin.buffer.read() if options.file == "-" else Path(options.file).read_bytes()
    problem, formula, is_confirmed = verified(text)
    print("The certificate holds for this problem:")
    for key, value in problem.as_dict().items():
        listed = [f"{name}={each}" for name, each in value.items()] if isinstance(value, dict) else value
        print(wrapped(f"  {key}: {listed if isinstance(listed, str) else ', '.join(listed)}"))
    print(formula)
    if formula.conditions:
        print("provided that")
    for condition in formula.conditions:
        print(condition.as_item())
    if is_confirmed:
        print("The formula also gives the true value in random models of the graph.")
    else:
        print("Each step was checked. The formula's value was not compared in random models.")
    return 0
