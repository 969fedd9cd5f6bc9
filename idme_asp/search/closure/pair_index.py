"""An index that finds the known terms which fit a given one, without trying each.

P(m|C) and P(v|m,C) fit when neither changes in the context of the other. That holds when four sets of the
first, its signature as a right side, miss four sets of the second, its signature as a left side. For each set
and variable the index keeps, as one int, the terms that have the variable in that set.
"""

from idme_asp.kernel.step import Step
from idme_asp.problem.bits import members, members_among
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term

Signature = tuple[int, int, int, int]


class PairIndex:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.steps: list[Step] = []
        count = len(graph.names)
        self._as_left = [[0] * count for _ in range(4)]
        self._as_right = [[0] * count for _ in range(4)]
        self._indices = list(zip(range(4), self._as_right, self._as_left, strict=True))
        self._members = members_among(count)
        self._as_right_side: dict[Term, Signature] = {}
        self._with_outcome = [0] * count
        self._with_given = self._as_left[0]

    def _signatures(self, term: Term) -> tuple[Signature, Signature]:
        """As a right side and as a left side."""
        graph, (outcomes, conditions, summed) = self.graph, term
        inner = outcomes | summed
        variables = inner | conditions
        parents, children, siblings = graph.unions
        given = (conditions | parents[variables]) & ~inner
        outside, upstream = (siblings[variables] | children[inner]) & ~variables, conditions
        while higher := parents[upstream] & inner & ~upstream:
            upstream |= higher
        return (summed, given | outcomes, variables, outside), (given, inner, outside, upstream)

    def add(self, step: Step) -> list[tuple[Step, Step]]:
        """Takes in a single-outcome term, and returns its pairs (P(m|C), P(v|m,C)) with the earlier ones."""
        as_right, as_left = self._signatures(step.term)
        self._as_right_side[step.term] = as_right
        steps, with_outcome, members_of = self.steps, self._with_outcome, self._members
        own, outcome = 1 << len(steps), step.term[0].bit_length() - 1
        rights = unfit_lefts = unfit_rights = 0
        for link in members_of(as_left[0]):
            rights |= with_outcome[link]
        for place, right_index, left_index in self._indices:
            for variable in members_of(as_right[place]):
                unfit_lefts |= left_index[variable]
                right_index[variable] |= own
            for variable in members_of(as_left[place]):
                unfit_rights |= right_index[variable]
                left_index[variable] |= own
        with_outcome[outcome] |= own
        steps.append(step)
        pairs = [(step, steps[left]) for left in members(self._with_given[outcome] & ~unfit_lefts)]
        return pairs + [(steps[right], step) for right in members(rights & ~unfit_rights)]

    def extensions(self, term: Term, since: int = 0) -> list[Step]:
        """The terms P(v|O,C), from number `since` on, that fit P(O|C) and depend on O."""
        candidates = _union(self._with_given, term.outcomes) >> since << since
        return self._missing(candidates, self._as_left, self._signatures(term)[0])

    def weights(self, term: Term) -> list[Step]:
        """The terms P(m|C) that fit P(O|m,C)."""
        as_left = self._signatures(term)[1]
        return self._missing(_union(self._with_outcome, as_left[0]), self._as_right, as_left)

    def reversals(self, term: Term) -> list[Step]:
        """The terms P(m|v,C) that fit P(v|m,C), which is in the index."""
        summed, free, variables, outside = self._as_right_side[term]
        candidates = _union(self._with_outcome, free) & self._with_given[term.outcomes.bit_length() - 1]
        return self._missing(candidates, self._as_right, (free, summed, outside, variables))

    def relating(self, first: int, second: int, kept: int, summed: int) -> list[Step]:
        """The terms of either variable that depend on the other, keep these variables and sum out those."""
        a, b = first.bit_length() - 1, second.bit_length() - 1
        found = self._with_outcome[a] & self._with_given[b] | self._with_outcome[b] & self._with_given[a]
        for having, variables in ((self._as_right[0], summed), (self._as_right[2], kept)):
            for variable in members(variables):
                found &= having[variable]
        return [self.steps[number] for number in members(found & ~_union(self._as_right[0], kept))]

    def _missing(self, candidates: int, index: list[list[int]], signature: Signature) -> list[Step]:
        unfit, members_of = 0, self._members
        for having, variables in zip(index, signature, strict=False) if candidates else ():
            for variable in members_of(variables):
                unfit |= having[variable]
        return [self.steps[number] for number in members(candidates & ~unfit)]


def _union(having: list[int], variables: int) -> int:
    terms = 0
    for variable in members(variables):
        terms |= having[variable]
    return terms
