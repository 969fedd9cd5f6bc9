"""The formulas to try, best first. The graph and the columns decide their order, and never an estimate."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from idme_asp.data.dataset import Dataset
from idme_asp.errors import InputError
from idme_asp.estimation.cells.support import leaves_of
from idme_asp.estimation.dispatch import is_countable, method_for, planned_for
from idme_asp.estimation.method import Method, columns_of, links_of, with_states
from idme_asp.estimation.options import Options
from idme_asp.estimation.preferences import best_adjustment, cautious
from idme_asp.expression.tree import Expression, walk
from idme_asp.identification import solve
from idme_asp.listing import list_formulas
from idme_asp.numeric.evaluator import Inverting
from idme_asp.problem.distribution import named_in
from idme_asp.problem.problem import Problem
from idme_asp.result import Result, Status

# What is spent on other formulas once one is known.
MOST_ALTERNATIVES, SPARE_EFFORT, SPARE_SECONDS = 8, 0.1, 10.0
# Among more people than this, extra causes of the outcome are not worth a regression where counting would do.
MANY_PEOPLE = 500_000
MOST_PROXY_CELLS = 4096


class Chooser:
    def __init__(self, dataset: Dataset, options: Options) -> None:
        self.dataset, self.options = dataset, options
        self.unusable: dict[str, str] = {}  # columns that the formulas do without, and their faults
        self._error: InputError | None = None  # the first that such a column raised

    @property
    def avoid(self) -> list[str]:
        asked = self.options.avoid
        return [*([asked] if isinstance(asked, str) else asked), *self.unusable]

    @property
    def notes(self) -> list[str]:
        return [f"the formula does without {name}, since {fault}" for name, fault in self.unusable.items()]

    def best(self, problem: Problem) -> Method | Result:
        """The first choice, or else the result that says why there is no formula."""
        method = self._preferred(problem, ())
        passed_over: list[str] = []
        while isinstance(method, Method) and (smallest := self._outnumbered(method, passed_over)):
            passed_over.append(smallest)
            try:
                other = self._preferred(problem, passed_over)
            except InputError:
                break
            if not isinstance(other, Method) or not self._is_better_founded(other, method):
                break
            method = other
        if isinstance(method, Method) and method.result.conditions and not (method.plan or method.obstacle):
            return self._with_all_proxies(method, passed_over)
        return method

    def _with_all_proxies(self, method: Method, passed_over: Sequence[str]) -> Method:
        """A regression takes them all in by itself, and does so here too if they have too many patterns."""
        options, avoid = self.options, [*self.avoid, *passed_over]

        def search(known: Problem) -> Result | None:
            rules, seconds = options.rules, options.time_limit
            wide = solve(known, rules, seconds, effort=options.effort, avoid=avoid, all_proxies=True)
            is_wider = wide.formula and columns_of(wide.formula) > columns_of(method.formula)
            return wide if is_wider else None

        wide = self._ready(method.result.problem, search)
        if not wide or wide.obstacle:
            return method
        people = min(self._people(_sources_of(wide)).values(), default=math.inf)
        cells = max((each.counts.values.size for each in self.dataset.margins.values()), default=0)
        if wide.plan or cells <= min(MOST_PROXY_CELLS, people / 2):
            return wide
        fitted = planned_for(self.dataset, wide, "the proxies have too many patterns to count")
        return method if fitted.obstacle else fitted

    def _preferred(self, problem: Problem, passed_over: Sequence[str]) -> Method | Result:
        plain = cache(lambda: self._plain(problem, passed_over))

        def worthwhile(result: Result | None) -> Result | None:
            if not result or is_countable(self.dataset, result):
                return result
            if max(self._people(range(len(problem.sources))).values(), default=0) <= MANY_PEOPLE:
                return result
            is_counted = isinstance(usual := plain(), Method) and not (
                usual.reason or usual.result.conditions
            )
            return None if is_counted else result

        def adjusted(known: Problem) -> Result | None:
            return worthwhile(best_adjustment(known, [*self.avoid, *passed_over]))

        def with_more_arrows(usual: Result, known: Problem) -> Result | None:
            assert usual.formula
            options, avoid = self.options, [*self.avoid, *passed_over]
            rules, needs_more = (options.rules, True) if usual.conditions else ((), False)
            for denser in cautious(known, usual.formula, self.avoid):
                result = solve(
                    denser, rules, options.time_limit, effort=SPARE_EFFORT, avoid=avoid, closure=needs_more
                )
                if result.formula and links_of(result.formula) <= links_of(usual.formula):
                    return worthwhile(result)
            return None

        if method := self._ready(problem, adjusted):
            return method
        if isinstance(found := plain(), Method) and (found.reason or not found.obstacle):
            return self._ready(problem, partial(with_more_arrows, found.result)) or found
        return found

    def _plain(self, problem: Problem, passed_over: Sequence[str]) -> Method | Result:
        """The formula that `identify` gives, for the columns that can be used."""
        options, tried = self.options, []
        effort = SPARE_EFFORT if passed_over else options.effort

        def search(known: Problem) -> Result:
            avoid = [*self.avoid, *passed_over]
            tried.append(solve(known, options.rules, options.time_limit, effort=effort, avoid=avoid))
            return tried[-1]

        while not (method := self._ready(problem, search)):
            if self._error:
                raise self._error
            if tried[-1].status == Status.TIMEOUT or passed_over:
                return tried[-1]
            # The states of the data may allow a formula, or a proof that there is none.
            self.dataset.kinds(named_in(problem.sources))
            if _has_same_states(tried[-1].problem, self.dataset.with_states):
                return tried[-1]
        return method

    def _people(self, sources: Iterable[int]) -> dict[int, float]:
        return {
            number: self.dataset.people(number) for number in sources if not self.dataset.is_exact(number)
        }

    def _outnumbered(self, method: Method, passed_over: Sequence[str]) -> str | None:
        """The smallest study that the formula uses, if one that it does not use is larger."""
        sources = method.result.problem.sources
        used = self._people(_sources_of(method))
        spare = self._people(
            n for n, each in enumerate(sources) if n not in used and str(each) not in passed_over
        )
        if used and max(spare.values(), default=0) > min(used.values()):
            return str(sources[min(used, key=used.__getitem__)])
        return None

    def _is_better_founded(self, other: Method, method: Method) -> bool:
        """On more people, and on no more conditions or published probabilities."""
        if other.obstacle or len(other.result.conditions) > len(method.result.conditions):
            return False
        if any(self.dataset.is_exact(number) for number in _sources_of(other) - _sources_of(method)):
            return False
        errors = [
            sum(1 / people for people in self._people(_sources_of(m)).values()) for m in (other, method)
        ]
        return errors[0] < errors[1]

    def others(self, problem: Problem, first: Method) -> Iterator[Method]:
        """What to try if the data cannot support the first choice."""
        seen: set[Expression] = set()
        seconds = min(self.options.time_limit, SPARE_SECONDS)
        listing = list_formulas(
            with_states(problem, self.dataset),
            self.options.rules,
            seconds,
            self.avoid,
            MOST_ALTERNATIVES,
            SPARE_EFFORT,
        )
        for result in listing:
            try:
                method = self.method_for(result)
            except InputError:
                continue
            if method.formula.expression not in (first.formula.expression, *seen):
                seen.add(method.formula.expression)
                yield method

    def set_aside_all(self, problem: Problem) -> None:
        """Reads every column, and does without the faulty ones if some formula can."""
        self._plain(problem, ())
        self._set_aside(problem, set(named_in(problem.sources)))

    def method_for(self, result: Result) -> Method:
        return method_for(self.dataset, result, frozenset(self.avoid))

    def _ready(self, problem: Problem, search: Callable[[Problem], Result | None]) -> Method | None:
        """Only the columns of a formula are read, but their states or faults may call for another one."""
        while (result := search(known := with_states(problem, self.dataset))) and result.formula:
            try:
                method = self.method_for(result)
            except InputError as error:
                if not self._set_aside(problem, columns_of(result.formula)):
                    raise
                self._error = self._error or error
                continue
            inverts = any(isinstance(node, Inverting) for node in walk(result.formula.expression))
            if not inverts or _has_same_states(known, self.dataset.with_states):
                return method
        return None

    def _set_aside(self, problem: Problem, used: set[str]) -> bool:
        """Whether a further faulty column was found to do without: of the formula, or else of its plan."""
        for names in (used, named_in(problem.sources).keys()):
            kinds = self.dataset.kinds(names - {*self.avoid, *problem.query.named_variables})
            if faults := {name: kind.fault for name, kind in sorted(kinds.items()) if kind.fault}:
                self.unusable |= faults
                return True
        return False


def _sources_of(method: Method) -> set[int]:
    return {leaf.source for leaf in leaves_of(method.formula.expression)}


def _has_same_states(first: Problem, second: Problem) -> bool:
    return (first.states, first.continuous) == (second.states, second.continuous)
