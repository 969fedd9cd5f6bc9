"""A derivation: steps, each of which gives a term from the terms of its premises."""

from collections.abc import Iterator
from dataclasses import dataclass

from idme_asp.problem.distribution import Pins
from idme_asp.problem.term import Term


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """Only the trusted core makes steps. Sets of variables are bit masks."""

    rule: str
    term: Term
    pins: Pins  # the term is known only at these values of its free variables
    premises: tuple["Step", ...]
    size: int  # probability terms in the formula, were nothing shared
    inverses: int = 0
    assumptions: int = 0  # how many of the inverses need a rank condition
    link: int = 0  # summed out between the two sides of a split
    rows: int = 0
    columns: int = 0
    sides: tuple[Term, ...] = ()  # terms that the proof mentions but that need not be known
    detail: object = None

    @property
    def cost(self) -> tuple[int, int, int]:
        return self.assumptions, self.inverses, self.size


def in_order(last: Step) -> Iterator[Step]:
    """Each step of a derivation once, after its premises."""
    seen = {last}
    stack = [(last, iter(last.premises))]
    while stack:
        for premise in stack[-1][1]:
            if premise not in seen:
                seen.add(premise)
                stack.append((premise, iter(premise.premises)))
                break
        else:
            yield stack.pop()[0]
