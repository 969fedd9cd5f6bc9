"""A linear bound as a formula in the cells of the sources, read from its dual solution."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from idme_asp.bounding.equations.system import ONE
from idme_asp.bounding.solving.ends import Direction, End
from idme_asp.bounding.solving.linear import Minimum
from idme_asp.bounding.solving.relaxation import Relaxation
from idme_asp.problem.distribution import Distribution

DIGITS = 9
Sum = dict[
    Distribution, dict[tuple[int, ...], float]
]  # the factor of each cell, by its states along the axes


class BoundFormula(NamedTuple):
    text: str
    terms: int
    is_general: bool  # whether it holds on any data; if not, its numbers stand for probabilities in these
    definitions: tuple[str, ...] = ()  # of the distributions in it that are no sources


class Writer:
    def __init__(self, relaxation: Relaxation, labels: Mapping[str, Sequence[str]]) -> None:
        self.relaxation, self.system, self.labels = relaxation, relaxation.system, labels

    def formula(self, direction: Direction, end: End, sign: int) -> BoundFormula | None:
        """For `sign` times the least value of the direction, if the relaxation's dual solution gives that."""
        system, relaxation = self.system, self.relaxation
        if len(end.terms) != 1 or abs(end.value - end.anchor) > 1e-5:
            return None
        optimum, below = end.terms[0].optimum, {int(system.targets[cell, 1]) for cell, _ in direction}
        if optimum.programme is not relaxation.programme:
            return None
        used = system.targets[[cell for cell, _ in direction]].ravel().tolist()
        if not system.polynomials.has_unknowns[list(below)].any():
            return self._linear(optimum.solution._replace(bound=end.value), sign, used)
        if len(below) > 1 or not relaxation.is_fixed(divisor := below.pop()):
            return None
        coefficients = np.zeros(system.polynomials.count)
        for cell, factor in direction:
            coefficients[system.targets[cell, 0]] += factor
        first = self._linear(relaxation.programme.least(coefficients), sign, used)
        second = self._linear(relaxation.extreme(divisor, 1).solution, 1, used)
        if not first or not second:
            return None
        text = " / ".join(f"({each.text})" if " " in each.text else each.text for each in (first, second))
        definitions = tuple(dict.fromkeys(first.definitions + second.definitions))
        return BoundFormula(
            text, first.terms + second.terms, first.is_general and second.is_general, definitions
        )

    def _linear(self, solution: Minimum, sign: int, polynomials: list[int]) -> BoundFormula | None:
        system, programme = self.system, self.relaxation.programme
        if solution.duals is None or solution.probabilities is None:
            return None
        values, constant = programme.values(solution.probabilities), sign * solution.bound
        terms: Sum = {}
        definitions, is_general = {}, not system.has_numbers[polynomials].any()
        for equation in np.flatnonzero(np.abs(solution.duals) > 10**-DIGITS).tolist():
            below = system.denominators[equation]
            if not self.relaxation.is_fixed(below):
                return None
            is_general &= bool(
                below == ONE
                and system.cells[equation]
                and not system.has_numbers[system.numerators[equation]]
            )
            if cell := system.cells[equation]:
                factor = sign * solution.duals[equation] * values[below]
                constant -= factor * programme.shares[equation]
                own, states = terms.setdefault(cell.distribution, {}), tuple(cell.states.values())
                own[states] = own.get(states, 0.0) + factor
                if cell.definition:
                    definitions[cell.distribution] = cell.definition
        constant += sum(self._level(distribution, own) for distribution, own in terms.items())
        named = [(factor, name) for each in terms.items() for name, factor in self._named(*each)]
        named = sorted([(constant, ""), *named], key=lambda term: term[0] < 0)
        return BoundFormula(_text(named), len(named) - 1, is_general, tuple(map(str, definitions.values())))

    def _level(self, distribution: Distribution, factors: dict[tuple[int, ...], float]) -> float:
        """The cells of a stratum add up to 1. So their commonest factor moves into the constant, returned."""
        count = len(distribution.outcomes)
        if distribution.axes[:count] != distribution.outcomes:
            return 0.0
        outcomes, moved = list(product(*(range(len(self.labels[n])) for n in distribution.outcomes))), 0.0
        for stratum in dict.fromkeys(states[count:] for states in factors):
            own = [factors.get(states + stratum, 0.0) for states in outcomes]
            tally = Counter(round(factor, DIGITS) for factor in own)
            if commonest := max(tally, key=lambda factor: (tally[factor], -abs(factor))):
                factors.update(
                    {states + stratum: f - commonest for states, f in zip(outcomes, own, strict=True)}
                )
                moved += commonest
        return moved

    def _named(
        self, distribution: Distribution, factors: Mapping[tuple[int, ...], float]
    ) -> list[tuple[str, float]]:
        """Cells that have one factor at all states of an outcome are written as their sum."""
        cells: dict[tuple[int | None, ...], float] = {
            states: round(factor, DIGITS)
            for states, factor in sorted(factors.items())
            if round(factor, DIGITS)
        }
        axes = distribution.axes
        for place in reversed([place for place, name in enumerate(axes) if name in distribution.outcomes]):
            keys = {states: (*states[:place], None, *states[place + 1 :]) for states in cells}
            tally = Counter((keys[states], factor) for states, factor in cells.items())
            size = len(self.labels[axes[place]])
            cells = {keys[s] if tally[keys[s], factor] == size else s: factor for s, factor in cells.items()}
        named = []
        for states, factor in cells.items():
            pins = {name: int(state) for name, state in distribution.pins} | dict(
                zip(axes, states, strict=True)
            )
            labelled = tuple((name, self.labels[name][at]) for name, at in pins.items() if at is not None)
            outcomes = tuple(name for name in distribution.outcomes if pins[name] is not None)
            named.append((str(distribution._replace(outcomes=outcomes, pins=labelled)), factor))
        return named


def _text(terms: Sequence[tuple[float, str]]) -> str:
    pieces = []
    for factor, name in terms:
        if round(factor, DIGITS - 2):
            number = "" if name and math.isclose(abs(factor), 1) else f"{abs(factor):.6g}"
            pieces.append(f"{'-' if factor < 0 else '+'} {' '.join(filter(None, (number, name)))}")
    text = " ".join(pieces) or "+ 0"
    return text[2:] if text[0] == "+" else f"-{text[2:]}"
