"""`idme suggest`: the cheapest further studies that would give a formula."""

import argparse
import json
import re

from idme_asp.cli.options import add_problem_arguments, add_search_arguments, one_each, problem_from
from idme_asp.errors import InputError
from idme_asp.problem.names import QUOTED, excerpt
from idme_asp.search.budget import Budget
from idme_asp.suggestion.api import USUAL_LIMIT, suggestions_for
from idme_asp.suggestion.costs import USUAL_COSTS, Costs

_ITEM = rf'(?:{QUOTED}|[^,"])+'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_arguments(parser)
    add_search_arguments(parser)
    usual = ", ".join(f"{kind}={cost:g}" for kind, cost in USUAL_COSTS.items())
    add = parser.add_argument_group("the additions", "Each of the first three may be repeated.").add_argument
    for flag, metavar, meaning in (
        ("--cost", "KIND[:NAME]=COST", f"such as experiment:x=50 (default: {usual})"),
        ("--exclude", "KIND[:NAME]|NAME", "rule out a kind, a kind for one variable, or a variable"),
        ("--apart", "NAME:OTHERS", "such as u:x,y if no study can have u together with x or y"),
    ):
        add(flag, action="append", default=[], metavar=metavar, help=meaning)
    add("--limit", type=int, default=USUAL_LIMIT, metavar="N", help="list at most N (default: %(default)s)")
    parser.add_argument("--formulas", action="store_true", help="also print the formula of each suggestion")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")


def run(options: argparse.Namespace) -> int:
    problem = problem_from(options)
    costs = one_each("--cost", map(_cost, _items(options.cost)))
    prices = Costs(problem.graph, costs, _items(options.exclude), _apart(options.apart))
    found = suggestions_for(
        problem, prices, options.rules, Budget(options.time_limit, options.effort), options.limit
    )
    if options.format == "json":
        print(json.dumps(found.to_dict(), ensure_ascii=False))
    elif found.result.formula:
        print(found.note, found.result, sep="\n")
    elif options.formulas:
        for number, suggestion in enumerate(found, 1):
            print(f"{number}. {suggestion}", *str(suggestion.result.formula).splitlines(), sep="\n   ")
        print(found.note)
    else:
        print(found)
    return 0 if found or found.result.formula else 1


def _items(texts: list[str]) -> list[str]:
    return [item.strip() for text in texts for item in re.findall(_ITEM, text)]


def _cost(text: str) -> tuple[str, float]:
    key, _, number = text.rpartition("=")
    try:
        return key.strip(), float(number)
    except ValueError:
        raise InputError(f"--cost: expected a form like measure:u=5 but found {excerpt(text)}") from None


def _apart(texts: list[str]) -> dict[str, list[str]]:
    apart: dict[str, list[str]] = {}
    for text in texts:
        if not (found := re.fullmatch(rf'\s*({QUOTED}|[^:"]+?)\s*:(.+)', text)):
            raise InputError(f"--apart: expected a form like u:x,y but found {excerpt(text)}")
        apart.setdefault(found[1], []).extend(_items([found[2]]))
    return apart
