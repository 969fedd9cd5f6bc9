"""The search for linear systems: take each small table as unknown, and follow the routes from it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from idme_asp.errors import TooLargeError
from idme_asp.kernel.pins import merged
from idme_asp.kernel.rules.calculus import margin, product
from idme_asp.kernel.rules.linear import linear
from idme_asp.kernel.rules.matrices import proxy
from idme_asp.kernel.rules.routes import Equation, carry, idle_in_ratio, unknown
from idme_asp.kernel.step import Step, following
from idme_asp.problem.bits import singletons, subsets
from idme_asp.problem.distribution import Pins
from idme_asp.problem.term import Term, canon, free
from idme_asp.search.closure.pinned import with_known_states
from idme_asp.search.closure.splits import Split, Splits
from idme_asp.search.closure.terms import Closure

MOST_CELLS = 100
MOST_NULLITY = 5  # for a system that independences are to finish
MOST_TERMS = 150  # reached from one unknown


class Onward(NamedTuple):
    """A step that any route to some term can take."""

    step: Step
    place: int
    factors: frozenset[Term]  # the known terms that it brings in
    drops_variable: bool  # its term lacks a variable that its formula has


class Systems:
    def __init__(self, closure: Closure, variables: int) -> None:
        from idme_asp.kernel.variation import Variation

        self.closure = closure
        self.setting = setting = closure.setting
        self.graph = graph = closure.graph
        hidden, named = variables & ~setting.mentioned, variables & with_known_states(setting)
        self.variation = Variation(setting, [Term(variables, 0, 0)], confounder_states=3)
        self._unclear = variables & ~named & ~hidden
        self._tables = [
            canon(graph, outcomes, given, outcomes | given | hidden)
            for outcomes in filter(None, subsets(named))
            for given in subsets(named & ~outcomes)
        ]
        self._onward: dict[tuple[Term, Pins], list[Onward]] = {}
        self._tried_at: dict[Term, tuple[int, int, int]] = {}
        self._known: dict[Term, list[Step]] = {}
        self._sharing: dict[Term, list[tuple[Term, Term, int, list[tuple[Term, Term]]]]] = {}
        self._bridges: dict[tuple[Term, int], dict[Term, tuple[Split, Split]]] = defaultdict(dict)

    def solutions(self, splits: Splits, wide: Splits, unlabelled: int) -> Iterator[Step | None]:
        """What the first table that fixes anything new fixes."""
        closure, self._onward, self._known = self.closure, {}, {}
        for outer, middle, _ in splits.rings():
            if closure.knows(outer.whole) and closure.knows(middle.whole):
                self._bridges[middle.left, middle.link].setdefault(outer.left, (outer, middle))
        self._note_shared_sides(wide)
        state = closure.learned, len(splits.open), len(wide.open)
        sides = [side for side in self._sharing if not free(self.graph, side) & (unlabelled | self._unclear)]
        cells = {term: self.setting.ranks.states(free(self.graph, term)) for term in self._tables + sides}
        for term in closure.budget.each(
            sorted(filter(lambda t: cells[t] <= MOST_CELLS, cells), key=cells.__getitem__)
        ):
            if not closure.knows(term) and self._tried_at.get(term) != state:
                # A matrix may be singular in this small model, which voids the table as its size does.
                with suppress(TooLargeError, ZeroDivisionError):
                    if steps := self._solutions_for(term):
                        return iter(steps)
                if closure.budget.left >= 0:
                    self._tried_at[term] = state
        return iter(())

    def _note_shared_sides(self, splits: Splits) -> None:
        """For each unknown side A of a known whole AS, the sides B of the known wholes BS."""
        self._sharing = defaultdict(list)
        sides: dict[tuple[Term, int], list[tuple[Term, Term]]] = defaultdict(list)
        states, knows = self.setting.ranks.states, self.closure.knows
        for whole, left, right, link, rows, columns in splits.open:
            for side, shared, own, others in ((left, right, rows, columns), (right, left, columns, rows)):
                if states(others) >= states(link) and not knows(shared) and knows(whole):
                    sides[shared, link].append((whole, side))
                    if states(own) >= states(link):
                        self._sharing[side].append((whole, shared, link, sides[shared, link]))

    def _solutions_for(self, term: Term) -> list[Step]:
        routes, equations = self._explore(unknown.apply(self.setting, (), (term,))[0])
        if not equations:
            return []
        self.closure.budget.spend(len(routes))
        fixed = [route for route in routes if self.variation.is_fixed(route) and self._is_new(route)]
        steps = [step for route in self._widest(fixed) if (step := self._solved(route, equations))]
        return steps or list(filter(None, [self._by_proportions(routes, equations)]))

    def _is_new(self, route: Step) -> bool:
        return not any(set(route.pins).issuperset(step.pins) for step in self._ways_to(route.term))

    def _ways_to(self, term: Term) -> list[Step]:
        if term not in self._known:
            self._known[term] = self.closure.ways_to(term)
        return self._known[term]

    def _explore(self, root: Step) -> tuple[list[Step], list[Equation]]:
        """The first route to each unknown term, and the equations that tell something.

        Two routes with the same known factors differ only in their order, so they are not compared.
        """
        reached: dict[tuple[Term, Pins], tuple[Step, frozenset[Term]]] = {
            (root.term, ()): (root, frozenset())
        }
        routes, found = [root], [Equation(root, known) for known in self._ways_to(root.term)]
        for route in routes:
            factors = reached[route.term, route.pins][1]
            for (rule, term, pins, known, arguments, *_, matrix), at, more, drops in self._onward_from(route):
                if matrix and route.matrix:
                    continue
                ways, earlier = self._ways_to(term), reached.get((term, pins))
                if earlier and earlier[1] == factors | more and not drops:
                    continue
                premises = (*known[:at], route, *known[at + 1 :])
                step = following(rule, term, pins, premises, arguments, matrix=matrix)
                if earlier:
                    found.append(Equation(step, earlier[0]))
                    continue
                found += [Equation(step, way) for way in ways if merged([pins, way.pins]) is not None]
                if self._is_new(step):
                    found += [Equation(step, step)] * drops
                    if len(routes) < MOST_TERMS:
                        reached[term, pins] = step, factors | more
                        routes.append(step)
        self.closure.budget.spend(len(routes) + 3 * len(found))
        variation = self.variation.starting_at(root) if found else self.variation
        return routes, [equation for equation in found if variation.nullity and variation.impose(equation)]

    def _onward_from(self, route: Step) -> list[Onward]:
        if (key := (route.term, route.pins)) not in self._onward:
            graph, onward = self.graph, []
            for step in self.closure.budget.each(filter(None, self._steps_from(route))):
                factors = [premise.term for premise in step.premises if premise is not route]
                kept = free(graph, step.term) | route.term.outcomes
                drops = bool(step.matrix) or any(free(graph, each.term) & ~kept for each in step.premises)
                onward.append(Onward(step, step.premises.index(route), frozenset(factors), drops))
            self._onward[key] = onward
        return self._onward[key]

    def _steps_from(self, route: Step) -> Iterator[Step | None]:
        setting, index, term = self.setting, self.closure.index, route.term
        for dropped in singletons(term.outcomes):
            yield margin(setting, (route,), term.outcomes & ~dropped, 0)
        yield from (product(setting, (factor, route), 0) for factor in index.weights(term))
        yield from (product(setting, (route, factor), 0) for factor in index.extensions(term))
        if not route.pins:
            yield from self._carried(route)
            yield from self._bridged(route)

    def _carried(self, route: Step) -> Iterator[Step | None]:
        states, graph = self.setting.ranks.states, self.graph
        for whole, shared, link, others in self._sharing.get(route.term, ()):
            is_tall = states(free(graph, whole) & ~free(graph, shared)) > states(link)
            for other, side in others:
                if is_tall or side != route.term:
                    premises = route, self._ways_to(whole)[0], self._ways_to(other)[0]
                    yield carry(self.setting, premises, shared, side, link)

    def _bridged(self, route: Step) -> Iterator[Step | None]:
        graph, term = self.graph, route.term
        for (near_left, link), bridges in self._bridges.items():
            if link & term.summed and near_left.outcomes & term.outcomes:
                rest = term.outcomes & ~near_left.outcomes | link
                right = canon(graph, rest, term.conditions, term.variables)
                for outer, middle in (
                    bridges.values() if self.setting.whole(near_left, right, link) == term else ()
                ):
                    premises = self._ways_to(outer.whole)[0], self._ways_to(middle.whole)[0], route
                    yield proxy(self.setting, premises, (outer.left, middle.right, near_left, right), link)

    def _widest(self, fixed: list[Step]) -> list[Step]:
        """The fixed terms worth a step: a goal if there is one, else the unknown or the first few."""
        pins = self.setting.goal_pins
        goals = [route for route in fixed if route.term in self.closure.goals and pins.issuperset(route.pins)]
        return goals[:1] or (fixed[:1] if fixed[:1] == [self.variation.root] else fixed[:4])

    def _solved(self, target: Step, equations: list[Equation]) -> Step | None:
        needed = equations
        for equation in reversed(equations):
            fewer = [other for other in needed if other is not equation]
            self.closure.budget.spend(50)
            if self.variation.nullity_fixing(target, fewer) is not None:
                needed = fewer
        return self._proposed(target, needed)

    def _by_proportions(self, routes: list[Step], equations: list[Equation]) -> Step | None:
        """The unknown itself, if independences single it out among the solutions of the linear equations."""
        variation = self.variation
        if not 0 < variation.nullity <= MOST_NULLITY:
            return None
        for route in routes:
            for outcome in singletons(0 if route.pins else route.term.outcomes):
                if idle_in_ratio(self.graph, route.term, outcome):
                    self.closure.budget.spend(20)
                    if variation.impose_proportion(route, outcome):
                        equations = [*equations, Equation(route, route, outcome)]
                        if variation.is_singled_out():
                            return self._proposed(routes[0], equations)
        return None

    def _proposed(self, target: Step, equations: list[Equation]) -> Step | None:
        sides = (side for equation in equations for side in (equation.route, equation.other))
        return linear(self.setting, (target, *sides), tuple(equation.outcome for equation in equations))
