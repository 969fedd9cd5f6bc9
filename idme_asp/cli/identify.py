"""`idme identify`: one formula, all of them, or the sets of sources that suffice."""

import argparse
import json
from pathlib import Path
from typing import Any

from idme_asp.cli.options import add_problem_arguments, add_search_arguments, problem_from
from idme_asp.errors import InputError
from idme_asp.identification import solve
from idme_asp.problem.problem import Problem
from idme_asp.result import Result

FOUND, NONE_FOUND = 0, 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_arguments(parser)
    add_search_arguments(parser)
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--all", action="store_true", help="list every formula, simplest first")
    what.add_argument(
        "--sufficient-sources",
        action="store_true",
        help="list the minimal sets of sources that give a formula",
    )
    parser.add_argument("--limit", type=int, metavar="N", help="list at most N formulas (implies --all)")
    parser.add_argument(
        "--avoid",
        action="append",
        default=[],
        metavar="VARIABLE_OR_SOURCE",
        help="use only formulas without this variable or source; may be repeated",
    )
    parser.add_argument("--explain", action="store_true", help="also print the steps of the derivation")
    parser.add_argument("--certificate", metavar="FILE", help="write the proof there, for `idme verify`")
    parser.add_argument("--format", choices=["text", "latex", "json"], default="text", help="default: text")


def run(options: argparse.Namespace) -> int:
    if options.limit is not None and options.limit < 1:
        raise InputError(f"--limit must be at least 1, not {options.limit}")
    if options.sufficient_sources and (options.limit or options.avoid or options.explain):
        raise InputError(
            "--sufficient-sources lists no formulas, so it takes no --limit, --avoid or --explain"
        )
    if options.certificate and (options.all or options.limit or options.sufficient_sources):
        raise InputError("--certificate is for one formula; in Python, each listed result has its own")
    problem = problem_from(options)
    if options.sufficient_sources:
        return _list_sources(problem, options)
    if options.all or options.limit:
        return _list_formulas(problem, options)
    result = solve(problem, options.rules, options.time_limit, effort=options.effort, avoid=options.avoid)
    if options.certificate and result.formula:
        Path(options.certificate).write_text(result.certificate() + "\n", encoding="utf-8")
    print(_json(_entry(result, options)) if options.format == "json" else _shown(result, options))
    return FOUND if result.formula else NONE_FOUND


def _list_formulas(problem: Problem, options: argparse.Namespace) -> int:
    from idme_asp.listing import list_formulas

    listing = list_formulas(
        problem, options.rules, options.time_limit, options.avoid, options.limit, options.effort
    )
    entries, count = [], 0
    for count, result in enumerate(listing, 1):
        if options.format == "json":
            entries.append(_entry(result, options))
        else:
            print(_shown(result, options, f"{count}. "), end="\n\n", flush=True)
    failure = None if count else listing.first
    if options.format == "json":
        first = failure.to_dict() if failure else entries[0]
        print(_json(first | {"formulas": entries, "complete": listing.complete, "note": listing.note}))
    else:
        print(_remark(str(failure or listing.note), options))
    return FOUND if count else NONE_FOUND


def _list_sources(problem: Problem, options: argparse.Namespace) -> int:
    from idme_asp.listing import sufficient_sources

    sets = sufficient_sources(problem, options.rules, options.time_limit, options.effort)
    if options.format == "json":
        print(_json({"sufficient_sources": sets, "complete": sets.complete, "note": sets.note}))
    else:
        lines = ["; ".join(sources) or "no source is needed" for sources in sets] or [
            "no set of these sources gave a formula"
        ]
        print(_remark("\n".join(lines + [sets.note] * (not sets.complete)), options))
    return FOUND if sets else NONE_FOUND


def _shown(result: Result, options: argparse.Namespace, number: str = "") -> str:
    if options.format == "latex" and result.formula:
        parts = [_remark(number + result.status, options), result.formula.with_conditions()]
        parts += [_remark(f"note: {note}", options) for note in result.notes]
    else:
        parts = [_remark(number + str(result), options)]
    if options.explain:
        parts += ["", _remark(result.explain(), options)]
    return "\n".join(parts)


def _remark(text: str, options: argparse.Namespace) -> str:
    """Text that is no formula: in LaTeX, a comment."""
    return "\n".join(f"% {line}" for line in text.splitlines()) if options.format == "latex" else text


def _entry(result: Result, options: argparse.Namespace) -> dict[str, Any]:
    entry = result.to_dict()
    if result.formula:
        entry |= {"latex": result.formula.to_latex(), "stored": json.loads(result.formula.to_json())}
    if options.explain:
        entry["explanation"] = result.explain()
    return entry


def _json(value: dict[str, Any]) -> str:
    return json.dumps(value, ensure_ascii=False)
