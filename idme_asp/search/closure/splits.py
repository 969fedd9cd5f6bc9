"""The matrix rules over a closure: list the splits of known terms, and complete them.

A known term and a link among its summed variables, or among its conditions, determine a split. So splits are
listed from what is known, never from all that the graph allows.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product as combinations_of
from typing import NamedTuple

from idme_asp.kernel.rules.matrices import bridge, intermediary, invert, proxy
from idme_asp.kernel.rules.raking import association, rake
from idme_asp.kernel.step import Step
from idme_asp.problem.bits import singletons, subsets
from idme_asp.problem.term import Term, canon, factor_around, free
from idme_asp.search.closure.terms import Closure


class Split(NamedTuple):
    whole: Term
    left: Term
    right: Term
    link: int
    left_only: int  # free in the left side alone
    right_only: int


class Splits:
    """The splits over links of up to `widest` variables. With more than one, wholes have any outcomes too."""

    def __init__(self, closure: Closure, widest: int) -> None:
        self.closure = closure
        self.setting = closure.setting
        self.graph = closure.graph
        self.budget = closure.budget
        self.widest = widest
        self.open: list[Split] = []  # those with a term still unknown
        self.by_left: dict[Term, list[Split]] = defaultdict(list)
        self.by_right: dict[Term, list[Split]] = defaultdict(list)
        self._listed: set[tuple[Term, Term, int]] = set()
        self._settled: set[tuple[Term, Term, int]] = set()  # pairs of sides with no whole, or a known one
        self._inverted: set[tuple[Term, Term, int]] = set()
        self.wholes: dict[Term, int] = {}  # known wholes, and how many terms each was tried against
        self._singles_seen = 0
        self._is_fresh_at = -1

    def refreshed(self) -> "Splits":
        """Takes in what the closure has learned. Half the budget is kept to use the splits."""
        if self._is_fresh_at != self.closure.learned:
            with self.budget.half():
                self._take_in_new_terms()
                self._is_fresh_at = self.closure.learned if self.budget.left >= 0 else -1
            knows = self.closure.knows
            self.open = [split for split in self.open if not (knows(split.left) and knows(split.right))]
            self.budget.spend(len(self.open) // 4)
        return self

    def _take_in_new_terms(self) -> None:
        index, each = self.closure.index, self.budget.each
        for step in each(index.steps[self._singles_seen :]):
            self._singles_seen += 1
            if step.term not in self.wholes:
                self._list_splits(step.term)
        for term in each(wholes := list(self.wholes)) if self.widest > 1 else ():
            for step in index.extensions(term, self.wholes[term]):
                outcomes, active = term.outcomes | step.term.outcomes, term.variables | step.term.variables
                given = (term.conditions | step.term.conditions) & ~outcomes
                if (joint := canon(self.graph, outcomes, given, active)) not in self.wholes:
                    self._list_splits(joint)
                    wholes.append(joint)
            self.wholes[term] = len(index.steps)

    def _list_splits(self, term: Term) -> None:
        self.wholes[term] = 0
        # With the joint distribution of all its variables known, both sides of any split are known too.
        if self.closure.knows(Term(term.variables, 0, 0)):
            return
        graph, (outcomes, conditions, summed), active = self.graph, term, term.variables
        for link in self._links(summed):
            left = canon(graph, outcomes, conditions | link, active)
            self._keep(term, left, canon(graph, link, conditions, active), link)
            if not conditions and self.widest > 1:
                part = factor_around(graph, link, active, summed & ~link)
                if part & outcomes and outcomes & ~part:
                    rest = summed & ~link
                    right = Term(part & ~rest, 0, part & rest)
                    self._keep(term, Term(outcomes & ~part, 0, rest & ~part), right, link)
        for link in self._links(conditions):
            whole = canon(graph, outcomes, conditions & ~link, active)
            if link & ~whole.summed:
                self._keep(whole, term, canon(graph, link, conditions & ~link, active), link)

    def _links(self, among: int) -> Iterable[int]:
        return singletons(among) if self.widest == 1 else filter(None, subsets(among, self.widest))

    def _keep(self, whole: Term, left: Term, right: Term, link: int) -> None:
        self.budget.spend()
        on_left, on_right = free(self.graph, left), free(self.graph, right)
        if not link & ~on_left and (left, right, link) not in self._listed:
            self._listed.add((left, right, link))
            split = Split(whole, left, right, link, on_left & ~on_right, on_right & ~on_left)
            self.open.append(split)
            self.by_left[left].append(split)
            self.by_right[right].append(split)

    def ways(self, *terms: Term) -> Iterator[tuple[Step, ...]]:
        """Each choice of a known step for each of the terms. Every proposal pays here."""
        ways = []
        for term in terms:
            ways.append(self.closure.ways_to(term))
            if not ways[-1]:
                break
        return self.budget.each(combinations_of(*ways))

    def _is_wanted(self, left: Term, right: Term, link: int) -> bool:
        """Whether the two sides have a whole, and it is still unknown."""
        if (left, right, link) in self._settled or not self.budget.spend():
            return False
        whole = self.setting.whole(left, right, link)
        if whole is None or self.closure.knows(whole):
            self._settled.add((left, right, link))
            return False
        return True

    def intermediaries(self) -> Iterator[Step | None]:
        for whole, left, middle, link, _, right_only in self.open:
            if right_only and not self.closure.knows(left) and self.closure.ways_to(middle):
                for last, _, tail, columns, _, _ in self.by_left.get(middle, ()):
                    if not columns & ~right_only and self._is_wanted(left, last, link):
                        for premises in self.ways(whole, middle, last):
                            yield intermediary(self.setting, premises, left, tail, link, columns)

    def rakings(self) -> Iterator[Step | None]:
        closure, setting = self.closure, self.setting
        for whole, left, right, link, _, _ in self.open:
            if closure.ways_to(right) and not closure.knows(left) and closure.ways_to(whole):
                pair, given = whole.outcomes | link, left.conditions & ~link | right.conditions
                shared = association(
                    setting, canon(self.graph, pair, given, left.variables | right.variables), pair
                )
                kept, summed = (sum(factor[part] for factor in shared) for part in (0, 2))
                for odds in closure.index.relating(whole.outcomes, link, kept, summed):
                    if association(setting, odds.term, pair) == shared:
                        yield from (rake(setting, (odds, *margins)) for margins in self.ways(whole, right))
                        break

    def inverses(self) -> Iterator[Step | None]:
        yield from self._proxies() if "proxy" in self.setting.rules else ()
        yield from self._inversions() if "invert" in self.setting.rules else ()

    def _inversions(self) -> Iterator[Step | None]:
        for whole, left, right, link, left_only, right_only in self.open:
            for side, rows, other in ((left, left_only, right), (right, right_only, left)):
                if rows and (side, other, link) not in self._inverted and not self.closure.knows(other):
                    for premises in self.ways(side, whole):
                        yield invert(self.setting, premises[::-1], other, link)
                        if not self.closure.known_pinned:
                            self._inverted.add((side, other, link))

    def middles(self) -> Iterator[Split]:
        """The splits whose whole could be inverted though neither side is known."""
        knows = self.closure.knows
        for split in self.open:
            if split.left_only and split.right_only and not knows(split.left) and not knows(split.right):
                yield split

    def rings(self) -> Iterator[tuple[Split, Split, list[Split]]]:
        """Splits L·R' and L'·R', with those L'·R that could complete them."""
        for middle in self.middles():
            _, near_left, near_right, link, rows, columns = middle
            outers = [s for s in self.by_right[near_right] if s.link == link and s.right_only & columns]
            lasts = [s for s in self.by_left[near_left] if s.link == link and s.left_only & rows]
            if not self.budget.spend(len(outers) * len(lasts) // 8):
                return
            yield from ((outer, middle, lasts) for outer in outers if outer.left != near_left)

    def _proxies(self) -> Iterator[Step | None]:
        for outer, middle, lasts in self.rings():
            for last in lasts:
                if last.right != middle.right and self._is_wanted(outer.left, last.right, middle.link):
                    sides = (outer.left, middle.right, middle.left, last.right)
                    for premises in self.ways(outer.whole, middle.whole, last.whole):
                        yield proxy(self.setting, premises, sides, middle.link)

    def bridges(self) -> Iterator[Step | None]:
        for outer, middle, lasts in self.rings():
            for weights in self.budget.each(self.closure.index.weights(outer.left)):
                averaged = self.setting.whole(outer.left, weights.term, weights.term.outcomes)
                for last in lasts if averaged and not middle.link & free(self.graph, weights.term) else ():
                    if averaged and self._is_wanted(averaged, last.right, middle.link):
                        sides = (outer.left, middle.right, middle.left, last.right)
                        for premises in self.ways(outer.whole, middle.whole, last.whole):
                            yield bridge(self.setting, (*premises, weights), sides, middle.link)
