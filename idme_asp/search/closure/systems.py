"""The search for linear systems: take each small table as unknown, and follow the routes from it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from idme_asp.errors import TooLargeError
from idme_asp.kernel.rules.calculus import margin, product
from idme_asp.kernel.rules.linear import linear
from idme_asp.kernel.rules.matrices import proxy
from idme_asp.kernel.rules.routes import Equation, idle_in_ratio, root_of, span, unknown
from idme_asp.kernel.splits import whole_of
from idme_asp.kernel.step import Step, following
from idme_asp.problem.bits import singletons, subsets
from idme_asp.problem.term import Term, canon, free
from idme_asp.search.closure.splits import Split, Splits
from idme_asp.search.closure.terms import Closure

MOST_CELLS = 150
MOST_NULLITY = 5  # for a system that independences are to finish
MOST_TERMS = 150  # reached from one unknown


class Systems:
    def __init__(self, closure: Closure, variables: int) -> None:
        from idme_asp.kernel.variation import Variation

        self.closure = closure
        self.setting = setting = closure.setting
        self.graph = graph = closure.graph
        hidden, named = variables & ~setting.mentioned, variables & setting.mentioned
        self.variation = Variation(setting, [Term(variables, 0, 0)], confounder_states=3)
        tables = {
            canon(graph, outcomes, given, outcomes | given | hidden): None
            for outcomes in subsets(named)
            for given in subsets(named & ~outcomes)
            if outcomes
        }
        cells = {term: setting.ranks.states(free(graph, term)) for term in tables}
        self.tables = sorted((term for term in tables if cells[term] <= MOST_CELLS), key=cells.__getitem__)
        self._moves: dict[Term, list[tuple[Term, Step | None, bool]]] = {}
        self._spans: dict[Term, list[tuple[Term, Term, int]]] = defaultdict(list)
        self._bridges: dict[tuple[Term, int], dict[Term, tuple[Split, Split]]] = defaultdict(dict)

    def solutions(self, splits: Splits, wide: Splits) -> Iterator[Step | None]:
        """What the first table that fixes anything new fixes."""
        closure = self.closure
        self._moves.clear()
        for outer, middle, _ in splits.rings():
            if closure.knows(outer.whole) and closure.knows(middle.whole):
                self._bridges[middle.left, middle.link].setdefault(outer.left, (outer, middle))
        self._note_spans(wide)
        for term in closure.budget.each(self.tables):
            if not closure.knows(term):
                # A proxy matrix may be singular in this small model, which voids the table as its size does.
                with suppress(TooLargeError, ZeroDivisionError):
                    if steps := self._solutions_for(term):
                        return iter(steps)
        return iter(())

    def _note_spans(self, splits: Splits) -> None:
        """For each unknown side with more rows than its link has states, the known wholes that confine it."""
        self._spans.clear()
        states = self.setting.ranks.states
        for whole, left, right, link, rows, columns in splits.middles():
            for side, other, own, others in ((left, right, rows, columns), (right, left, columns, rows)):
                if states(own) > states(link) <= states(others) and self.closure.knows(whole):
                    self._spans[side].append((whole, other, link))

    def _solutions_for(self, term: Term) -> list[Step]:
        routes, equations = self._explore(unknown.apply(self.setting, (), (term,))[0])
        fixed = [route for route in routes if equations and self.variation.is_fixed(route)]
        steps = [step for route in self._widest(fixed) if (step := self._solved(route, equations))]
        return steps or list(filter(None, [self._by_proportions(routes, equations)]))

    def _explore(self, root: Step) -> tuple[list[Step], list[Equation]]:
        """The first route to each unknown term, and the equations that tell something."""
        closure, variation = self.closure, self.variation.starting_at(root)
        reached, routes, equations = {root.term: root}, [root], []
        for route in routes:
            for step in self._onward(route):
                closure.budget.spend(6)
                known = closure.ways_to(step.term) if closure.knows(step.term) else None
                equation = Equation(step, known[0] if known else reached.get(step.term, step))
                if variation.impose(equation):
                    equations.append(equation)
                if equation.other is step and len(routes) < MOST_TERMS:
                    reached[step.term] = step
                    routes.append(step)
        return routes, equations

    def _onward(self, route: Step) -> Iterator[Step]:
        """One step further. The kernel verifies the steps that end up in a derivation."""
        if route.term not in self._moves:
            self._moves[route.term] = list(self._moves_from(route.term))
        for term, factor, leads in self._moves[route.term]:
            if factor is None:
                yield following(margin, term, (), (route,), (term.outcomes, 0))
            else:
                yield following(product, term, (), (factor, route) if leads else (route, factor), (0,))
        yield from filter(None, self._spanned(route) if route.rule is not span else ())
        yield from (step for step in self._bridged(route) if step and root_of(self.setting, step))

    def _spanned(self, route: Step) -> Iterator[Step | None]:
        for whole, other, link in self._spans.get(route.term, ()):
            self.closure.budget.spend(1)
            yield span(self.setting, (route, self.closure.ways_to(whole)[0]), other, link)

    def _bridged(self, route: Step) -> Iterator[Step | None]:
        graph, term, ways_to = self.graph, route.term, self.closure.ways_to
        for (near_left, link), bridges in self._bridges.items():
            if link & term.summed and near_left.outcomes & term.outcomes:
                right = canon(
                    graph, term.outcomes & ~near_left.outcomes | link, term.conditions, term.variables
                )
                for outer, middle in (
                    bridges.values() if whole_of(graph, near_left, right, link) == term else ()
                ):
                    self.closure.budget.spend(3)
                    premises = ways_to(outer.whole)[0], ways_to(middle.whole)[0], route
                    yield proxy(self.setting, premises, (outer.left, middle.right, near_left, right), link)

    def _moves_from(self, term: Term) -> Iterator[tuple[Term, Step | None, bool]]:
        graph, index = self.graph, self.closure.index
        for dropped in singletons(term.outcomes):
            if dropped != term.outcomes:
                yield canon(graph, term.outcomes & ~dropped, term.conditions, term.variables), None, False
        for leads, factors in ((True, index.weights(term)), (False, index.extensions(term))):
            for factor in factors:
                outcomes = term.outcomes | factor.term.outcomes
                given = (term.conditions | factor.term.conditions) & ~outcomes
                if not factor.pins:
                    yield canon(graph, outcomes, given, term.variables | factor.term.variables), factor, leads

    def _widest(self, fixed: list[Step]) -> list[Step]:
        """The fixed terms worth a step: a goal if there is one, else the unknown or the first few."""
        goals = [route for route in fixed if route.term in self.closure.goals]
        return goals or (fixed[:1] if fixed[:1] == [self.variation.root] else fixed[:4])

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
            for outcome in singletons(route.term.outcomes):
                if idle_in_ratio(self.graph, route.term, outcome):
                    self.closure.budget.spend(40)
                    if variation.impose_proportion(route, outcome):
                        equations = [*equations, Equation(route, route, outcome)]
                        if variation.is_singled_out():
                            return self._proposed(routes[0], equations)
        return None

    def _proposed(self, target: Step, equations: list[Equation]) -> Step | None:
        sides = (side for equation in equations for side in (equation.route, equation.other))
        return linear(self.setting, (target, *sides), tuple(equation.outcome for equation in equations))
