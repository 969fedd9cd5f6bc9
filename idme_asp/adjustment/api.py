"""`adjustment_sets` and `adjust`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from idme_asp.adjustment.faults import faults_of, keeps_odds_ratio, repair, why_none
from idme_asp.adjustment.instruments import instruments
from idme_asp.adjustment.report import Advice, Instrument, Judgement
from idme_asp.adjustment.study import AdjustmentTask, study_of
from idme_asp.errors import InputError
from idme_asp.problem.declarations import check_known
from idme_asp.problem.distribution import Distribution, Names
from idme_asp.problem.graph import Graph
from idme_asp.problem.keys import with_problem_file
from idme_asp.problem.names import composed, excerpt
from idme_asp.problem.problem import Problem, checked_problem
from idme_asp.problem.readers.formats import read_graph

MOST_LISTED = 1000


def adjustment_sets(
    graph: Any, query: str | None = None, *, data: str | None = None, unmeasured: str | Iterable[str] = ()
) -> Iterator[frozenset[str]]:
    """Each minimal set of covariates whose adjustment gives the effect, lazily.

    The empty set says that no adjustment is needed; no set at all, that none is valid. dagitty's marks supply
    the query. Every variable counts as measured unless it is marked latent, is among `unmeasured`, or is
    absent from `data`, which may name the one study, as in "P(c,x,y|s=1)".
    """
    _, study = _read(graph, query, data, unmeasured)
    return (frozenset(study.graph.named(covariates)) for covariates in study.minimal_sets())


def adjust(
    graph: Any,
    query: str | None = None,
    *,
    covariates: str | Iterable[str] | None = None,
    data: str | Sequence[str] | None = None,
    unmeasured: str | Iterable[str] = (),
    limit: int = MOST_LISTED,
) -> Advice:
    """Up to `limit` minimal sets, the most precise set, the instruments, and a verdict on `covariates`.

    These default to the variables that the graph marks as adjusted. The rest is as in `adjustment_sets`.
    """
    if not isinstance(limit, int) or limit < 1:
        raise InputError(f"limit: expected a whole number of at least 1 but found {excerpt(limit)}")
    problem, study = _read(graph, query, data, unmeasured)
    covariates = (problem.marks.adjusted or None) if covariates is None else covariates

    def named(variables: int) -> Names:
        return _sorted_names(study.graph, variables)

    found, best = list(islice(study.minimal_sets(), limit + 1)), study.most_precise()
    useful = tuple(Instrument(named(z)[0], named(given)) for z, given in instruments(study))
    return Advice(
        problem.query,
        named(study.graph.everything & ~(study.measured | study.selected | study.effect.conditions)),
        tuple(sorted(map(named, found), key=lambda names: (len(names), names))[:limit]),
        len(found) <= limit,
        None if best is None else named(best),
        tuple(sorted(useful, key=lambda instrument: (len(instrument.given), instrument))),
        None if covariates is None else _judged(study, _mask("covariates", covariates, study.graph)),
        "" if found else f"{why_none(study)} {_next_step(problem, study, bool(useful))}",
    )


def _read(graph: object, query: object, data: object, unmeasured: object) -> tuple[Problem, AdjustmentTask]:
    keys = with_problem_file({"graph": graph, "data": data, "query": query})
    if keys.get("graph") is None:
        raise InputError("there is no graph; give its text, such as c -> x; c -> y; x -> y, or its file")
    sketch = read_graph(keys["graph"])
    sketch.marks_all_hidden = True
    problem = checked_problem(
        sketch, keys.get("data"), keys.get("query"), None, keys.get("missing"), labelled=True
    )
    return problem, study_of(problem, _mask("unmeasured", unmeasured, problem.graph))


def _mask(key: str, names: Any, graph: Graph) -> int:
    """Text is one name, or several with commas between them."""
    if isinstance(names, str):
        names = [names]
    if not isinstance(names, Iterable):
        raise InputError(f"{key}: expected a list of names but found {excerpt(names)}")
    found = set()
    for item in names:
        if isinstance(item, str) and (item := composed(item)) not in graph.index:
            parts = [part.strip().strip('"') for part in item.strip("{} ").split(",") if part.strip()]
        else:
            parts = [item]
        for name in parts:
            check_known(key, name, graph)
            found.add(name)
    return graph.mask(found)


def _sorted_names(graph: Graph, variables: int) -> Names:
    return tuple(sorted(graph.named(variables)))


def _judged(study: AdjustmentTask, covariates: int) -> Judgement:
    names = _sorted_names(study.graph, covariates)
    covariates &= ~(study.selected | study.effect.conditions)
    if not (faults := faults_of(study, covariates)):
        return Judgement(names, (), None, False)
    valid, held = repair(study, covariates), study.graph.mask(names) & ~covariates
    repaired = None if valid is None else _sorted_names(study.graph, valid | held)
    return Judgement(names, tuple(faults), repaired, keeps_odds_ratio(study, covariates))


def _next_step(problem: Problem, study: AdjustmentTask, has_instrument: bool) -> str:
    steps = "`idme identify` looks for other formulas, and `idme suggest` for data that would give one."
    if study.selection_bias and not study.selected & study.edges.descendants(study.effect.treatments):
        query, selected = problem.query, study.graph.named(study.selected)
        pins = tuple(pin for pin in problem.sources[0].pins if pin[0] in selected)
        narrower = Distribution(
            query.outcomes, query.conditions + selected, query.interventions, query.pins + pins
        )
        return f"For the effect among the selected, ask for {narrower}. {steps}"
    return steps + " With an instrument, `idme bounds` can narrow the effect down." * has_instrument
