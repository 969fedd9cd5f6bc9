"""Every small problem with the query P(y|do(x)), up to a renaming of the other variables."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, permutations, product

from idme_asp.experiments.draft import Draft, names_for, with_roles

Edges = list[tuple[int, int]]
Renaming = Sequence[int]


def every_problem(size: int, most_sources: int) -> Iterator[Draft]:
    """All graphs on 2 to `size` variables, smallest first, each with all sets of up to `most_sources`."""
    for variables in range(2, size + 1):
        names = names_for(variables)
        all_roles = [roles for roles in product(range(4), repeat=variables) if 0 in roles]
        for directed, bidirected, symmetries in _graphs(variables):
            edges = [[(names[a], names[b]) for a, b in kind] for kind in (directed, bidirected)]
            for count in range(1, most_sources + 1):
                for chosen in combinations(all_roles, count):
                    images = (sorted(tuple(roles[i] for i in s) for roles in chosen) for s in symmetries)
                    if list(chosen) == min(images):
                        yield Draft(names, edges[0], edges[1], [with_roles(names, r) for r in chosen])


def _graphs(size: int) -> Iterator[tuple[Edges, Edges, list[Renaming]]]:
    """The least graph of each isomorphism class, with the renamings that leave it as it is."""
    pairs = list(combinations(range(size), 2))
    renamings: list[Renaming] = [(0, 1, *rest) for rest in permutations(range(2, size))]
    for arrows in product((0, 1, -1), repeat=len(pairs)):
        directed = [(a, b) if way > 0 else (b, a) for (a, b), way in zip(pairs, arrows, strict=True) if way]
        try:
            TopologicalSorter({v: [a for a, b in directed if b == v] for v in range(size)}).prepare()
        except CycleError:
            continue
        for arcs in product((False, True), repeat=len(pairs)):
            bidirected = [pair for pair, arc in zip(pairs, arcs, strict=True) if arc]
            images = [
                (
                    sorted((r[a], r[b]) for a, b in directed),
                    sorted(sorted((r[a], r[b])) for a, b in bidirected),
                )
                for r in renamings
            ]
            if images[0] == min(images):
                same = [
                    renaming for renaming, image in zip(renamings, images, strict=True) if image == images[0]
                ]
                yield directed, bidirected, same
