"""Runs the searches in order: cheap ones first, and formulas without conditions before any with."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from idme_asp.kernel.calculus import source
from idme_asp.kernel.names import CONDITIONAL_RULES
from idme_asp.kernel.replay import replayed
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.problem.bits import singletons
from idme_asp.search.aimed import DEEPEST_PURSUIT, by_all_means, with_proxies, without_conditions
from idme_asp.search.backdoor import adjustment_in_joins, smallest_adjustment
from idme_asp.search.clock import Clock
from idme_asp.search.closure import Closure
from idme_asp.search.cover import Cover
from idme_asp.search.exhaust import Exhaustion
from idme_asp.search.pool import Pool
from idme_asp.search.refute import explained, hidden_explained, obstacle, source_spans

# Up to this many variables in play, one closure takes in the whole problem.
MOST_FOR_CLOSURE = 16
# Up to this many, that closure costs less than joining whole sources first.
MOST_WITHOUT_JOINS = 10
# Joining so few studies costs little at any size, and gives a plainer formula than the closure.
FEW_STUDIES = 4
# Up to this many variables, the closure also costs less than raising new queries for what proxies lack.
MOST_WITHOUT_PURSUIT = 7
# Bounds on counted work. A unit takes about 10 microseconds.
CALCULUS_WORK = 1_500_000
UNCONDITIONAL_WORK = 30_000
CONDITIONAL_WORK = 200_000
LAST_CHANCE_WORK = 20_000  # once only undeclared variables with more than two states could help


class NoFormula(NamedTuple):
    is_proved: bool
    reason: str


class Search:
    """After a run, `setting` is the one that the derivation holds in. It may have fewer sources."""

    def __init__(self, setting: Setting, clock: Clock, *, closure: bool = True) -> None:
        self.setting = setting
        self.clock = clock
        self.uses_closure = closure
        self.pool = Pool(setting, clock)
        self.cover = Cover(self.pool, setting.goal)
        self.notes: list[str] = []
        self.needs_more_states = self.may_have_formula = False  # what the Jacobian test has said
        self.variables = setting.goal.variables
        for study in self.pool.studies:
            self.variables |= study.step.term.variables
        # A source's pinned outcomes are in no study's term, but the closure takes them in.
        for view in setting.views:
            if view.pins and (whole := source(setting, (), view, view.outcomes, 0)):
                self.variables |= whole.term.variables

    def run(self) -> Step | NoFormula:
        for outcome in self._attempts():
            if outcome:
                return outcome
        return NoFormula(False, " ".join(["The search found no formula.", *self.notes]))

    def _attempts(self) -> Iterator[Step | NoFormula | None]:
        setting, pool, cover = self.setting, self.pool, self.cover
        yield pool.read(setting.goal, setting.goal_pins)
        spans = source_spans(setting)
        if found := obstacle(setting, spans):
            yield NoFormula(True, explained(setting, found))
        hidden = self.variables & ~setting.mentioned
        blocked = obstacle(setting, spans, hidden) if hidden else None
        needs_conditions = blocked is not None
        if blocked:
            self.notes.append(hidden_explained(setting, blocked, hidden))
        else:
            yield smallest_adjustment(setting)
            yield cover.solve()
        if not self.uses_closure:
            return
        count = self.variables.bit_count()
        is_worth_joining = count > MOST_WITHOUT_JOINS or len(pool.studies) <= FEW_STUDIES
        if is_worth_joining and pool.join() and not needs_conditions:
            yield adjustment_in_joins(pool) or cover.solve()
        if count <= MOST_FOR_CLOSURE:
            yield from self._by_one_closure(needs_conditions)
        else:
            yield from self._by_local_closures(needs_conditions)

    def _is_cover_complete(self) -> bool:
        """Without conditions or pins, do-calculus gives nothing that a cover does not."""
        studies = (study.step for study in self.pool.studies)
        return not self.setting.goal.conditions and not any(
            step.term.conditions or step.pins for step in studies
        )

    def _closure_of_sources(self) -> Closure:
        closure = Closure(self.setting, self.clock, [self.setting.goal])
        for view in self.setting.views:
            closure.learn_source(view)
        return closure

    def _by_one_closure(self, needs_conditions: bool) -> Iterator[Step | NoFormula | None]:
        setting = self.setting
        if not setting.rules and (needs_conditions or self._is_cover_complete()):
            return
        closure = self._closure_of_sources()
        rules = Exhaustion(closure, self.variables)
        if not needs_conditions:
            if not self._is_cover_complete():
                yield self._checked(closure.saturate(CALCULUS_WORK))
                self._note_if_cut(not closure.is_saturated)
            yield self._checked(rules.unconditional(UNCONDITIONAL_WORK))
        if setting.rules & CONDITIONAL_RULES:
            count = self.variables.bit_count()
            linkable = self.variables & (-1 if count > MOST_WITHOUT_JOINS else ~setting.measured)
            depth = 0 if count > MOST_WITHOUT_PURSUIT else DEEPEST_PURSUIT
            yield with_proxies(self.cover, linkable, depth) if linkable else None
            yield self._checked(rules.conditional(CONDITIONAL_WORK, wide=False))
        if setting.rules:
            yield self._jacobian_proof()
        if setting.rules & CONDITIONAL_RULES:
            work = LAST_CHANCE_WORK if self.needs_more_states else CONDITIONAL_WORK
            yield self._checked(rules.conditional(work, wide=True))
            self._note_if_cut(rules.was_cut)
            if "eigen" in setting.rules:
                yield from map(self._as_if_hidden, singletons(self._hideable()))

    def _hideable(self) -> int:
        """The variables that one source mentions and another sums out."""
        setting = self.setting
        summed = reduce(or_, (study.step.term.summed for study in self.pool.studies), 0)
        # Without the Jacobian test's word, most failures have no formula, and each try would be wasted.
        worthwhile = setting.mentioned if self.may_have_formula else setting.mentioned & ~setting.measured
        return summed & worthwhile & ~setting.graph.mask(setting.problem.query.variables)

    def _as_if_hidden(self, link: int) -> Step | None:
        """`eigen` reorders the link's states, so it needs a derivation from sources that do not name them."""
        search = Search(self.setting.without(link), self.clock)
        rules = Exhaustion(search._closure_of_sources(), search.variables)
        if step := search._checked(rules.conditional(LAST_CHANCE_WORK, wide=True)):
            self.setting = search.setting
        return step

    def _by_local_closures(self, needs_conditions: bool) -> Iterator[Step | NoFormula | None]:
        rules = self.setting.rules
        if not needs_conditions and (rules or not self._is_cover_complete()):
            yield self._checked(without_conditions(self.cover))
            # A conditional query may be known where its joint, which a cover needs, is not.
            if self.setting.goal.conditions:
                yield self._checked(self._closure_of_sources().saturate(UNCONDITIONAL_WORK))
        if rules & CONDITIONAL_RULES:
            yield self._checked(by_all_means(self.cover, self.variables))
        if rules:
            yield self._jacobian_proof()
        self._note_if_cut(bool(rules) or not (needs_conditions or self._is_cover_complete()))

    def _checked(self, step: Step | None) -> Step | None:
        return step and replayed(self.setting, step, self.pool.read)

    def _note_if_cut(self, was_cut: bool) -> None:
        note = "It stopped at its bound on work, before it had tried everything."
        if was_cut and note not in self.notes:
            self.notes.insert(0, note)

    def _jacobian_proof(self) -> NoFormula | None:
        from idme_asp.refutation.jacobian import jacobian_verdict

        self.clock.check()
        verdict = jacobian_verdict(self.setting.problem)
        if verdict and verdict.proves_no_formula:
            return NoFormula(True, verdict.reason)
        if verdict:
            self.notes.append(verdict.reason)
            self.may_have_formula, self.needs_more_states = verdict.allows_formula, not verdict.allows_formula
        return None
