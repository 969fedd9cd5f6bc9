"""Save an experiment: its counts, a plot, and a problem file for each miss and fault."""

import csv
from pathlib import Path

from idme_asp.experiments.experiment import CEILING, COLUMNS, Experiment
from idme_asp.experiments.trial import RULE_SETS
from idme_asp.problem.files import problem_from_dict, to_toml

MISS = (
    "The Jacobian test allows a formula, but no rule finds one. Shrunk from {id}; {note}.\n"
    "The query may also have two isolated values, which `idme counterexample` looks for."
)


def save_report(experiment: Experiment, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    columns = ["problems", *COLUMNS, "missed", "undecided", "unfinished", "checked", "unchecked"]
    with (folder / "counts.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["size", *columns])
        writer.writerows(
            [size, *(int(counts[c]) for c in columns)] for size, counts in experiment.counts.items()
        )
    for kind, findings, comment in (
        ("missed", experiment.misses, MISS),
        ("fault", experiment.faults, "{note}"),
    ):
        for found in findings:
            text = to_toml(problem_from_dict(found.problem), comment.format(id=found.id, note=found.note))
            (folder / f"{kind}-{found.id}.toml").write_text(text, encoding="utf-8")
    _plot(experiment, folder / "shares.png")


def _plot(experiment: Experiment, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    sizes, width = list(experiment.counts), 0.8 / len(RULE_SETS)
    places = range(len(sizes))
    for number, name in enumerate(RULE_SETS):
        shares = [100 * experiment.share(size, name) for size in sizes]
        axes.bar([place - 0.4 + number * width for place in places], shares, width, align="edge", label=name)
    ceilings = [100 * experiment.share(size, CEILING) for size in sizes]
    ends = [[place + side for place in places] for side in (-0.45, 0.45)]
    axes.hlines(ceilings, ends[0], ends[1], colors="black", linestyles="dashed", label="Jacobian ceiling")
    axes.set_xticks(places, list(map(str, sizes)))
    axes.set(xlabel="variables", ylabel="problems identified (%)", ylim=(0, 102))
    axes.set_title(f"The family '{experiment.family}'")
    figure.legend(loc="outside lower center", ncols=len(COLUMNS), frameon=False)
    figure.savefig(path, dpi=150)
