"""`idme estimate`: an effect with an interval, from data files."""

import argparse
import json
import sys
from collections.abc import Iterable

from idme_asp.cli.data_options import add_data_arguments, data_arguments
from idme_asp.cli.interval_options import add_interval_arguments, check_plot, reference_from, settings_from
from idme_asp.cli.options import add_search_arguments
from idme_asp.data.opening import open_dataset
from idme_asp.estimation.estimator import Estimator
from idme_asp.estimation.named.queries import GROUPS
from idme_asp.estimation.options import Options, is_watched
from idme_asp.estimation.results import Comparison, Estimate
from idme_asp.inference.text import csv_text
from idme_asp.learning.learners import LEARNERS

ESTIMATED, NO_ESTIMATE = 0, 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = add_estimate_arguments(parser).add_argument
    add("--all", action="store_true", help="estimate every formula, side by side")
    add("--limit", type=int, metavar="N", help="compare at most N formulas (implies --all; default: 10)")


def add_estimate_arguments(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    """Those that `options_from` and `data_arguments` read."""
    add_data_arguments(parser)
    add_search_arguments(parser)
    group = parser.add_argument_group("the estimate")
    add = group.add_argument
    add("--among", choices=GROUPS, help="the effect in those people alone (default: in everyone)")
    add(
        "--avoid",
        action="append",
        default=[],
        metavar="VARIABLE_OR_SOURCE",
        help="use a formula without this variable or source; may be repeated",
    )
    add("--learner", choices=list(LEARNERS), help="what regressions are fitted with (default: stacked)")
    add_interval_arguments(parser)
    return group


def options_from(options: argparse.Namespace) -> Options:
    return Options(
        options.rules,
        options.time_limit,
        options.effort,
        options.avoid,
        options.learner,
        reference_from(options),
        settings_from(options),
        is_watched(),
        options.among,
    )


def run(options: argparse.Namespace) -> int:
    check_plot(options)
    chosen = options_from(options)
    estimator = Estimator(open_dataset(**data_arguments(options)), chosen)
    compares = options.all or options.limit is not None
    found = estimator.all(10 if options.limit is None else options.limit) if compares else estimator.one()
    if options.format == "json":
        print(json.dumps(found.to_dict(), ensure_ascii=False))
    elif options.format == "csv":
        print(csv_text(found.records()))
        _warn(found)
    else:
        print(found)
    best = found.best if isinstance(found, Comparison) else found
    if options.plot and (found.records() or best.bounds and not best.bounds.refuted):
        found.plot().savefig(options.plot)
    return ESTIMATED if found.reliable else NO_ESTIMATE


def _warn(found: Estimate | Comparison) -> None:
    """CSV has no place for what stands against its numbers."""
    lines = []
    if isinstance(found, Comparison) and found.disagreement and found.disagreement.flagged:
        lines.append("the formulas disagree beyond sampling error: evidence against the graph")
    lines += warnings_of(found.estimates if isinstance(found, Comparison) else [found])
    for line in dict.fromkeys(lines):
        print(f"idme: {line}", file=sys.stderr)


def warnings_of(estimates: Iterable[Estimate]) -> list[str]:
    lines = []
    for each in estimates:
        lines += each.result.notes if each.result.formula else [str(each.result)]
        lines += ["there are bounds, which `idme bounds --format csv` gives"] if each.bounds else []
        lines += [*map(str, each.misfits), *each.causes, *each.assumptions, *each.notes]
    return lines
