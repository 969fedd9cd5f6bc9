"""Whole known distributions: the sources, and what joining or inverting them gives."""

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

from idme_asp.kernel.pins import on_term, pinned
from idme_asp.kernel.rules.calculus import divide, margin, product, source, within
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.kernel.views import View
from idme_asp.problem.term import Term, boundary, canon, free
from idme_asp.problem.tian import narrow, succeeded
from idme_asp.search.budget import Budget
from idme_asp.search.solver import Answer
from idme_asp.search.studies.levels import Expander

JOIN_WORK = 100


class Study(NamedTuple):
    step: Step
    origin: Step | View  # what its margins and conditionals are read from


class Pool:
    def __init__(self, setting: Setting, budget: Budget) -> None:
        self.setting = setting
        self.graph = graph = setting.graph
        self.budget = budget
        self.studies: list[Study] = []
        self.takes_all_proxies = False  # otherwise as few as will do
        self.pursued: set[Term] = set()  # factors whose proxies have already raised new queries
        self.answers: dict[Hashable, list[Answer]] = {}  # what clingo has said about proxies
        self._outlines: dict[Term, tuple[int, int]] = {}
        self._levels: dict[tuple[Term, int], list[Term] | None] = {}
        for view in setting.views:
            budget.check_time()
            fixed = pinned(graph, view.pins) & view.outcomes
            if step := source(setting, (), view, view.outcomes & ~fixed, fixed):
                self.studies.append(Study(step, view))

    def add(self, step: Step) -> bool:
        """Keeps a step unless a study holds it already."""
        # Tian's algorithm sums over outcomes, so pinned ones become conditions, as they do in sources.
        fixed = pinned(self.graph, step.pins) & step.term.outcomes
        known = margin(self.setting, (step,), step.term.outcomes & ~fixed, fixed) if fixed else step
        if not known or self.read(known.term, frozenset(known.pins)):
            return False
        self.studies.append(Study(known, step))
        return True

    def read(self, term: Term, allowed: frozenset[tuple[str, str]]) -> Step | None:
        """The term as a margin or conditional of one study, with no pins but the allowed ones."""
        self.budget.check_time()
        best, outcomes = None, term.outcomes
        for known, origin in [study for study in self.studies if study[0].term[0] & outcomes]:
            is_possible = not outcomes & ~known.term[0] and (known.pins or self._fits(term, known.term))
            if is_possible and (step := within(self.setting, origin, term)):
                if allowed.issuperset(step.pins) and (not best or _order(step) < _order(best)):
                    best = step
                if best and not best.pins:
                    break
        return self._plainer(best)

    def _fits(self, term: Term, known: Term) -> bool:
        """A quick test that `within` needs: the study shows the term's variables, and selects on no other."""
        if known not in self._outlines:
            selecting = self.graph.parents.reach(known.conditions, known.variables)
            self._outlines[known] = ~free(self.graph, known), selecting
        unshown, selecting = self._outlines[known]
        return not (free(self.graph, term) & unshown or selecting and selecting & boundary(self.graph, term))

    def levels(self, study: Study, term: Term) -> list[Term] | None:
        """How Tian's algorithm gets the term from a study, if it does."""
        known, target = study.step.term, term.variables
        if target & ~known.variables or (term.outcomes | term.conditions) & ~known.outcomes:
            return None
        if (known, target) not in self._levels:
            self.budget.check_time()
            levels = narrow(self.graph, known, target)
            self._levels[known, target] = levels if succeeded(levels, target) else None
        return self._levels[known, target]

    def gives(self, study: Study, term: Term, allowed: frozenset[tuple[str, str]]) -> list[Term] | None:
        """The levels, if the term then has no pins but the allowed ones."""
        is_allowed = allowed.issuperset(on_term(self.graph, study.step.pins, term))
        return self.levels(study, term) if is_allowed else None

    def derive(self, study: Study, term: Term) -> Step | None:
        if not (levels := self.levels(study, term)):
            return None
        return Expander(self.setting, levels, partial(self._read_first, study)).step_for(term)

    def _read_first(self, study: Study, term: Term) -> Step | None:
        self.budget.check_time()
        if study.step.inverses and (plain := self.read(term, frozenset(study.step.pins))):
            return plain
        return self._plainer(within(self.setting, study.origin, term))

    def _plainer(self, step: Step | None) -> Step | None:
        """A conditional of an inverted table is divided by a source's margin, if one has it."""
        _, given = step and step.inverses and margin.arguments_of(step) or (0, 0)
        if not (step and given):
            return step
        setting, (whole,) = self.setting, step.premises
        joint = margin(setting, (whole,), step.term.outcomes | given, 0)
        wanted = canon(self.graph, given, whole.term.conditions, whole.term.variables)
        for view in setting.views:
            if joint and not view.pins and (weights := within(setting, view, wanted)):
                return divide(setting, (joint, weights), step.term) or step
        return step

    def obtain(self, term: Term, allowed: frozenset[tuple[str, str]]) -> Step | None:
        """The cheapest way to the term from any one study."""
        best = self.read(term, allowed)
        if best and not best.inverses:
            return best
        able = [
            (study.step.cost[:2], len(levels), number)
            for number, study in enumerate(self.studies)
            if term[0] & study.step.term[0] and (levels := self.gives(study, term, allowed))
        ]
        if not able or (best and best.cost[:2] <= min(able)[0]):
            return best
        return self.derive(self.studies[min(able)[2]], term)

    def ways_to(self, term: Term) -> list[Step]:
        """One step for the term without pins if there is one, else one for each set of pins."""
        if step := self.obtain(term, frozenset()):
            return [step]
        choices = dict.fromkeys(frozenset(study.step.pins) for study in self.studies if study.step.pins)
        return list(filter(None, (self.obtain(term, pins) for pins in choices)))

    def join(self) -> bool:
        """Multiplies conditional studies by studies of their conditions (`expand` in Algorithm 1)."""
        before = len(self.studies)
        for count, newest in enumerate(self.studies):
            for other in self.studies[:count] if self.budget.spend(count // 16) else ():
                for upper, lower in ((newest, other), (other, newest)):
                    is_tried = self._may_join(upper.step.term, lower.step.term) and self.budget.spend()
                    if is_tried and (step := self._joined(upper, lower)) and self.add(step):
                        self.budget.spend(JOIN_WORK)
        return len(self.studies) > before

    def _may_join(self, top: Term, bottom: Term) -> bool:
        """Whether the bottom could undo some of the top's conditions, and the two seem of one experiment."""
        if not top.conditions or not (top.conditions | top.outcomes) & bottom.outcomes:
            return False
        graph, inner = self.graph, top.outcomes | top.summed
        return not (
            free(graph, top) & ~top.outcomes & bottom.summed
            or free(graph, bottom) & ~bottom.variables & inner
            or bottom.conditions & top.summed
            or boundary(graph, top) & bottom.variables & ~bottom.outcomes
        )

    def _joined(self, upper: Study, lower: Study) -> Step | None:
        setting, graph, top, bottom = self.setting, self.graph, upper.step.term, lower.step.term
        for shared in dict.fromkeys([bottom.outcomes, bottom.outcomes & free(graph, top)]):
            if top.outcomes & ~shared:
                weights = canon(graph, shared, bottom.conditions, bottom.variables)
                rest = canon(
                    graph, top.outcomes & ~shared, top.conditions | shared & top.outcomes, top.variables
                )
                if not top.conditions & (shared | ~rest.conditions):
                    continue
                first, second = within(setting, lower.origin, weights), within(setting, upper.origin, rest)
                if first and second and (step := product(setting, (first, second), 0)):
                    return step
        return None


def _order(step: Step) -> tuple[int, ...]:
    return len(step.pins), *step.cost
