"""Whether two formulas agree on arbitrary tables, also on those that no model of the graph gives."""

import math
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Hashable

from idme_asp.expression.tree import (
    Expression,
    Indicator,
    Probability,
    Product,
    Quotient,
    Rates,
    Renamed,
    Solution,
    Solve,
    walk,
)
from idme_asp.listing.arbitrary import ArbitraryTables
from idme_asp.models.states import state_labels
from idme_asp.problem.problem import Problem
from idme_asp.result import Result

# A formula is compared by value if the variables that it names have at most this many joint states.
MOST_CELLS = 2**16
TOLERANCE = 1e-9


class Distinct:
    """The formulas seen so far."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.labels = state_labels(problem)
        self._forms = NormalForms()
        self._seen: set[Hashable] = set()
        self._values: list[tuple[float, int]] = []  # sorted; each with its place among the expressions
        self._expressions: list[Expression] = []
        self._tables: dict[frozenset[str] | None, ArbitraryTables] = {}

    def add(self, result: Result) -> bool:
        """Says whether the formula is new."""
        assert result.formula
        expression = result.formula.expression
        if (form := self._forms.of(expression)) in self._seen:
            return False
        self._seen.add(form)
        if not self._is_small(expression) or not math.isfinite(value := self._value(expression, None)):
            return True
        margin = TOLERANCE * max(1, abs(value))
        start, stop = (bisect_left(self._values, (value + gap, 0)) for gap in (-margin, margin))
        if any(self._agree(expression, self._expressions[place]) for _, place in self._values[start:stop]):
            return False
        insort(self._values, (value, len(self._expressions)))
        self._expressions.append(expression)
        return True

    def _is_small(self, expression: Expression) -> bool:
        names: set[str] = set()
        for node in walk(expression):
            if isinstance(node, Rates | Solution):
                return False  # these have no value on tables that no model gives
            if isinstance(node, Renamed | Indicator):
                return False  # these have axes that are no variables
            names |= node.free
        return math.prod(len(self.labels[name]) for name in names) <= MOST_CELLS

    def _agree(self, first: Expression, second: Expression) -> bool:
        """On fresh tables. Square matrices hide differences, so undeclared rows and columns grow in turn."""
        solves = [node for root in (first, second) for node in walk(root) if isinstance(node, Solve)]
        trials = {
            frozenset(name for node in solves for name in getattr(node, side)).difference(self.problem.states)
            for side in ("rows", "columns")
        }
        return all(
            math.isclose(self._value(first, enlarged), self._value(second, enlarged), rel_tol=TOLERANCE)
            for enlarged in trials
        )

    def _value(self, expression: Expression, enlarged: frozenset[str] | None) -> float:
        if enlarged not in self._tables:
            labels = self.labels | {name: (*self.labels[name], "") for name in enlarged or ()}
            self._tables[enlarged] = ArbitraryTables(labels, seed=int(enlarged is None))
        return self._tables[enlarged].summary(expression)


class NormalForms:
    """A form ignores the order of names and factors, and how the chain rule splits a source's terms."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}

    def of(self, root: Expression) -> Hashable:
        powers: dict[Expression, Counter[int]] = {}

        def frozen(value: object) -> Hashable:
            if isinstance(value, Expression):
                return frozenset(item for item in powers[value].items() if item[1])
            if not isinstance(value, tuple):
                return value
            return frozenset(value if value and isinstance(value[0], str) else map(frozen, value))

        for node in walk(root):
            own = powers[node] = Counter()
            if isinstance(node, Probability):
                for names, power in ((node.outcomes + node.conditions, 1), (node.conditions, -1)):
                    pins = frozenset(pin for pin in node.pins if pin[0] in names + node.interventions)
                    own[self._number((node.source, frozenset(names), pins))] += power if names else 0
            elif isinstance(node, Product):
                for factor in node.factors:
                    own.update(powers[factor])
            elif isinstance(node, Quotient):
                own.update(powers[node.numerator])
                own.subtract(powers[node.denominator])
            else:
                # A link is an assumption, and no part of the value.
                arguments = node.arguments[:-1] if isinstance(node, Solve) else node.arguments
                own[self._number((type(node), *map(frozen, arguments)))] = 1
        return frozen(root)

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))
