"""The additions that are worth trying: those near the factors that the sources do not give."""

from collections.abc import Iterator

from idme_asp.kernel.setting import Setting
from idme_asp.problem.bits import singletons
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.term import Term, c_factors, canon, free
from idme_asp.problem.tian import narrow, succeeded
from idme_asp.search.budget import Budget
from idme_asp.search.studies.cover import Cover
from idme_asp.search.studies.gaps import lacking
from idme_asp.search.studies.pool import Pool
from idme_asp.suggestion.additions import CENSUS, EXPERIMENT, MEASURE, VALIDATION, Addition
from idme_asp.suggestion.costs import Costs


class Candidates:
    def __init__(self, setting: Setting, costs: Costs, budget: Budget) -> None:
        self.setting = setting
        self.costs = costs
        self.budget = budget
        self.graph = graph = setting.graph
        self.factors = lacking(Cover(Pool(setting, budget), setting.goal))
        centre = 0
        for factor in self.factors:
            centre |= free(graph, factor) | factor.variables
        self.causes = graph.parents.reach(centre, graph.everything)
        selected = self.populations = 0  # the second say which population or sample a source is of
        for view in setting.views:
            selected |= view.conditions | graph.mask(dict(view.pins))
            self.populations |= view.conditions & graph.mask(dict(view.pins))
        # Beside the causes, what undoes selection and what could be a proxy.
        self.near = graph.parents.reach(self.causes | selected, graph.everything)
        self.near |= graph.children[self.near]

    def __iter__(self) -> Iterator[Addition]:
        studies = [*self._censuses(), *self._validations(), *self._experiments()]
        for addition in dict.fromkeys([*self._measurements(), *studies]):
            self.budget.check_time()
            yield addition

    def _addition(self, kind: str, about: int, study: Distribution, source: int | None = None) -> Addition:
        names = self.graph.named(about)
        return Addition(kind, names, study, self.costs.cost(kind, names), source)

    def _measurements(self) -> Iterator[Addition]:
        graph, problem = self.graph, self.setting.problem
        for number, source in enumerate(problem.sources):
            self.budget.check_time()
            whole = graph.mask(name for name in source.variables if name in graph.bit)
            partial = {name: flag for flag, name in problem.missing.items() if f"{name}*" in source.variables}
            known = whole | graph.mask(partial.values())
            known |= graph.mask(name for name in partial if f"{name}*" in source.conditions)
            for variable in singletons(self.near & self.costs.allowed(MEASURE) & ~known):
                if not self.costs.are_apart(variable, known | graph.mask(partial)):
                    yield self._addition(MEASURE, variable, source, number)

    def _censuses(self) -> Iterator[Addition]:
        """Margins in the query's population: of what is next to selection, and of the covariates."""
        graph, setting, query = self.graph, self.setting, self.setting.problem.query
        if not (selected := self.populations):
            return
        treated = graph.mask(query.interventions)
        pins = tuple(pin for pin in query.pins if pin[0] in query.conditions and graph.bit[pin[0]] & selected)
        allowed = self.costs.allowed(CENSUS) & ~selected & ~graph.mask(setting.problem.missing)
        # What only hidden variables part from selection is next to it too.
        above = graph.parents.reach(selected, ~setting.mentioned)
        causes = graph.parents[above] & setting.mentioned
        beside = causes | (graph.children[above] | graph.siblings[above]) & setting.mentioned
        covariates = (
            setting.goal.summed & setting.mentioned & ~graph.children.reach(treated, graph.everything)
        )
        margins = [graph.parents[selected], causes, beside, covariates, causes | covariates]
        for margin in dict.fromkeys(m & allowed for m in (*singletons(beside | covariates), *margins)):
            if margin and not self.costs.are_apart(margin, margin):
                study = Distribution(graph.named(margin), tuple(dict(pins)), pins=pins)
                yield self._addition(CENSUS, margin, study)

    def _validations(self) -> Iterator[Addition]:
        """The error rates of each child of an unmeasured cause: alone, and given the child's other causes."""
        graph, setting, costs = self.graph, self.setting, self.costs
        query = setting.problem.query
        unmeasured = self.near & ~setting.measured
        for view in setting.views:
            unmeasured |= self.causes & ~(view.outcomes | view.conditions | view.interventions)
        allowed = costs.allowed(VALIDATION)
        # A treatment, a mediator or an outcome is no proxy: to study it with the cause would be a main study.
        affected = graph.children.reach(graph.mask(query.interventions), setting.goal.variables)
        proxies = allowed & ~affected & ~setting.goal.outcomes
        for hidden in singletons(unmeasured & allowed):
            self.budget.check_time()
            children = graph.children[graph.children.reach(hidden, ~setting.measured)]
            for proxy in singletons(children & proxies):
                for given in (hidden, hidden | graph.parents[proxy] & (setting.mentioned | unmeasured)):
                    if not given & costs.untouchable and not costs.are_apart(given, given | proxy):
                        study = Distribution(graph.named(proxy), graph.named(given))
                        yield self._addition(VALIDATION, proxy, study)

    def _experiments(self) -> Iterator[Addition]:
        """On each single cause, and on few enough causes together to give a lacking factor or the query."""
        graph, setting, goal = self.graph, self.setting, self.setting.goal
        causes = self.causes | free(graph, goal)
        treatable = causes & setting.mentioned & self.costs.allowed(EXPERIMENT) & ~goal.outcomes
        treatable &= ~graph.mask(setting.problem.missing)
        treatable &= ~self.populations | graph.mask(setting.problem.query.interventions)
        designs = singletons(treatable)
        for wanted in (goal, *self.factors):
            designs.append(self._fewest_treatments(wanted, treatable & ~wanted.variables))
        designs.append(treatable & free(graph, goal) & ~goal.variables)
        for treated in dict.fromkeys(designs):
            self.budget.check_time()
            if treated and not self.costs.are_apart(treated, treated) and (seen := self._measurable(treated)):
                study = Distribution(graph.named(seen), (), graph.named(treated))
                yield self._addition(EXPERIMENT, treated, study)

    def _measurable(self, treated: int) -> int:
        """What some source or the query names. Of two that must stay apart, the query's comes first."""
        setting, seen = self.setting, 0
        named = setting.mentioned & ~treated & ~self.costs.untouchable
        queried = setting.goal.outcomes | setting.goal.conditions
        for variable in singletons(named & queried) + singletons(named & ~queried):
            if not self.costs.are_apart(variable, seen | treated):
                seen |= variable
        return seen

    def _fewest_treatments(self, wanted: Term, treatable: int) -> int:
        """Minimal treatments from which the term follows, or 0. The dearest are dropped first."""
        graph, hidden = self.graph, wanted.variables & ~self.setting.mentioned
        targets = [f.variables for f in c_factors(graph, Term(wanted.variables & ~hidden, 0, hidden))]

        def suffice(treated: int) -> bool:
            self.budget.check_time()
            study = canon(graph, self.setting.mentioned & ~treated, 0, graph.everything & ~treated)
            return all(succeeded(narrow(graph, study, target), target) for target in targets)

        treated = treatable & graph.parents.reach(wanted.variables, graph.everything)
        if not suffice(treated):
            return 0
        for variable in sorted(
            singletons(treated), key=lambda v: -self.costs.cost(EXPERIMENT, graph.named(v))
        ):
            if suffice(treated & ~variable):
                treated &= ~variable
        return treated
