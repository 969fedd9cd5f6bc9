"""Dispatch to a subcommand, and turn expected errors into messages."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from idme_asp import __version__
from idme_asp.errors import EvaluationError, InputError

COMMANDS = {
    "identify": "find a formula for a query, or say why there is none",
    "estimate": "turn data files into an effect with an interval",
    "mediate": "split an effect into its direct and indirect parts",
    "adjust": "say which covariates to adjust for, and judge your own set",
    "check": "test a graph against data, or list what it implies",
    "bounds": "give the range that the data allow where there is no formula",
    "suggest": "list the cheapest further studies that would give a formula",
    "verify": "check the certificate of a formula, without a search",
    "counterexample": "find two models that agree on the data and differ on the query",
    "draw": "draw the graph or the derivation",
    "facts": "print the facts that the ASP encodings read",
    "batch": "identify every problem of a JSON Lines file",
    "generate": "write a seeded family of problems",
    "experiment": "measure the share of a family that each set of rules identifies",
}
BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser(prog="idme", description="Causal identification with matrix equations.")
    parser.add_argument("--version", action="version", version=f"idme {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            # Only the chosen command is imported, which keeps the start quick.
            if name in arguments[:1]:
                module = importlib.import_module(f"idme_asp.cli.{name}")
                module.add_arguments(command)
                command.set_defaults(run=module.run)
        chosen = commands.choices.get(arguments[0]) if arguments else None
        # Options may stand between the graph's file and the data's.
        options = chosen.parse_intermixed_args(arguments[1:]) if chosen else parser.parse_args(arguments)
        status: int = options.run(options)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (InputError, EvaluationError, OSError) as error:
        print(f"idme: error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("idme: interrupted", file=sys.stderr)
        return INTERRUPTED
