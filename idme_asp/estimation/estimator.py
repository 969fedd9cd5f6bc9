"""The order of work: choose a formula, check what it rests on, estimate it, and else say what is left."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from idme_asp.checks.findings import Finding
from idme_asp.checks.reliance import review
from idme_asp.data.dataset import Dataset
from idme_asp.errors import InputError
from idme_asp.estimation.assembly import assembled, layout_of, withheld, without_formula
from idme_asp.estimation.choice import Chooser
from idme_asp.estimation.comparison import compare
from idme_asp.estimation.directions import open_directions
from idme_asp.estimation.dispatch import run
from idme_asp.estimation.method import Method, with_states
from idme_asp.estimation.named.queries import ask_among
from idme_asp.estimation.numbers import Fault, Numbers
from idme_asp.estimation.odds import mirrored, odds_ratios, stratum_advice
from idme_asp.estimation.options import Options
from idme_asp.estimation.results import Comparison, Estimate
from idme_asp.inference.query_cells import QueryCells, check_reference, treatments_of
from idme_asp.learning.learners import learner_for
from idme_asp.listing import list_formulas
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem
from idme_asp.result import Result, Status

MOST_SECOND_TRIES = 3  # other formulas that are estimated when the first lacks overlap
BOUNDING_SECONDS = 10.0  # `idme bounds` takes longer, where that narrows them
MOST_SCORES = 5  # of an outcome that the graph's marks name, before its mean is given in place of each risk


class Choice(NamedTuple):
    """`method` is a `Result` if there is no formula. `problem` has the arrows that `misfits` called for."""

    problem: Problem
    method: Method | Result
    misfits: tuple[Finding, ...] = ()


class Estimator:
    def __init__(self, dataset: Dataset, options: Options) -> None:
        self.dataset, self.options, self.chooser = dataset, options, Chooser(dataset, options)
        self.notes: list[str] = []
        learner_for(options.learner)
        if options.among is not None:
            ask_among(dataset, options.among, options.reference)

    def one(self) -> Estimate:
        choice = self._checked_choice(self.asked())
        if isinstance(choice.method, Result):
            return self._without_formula(choice.method)
        found = self._supported(choice, choice.method)
        if found.misfits or not found.result.conditions or any(row.value for row in found.rows):
            return found
        # A case-control study may fix its risks only under rank conditions, and its odds ratios without any.
        if (odds := self._odds_ratio_alone(found.result)) and any(each.value for each in odds.contrasts):
            return replace(odds, rows=found.rows, causes=found.causes, inverses=found.inverses)
        advice = stratum_advice(with_states(choice.problem, self.dataset), self.options)
        return replace(found, notes=(*advice, *found.notes))

    def jointly(self, queries: Sequence[Distribution]) -> list[Estimate]:
        """The estimates share their resamples, and one mended graph."""
        choices: list[Choice] = []
        problem, misfits = self.dataset.problem, tuple[Finding, ...]()
        while len(choices) < len(queries):
            choice = self._checked_choice(replace(problem, query=queries[len(choices)]))
            if choice.problem.graph is problem.graph:
                choices.append(choice)
            else:
                problem, misfits, choices = choice.problem, misfits + choice.misfits, []
        methods = [each.method for each in choices if isinstance(each.method, Method)]
        found = iter(self._estimates(methods))
        return [
            replace(
                next(found) if isinstance(each.method, Method) else self._estimate(each.method),
                misfits=misfits + each.misfits,
            )
            for each in choices
        ]

    def all(self, limit: int) -> Comparison:
        if limit < 1:
            raise InputError(f"the limit must be at least 1, not {limit}")
        problem, options = self.asked(), self.options
        self.chooser.set_aside_all(problem)
        known = with_states(problem, self.dataset)
        listing = list_formulas(
            known, options.rules, options.time_limit, self.chooser.avoid, limit, options.effort
        )
        if not (results := list(listing)):
            return Comparison((self.one(),), (None,), None, None, listing.note)
        estimates = self._estimates([self.chooser.method_for(result) for result in results])
        values = {number: each.draws for number, each in enumerate(estimates, 1) if each.draws is not None}
        layout = self.layout(known) if values else None
        return compare([self._checked(each) for each in estimates], values, layout, listing.note)

    def asked(self) -> Problem:
        """The problem, with the mean in place of the distribution of an outcome that is a measurement."""
        dataset, query = self.dataset, self.dataset.problem.query
        if not query.mean and len(query.outcomes) == 1 and query.outcomes[0] in query.axes:
            name = query.variable_of(query.outcomes[0])
            kind = None if name in dataset.problem.states else dataset.kinds([name], glance=True).get(name)
            is_score = kind and dataset.query_is_default and kind.numbers and kind.distinct > MOST_SCORES
            if is_score or kind and kind.labels is None:
                dataset.problem = replace(dataset.problem, query=query._replace(mean=True))
                self.notes += [f"{name} is a measurement, so its mean is given"] * (
                    not dataset.query_is_default
                )
        check_reference(dataset.problem.query, self.options.reference)
        return dataset.problem

    def _checked_choice(self, problem: Problem) -> Choice:
        """Where the data contradict what a formula rests on, the graph gains arrows that explain it."""
        misfits: tuple[Finding, ...] = ()
        method = self.chooser.best(problem)
        while isinstance(method, Method) and not method.obstacle:
            tied, advice = open_directions(self.dataset, self.dataset.problem.graph, problem, method.formula)
            if tied:
                return Choice(problem, replace(method, reason="", obstacle=advice), (*tied, *misfits))
            if not (found := review(self.dataset, method.result)).misfits:
                break
            misfits += found.misfits
            mended = found.mended and replace(problem, graph=found.mended.graph)
            if not mended or not isinstance(other := self.chooser.best(mended), Method):
                obstacle = (
                    "the formula rests on what the data contradict, and no other formula does without it"
                )
                return Choice(problem, replace(method, reason="", obstacle=obstacle), misfits)
            problem, method = mended, other
        return Choice(problem, method, misfits)

    def _supported(self, choice: Choice, method: Method) -> Estimate:
        """The estimate of the chosen formula or, if the columns or strata cannot carry that, of another."""
        numbers = None if method.obstacle else run(self.dataset, [method], self.options)[0]
        first = replace(self._estimate(method, numbers), misfits=choice.misfits)
        if not (numbers.faults == {Fault.OVERLAP} if numbers else method.reason):
            return first
        others = (each for each in self.chooser.others(choice.problem, method) if not each.obstacle)
        for other in islice(others, MOST_SECOND_TRIES):
            if review(self.dataset, other.result).misfits:
                continue
            if not (numbers := run(self.dataset, [other], self.options)[0]).causes:
                self.notes.append(f"another formula would have come first, but: {first.causes[0]}")
                return replace(self._estimate(other, numbers), misfits=choice.misfits)
        return first

    def _checked(self, estimate: Estimate) -> Estimate:
        """One of several formulas, without its numbers if it rests on what the data contradict."""
        if estimate.draws is None or not (misfits := review(self.dataset, estimate.result).misfits):
            return estimate
        return replace(withheld(estimate, list(map(str, misfits))), misfits=misfits)

    def _estimates(self, methods: Sequence[Method]) -> list[Estimate]:
        usable = [method for method in methods if not method.obstacle]
        found = iter(run(self.dataset, usable, self.options) if usable else [])
        return [self._estimate(method, None if method.obstacle else next(found)) for method in methods]

    def _estimate(self, method: Method | Result, numbers: Numbers | None = None) -> Estimate:
        notes = (*self.notes, *self.chooser.notes)
        if isinstance(method, Result):
            return without_formula(method, self.dataset, self.options, notes)
        return assembled(method, numbers, self.dataset, self.options, notes)

    def layout(self, problem: Problem) -> QueryCells:
        return layout_of(problem, self.dataset, self.options)

    def _without_formula(self, failed: Result) -> Estimate:
        found, options = self._estimate(failed), self.options
        if failed.status == Status.TIMEOUT:
            return found
        if odds := self._odds_ratio_alone(failed):
            return odds
        notes = stratum_advice(failed.problem, options)
        if options.avoid:  # bounds would draw on all the data
            return found
        from idme_asp.bounding.api import bounds_of

        try:
            bounds = bounds_of(
                self.dataset,
                time_limit=min(options.time_limit, BOUNDING_SECONDS),
                reference=options.reference,
                progress=options.progress,
                **options.settings._asdict(),
            )
        except InputError as error:
            return replace(found, notes=(*found.notes, *notes, f"there are no bounds either: {error}"))
        return replace(found, notes=notes, bounds=bounds, samples=self.dataset.samples())

    def _odds_ratio_alone(self, failed: Result) -> Estimate | None:
        problem, query = self.dataset.problem, failed.problem.query
        names = [*treatments_of(query), *query.outcomes]
        if not (mirror := mirrored(problem.graph, query)):
            return None
        if any(len(kind.labels or ()) != 2 for kind in self.dataset.kinds(names).values()):
            return None
        choice = self._checked_choice(replace(problem, query=mirror))
        if (
            isinstance(choice.method, Result)
            or choice.misfits
            and mirrored(choice.problem.graph, query) != mirror
        ):
            return None
        found, layout = self._supported(choice, choice.method), self.layout(failed.problem)
        if found.draws is None:
            return replace(found, result=failed)
        own = self.layout(found.result.problem).notes
        return replace(
            found,
            result=failed,
            rows=(),
            contrasts=odds_ratios(layout, mirror, found.draws, self.options.settings.level),
            notes=(
                f"the risks cannot be given, but their odds ratio equals that of {found.result.formula}",
                *(f"provided that {condition}" for condition in found.result.conditions),
                *(note for note in found.notes if note not in own),
                *layout.notes,
            ),
            draws=None,
        )
