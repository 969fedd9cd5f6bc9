"""The formulas of each latent projection: all studies cut down to the same kept variables."""

import copy
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache, partial
from itertools import product

from idme_asp.kernel.rules.calculus import margin, within
from idme_asp.kernel.step import Step
from idme_asp.listing.choices import Choices, grown
from idme_asp.listing.covers import every_cover, every_way
from idme_asp.problem.bits import singletons
from idme_asp.problem.term import Term, canon, factor_around, free
from idme_asp.search.solver import facts_about, graph_facts
from idme_asp.search.studies.cover import Cover, assembled
from idme_asp.search.studies.pool import Pool, Study

MOST_REMEMBERED = 20_000


class Projections:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.goal = pool.setting.goal
        self.queried = pool.graph.mask(pool.setting.problem.query.variables)
        self._cut = lru_cache(MOST_REMEMBERED)(self._cut_study)
        self._joins = {study.origin for study in pool.studies}

    @cached_property
    def _able(self) -> dict[int, list[Study]]:
        """A study that gives no factor with all its variables gives none with fewer."""
        return {
            variable: [study for study in self.pool.studies if self._reaches(study, variable, -1)]
            for variable in singletons(self.goal.variables)
        }

    @cached_property
    def _choices(self) -> Choices | None:
        return (
            Choices(("size", "projection"), self.facts(), self.pool.budget)
            if all(self._able.values())
            else None
        )

    @property
    def largest(self) -> int:
        return self._choices.everything.bit_count() if self._choices else 0

    def facts(self) -> str:
        graph, variables = self.pool.graph, self.goal.variables
        lines = [facts_about("variable", variables), facts_about("queried", self.queried)]
        studies = dict.fromkeys(study.step.term for able in self._able.values() for study in able)
        for number, term in enumerate(studies):
            start = (variables | graph.parents[variables] | term.conditions) & term.variables
            span = graph.parents.reach(start, term.variables)
            lines += [
                facts_about("measures", term.outcomes & span, number),
                facts_about("selects", term.conditions, number),
                facts_about("spans", span, number),
            ]
        return "\n".join([graph_facts(graph, graph.everything), *lines])

    def of_size(self, size: int) -> Iterator[Step]:
        """The formulas that keep this many variables beside the query's."""
        choices = self._choices
        if choices is None:
            return
        for kept in choices.of_size(size):
            lacking = [variable for variable in self._able if not self._is_covered(variable, kept)]
            if lacking:
                widest = grown(kept, choices.everything, partial(self._is_covered, lacking[0]))
                choices.demand(choices.everything & ~widest)
                continue
            used = 0
            for step in self.keeping(kept):
                used |= self._used_by(step) & kept
                yield step
            if used != kept:
                # Up to the widest set that adds nothing, every set repeats the formulas of the used ones.
                widest = grown(kept, choices.everything, partial(self._uses_more_than, used))
                choices.demand(choices.everything & ~widest, used)

    def _uses_more_than(self, used: int, kept: int) -> bool:
        return any(self._used_by(step) & kept & ~used for step in self.keeping(kept))

    def _used_by(self, last: Step) -> int:
        """The variables of the terms that a derivation takes from the studies."""
        used, waiting, seen = 0, [last], {last}
        for step in waiting:
            used |= free(self.pool.graph, step.term)
            if not (step.rule is margin and step.premises[0] in self._joins):
                waiting += (fresh := set(step.premises) - seen)
                seen |= fresh
        return used

    def keeping(self, kept: int) -> Iterator[Step]:
        pool = copy.copy(self.pool)
        pool.studies = list(filter(None, (self._study_with(study, kept) for study in pool.studies)))
        ways = cache(partial(every_way, pool))
        for factors in every_cover(Cover(pool, self.goal)):
            for steps in product(*map(ways, factors)):
                pool.budget.check_time()
                if step := assembled(pool, list(steps), self.goal):
                    yield step

    def _is_covered(self, variable: int, kept: int) -> bool:
        """Whether some study gives a factor that holds the variable. To keep more never harms this."""
        return any(self._reaches(study, variable, kept) for study in self._able[variable])

    def _reaches(self, whole: Study, variable: int, kept: int) -> bool:
        self.pool.budget.check_time()
        study = self._study_with(whole, kept)
        if not study or not variable & study.step.term.variables:
            return False
        dropped = study.step.term.summed & self.goal.summed
        part = factor_around(self.pool.graph, variable, self.goal.variables, dropped)
        factor = Term(part & ~dropped, 0, part & dropped)
        return bool(factor.outcomes and self.pool.gives(study, factor, self.pool.setting.goal_pins))

    def _study_with(self, study: Study, kept: int) -> Study | None:
        return self._cut(study, study.step.term.outcomes & (kept | self.queried))

    def _cut_study(self, study: Study, outcomes: int) -> Study | None:
        term = study.step.term
        if outcomes == term.outcomes:
            return study
        narrower = canon(self.pool.graph, outcomes, term.conditions, term.variables)
        step = within(self.pool.setting, study.origin, narrower) if outcomes else None
        return Study(step, study.origin) if step else None
