"""A derivation: steps, each of which gives a term from the terms of its premises."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from idme_asp.problem.distribution import Pins
from idme_asp.problem.term import Term


@dataclass(slots=True, eq=False, repr=False)
class Step:
    """What a rule of the core returns. Each rule's docstring gives the order of its premises and sides.

    Sets of variables are bit masks.
    """

    rule: str
    term: Term
    pins: Pins  # the term is known only at these values of its free variables
    premises: tuple["Step", ...]
    arguments: tuple[Any, ...]  # what else the rule was given
    size: int  # probability terms in the formula, were nothing shared
    inverses: int = 0
    assumptions: int = 0  # how many of the inverses need a condition
    unknowns: int = 0  # how often it uses a table that is yet to be solved for; 0 in any finished derivation
    at: tuple[Pins, ...] = ()  # the pins at which each premise is used, if there are any
    link: int = 0  # summed out between the sides of a split
    rows: int = 0
    columns: int = 0
    sides: tuple[Term, ...] = ()  # terms that the proof mentions but that need not be known
    matrix: Term | None = None  # the term that needs the link's rank
    nullity: int = 0  # of a linear system in almost every model

    @property
    def cost(self) -> tuple[int, int, int]:
        return self.assumptions, self.inverses, self.size


def following(
    rule: str,
    term: Term,
    pins: Pins,
    premises: tuple[Step, ...],
    arguments: tuple[Any, ...],
    at: tuple[Pins, ...] = (),
    link: int = 0,
    sides: tuple[Term, ...] = (),
) -> Step:
    """A step that costs what its premises cost together."""
    size = inverses = assumptions = unknowns = 0
    for premise in premises:
        size += premise.size
        inverses += premise.inverses
        assumptions += premise.assumptions
        unknowns += premise.unknowns
    return Step(
        rule, term, pins, premises, arguments, size, inverses, assumptions, unknowns, at, link, 0, 0, sides
    )


def in_order(
    last: Step, needed: Callable[[Step], tuple[Step, ...]] = lambda step: step.premises
) -> Iterator[Step]:
    """Each step of a derivation once, after the premises that it needs."""
    seen = {last}
    stack = [(last, iter(needed(last)))]
    while stack:
        for premise in stack[-1][1]:
            if premise not in seen:
                seen.add(premise)
                stack.append((premise, iter(needed(premise))))
                break
        else:
            yield stack.pop()[0]
