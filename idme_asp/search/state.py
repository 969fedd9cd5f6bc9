"""What the strategies share while they work on one setting."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from idme_asp.kernel.rules.calculus import source
from idme_asp.kernel.setting import Setting
from idme_asp.search.budget import Budget
from idme_asp.search.closure.moves import Moves
from idme_asp.search.closure.terms import Closure
from idme_asp.search.narrowing import narrowings
from idme_asp.search.studies.cover import Cover
from idme_asp.search.studies.pool import Pool

# With this many variables in play, a closure of do-calculus takes milliseconds.
FEW_VARIABLES = 10
# On this many studies, joins and clingo cost little at any size, and give plainer formulas than a closure.
FEW_STUDIES = 4


class Refutation(NamedTuple):
    """A proof that no formula holds in every model of the problem."""

    reason: str
    rules_out_conditions: bool  # otherwise it needs undeclared variables to have the states that it chose


@dataclass
class Prospects:
    """What the refutations have shown of a setting."""

    proves: bool = False  # whether the setting says all that the problem does
    needs_conditions: bool = False  # only a formula with conditions can exist
    needs_more_states: bool = False  # and only if some undeclared variable has more than two states
    is_exhausted: bool = False  # every rule has been tried to its end
    refutation: Refutation | None = None
    sufficient: frozenset[int] | None = None  # sources that pass the Jacobian test by themselves
    notes: list[str] = field(default_factory=list)

    @property
    def is_hopeless(self) -> bool:
        return bool(self.refutation and self.refutation.rules_out_conditions)

    def refuted(self, refutation: Refutation) -> None:
        self.needs_conditions = True
        if refutation.rules_out_conditions or not self.refutation:
            self.refutation = refutation


class Search:
    def __init__(self, setting: Setting, budget: Budget, prospects: Prospects | None = None) -> None:
        self.setting = setting
        self.budget = budget
        self.prospects = prospects or Prospects()
        self.pool = Pool(setting, budget)
        self.cover = Cover(self.pool, setting.goal)

    @cached_property
    def variables(self) -> int:
        """Those in play. A source's pinned outcomes are in no study's term, but a closure takes them in."""
        setting = self.setting
        pinned = (source(setting, (), view, view.outcomes, 0) for view in setting.views if view.pins)
        steps = [*(study.step for study in self.pool.studies), *filter(None, pinned)]
        return reduce(or_, (step.term.variables for step in steps), setting.goal.variables)

    @property
    def size(self) -> int:
        return self.variables.bit_count()

    @property
    def is_small(self) -> bool:
        return self.size <= FEW_VARIABLES

    @property
    def was_cut(self) -> bool:
        """Whether more effort might find what this search has not."""
        return self.budget.cuts > 0 and not (self.prospects.is_exhausted or self.prospects.is_hopeless)

    @property
    def prefers_studies(self) -> bool:
        return len(self.setting.views) <= FEW_STUDIES or not self.is_small or self.pool.takes_all_proxies

    @property
    def is_cover_complete(self) -> bool:
        """Without conditions or pins, do-calculus gives nothing that a cover does not."""
        steps = (study.step for study in self.pool.studies)
        return not self.setting.goal.conditions and not any(s.term.conditions or s.pins for s in steps)

    @cached_property
    def moves(self) -> Moves:
        closure = Closure(self.setting, self.budget, [self.setting.goal])
        for view in self.setting.views:
            closure.learn_source(view)
        return Moves(closure, self.variables)

    def narrowed(self, setting: Setting) -> "Search":
        """A search with less to go on, so what cannot be done here cannot be done there."""
        known = self.prospects
        return Search(setting, self.budget, Prospects(False, known.needs_conditions, known.needs_more_states))

    @property
    def projections(self) -> list["Search"]:
        """This search on ever more variables. The last has lost nothing that could matter."""
        return [each or self for each in self._projections]

    @cached_property
    def _projections(self) -> list["Search | None"]:
        """None stands for this search, which as a part of itself would not be freed when it ends."""
        *smaller, whole = narrowings(self.setting)
        last = None if whole is self.setting else Search(whole, self.budget, self.prospects)
        return [*map(self.narrowed, smaller), last]
