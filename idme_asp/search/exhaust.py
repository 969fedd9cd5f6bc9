"""Applies the rules to a closure until the goal is known, always the cheapest rule that adds something."""

from collections.abc import Callable, Iterable
from itertools import chain

from idme_asp.errors import TooLargeError
from idme_asp.kernel.step import Step
from idme_asp.search.closure import Closure
from idme_asp.search.hidden import in_strata, instruments, three_views
from idme_asp.search.inversions import Splits
from idme_asp.search.systems import MOST_VARIABLES, Systems

Move = Callable[[], bool]


class Exhaustion:
    def __init__(self, closure: Closure, variables: int) -> None:
        self.closure = closure
        self.rules = closure.setting.rules
        self.narrow = Splits(closure, 1)
        self.wide = Splits(closure, 3 if variables.bit_count() <= 6 else 2)
        self.most_work = 0.0
        self.was_cut = False
        self.variables = variables
        self._unlabelled = variables & ~closure.setting.mentioned
        self._systems: Systems | None = None

    def unconditional(self, work: float) -> Step | None:
        moves: list[Move] = [self.closure.normalise_pairs] if "normalise" in self.rules else []
        if "intermediary" in self.rules:
            moves += [lambda: self._complete(self.narrow, False), lambda: self._complete(self.wide, False)]
        return self._run(moves + [self._rake] * ("rake" in self.rules), work)

    def conditional(self, work: float, *, wide: bool) -> Step | None:
        moves: list[Move] = [self.closure.normalise_pairs] if "normalise" in self.rules else []
        moves.append(lambda: self._complete(self.narrow, True))
        if wide:
            moves.append(lambda: self._complete(self.wide, True))
            rare = {
                "rake": self._rake,
                "bridge": self._bridge,
                "eigen": self._eigen,
                "instrument": self._instrument,
                "linear": self._linear,
            }
            moves += [move for name, move in rare.items() if name in self.rules]
        return self._run(moves, work)

    def _bridge(self) -> bool:
        return self._learn(self.narrow.bridges(self.most_work))

    def _eigen(self) -> bool:
        """Only one for each hidden variable, since two need not order its states alike."""
        proposals = chain(three_views(self.wide, self._unlabelled), in_strata(self.wide, self._unlabelled))
        found = min(filter(None, proposals), key=lambda step: step.cost, default=None)
        self._unlabelled &= ~found.link if found else -1
        return self._learn([found])

    def _instrument(self) -> bool:
        return self._learn(instruments(self.wide))

    def _rake(self) -> bool:
        self.narrow.refresh(self.most_work)
        return self._learn(self.narrow.rakings())

    def _linear(self) -> bool:
        if self.variables.bit_count() > MOST_VARIABLES:
            return False
        try:
            self._systems = self._systems or Systems(self.closure, self.variables)
        except TooLargeError:
            return False
        return self._learn(self._systems.solutions(self.narrow, self.wide, self.most_work))

    def _run(self, moves: list[Move], work: float) -> Step | None:
        self.most_work = self.closure.work + work
        while not (step := self.closure.saturate(self.most_work)):
            if self.closure.work >= self.most_work or not any(move() for move in moves):
                break
        self.was_cut = self.closure.work >= self.most_work
        return step

    def _complete(self, splits: Splits, conditional: bool) -> bool:
        # Listing splits may not spend all the work, or none would be left to use them.
        splits.refresh((self.closure.work + self.most_work) / 2)
        is_new = "intermediary" in self.rules and self._learn(splits.intermediaries())
        if conditional and not is_new:
            is_new = "proxy" in self.rules and self._learn(splits.proxies(self.most_work))
            is_new |= "invert" in self.rules and self._learn(splits.inversions())
        return is_new

    def _learn(self, steps: Iterable[Step | None]) -> bool:
        found = sorted(filter(None, steps), key=lambda step: step.cost)
        return sum([self.closure.learn(step) for step in found]) > 0
