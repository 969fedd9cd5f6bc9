"""`idme draw`: the graph or the derivation, as SVG or DOT."""

import argparse
import os
import sys
from pathlib import Path

from idme_asp.cli.options import add_problem_arguments, add_search_arguments, problem_from
from idme_asp.drawing import FORMATS, draw
from idme_asp.errors import InputError
from idme_asp.identification import solve

_BY_SUFFIX = {".svg": "svg", ".dot": "dot", ".gv": "dot"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_arguments(parser)
    add_search_arguments(parser)
    add = parser.add_argument
    add("--derivation", action="store_true", help="draw the steps of the derivation instead of the graph")
    add("-o", "--output", type=Path, metavar="FILE", help="a .svg or .dot file (default: standard output)")
    add("--format", choices=FORMATS, help="default: by the name of the file, or else svg")


def run(options: argparse.Namespace) -> int:
    output: Path | None = options.output
    chosen = options.format or (_BY_SUFFIX.get(output.suffix.lower()) if output else "svg")
    if not chosen:
        raise InputError(f"{output}: the name must end in .svg or .dot, unless --format is given")
    inputs = filter(None, [options.problem_file, options.graph])
    if output and any(os.path.realpath(output) == os.path.realpath(name) for name in inputs):
        raise InputError(f"{output} is the input; choose another name for the drawing")
    result = solve(problem_from(options), options.rules, options.time_limit)
    if options.derivation and not result.derivation:
        print(result, file=sys.stderr)
        return 1
    drawing = draw(result, "derivation" if options.derivation else "graph", chosen)
    if output:
        output.write_text(drawing, encoding="utf-8")
    else:
        print(drawing, end="")
    return 0
