"""What the Jacobian test must compute for a problem, and how much work that is."""

import math
from collections.abc import Sequence

from idme_asp.errors import TooLargeError
from idme_asp.models.states import state_labels
from idme_asp.problem.bits import singletons
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import c_factors, canon
from idme_asp.refutation.tangents import Observable, districts, sinks

MOST_VARIABLES = 40
MOST_CELLS = 300_000  # in the c-factors of all districts


class Workload:
    """The query, the sources that bear on it, and the districts whose c-factors they are made of.

    A source that gives a whole c-factor needs no rows: it holds that district's parameters `fixed`.
    For a counterfactual query, `made_of` lists the sets of variables whose c-factors it is a function of.
    """

    def __init__(self, problem: Problem, made_of: Sequence[int] = ()) -> None:
        self.graph = graph = problem.graph
        self.labels = state_labels(problem)
        self.bit = {name: 1 << number for number, name in enumerate(self.labels)}
        self.size = {self.bit[name]: len(states) for name, states in self.labels.items()}
        self.records = {
            f"{name}*": (graph.bit[indicator], graph.bit[name], self.bit[f"{name}*"])
            for indicator, name in problem.missing.items()
        }
        self._below: dict[int, frozenset[int]] = {}
        self._cells_seen = 0

        self.asked = [Observable(each, each, 0) for each in made_of] or [self._observable(problem.query)]
        self.origins: dict[Observable, int] = {}  # the first source that gives each
        for number, source in enumerate(problem.sources):
            self.origins = dict.fromkeys(self._parts(self._observable(source)), number) | self.origins
        views = sorted(self.origins, key=lambda view: view.variables.bit_count())
        self.whole = whole = [view for view in views if view == Observable(view.variables, view.variables, 0)]
        self.fixed = frozenset[int]().union(*(self.districts_in(view.variables) for view in whole))
        self.moving = (
            frozenset[int]().union(*(self.districts_in(v.variables) for v in self.asked)) - self.fixed
        )
        self.sources: list[Observable] = []
        waiting = {view: self.districts_in(view.variables) - self.fixed for view in views}
        # A source that shares no parameter with the query, not even by way of other sources, cannot matter.
        while linked := [view for view, moving in waiting.items() if not moving.isdisjoint(self.moving)]:
            self.sources += linked
            self.moving = self.moving.union(*map(waiting.pop, linked))

    def axes(self) -> dict[int, int]:
        """The states of each variable that some table needs an axis for."""
        used = 0
        for view in (*self.asked, *self.sources):
            used |= self._span(view)
        if used.bit_count() > MOST_VARIABLES:
            raise TooLargeError
        return {bit: self.size[bit] for bit in singletons(used)}

    def parameters(self) -> int:
        total = 0
        for district in self.moving:
            ends = sinks(self.graph, district)
            others = self._cells((district | self.graph.parents[district]) & ~sum(ends))
            total += others * math.prod(self.size[sink] - 1 for sink in ends)
        return total

    def rows(self, view: Observable) -> int:
        pinned = sum(bit for bit, _ in view.pins)
        cells = self._cells(self._span(view) & ~view.summed & ~pinned)
        return cells if pinned & view.outcomes else cells - cells // self._cells(view.outcomes)

    def table_cells(self) -> int:
        """The cells of all the tables that are computed, roughly."""
        views = (*self.asked, *self.sources)
        needed = frozenset[int]().union(*(self.districts_in(view.variables) for view in views))
        spans = [*map(self._span, views), *(district | self.graph.parents[district] for district in needed)]
        return sum(map(self._cells, spans))

    def districts_in(self, variables: int) -> frozenset[int]:
        """The districts whose parameters Q[variables] depends on."""
        if variables not in self._below:
            parts = districts(self.graph, variables)
            if len(parts) == 1:
                self._cells_seen += self._cells(variables | self.graph.parents[variables])
                if self._cells_seen > MOST_CELLS or variables.bit_count() > MOST_VARIABLES:
                    raise TooLargeError
                smaller = [variables & ~sink for sink in sinks(self.graph, variables)]
            else:
                smaller = parts
            self._below[variables] = frozenset(parts).union(*map(self.districts_in, smaller))
        return self._below[variables]

    def _observable(self, distribution: Distribution) -> Observable:
        graph, bit = self.graph, self.bit
        outcomes, conditions, treated = (sum(map(bit.__getitem__, names)) for names in distribution[:3])
        records = tuple([self.records[name] for name in distribution.variables if name in self.records])
        if records:
            shown = outcomes | conditions | treated
            needed = outcomes | conditions
            for indicator, variable, _ in records:
                needed |= indicator | variable
            variables = canon(graph, needed & graph.everything & ~treated, 0, ~treated).variables
            view = Observable(variables, outcomes, variables & ~shown, bool(conditions), (), records)
        else:
            term = canon(graph, outcomes, conditions, ~treated)
            view = Observable(term.variables, outcomes, term.summed, bool(term.conditions))
        if not distribution.pins:
            return view
        pins = [(bit[name], self.labels[name].index(state)) for name, state in distribution.pins]
        return view._replace(pins=tuple(sorted(pin for pin in pins if pin[0] & self._span(view))))

    def _parts(self, view: Observable) -> list[Observable]:
        """A plain joint distribution says the same as its c-factors, which are smaller."""
        if view.normalised or view.pins or view.records:
            return [view]
        factors = c_factors(self.graph, canon(self.graph, view.outcomes, 0, view.variables))
        return [Observable(factor.variables, factor.outcomes, factor.summed) for factor in factors]

    def _span(self, view: Observable) -> int:
        span = view.variables | self.graph.parents[view.variables]
        for record in view.records:
            span |= sum(record)
        return span

    def _cells(self, variables: int) -> int:
        return math.prod(map(self.size.__getitem__, singletons(variables)))
