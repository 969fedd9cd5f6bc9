"""The formulas to try, best first. The graph and the columns decide their order, and never an estimate."""

from collections.abc import Callable, Iterator

from idme_asp.data.dataset import Dataset
from idme_asp.errors import InputError
from idme_asp.estimation.methods import Method, columns_of, method_for, with_states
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
        if adjusted := self._ready(problem, lambda known: best_adjustment(known, self.avoid)):
            return adjusted
        plain = self.plain(problem)
        if isinstance(plain, Method) and plain.result.status == Status.IDENTIFIED:
            return self._ready(problem, self._cautious) or plain
        return plain

    def plain(self, problem: Problem) -> Method | Result:
        """The formula that `identify` gives, for the columns that can be used."""
        options, tried = self.options, []

        def search(known: Problem) -> Result:
            tried.append(
                solve(known, options.rules, options.time_limit, effort=options.effort, avoid=self.avoid)
            )
            return tried[-1]

        while not (method := self._ready(problem, search)):
            # The states of the data may allow a formula, or a proof that there is none.
            if tried[-1].status != Status.TIMEOUT and not self._error:
                self.dataset.kinds(named_in(problem.sources))
                if not _has_same_states(tried[-1].problem, self.dataset.with_states):
                    continue
            if self._error:
                raise self._error
            return tried[-1]
        return method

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
        self.plain(problem)
        self._set_aside(problem, set(named_in(problem.sources)))

    def method_for(self, result: Result) -> Method:
        return method_for(self.dataset, result, frozenset(self.avoid))

    def _cautious(self, known: Problem) -> Result | None:
        if not (problem := cautious(known, self.avoid)):
            return None
        result = solve(problem, (), self.options.time_limit, effort=SPARE_EFFORT, avoid=self.avoid)
        return result if result.status == Status.IDENTIFIED else None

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


def _has_same_states(first: Problem, second: Problem) -> bool:
    return (first.states, first.continuous) == (second.states, second.continuous)
