"""All that do-calculus gives, as the closure of single-outcome terms under arc reversal.

From P(m|C) and P(v|m,C) follow P(v|C) and P(m|v,C). A term with several outcomes is known when a chain of
such terms is. Steps are made here unchecked, for speed; the kernel verifies the final derivation.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from idme_asp.kernel.pins import pinned
from idme_asp.kernel.rules.calculus import bayes, divide, normalise, product, source, within
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step, following
from idme_asp.kernel.views import View
from idme_asp.problem.bits import singletons
from idme_asp.problem.term import Term, canon
from idme_asp.search.budget import Budget
from idme_asp.search.closure.pair_index import PairIndex


class Closure:
    def __init__(self, setting: Setting, budget: Budget, goals: list[Term]) -> None:
        self.setting = setting
        self.graph = setting.graph
        self.graph.list_unions(12)
        self.budget = budget
        self.goals = goals
        self.known: dict[Term, Step] = {}
        self.known_pinned: dict[Term, list[Step]] = defaultdict(list)
        self.index = PairIndex(setting.graph)  # the terms whose consequences have been drawn
        self._queue: list[tuple[int, int, int, Step]] = []
        self._tickets = count()
        self._squares: set[tuple[int, int, int]] = set()
        # Joints with a pinned outcome, which only division opens.
        self._stuck: dict[tuple[Term, object], Step] = {}
        self._chains: dict[Term, list[Term]] = {}
        self._awaited = {link for goal in goals for link in self.chain(goal)}
        self._is_goal_near = False
        self._off_goal = ~goals[0].variables
        self._normalised = 0
        self.learned = 0  # it grows with each new term

    def chain(self, term: Term, first: int = 0) -> list[Term]:
        """Single-outcome terms whose product is the term. The outcomes in `first` lead."""
        if not term[0] & term[0] - 1:
            return [term]
        if first or term not in self._chains:
            given, active, links = term.conditions, term.variables, []
            for variable in singletons(term.outcomes & first) + singletons(term.outcomes & ~first):
                links.append(canon(self.graph, variable, given, active))
                given |= variable
            if first:
                return links
            self._chains[term] = links
        return self._chains[term]

    def learn_source(self, view: View) -> None:
        if whole := source(self.setting, (), view, view.outcomes, 0):
            self.learn(whole, view)

    def learn(self, whole: Step, origin: Step | View | None = None) -> bool:
        """Takes in a term with any number of outcomes. Says whether anything was new."""
        term, origin = whole.term, origin or whole
        fixed = pinned(self.graph, whole.pins) & term.outcomes
        if fixed:
            block = within(self.setting, origin, canon(self.graph, fixed, term.conditions, term.variables))
            for joint in (whole, block):
                if joint and joint.term.outcomes.bit_count() > 1:
                    self._stuck.setdefault((joint.term, joint.pins), joint)
        links = [link for link in self.chain(term, fixed) if link not in self.known]
        self.budget.spend(len(links))
        return sum([self._add(step) for link in links if (step := within(self.setting, origin, link))]) > 0

    def _add(self, step: Step) -> bool:
        term = step.term
        if term in self.known:
            return False
        if step.pins:
            if any(set(step.pins).issuperset(other.pins) for other in self.known_pinned[term]):
                return False
            self.known_pinned[term].append(step)
        else:
            self.known[term] = step
        self.learned += 1
        if term in self._awaited:
            self._is_goal_near = True
        # Small terms with short formulas first, and those within the goal before others.
        variables = term[0] | term[1] | term[2]
        length = step.size if step.size < 6 else 6
        size = variables.bit_count() + 3 * (variables & self._off_goal).bit_count() + 2 * length
        heapq.heappush(self._queue, (step.assumptions, size, next(self._tickets), step))
        return True

    def knows(self, term: Term) -> bool:
        """Whether the term is known without pins."""
        known = self.known
        return term in known or term[0] & term[0] - 1 > 0 and all(map(known.__contains__, self.chain(term)))

    def ways_to(self, term: Term) -> list[Step]:
        """The known steps for a term: one without pins if there is one, else one for each set of pins."""
        if step := self.known.get(term):
            return [step]
        if self.knows(term):
            return [
                following(product, term, (), tuple([self.known[link] for link in self.chain(term)]), (0,))
            ]
        return list(self._pinned_ways(term)) if self.known_pinned else []

    def _pinned_ways(self, term: Term) -> Iterator[Step]:
        """Pins can leave one order of the chain known and another not, so each outcome is tried last."""
        outcomes, conditions, _ = term
        if outcomes.bit_count() == 1:
            yield from self.known_pinned.get(term, ())
            return
        for last in reversed(singletons(outcomes)):
            rest = outcomes & ~last
            if lefts := self.ways_to(canon(self.graph, last, conditions | rest, term.variables)):
                rights = self.ways_to(canon(self.graph, rest, conditions, term.variables))
                yield from filter(
                    None, (product(self.setting, (r, left), 0) for r in rights[:4] for left in lefts)
                )
                if outcomes.bit_count() > 4:
                    return

    def reached(self) -> Step | None:
        self._is_goal_near = False
        allowed = self.setting.goal_pins
        steps = (step for goal in self.goals for step in self.ways_to(goal) if allowed.issuperset(step.pins))
        return next(steps, None)

    def saturate(self, *, normalising: bool = False) -> Step | None:
        """Draws consequences until a goal is known, nothing is new, or the budget is spent.

        A large closure takes long to finish, so `normalise` is also tried each time that it has doubled.
        """
        budget = self.budget
        while True:
            while self._queue and budget.left >= 0:
                if self._is_goal_near and (step := self.reached()):
                    return step
                budget.spend(2 + self._pair(heapq.heappop(self._queue)[3]))
                if normalising and len(self.index.steps) > 2 * self._normalised + 100:
                    for found in filter(None, list(self.normalised())):
                        self._add(found)
            if not sum([self._open(joint) for joint in budget.each(list(self._stuck.values()))]):
                return self.reached()

    @property
    def is_saturated(self) -> bool:
        return not self._queue

    def _pair(self, step: Step) -> int:
        """Reverses the arc of each pair that the term is in, and counts them. This is the innermost loop."""
        graph, known, squares = self.graph, self.known, self._squares
        pairs = self.index.add(step)
        for pair in pairs:
            right, left = pair
            if right.pins or left.pins:
                self._reverse_pinned(right, left)
                continue
            link, right_conditions, right_summed = right.term
            outcome, left_conditions, left_summed = left.term
            both, given = link | outcome, (right_conditions | left_conditions) & ~link
            active = both | given | right_summed | left_summed
            if (square := (both, given, active)) in squares:
                continue
            squares.add(square)
            total = canon(graph, outcome, given, active)
            if total not in known:
                self._add(following(product, total, (), pair, (link,)))
            reverse = canon(graph, link, given | outcome, active)
            if reverse not in known:
                self._add(following(bayes, reverse, (), (right, left, known[total]), (reverse,)))
        return len(pairs)

    def _reverse_pinned(self, right: Step, left: Step) -> None:
        self.budget.spend()
        if joint := product(self.setting, (right, left), 0):
            total = product(self.setting, (right, left), right.term.outcomes)
            if total:
                self._add(total)
                self._open(joint)
            else:
                self._stuck.setdefault((joint.term, joint.pins), joint)

    def _open(self, joint: Step) -> bool:
        """Divides a joint term by each known side."""
        graph, (outcomes, given, _), active = self.graph, joint.term, joint.term.variables
        is_new = False
        for first in dict.fromkeys(part for one in singletons(outcomes) for part in (one, outcomes & ~one)):
            sides = canon(graph, first, given, active), canon(graph, outcomes & ~first, given | first, active)
            for side, other in (sides, sides[::-1]):
                if other not in self.known and self.budget.spend():
                    for divisor in self.ways_to(side):
                        step = divide(self.setting, (joint, divisor), other)
                        is_new |= bool(step and self.learn(step))
        return is_new

    def normalised(self) -> Iterator[Step | None]:
        """What `normalise` gives from the terms that are new since the last call."""
        for step in self.budget.each(self.index.steps[self._normalised :]):
            self._normalised += 1
            outcome, conditions, _ = step.term
            for other in self.index.reversals(step.term):
                link, active = other.term.outcomes, step.term.variables | other.term.variables
                given = (conditions | other.term.conditions) & ~(link | outcome)
                if (link | outcome, given, active) not in self._squares:
                    yield normalise(self.setting, (step, other)) or normalise(self.setting, (other, step))
