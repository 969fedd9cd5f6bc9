"""Time idme beside dosearch, y0 and causaleffect on the same problems. See docs/benchmarks.md."""

import argparse
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from comparison import problems, tables
from comparison.plot import save_plot
from comparison.records import Record, faults, load, save
from comparison.tools import COMMAND, IDME, IDME_PLAIN, PEERS, timed, version

from idme_asp import InputError

LARGE = ("studies", "pieces", "proxied", "selected")


class Row(NamedTuple):
    title: str
    tools: tuple[str, ...]
    families: tuple[str, ...]
    counts: dict[int, int]  # variables -> problems
    file_option: str = ""  # the option whose case file replaces the families
    summary: Callable = tables.ratio_table
    time_limit: float = 10


ROWS = {
    "start": Row("The whole `idme identify` process on Fig. 1c", (COMMAND,), (), {5: 11}),
    "classic": Row(
        "One observational study",
        (IDME_PLAIN, IDME, "y0", "causaleffect"),
        ("classic",),
        dict.fromkeys([10, 30, 100, 300], 10),
        "classic",
    ),
    "large": Row(
        "Large graphs", (IDME,), LARGE, dict.fromkeys([14, 30, 100, 300], 8), "large", tables.worst_case
    ),
    "growth": Row(
        "Growth with size",
        (IDME,),
        ("classic", *LARGE),
        dict.fromkeys([300, 1000, 3000], 3),
        summary=tables.growth_table,
        time_limit=60,
    ),
    "timeouts": Row("Many sources, idme alone", (IDME_PLAIN, IDME), ("sources",), {10: 200}, "small"),
    "dosearch": Row(
        "Many sources", (IDME_PLAIN, IDME, "dosearch"), ("sources",), {4: 200, 6: 100, 8: 40, 10: 10}, "small"
    ),
}


def size_and_count(text):
    size, count = map(int, text.split(":"))
    if count < 1:
        raise ValueError
    return size, count


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    add("-o", "--output", type=Path, default=Path("benchmark-results"), metavar="FOLDER")
    add("--sizes", type=size_and_count, nargs="+", metavar="VARIABLES:PROBLEMS", help="default: by row")
    add("--seed", type=int, default=0, help="of the generated problems and of samples from files")
    add("--small", type=Path, metavar="FILE", help="problems for the rows dosearch and timeouts")
    add("--classic", type=Path, metavar="FILE", help="problems for the row classic")
    add("--large", type=Path, metavar="FILE", help="problems for the row large")
    add("--time-limit", type=float, metavar="SECONDS", help="of idme (default: 10, and 60 for growth)")
    add("--peer-limit", type=float, default=120, metavar="SECONDS", help="of each peer (default: 120)")
    add("--without", nargs="+", choices=PEERS, default=[], help="peers to leave out")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"unknown row {min(unknown)!r}; the rows are {', '.join(ROWS)}")
    if any(limit is not None and not limit > 0 for limit in (options.time_limit, options.peer_limit)):
        parser.error("the limits must be positive")
    return options


def series_of(row, options):
    counts = dict(options.sizes or row.counts)
    if not row.families:
        return {("paper", size): [problems.FIGURE_1C] * count for size, count in row.counts.items()}
    path = vars(options).get(row.file_option)
    if not path:
        return problems.generated(row.families, counts, options.seed)
    whole_file = not options.sizes and row.file_option != "small"
    series = problems.sampled(path, {} if whole_file else counts, options.seed)
    if not series:
        raise InputError(f"{path}: no problem has one of the sizes {', '.join(map(str, counts))}")
    return series


def run_row(name, options):
    """Saves the row's raw times after each series, and a note of how they were taken."""
    row, tools = ROWS[name], []
    notes = [f"Python {platform.python_version()}", f"idme {version('idme')}", f"seed {options.seed}"]
    for tool in row.tools:
        if tool in PEERS and (tool in options.without or not version(tool)):
            notes.append(f"{tool} skipped: {'left out' if tool in options.without else 'not installed'}")
            print(notes[-1], file=sys.stderr)
        else:
            tools.append(tool)
            notes += [f"{tool} {version(tool)}"] if tool in PEERS else []
    records = []
    for (family, size), cases in series_of(row, options).items():
        for tool in tools:
            print(f"{name}: {tool}, {len(cases)} of {family} with {size} variables", file=sys.stderr)
            limit = options.peer_limit if tool in PEERS else options.time_limit or row.time_limit
            answers = zip(cases, timed(tool, cases, limit), strict=True)
            records += [Record(family, size, tool, case["id"], *answer, limit) for case, answer in answers]
        save(options.output / f"{name}.csv", records)
        (options.output / f"{name}.txt").write_text("; ".join(notes) + ".")


def report(folder):
    """Covers every row in the folder, so that rows may be run apart. Returns the faults."""
    found = {name: load(path) for name in ROWS if (path := folder / f"{name}.csv").exists()}
    parts = []
    for name, records in found.items():
        parts += [f"### {ROWS[name].title}", (folder / f"{name}.txt").read_text()]
        sections = tables.time_table, ROWS[name].summary, tables.agreement, tables.peak_memory
        parts += [section(records) for section in sections]
    text = "\n\n".join(filter(None, parts)) + "\n"
    (folder / "table.md").write_text(text, encoding="utf-8")
    print(text)
    panels = {ROWS[name].title: rs for name, rs in found.items() if len({r.size for r in rs}) > 1}
    if panels:
        save_plot(folder / "times.png", panels)
    return [fault for records in found.values() for fault in faults(records)]


def main():
    options = parse_options()
    options.output.mkdir(parents=True, exist_ok=True)
    try:
        for name in options.rows or ROWS:
            run_row(name, options)
    except InputError as error:
        sys.exit(f"error: {error}")
    sys.exit(1 if report(options.output) else 0)


if __name__ == "__main__":
    main()
