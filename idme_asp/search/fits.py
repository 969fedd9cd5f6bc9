"""An index that finds the known terms which fit a given one, without trying each.

P(m|C) and P(v|m,C) fit when neither changes in the context of the other. That holds when four pairs of sets
are disjoint, so each term packs its four sets for either role into one int, its signature. For each bit of a
signature the index keeps, again as one int, the terms that have it.
"""

from collections import defaultdict

from idme_asp.problem.bits import members
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term
from idme_asp.rules.step import Step


class Fits:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.steps: list[Step] = []
        self._as_left: dict[int, int] = defaultdict(int)
        self._as_right: dict[int, int] = defaultdict(int)
        self._with_outcome: dict[int, int] = defaultdict(int)
        self._with_given: dict[int, int] = defaultdict(int)

    def _sets(self, term: Term) -> tuple[int, int, int]:
        """The term's variables; its other free ones; and those that would change it if they were not fixed."""
        graph, (outcomes, conditions, summed) = self.graph, term
        variables = outcomes | conditions | summed
        given = (conditions | graph.parents[variables]) & ~(summed | outcomes)
        return variables, given, (graph.siblings[variables] | graph.children[summed | outcomes]) & ~variables

    def _signature(self, first: int, second: int, third: int, fourth: int) -> list[int]:
        width = len(self.graph.names)
        return members(((fourth << width | third) << width | second) << width | first)

    def add(self, step: Step) -> list[tuple[Step, Step]]:
        """Takes in a single-outcome term, and returns its pairs (P(m|C), P(v|m,C)) with the earlier ones."""
        outcome, conditions, summed = step.term
        variables, given, boundary = self._sets(step.term)
        upstream = self.graph.parents.reach(conditions, summed | outcome)
        as_left, as_right, steps = self._as_left, self._as_right, self.steps
        own, number = 1 << len(steps), outcome.bit_length() - 1
        rights = unfit_lefts = unfit_rights = 0
        for link in members(given):
            rights |= self._with_outcome[link]
            self._with_given[link] |= own
        for bit in self._signature(summed, given | outcome, variables, boundary):
            unfit_lefts |= as_left[bit]
            as_right[bit] |= own
        for bit in self._signature(given, summed | outcome, boundary, upstream):
            unfit_rights |= as_right[bit]
            as_left[bit] |= own
        self._with_outcome[number] |= own
        steps.append(step)
        pairs = [(step, steps[left]) for left in members(self._with_given[number] & ~unfit_lefts)]
        return pairs + [(steps[right], step) for right in members(rights & ~unfit_rights)]

    def extensions(self, term: Term, since: int) -> list[Step]:
        """The terms P(v|O,C), from number `since` on, that fit P(O|C) and depend on O."""
        variables, given, boundary = self._sets(term)
        found = 0
        for link in members(term.outcomes):
            found |= self._with_given[link]
        for bit in self._signature(term.summed, given | term.outcomes, variables, boundary):
            found &= ~self._as_left[bit]
        return [self.steps[since + number] for number in members(found >> since)]

    def weights(self, term: Term) -> list[Step]:
        """The terms P(m|C) that fit P(O|m,C)."""
        _, given, boundary = self._sets(term)
        inner = term.summed | term.outcomes
        upstream = self.graph.parents.reach(term.conditions, inner)
        return self._with_outcomes(given, -1, self._signature(given, inner, boundary, upstream))

    def _with_outcomes(self, outcomes: int, among: int, signature: list[int]) -> list[Step]:
        found = 0
        for link in members(outcomes):
            found |= self._with_outcome[link]
        for bit in signature:
            found &= ~self._as_right[bit]
        return [self.steps[number] for number in members(found & among)]

    def relating(self, first: int, second: int) -> list[Step]:
        """The terms of either variable that depend on the other."""
        a, b = first.bit_length() - 1, second.bit_length() - 1
        found = self._with_outcome[a] & self._with_given[b] | self._with_outcome[b] & self._with_given[a]
        return [self.steps[number] for number in members(found)]

    def reversals(self, term: Term) -> list[Step]:
        """The terms P(m|v,C) that fit P(v|m,C)."""
        variables, given, boundary = self._sets(term)
        signature = self._signature(given | term.outcomes, term.summed, boundary, variables)
        return self._with_outcomes(given, self._with_given[term.outcomes.bit_length() - 1], signature)
