"""Slips in a graph's names. They are no errors: a name that no distribution has is a hidden variable."""

import re

from idme_asp.problem.distribution import named_in
from idme_asp.problem.problem import Problem

SHORTEST, LONGEST = 3, 100  # shorter names all resemble each other


def spelling_notes(problem: Problem) -> list[str]:
    """One for each hidden variable that confounds nothing, and is spelled almost like a measured one."""
    graph = problem.graph
    named = named_in((*problem.sources, problem.query))
    suspects = [
        name
        for name, bit in graph.bit.items()
        if name not in named and len(name) >= SHORTEST and graph.children[bit].bit_count() < 2
    ]
    alike = {slip: name for name in graph.names if suspects and name in named for slip in _slips(name)}
    return [
        f"no distribution names {name!r}, so it is hidden; did you mean {meant!r}?"
        for name in suspects
        if (meant := next(filter(None, map(alike.get, _slips(name))), None))
    ]


def _slips(name: str) -> list[str]:
    """The name in lower case, whole and less each letter. Digits tell variables apart on purpose."""
    folded = name.casefold()
    letters = (
        re.finditer(r"[^\W\d_]", folded) if SHORTEST <= len(re.sub(r"[\d_]", "", name)) <= LONGEST else ()
    )
    return [folded, *(folded[: letter.start()] + folded[letter.end() :] for letter in letters)]
