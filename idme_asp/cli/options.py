"""Options that several commands share: the problem, and the bounds of the search."""

import argparse
import os
import re
from collections.abc import Iterable
from typing import Any, TypeVar

from idme_asp.errors import InputError
from idme_asp.problem.checks import check_indicators
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.keys import is_problem_file, laid_over
from idme_asp.problem.names import excerpt
from idme_asp.problem.problem import Problem

T = TypeVar("T")


class _Once(argparse.Action):
    """Stores a value. argparse's own action lets a second one replace the first without a word."""

    filled: argparse.Namespace | None = None

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, flag: Any = None) -> None:
        if self.filled is namespace:
            raise InputError(f"{flag} is given twice; give it once")
        self.filled = namespace
        setattr(namespace, self.dest, values)


def one_each(flag: str, items: Iterable[tuple[str, T]]) -> dict[str, T]:
    found: dict[str, T] = {}
    for key, value in items:
        if found.setdefault(key, value) != value:
            raise InputError(f"{flag}: {excerpt(key)} is given two values; keep one")
    return found


def add_problem_arguments(parser: argparse.ArgumentParser) -> None:
    parser.register("action", None, _Once)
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
    if options.problem_file is not None:
        _check_positional(options.problem_file, options.graph)
    if is_problem_file(options.graph):
        raise InputError(f"--graph {options.graph}: this is a problem file; give it without --graph")
    given = {key: getattr(options, key) for key in ("graph", "data", "query")}
    given |= {key: ",".join(getattr(options, key) or ()) or None for key in ("states", "missing")}
    return laid_over(options.problem_file, given)


def _check_positional(text: str, graph: str | None) -> None:
    """A second value after an option lands here."""
    if is_problem_file(text) or graph is None and os.path.exists(text):
        return
    if re.match(r"\s*[Pp]r?\s*\(", text):
        hint = "each distribution needs an option of its own, as in --data 'P(a)' --data 'P(b|a)'"
    elif graph is not None:
        hint = (
            "--graph gives the graph already; repeat an option for each value, and quote values with spaces"
        )
    else:
        hint = "there is no such file; the text of a graph goes after --graph"
    raise InputError(f"{excerpt(text)} belongs to no option and is no problem file: {hint}")


def problem_from(options: argparse.Namespace) -> Problem:
    problem = problem_from_dict(problem_arguments(options))
    if options.missing:
        check_indicators(problem.graph, problem.sources, problem.query, problem.missing, by_roles=True)
    return problem


def add_search_arguments(parser: argparse.ArgumentParser) -> None:
    parser.register("action", None, _Once)
    add = parser.add_argument_group("the search").add_argument
    add("--rules", type=_rules, metavar="none|A,B", help="the rules to use beyond do-calculus (default: all)")
    add(
        "--effort",
        type=_positive,
        default=1.0,
        metavar="TIMES",
        help="scales the search's work (default: 1)",
    )
    add("--time-limit", type=_positive, default=60.0, metavar="SECONDS", help="for one problem (default: 60)")


def _rules(text: str) -> list[str] | None:
    names = text.lower().replace(",", " ").split()
    return None if names == ["all"] else [] if names == ["none"] else names


def _positive(text: str) -> float:
    try:
        if (number := float(text)) > 0:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a positive number but found {text!r}")
