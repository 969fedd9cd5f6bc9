"""Sets that clingo chooses one after another, while Python tells it which were no good."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import clingo

from idme_asp.problem.bits import members, singletons
from idme_asp.search.budget import Budget
from idme_asp.search.solver import Answer, Solver, atom, numbers


def next_answer(
    solver: Solver, assume: Sequence[tuple[clingo.Symbol, bool]] = (), *, optimal: bool = False
) -> Answer | None:
    """None only if there is none: a call that meets its bound on work is repeated."""
    while True:
        solver.was_cut = False
        answers = solver.answers(0 if optimal else 1, assume)
        if not solver.was_cut:
            return answers[-1] if answers else None


def mask_in(answer: Answer, predicate: str) -> int:
    return sum(1 << number for number in numbers(answer, predicate))


class Choices:
    """The sets chosen/1 of a program, as masks."""

    def __init__(self, encodings: Iterable[str], facts: str, budget: Budget, *options: str) -> None:
        self.solver = Solver(encodings, facts, budget, *options)
        found = self.solver.control.symbolic_atoms.by_signature("chosen", 1)
        self._atoms = {each.symbol.arguments[0].number: each.symbol for each in found}
        self.everything = sum(1 << number for number in self._atoms)

    def demand(self, one_of: int = 0, or_not_all_of: int = 0) -> None:
        literals = [(self._atoms[number], True) for number in members(one_of)]
        self.solver.require_one(literals + [(self._atoms[n], False) for n in members(or_not_all_of)])

    def of_size(self, size: int) -> Iterator[int]:
        """Each set of this size, under size.lp."""
        most = len(self._atoms)
        assume = [
            (atom("size_from", count), count == size) for count in (size, size + 1) if 0 < count <= most
        ]
        return self.each(assume) if size <= most else iter(())

    def each(self, assume: Sequence[tuple[clingo.Symbol, bool]] = ()) -> Iterator[int]:
        """Each set that has not come before. Demands that are made meanwhile are met."""
        while (answer := next_answer(self.solver, assume)) is not None:
            chosen = mask_in(answer, "chosen")
            self.demand(self.everything & ~chosen, chosen)
            yield chosen


def grown(failing: int, others: int, suffices: Callable[[int], object]) -> int:
    """A maximal failing set around a failing one, where supersets of a sufficient set suffice too."""
    blocks = [singletons(others & ~failing)]
    while blocks:
        block = blocks.pop()
        if block and not suffices(failing | sum(block)):
            failing |= sum(block)
        elif len(block) > 1:
            blocks += [block[len(block) // 2 :], block[: len(block) // 2]]
    return failing


def minimal_sets(
    costs: Sequence[int],
    used_of: Callable[[int], int | None],
    budget: Budget,
    clashes: Iterable[tuple[int, int]] = (),
    is_too_dear: Callable[[int], bool] = lambda _: False,
) -> Iterator[int]:
    """The minimal sufficient sets of items, cheapest first. Costs are positive.

    `used_of` gives the items that a sufficient set needed, and None for one that fails. The cheapest set that
    lies in no failing set and holds no earlier answer either suffices, and is then minimal, or is grown.
    """
    facts = [f"cost({item},{cost})." for item, cost in enumerate(costs)]
    facts += [f"clash({item},{other})." for item, other in clashes]
    choices = Choices(["cheapest"], " ".join(facts), budget, "--opt-strategy=usc")
    sufficient: list[int] = []

    def suffices(chosen: int) -> bool:
        if any(not known & ~chosen for known in sufficient):
            return True
        if (used := used_of(chosen)) is not None:
            sufficient.append(used)
        return used is not None

    while (answer := next_answer(choices.solver, optimal=bool(costs))) is not None:
        chosen = mask_in(answer, "chosen")
        if is_too_dear(chosen):
            return
        if suffices(chosen):
            choices.demand(or_not_all_of=chosen)
            yield chosen
        else:
            choices.demand(choices.everything & ~grown(chosen, choices.everything, suffices))
