"""Options that several commands share: the problem, and the bounds of the search."""

import argparse
from typing import Any

from idme_asp.problem.declarations import pairs
from idme_asp.problem.files import problem_from_dict, read_problem_file
from idme_asp.problem.problem import Problem


def add_problem_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the problem", "Options take the place of what PROBLEM_FILE says.")
    add = group.add_argument
    add("problem_file", nargs="?", metavar="PROBLEM_FILE", help="a .toml or .json problem, or a graph file")
    add("--graph", metavar="TEXT_OR_FILE", help="such as 'x -> y; x <-> y'; or dagitty, DOT, GML or Tetrad")
    add("--data", action="append", metavar="DISTRIBUTION", help="such as 'P(y,z|do(x),s=1)'; repeat for more")
    add("--query", metavar="DISTRIBUTION", help="such as 'P(y|do(x))'")
    add("--states", action="append", metavar="NAME=COUNT", help="numbers of states, such as u=3,w=2")
    add("--missing", action="append", metavar="INDICATOR=NAME", help="such as r_x=x; data may then name x*")


def problem_arguments(options: argparse.Namespace) -> dict[str, Any]:
    """The keys of the problem file with the options laid over them, unchecked."""
    keys = read_problem_file(options.problem_file) if options.problem_file else {}
    for key in ("graph", "data", "query"):
        if getattr(options, key) is not None:
            keys[key] = getattr(options, key)
    for key in ("states", "missing"):
        if key in keys or getattr(options, key):
            keys[key] = {**pairs(key, keys.get(key)), **pairs(key, ",".join(getattr(options, key) or ()))}
    return keys


def problem_from(options: argparse.Namespace) -> Problem:
    return problem_from_dict(problem_arguments(options))


def add_search_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the search").add_argument
    add("--rules", type=_rules, metavar="none|A,B", help="the rules to use beyond do-calculus (default: all)")
    add("--time-limit", type=_seconds, default=60.0, metavar="SECONDS", help="for one problem (default: 60)")


def _rules(text: str) -> list[str] | None:
    names = text.lower().replace(",", " ").split()
    return None if names == ["all"] else [] if names == ["none"] else names


def _seconds(text: str) -> float:
    try:
        if (seconds := float(text)) > 0:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a positive number of seconds but found {text!r}")
