"""The Jacobian test: can a model move so that the query changes while every source stays the same?

If the query's gradient lies outside the span of the sources' gradients, then almost every model has
neighbours that agree with it on the sources and differ on the query. No formula exists then, not even under
rank conditions. Otherwise the sources leave the query finitely many values, usually one.

Ranks are exact, at a random point modulo a prime near 2**31. They mislead only if the point is a root of one
of the minors that decide them. By the Schwartz-Zippel lemma the chance is at most the minor's degree over the
prime. A verdict of "no formula" is given only if a second point, modulo another prime, gives it too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from flint import fmpz_mat, nmod_mat

from idme_asp.errors import InputError, TooLargeError
from idme_asp.models.states import states_that_matter
from idme_asp.problem.names import quoted
from idme_asp.problem.problem import Problem, make_problem
from idme_asp.refutation.tangents import Observable, Residues, Tangents
from idme_asp.refutation.workload import Workload

PRIMES = (2**31 - 1, 2**31 - 19)
# Work is counted, not timed, so that a problem has the same verdict on every machine.
MOST_DIRECTIONS = 1000
USUAL_WORK, CELLS_IN_UNIT = 40_000, 300  # a table has its cells once for each direction
MOST_VARIABLES = 100


@dataclass(frozen=True)
class Verdict:
    allows_formula: bool
    undeclared: Mapping[str, int]  # the numbers of states that the test had to assume
    sufficient: frozenset[int] = field(default=frozenset(), repr=False)  # sources that pass by themselves

    @property
    def proves_no_formula(self) -> bool:
        return not self.allows_formula and not self.undeclared

    @property
    def reason(self) -> str:
        by_count: dict[int, list[str]] = {}
        for name, count in self.undeclared.items():
            by_count.setdefault(count, []).append(quoted(name))
        assumed = [
            f"{count} states for {', '.join(names[:8])}{', ...' if names[8:] else ''}"
            for count, names in by_count.items()
        ]
        where = f"with {' and '.join(assumed) or 'the declared states'}"
        if self.allows_formula:
            return (
                f"The Jacobian test allows a formula: {where}, the sources leave the query finitely many "
                "values in almost every model. It does not prove that there is only one."
            )
        reason = (
            f"The Jacobian test shows that, {where}, almost every model can be changed so that all sources "
            "stay the same and the query does not."
        )
        if not assumed:
            return reason
        return (
            f"{reason} So no formula holds for all numbers of states. One with rank conditions may still "
            "exist for other numbers; declare the states of these variables to settle it."
        )


def jacobian_test(
    graph: object,
    data: str | Sequence[str],
    query: str,
    states: Mapping[str, int] | None = None,
    missing: Mapping[str, str] | None = None,
) -> Verdict:
    """Whether a formula can exist at these numbers of states, which are 2 where they are not declared."""
    problem = make_problem(graph, data, query, states, missing)
    if problem.query.counterfactuals:
        raise InputError("the Jacobian test takes an ordinary query; use `identify` for a counterfactual one")
    verdict = jacobian_verdict(problem)
    if verdict is None:
        raise InputError(
            "the problem is too large for the Jacobian test, which handles about 8 binary variables, "
            "and more in a sparse graph; leave out variables or states"
        )
    return verdict


class Composite(NamedTuple):
    """A query that is a function of the c-factors of several sets of variables."""

    made_of: Sequence[int]
    gradients: Callable[[Tangents], Residues]


def jacobian_verdict(
    problem: Problem, pay: Callable[[int], bool] = USUAL_WORK.__ge__, composite: Composite | None = None
) -> Verdict | None:
    """None if the problem is too large, if `pay` refuses its units of work, or if it needs a `composite`."""
    if problem.query.counterfactuals and not composite:
        return None
    if len(problem.graph.names) > MOST_VARIABLES or max(problem.states.values(), default=0) > MOST_DIRECTIONS:
        return None
    try:
        workload = Workload(problem, composite.made_of if composite else ())
        axes = workload.axes()
    except TooLargeError:
        return None
    # One direction more than the sources have rows can show any rank that the query adds.
    directions = min(workload.parameters(), sum(map(workload.rows, workload.sources)) + 1)
    if directions > MOST_DIRECTIONS or not pay(workload.table_cells() * (directions + 1) // CELLS_IN_UNIT):
        return None
    used: list[Observable] | None = []
    for prime in PRIMES if directions else ():
        tangents = Tangents(problem.graph, axes, workload.fixed, directions, prime)
        rows = composite.gradients(tangents) if composite else tangents.gradients(workload.asked[0])
        used = _spanning(workload, tangents, tangents.combinations(rows, 1))
        if used is not None:
            break
    undeclared = {
        name: len(workload.labels[name]) for name in states_that_matter(problem) if name not in problem.states
    }
    if used is None:
        return Verdict(False, undeclared)
    needed = frozenset[int]().union(*(workload.districts_in(v.variables) for v in (*workload.asked, *used)))
    for whole in workload.whole:
        if not needed.isdisjoint(given := workload.districts_in(whole.variables)):
            used, needed = [*used, whole], needed - given
    return Verdict(True, undeclared, frozenset(map(workload.origins.__getitem__, used)))


def _spanning(workload: Workload, tangents: Tangents, query: Residues) -> list[Observable] | None:
    """Sources whose gradients span the query's, small ones by preference. None if the query can move."""
    sources = sorted(workload.sources, key=lambda source: source.variables.bit_count())
    blocks = [tangents.gradients(source) for source in sources]
    blocks = [tangents.combinations(rows, query.size) if len(rows) > query.size else rows for rows in blocks]
    owners = [source for source, rows in zip(sources, blocks, strict=True) for _ in rows]
    echelon, rank = nmod_mat(fmpz_mat(np.concatenate([*blocks, query]).T.tolist()), tangents.prime).rref()
    used, pivot = list[Observable](), 0
    for row in range(rank):
        while not int(echelon[row, pivot]):
            pivot += 1
        if pivot == len(owners):
            return None
        if int(echelon[row, len(owners)]):
            used.append(owners[pivot])
    return list(dict.fromkeys(used))
