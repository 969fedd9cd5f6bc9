"""Applies the rules to a closure until the goal is known, always the cheapest move that adds something."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from idme_asp.errors import TooLargeError
from idme_asp.kernel.step import Step
from idme_asp.search.closure.hidden_links import in_strata, instruments, three_views
from idme_asp.search.closure.pinned import from_cases
from idme_asp.search.closure.splits import Splits
from idme_asp.search.closure.systems import Systems
from idme_asp.search.closure.terms import Closure


class Moves:
    """A closure, with the indices that the moves keep beside it."""

    def __init__(self, closure: Closure, variables: int) -> None:
        self.closure = closure
        self.variables = variables
        self._narrow = Splits(closure, 1)
        self._wide = Splits(closure, 3 if variables.bit_count() <= 6 else 2)
        self.unlabelled = variables & ~closure.setting.mentioned

    @property
    def narrow(self) -> Splits:
        return self._narrow.refreshed()

    @property
    def wide(self) -> Splits:
        return self._wide.refreshed()

    @cached_property
    def systems(self) -> Systems | None:
        try:
            return Systems(self.closure, self.variables)
        except TooLargeError:
            return None

    def run(self, moves: Sequence["Move"]) -> Step | None:
        while not (step := self.closure.saturate(normalising=_NORMALISE in moves)):
            if not any(self._learn(move.propose(self)) for move in self.closure.budget.each(moves)):
                break
        return step

    def _learn(self, steps: Iterable[Step | None]) -> bool:
        found = sorted(filter(None, steps), key=lambda step: step.cost)
        return sum([self.closure.learn(step) for step in found]) > 0


class Move(NamedTuple):
    rules: set[str]  # it is made if any of these is switched on
    propose: Callable[[Moves], Iterable[Step | None]]
    stretches: bool = True  # false if its rule takes undeclared variables as binary


def allowed(moves: Sequence[Move], rules: frozenset[str]) -> list[Move]:
    return [move for move in moves if not move.rules.isdisjoint(rules)]


def _eigen(moves: Moves) -> Iterator[Step | None]:
    """Only one for each hidden variable, since two need not order its states alike."""
    if links := moves.unlabelled:
        steps = filter(None, [*three_views(moves.wide, links), *in_strata(moves.wide, links)])
        found = min(steps, key=lambda step: step.cost, default=None)
        moves.unlabelled &= ~found.matrix.link if found and found.matrix else -1
        yield found


def _linear(moves: Moves) -> Iterable[Step | None]:
    # There is a table for each way to make the variables outcomes, conditions or neither.
    if moves.closure.budget.affords(3 ** moves.variables.bit_count() // 2) and moves.systems:
        return moves.systems.solutions(moves.narrow, moves.wide, moves.unlabelled)
    return ()


_NORMALISE = Move({"normalise"}, lambda moves: moves.closure.normalised())
_CASES = Move({"cases"}, lambda moves: from_cases(moves.closure))
_INTERMEDIARY = Move({"intermediary"}, lambda moves: moves.narrow.intermediaries())
_WIDE_INTERMEDIARY = Move({"intermediary"}, lambda moves: moves.wide.intermediaries())
_RAKE = Move({"rake"}, lambda moves: moves.narrow.rakings())
_INVERSES = Move({"invert", "proxy"}, lambda moves: moves.narrow.inverses())

NORMALISING = (_NORMALISE,)
WITHOUT_CONDITIONS = (_NORMALISE, _INTERMEDIARY, _RAKE, _CASES)
WIDE_INTERMEDIARY = (*WITHOUT_CONDITIONS, _WIDE_INTERMEDIARY)
ONE_VARIABLE_LINKS = (_NORMALISE, _INTERMEDIARY, _INVERSES, _CASES)
ALL = (
    *ONE_VARIABLE_LINKS,
    _WIDE_INTERMEDIARY,
    Move({"invert", "proxy"}, lambda moves: moves.wide.inverses()),
    _RAKE,
    Move({"bridge"}, lambda moves: moves.narrow.bridges()),
    Move({"eigen"}, _eigen),
    Move({"instrument"}, lambda moves: instruments(moves.wide), stretches=False),
    Move({"linear"}, _linear, stretches=False),
)
