"""The Jacobian test: can a model move so that the query changes while every source stays the same?

If the query's gradient lies outside the span of the sources' gradients, then almost every model has
neighbours that agree with it on the sources and differ on the query. No formula exists then, not even under
rank conditions. Otherwise the sources leave the query finitely many values, usually one.

Ranks are exact, at a random point modulo a prime near 2**31. They mislead only if the point is a root of one
of the minors that decide them. By the Schwartz-Zippel lemma the chance is at most the minor's degree over the
prime. A verdict of "no formula" is given only if a second point, modulo another prime, gives it too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpz_mat, nmod_mat

from idme_asp.errors import InputError, TooLargeError
from idme_asp.models.states import states_that_matter
from idme_asp.problem.names import quoted
from idme_asp.problem.problem import Problem, make_problem
from idme_asp.refutation.tangents import Tangents
from idme_asp.refutation.workload import Layout

PRIMES = (2**31 - 1, 2**31 - 19)
# Work is counted, not timed, so that a problem has the same verdict on every machine.
MOST_DIRECTIONS = 1000
MOST_WORK = 12_000_000  # cells of tables times directions
MOST_VARIABLES = 100


@dataclass(frozen=True)
class Verdict:
    allows_formula: bool
    undeclared: Mapping[str, int]  # the numbers of states that the test had to assume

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
    verdict = jacobian_verdict(make_problem(graph, data, query, states, missing))
    if verdict is None:
        raise InputError(
            "the problem is too large for the Jacobian test, which handles about 8 binary variables, "
            "and more in a sparse graph; leave out variables or states"
        )
    return verdict


def jacobian_verdict(problem: Problem) -> Verdict | None:
    """None if the problem is past the size limit."""
    if len(problem.graph.names) > MOST_VARIABLES or max(problem.states.values(), default=0) > MOST_DIRECTIONS:
        return None
    try:
        layout = Layout(problem)
        axes = layout.axes()
    except TooLargeError:
        return None
    # One direction more than the sources have rows can show any rank that the query adds.
    directions = min(layout.parameters(), sum(map(layout.rows, layout.sources)) + 1)
    if directions > MOST_DIRECTIONS or layout.table_cells() * (directions + 1) > MOST_WORK:
        return None
    moves = directions > 0 and all(
        _query_moves(layout, Tangents(problem.graph, axes, layout.fixed, directions, prime))
        for prime in PRIMES
    )
    undeclared = {
        name: len(layout.labels[name]) for name in states_that_matter(problem) if name not in problem.states
    }
    return Verdict(not moves, undeclared)


def _query_moves(layout: Layout, tangents: Tangents) -> bool:
    query = tangents.combinations(tangents.gradients(layout.query), 1)
    if not layout.sources:
        return bool(query.any())
    sources = np.concatenate([tangents.gradients(view) for view in layout.sources])
    directions = sources.shape[1]
    if len(sources) > directions + 16:
        sources = tangents.combinations(sources, directions)
    columns = np.concatenate([sources, query]).T
    echelon, rank = nmod_mat(fmpz_mat(columns.tolist()), tangents.prime).rref()
    # The query's column adds rank exactly if it holds the last pivot.
    return rank > 0 and not any(int(echelon[rank - 1, column]) for column in range(rank - 1, len(sources)))
