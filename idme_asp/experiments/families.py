"""Seeded families of problems, by name."""

from collections.abc import Callable, Iterator
from itertools import islice
from random import Random
from typing import NamedTuple

from idme_asp.errors import InputError
from idme_asp.experiments import large, small
from idme_asp.experiments.counterfactuals import counterfactuals
from idme_asp.experiments.draft import Draft, ProblemDict
from idme_asp.experiments.exhaustive import every_problem
from idme_asp.problem.names import nearest_hint

DEFAULT_COUNT = 100


class Family(NamedTuple):
    draw: Callable[[Random, int], Draft] | None  # None for the family that lists rather than draws
    sizes: range
    usual_size: int
    summary: str


FAMILIES = {
    "sources": Family(small.random_sources, range(3, 13), 5, "random sources on the border of do-calculus"),
    "hidden": Family(small.hidden_causes, range(3, 13), 5, "hidden causes with proxies"),
    "mixed": Family(small.mixed, range(2, 13), 5, "any query, mixed states, pins and missing data"),
    "counterfactuals": Family(
        counterfactuals, range(2, 13), 5, "effects on the treated, mediation, any worlds"
    ),
    "classic": Family(large.classic, range(2, 3001), 30, "one observational study of every variable"),
    "studies": Family(large.studies, range(2, 3001), 30, "experiments that each measure some variables"),
    "pieces": Family(large.pieces, range(2, 3001), 30, "such experiments, reported as conditionals"),
    "proxied": Family(large.proxied, range(6, 3001), 30, "periods with a hidden confounder and two proxies"),
    "selected": Family(large.selected, range(4, 3001), 30, "selection on the treatment, with a census"),
    "every": Family(None, range(2, 6), 3, "every problem up to this size, up to isomorphism"),
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(f"unknown family {name!r}; {nearest_hint(name, FAMILIES)}")
    return FAMILIES[name]


def generate(
    family: str, size: int | None = None, count: int | None = None, seed: int = 0, most_sources: int = 1
) -> Iterator[ProblemDict]:
    """Lazily give problems with `size` variables, as the lines of a batch hold them.

    `count` is 100 by default, and a longer run starts with the problems of a shorter one. The family
    "every" gives all its problems by default, with up to `most_sources` sources each.
    """
    draw, sizes, usual_size, _ = family_named(family)
    size = usual_size if size is None else size
    if size not in sizes:
        raise InputError(f"the family {family!r} has sizes from {sizes[0]} to {sizes[-1]}, not {size}")
    if (count is not None and count < 1) or most_sources < 1:
        raise InputError("the numbers of problems and of sources must be at least 1")
    sketches: Iterator[Draft]
    if draw is None:
        prefix, sketches = f"{family}-n{size}", islice(every_problem(size, most_sources), count)
    else:
        prefix = f"{family}-n{size}-s{seed}"
        sketches = (draw(Random(f"{prefix}-{number}"), size) for number in range(count or DEFAULT_COUNT))
    return ({"id": f"{prefix}-{number}"} | draft.as_dict() for number, draft in enumerate(sketches))
