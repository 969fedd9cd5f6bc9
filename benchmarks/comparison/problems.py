"""The problems of a run: a seeded sample of a case file, or of idme's own families."""

from collections import defaultdict
from functools import cache
from random import Random

from idme_asp import generate
from idme_asp.batch.lines import read_lines
from idme_asp.problem.readers.formats import read_graph

FIGURE_1C = {
    "id": "fig-1c",
    "graph": "u -> x; u -> y; x -> y; u -> w; u -> z; z -> x; w -> y",
    "data": ["P(x,y,z,w)"],
    "query": "P(y|do(x))",
}
WARM_UP_SEED = -1


@cache
def warm_up(classic_only):
    """Solved untimed before each series, to load modules and to compile R's functions."""
    families = {"classic": 5} if classic_only else {"classic": 5, "sources": 4, "hidden": 4, "proxied": 6}
    return [case for family, size in families.items() for case in generate(family, size, 12, WARM_UP_SEED)]


def generated(families, counts, seed):
    """Series of problems, keyed by family and size. `counts` maps each size to its number of problems."""
    return {
        (family, size): list(generate(family, size, count, seed))
        for family in families
        for size, count in counts.items()
    }


def sampled(path, counts, seed):
    """The same from a file, whose ids start with the family. Without `counts`, every problem."""
    series = defaultdict(list)
    for line in read_lines(path):
        case = line.keys()
        case["id"] = str(line.id_in(case))
        family, hyphen, _ = case["id"].partition("-")
        size = len(read_graph(case["graph"]).graph().names)
        series[family if hyphen else path.name.partition(".")[0], size].append(case)
    for cases in series.values():
        Random(seed).shuffle(cases)  # so a longer sample starts with a shorter one
    return {
        (family, size): cases[: counts[size]] if counts else cases
        for (family, size), cases in sorted(series.items())
        if not counts or size in counts
    }
