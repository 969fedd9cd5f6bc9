"""`check`: what a graph implies, and whether the data agree."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from idme_asp.bounding.inequalities import inequality_claims, inequality_tests
from idme_asp.checks.claims.agreements import agreements_among
from idme_asp.checks.claims.claim import Inequality
from idme_asp.checks.claims.frame import frames_of
from idme_asp.checks.claims.independences import independences_in
from idme_asp.checks.claims.ranks import ranks_in
from idme_asp.checks.findings import Equality, Examination, Finding
from idme_asp.checks.mending import mends_for
from idme_asp.checks.report import Report
from idme_asp.data.dataset import Dataset
from idme_asp.data.opening import open_dataset
from idme_asp.errors import InputError
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.keys import with_problem_file
from idme_asp.problem.names import excerpt, quoted
from idme_asp.problem.problem import Problem, checked_problem
from idme_asp.problem.readers.formats import read_graph

MOST_COLUMNS = 300


def check(
    graph: Any,
    tables: Any = None,
    query: str | None = None,
    states: Mapping[str, int | str] | None = None,
    missing: Mapping[str, str] | None = None,
    *,
    level: float = 0.05,
    data: Any = None,
    progress: bool = False,
    **reading: Any,
) -> Report:
    """Tests a graph against data, or without `tables` lists what it implies.

    `tables` is one study's file or data frame, or a mapping from sources to them, and `reading` may hold
    `count`, `weights`, `clusters`, `ignore`, `sheet` and `decimal`, all as in `estimate`. The query plays no
    part. A true graph is refuted with a chance of at most `level`.
    """
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(
            f"level: expected a chance between 0 and 1, such as 0.05, but found {excerpt(level)}"
        )
    keys = with_problem_file(
        {"graph": graph, "tables": tables, "data": data, "states": states, "missing": missing}
    )
    if keys.get("tables") is None and keys.get("graph") is not None:
        for keyword in (keyword for keyword, value in reading.items() if value):
            raise InputError(f"check: {keyword!r} is no option without data; add tables, or drop it")
        return _implied(keys, level)
    dataset = open_dataset(graph, tables, query, states, missing, data=data, needs_query=False, **reading)
    return _tested(dataset, level, progress)


def claims_of(problem: Problem, unusable: Iterable[str] = ()) -> list[Equality]:
    frames = frames_of(problem, unusable)
    claims: list[Equality] = [claim for frame in frames for claim in independences_in(frame)]
    claims += [claim for frame in frames for claim in ranks_in(frame, problem.states)]
    return [*claims, *agreements_among(frames)]


def _measured(problem: Problem) -> list[str]:
    names = list(named_in(problem.sources))
    if len(names) > MOST_COLUMNS:
        raise InputError(
            f"the data have {len(names):,} variables of the graph, and check takes at most {MOST_COLUMNS}; "
            "check the part that bears on your question, by marking the others as latent"
        )
    return names


def _implied(keys: Mapping[str, Any], level: float) -> Report:
    sketch = read_graph(keys["graph"])
    sketch.marks_all_hidden = True
    any_query = str(Distribution(sketch.graph().names[:1]))
    problem = checked_problem(
        sketch, keys.get("data"), any_query, keys.get("states"), keys.get("missing"), labelled=True
    )
    _measured(problem)
    tests = tuple(map(Finding, [*claims_of(problem), *map(Inequality, inequality_claims(problem))]))
    return Report(tests, (), level, tuple(map(str, problem.sources)), None, ())


def _tested(dataset: Dataset, level: float, progress: bool) -> Report:
    faults = {
        name: kind.fault for name, kind in dataset.kinds(_measured(dataset.problem)).items() if kind.fault
    }
    problem = dataset.with_states
    claims = claims_of(problem, faults)
    inequalities = [
        Finding(Inequality(test.claim, test.variables, test.suspects), test.misfit, test.p_value)
        for test in inequality_tests(dataset)
    ]
    findings = Examination(dataset, claims).findings(claims, level, inequalities, progress)
    mends = tuple(mends_for(problem, findings))
    explained = {finding.claim: finding for mend in mends for finding in mend.explains}
    notes = [
        f"{quoted(name)} is left out of the tests, as if hidden: {fault}" for name, fault in faults.items()
    ]
    return Report(
        tuple(explained.get(finding.claim, finding) for finding in findings),
        mends,
        level,
        tuple(map(str, problem.sources)),
        dataset.samples(),
        (*notes, *dataset.notes()),
    )
