"""From an effect such as E[y|do(x)] to the counterfactual queries about it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from idme_asp.data.dataset import Dataset
from idme_asp.data.labels import listed, position
from idme_asp.errors import InputError
from idme_asp.problem.counterfactual import Counterfactual
from idme_asp.problem.declarations import check_known
from idme_asp.problem.distribution import Distribution, counterfactual_query, named_in
from idme_asp.problem.names import composed, excerpt, quoted
from idme_asp.problem.problem import Problem

GROUPS = ("treated", "untreated")


def ask_among(dataset: Dataset, group: str, reference: Mapping[str, object]) -> None:
    """Narrows the dataset's query to those who were treated, or to those who were not."""
    if group not in GROUPS:
        raise InputError(f"among: expected 'treated' or 'untreated' but found {excerpt(group)}")
    problem = dataset.problem
    treatment = treatment_of(problem, "among")
    untreated, treated = arms_of(dataset, treatment, reference, "among")
    if group == "treated" and len(treated) > 1:
        raise InputError(
            f"among: the treated could have {quoted(treatment)} at {listed(treated)}; choose one in the "
            f"query, as in {_query(problem.query, given=treated[-1])}"
        )
    state = treated[0] if group == "treated" else untreated
    dataset.problem = replace(problem, query=_query(problem.query, given=state))


def direct_query(effect: Distribution, mediators: Iterable[str], untreated: str) -> Distribution:
    """The outcome under each treatment, with the mediators as they would be without treatment."""
    (treatment,) = effect.interventions
    held = tuple((name, Counterfactual(name, ((treatment, untreated),))) for name in mediators)
    return _query(effect, held)


def _query(
    effect: Distribution, held: tuple[tuple[str, Counterfactual], ...] = (), given: str | None = None
) -> Distribution:
    """`held` are further settings, and `given` is the treatment that people had."""
    treatment, pins = effect.interventions[0], dict(effect.pins)
    settings = ((treatment, None), *held)
    outcomes = [(Counterfactual(name, settings), pins.get(name)) for name in effect.outcomes]
    conditions = [(Counterfactual(name), pins.get(name)) for name in effect.conditions]
    conditions += [] if given is None else [(Counterfactual(treatment), given)]
    return counterfactual_query(outcomes, conditions, "", effect.mean)


def treatment_of(problem: Problem, where: str) -> str:
    graph, query = problem.graph, problem.query
    if query.counterfactuals or len(query.interventions) != 1 or query.interventions[0] not in query.axes:
        raise InputError(
            f"{where}: the query must be the effect of one treatment, without a value for it, such as "
            f"E[y|do(x)] or P(y|do(x)), but it is {excerpt(str(query))}"
        )
    (treatment,) = query.interventions
    affected = graph.children.reach(graph.bit[treatment], graph.everything)
    if later := graph.named(affected & graph.mask(query.conditions)):
        raise InputError(
            f"{where}: {quoted(treatment)} affects the condition {quoted(later[0])}, so say in which world "
            "it holds, in a query with brackets"
        )
    return treatment


def arms_of(
    dataset: Dataset, treatment: str, reference: Mapping[str, object], where: str
) -> tuple[str, list[str]]:
    """The state that contrasts are against, and the others."""
    kind = dataset.kinds([treatment]).get(treatment)
    if kind and kind.fault:
        raise InputError(f"{where}: {kind.fault}")
    if not kind or not kind.labels or len(kind.labels) < 2:
        raise InputError(f"{where}: the data must show {quoted(treatment)} in two or a few groups")
    labels = list(kind.labels)
    place = position(str(reference[treatment]), labels) if treatment in reference else 0
    if place is None:
        raise InputError(
            f"reference: {treatment!r} has no state {reference[treatment]!r}, only {listed(labels)}"
        )
    return labels.pop(place), labels


def checked_mediators(problem: Problem, mediators: str | Iterable[str] | None) -> tuple[str, ...]:
    """By default, all that the data have on the paths from the treatment to the outcome."""
    graph, query = problem.graph, problem.query
    treatment, outcomes = graph.mask(query.interventions), graph.mask(query.outcomes)
    between = graph.children.reach(treatment, graph.everything) & graph.parents.reach(
        outcomes, graph.everything
    )
    choices = graph.named(between & ~treatment & ~outcomes)
    path = f"a path from {quoted(query.interventions[0])} to {', '.join(map(quoted, query.outcomes))}"
    if not isinstance(mediators, Iterable | None):
        raise InputError(f"mediators: expected a list of variables but found {excerpt(mediators)}")
    given = [mediators] if isinstance(mediators, str) else list(mediators or ())
    names = [composed(name) if isinstance(name, str) else name for name in given]
    for name in names:
        check_known("mediators", name, graph)
        if name not in choices:
            hint = f"the choices are {listed(choices)}" if choices else "nor is any other variable"
            raise InputError(f"mediators: {quoted(name)} is not on {path}; {hint}")
    wanted = names or named_in(problem.sources)
    if not (found := tuple(name for name in choices if name in wanted)):
        hint = f"; name one of {listed(choices)} if it has proxies" * bool(choices)
        raise InputError(f"mediators: no variable of the data is on {path}{hint}")
    return found
