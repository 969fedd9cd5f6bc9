"""`idme draw`: the graph or the derivation, as SVG, PNG, PDF, TikZ or DOT."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from idme_asp.cli.options import add_problem_arguments, add_search_arguments, problem_arguments
from idme_asp.drawing import FORMATS, draw
from idme_asp.errors import InputError
from idme_asp.identification import solve
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.keys import ARGUMENTS
from idme_asp.problem.readers.formats import read_graph

_BY_SUFFIX = {
    ".svg": "svg",
    ".png": "png",
    ".pdf": "pdf",
    ".tex": "tikz",
    ".tikz": "tikz",
    ".dot": "dot",
    ".gv": "dot",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_arguments(parser)
    add_search_arguments(parser)
    add = parser.add_argument
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--plain", action="store_true", help="only the graph and its marks, without a search")
    part.add_argument(
        "--derivation", action="store_true", help="draw the steps of the derivation instead of the graph"
    )
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=".svg, .png, .pdf, .tex for TikZ, or .dot (default: standard output)",
    )
    add("--format", choices=FORMATS, help="default: by the name of the file, or else svg")


def run(options: argparse.Namespace) -> int:
    output: Path | None = options.output
    chosen = options.format or (_BY_SUFFIX.get(output.suffix.lower()) if output else "svg")
    if not chosen:
        raise InputError(
            f"{output}: the name must end in .svg, .png, .pdf, .tex or .dot, unless --format is given"
        )
    if chosen in ("png", "pdf") and not output:
        raise InputError(f"a {chosen.upper()} needs a file; add -o FILE")
    inputs = filter(None, [options.problem_file, options.graph])
    if output and any(os.path.realpath(output) == os.path.realpath(name) for name in inputs):
        raise InputError(f"{output} is the input; choose another name for the drawing")
    keys = problem_arguments(options)
    if options.plain and keys.keys() & ARGUMENTS != {"graph"}:
        drawing = draw(problem_from_dict(keys), "graph", chosen)
    elif options.derivation or not (options.plain or _is_graph_alone(keys)):
        result = solve(problem_from_dict(keys), options.rules, options.time_limit, effort=options.effort)
        if options.derivation and not result.formula:
            print(result, file=sys.stderr)
            return 1
        drawing = draw(result, "derivation" if options.derivation else "graph", chosen)
    else:
        drawing = draw(keys["graph"], "graph", chosen)
    if output:
        output.write_bytes(drawing if isinstance(drawing, bytes) else drawing.encode())
    else:
        print(drawing, end="")
    return 0


def _is_graph_alone(keys: dict[str, Any]) -> bool:
    """Whether neither other keys nor the graph's marks make a problem of it."""
    if keys.keys() & ARGUMENTS != {"graph"}:
        return False
    sketch = read_graph(keys["graph"])
    return not (sketch.marks_all_hidden and sketch.marked("exposure") and sketch.marked("outcome"))
