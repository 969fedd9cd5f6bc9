"""The options on contrasts, intervals and output, for every command that gives numbers with intervals."""

import argparse
from pathlib import Path

from idme_asp.cli.options import one_each
from idme_asp.errors import InputError
from idme_asp.inference.settings import Settings

PLOT_FORMATS = (".png", ".svg", ".pdf")


def add_interval_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("intervals and output").add_argument
    add(
        "--reference",
        action="append",
        default=[],
        metavar="NAME=LABEL",
        help="the state that the others are compared with",
    )
    add("--resamples", type=int, default=1000, metavar="N", help="default: 1000")
    add("--seed", type=int, default=0, help="default: 0")
    add("--level", type=float, default=0.95, help="of the intervals (default: 0.95)")
    add("--format", choices=["text", "csv", "json"], default="text", help="default: text")
    add("--plot", type=Path, metavar="FILE", help=f"also save a forest plot, as {', '.join(PLOT_FORMATS)}")


def settings_from(options: argparse.Namespace) -> Settings:
    return Settings(options.resamples, options.seed, options.level).checked()


def reference_from(options: argparse.Namespace) -> dict[str, str]:
    for text in options.reference:
        if "=" not in text:
            raise InputError(f"--reference: expected NAME=VALUE but found {text!r}")
    pairs = (text.partition("=") for text in options.reference)
    return one_each("--reference", ((name.strip(), label.strip()) for name, _, label in pairs))


def check_plot(options: argparse.Namespace) -> None:
    """Before the work, which a wrong name would waste."""
    if options.plot and options.plot.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"--plot {options.plot}: the name must end in one of {', '.join(PLOT_FORMATS)}")
    if options.plot and not options.plot.parent.is_dir():
        raise InputError(f"--plot {options.plot}: there is no folder {options.plot.parent}")
