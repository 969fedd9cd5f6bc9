"""`idme estimate`: an effect with an interval, from data files."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from idme_asp.cli.options import add_problem_arguments, add_search_arguments, one_each, problem_arguments
from idme_asp.data.labels import number
from idme_asp.errors import InputError
from idme_asp.estimation.api import estimator_for, source_key
from idme_asp.estimation.report import csv_text
from idme_asp.estimation.results import Comparison, Estimate, Settings

ESTIMATED, NO_ESTIMATE = 0, 1
PLOT_FORMATS = (".png", ".svg", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_arguments(parser)
    add = parser.add_argument_group("the data").add_argument
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add(
        "--table",
        nargs=2,
        metavar=("SOURCE", "FILE"),
        **repeated,
        help="a CSV or Parquet file of rows, counts or probabilities; or sensitivity=S,specificity=T",
    )
    add(
        "--where",
        nargs=2,
        metavar=("SOURCE", "FILTER"),
        **repeated,
        help="use only the rows of the source's file that match, such as 'validated = 1 and age < 24'",
    )
    add_search_arguments(parser)
    add = parser.add_argument_group("the estimate").add_argument
    add("--all", action="store_true", help="estimate every formula, side by side")
    add("--limit", type=int, metavar="N", help="compare at most N formulas (implies --all; default: 10)")
    add("--reference", metavar="NAME=LABEL", **repeated, help="the state that the others are compared with")
    add("--resamples", type=int, default=1000, metavar="N", help="default: 1000")
    add("--seed", type=int, default=0, help="default: 0")
    add("--level", type=float, default=0.95, help="of the intervals (default: 0.95)")
    add("--format", choices=["text", "csv", "json"], default="text", help="default: text")
    add("--plot", type=Path, metavar="FILE", help=f"also save a forest plot, as {', '.join(PLOT_FORMATS)}")


def run(options: argparse.Namespace) -> int:
    if options.plot and options.plot.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"--plot {options.plot}: the name must end in one of {', '.join(PLOT_FORMATS)}")
    keys = problem_arguments(options)
    keys["tables"] = _tables(keys.get("tables", {}), options)
    settings = Settings(options.resamples, options.seed, options.level)
    reference = one_each("--reference", (_pair("--reference", text) for text in options.reference))
    estimator = estimator_for(keys, options.rules, options.time_limit, settings, reference)
    compares = options.all or options.limit is not None
    found = estimator.all(10 if options.limit is None else options.limit) if compares else estimator.one()
    if options.format == "json":
        print(json.dumps(found.to_dict(), ensure_ascii=False))
    elif options.format == "csv":
        print(csv_text(found))
        _warn(found)
    else:
        print(found)
    if options.plot and found.records():
        found.plot().savefig(options.plot)
    return ESTIMATED if found.reliable else NO_ESTIMATE


def _tables(tables: dict[str, Any], options: argparse.Namespace) -> dict[str, Any]:
    """The problem file's tables, with the options laid over them."""
    spelled = {source_key(source): source for source in tables}
    for flag, given in (("--table", options.table), ("--where", options.where)):
        if len({source_key(source) for source, _ in given}) < len(given):
            raise InputError(f"{flag} is given twice for one source; give it once")
    for source, text in options.table:
        source = spelled.setdefault(source_key(source), source)
        where = {key: value for key, value in tables.get(source, {}).items() if key == "where"}
        is_accuracy = text.startswith(("sensitivity=", "specificity=", "positive="))
        if not is_accuracy and "=" in text and not Path(text).expanduser().exists():
            raise InputError(
                f"--table {source}: there is no file {text!r}; give error rates as "
                "sensitivity=S,specificity=T, and other published probabilities as a file with "
                "a column for each variable and one called probability"
            )
        tables[source] = _accuracy(text) if is_accuracy else {"data": text} | where
    for source, text in options.where:
        if source_key(source) not in spelled:
            raise InputError(f"--where {source}: this source has no table; give it one with --table")
        tables[spelled[source_key(source)]]["where"] = text
    if not tables:
        raise InputError("there are no data; give each source a file, as in --table 'P(x,y)' study.csv")
    return tables


def _accuracy(text: str) -> dict[str, object]:
    pairs = one_each("--table", (_pair("--table", item) for item in text.split(","))).items()
    return {
        key: value if key == "positive" or number(value) is None else number(value) for key, value in pairs
    }


def _pair(flag: str, text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"{flag}: expected NAME=VALUE but found {text!r}")
    return name.strip(), value.strip()


def _warn(found: Estimate | Comparison) -> None:
    """CSV has no place for what stands against its numbers."""
    if isinstance(found, Comparison) and found.disagreement and found.disagreement.flagged:
        print(
            "idme: the formulas disagree beyond sampling error: evidence against the graph", file=sys.stderr
        )
    estimates = found.estimates if isinstance(found, Comparison) else [found]
    for estimate in estimates:
        if not estimate.result.formula:
            print(f"idme: {estimate.result}", file=sys.stderr)
    for line in dict.fromkeys(line for estimate in estimates for line in (*estimate.causes, *estimate.notes)):
        print(f"idme: {line}", file=sys.stderr)
