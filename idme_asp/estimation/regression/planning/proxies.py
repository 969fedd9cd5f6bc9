"""Adds every valid proxy to a matrix between proxies, so that the estimate does not rest on a choice."""

from collections.abc import Collection

from idme_asp.estimation.regression.planning.densities import term
from idme_asp.expression.tree import Probability, Solve
from idme_asp.problem.distribution import Names
from idme_asp.problem.problem import Problem


def with_all_proxies(problem: Problem, node: Solve, unused: Collection[str]) -> Solve:
    """`unused` are the measured variables that the formula does not name."""
    left, matrix, right = node.left, node.matrix, node.right
    if not (isinstance(left, Probability) and isinstance(matrix, Probability) and node.link):
        return node
    if not isinstance(right, Probability) or set(right.outcomes) != set(node.rows):
        return node
    graph, link = problem.graph, node.link
    if not set(node.columns) <= set(left.conditions) & set(matrix.conditions):
        return node

    def given(leaf: Probability, columns: Names) -> Names:
        return (*(name for name in leaf.conditions if name not in node.columns), *columns)

    def holds(rows: Names, columns: Names) -> bool:
        """Given the link, the rows are emitted alike in the matrix and on the right, and the columns say
        nothing of the rows or of the outcome."""

        def of(leaf: Probability, outcomes: Names, conditions: Names) -> object:
            return term(graph, outcomes, conditions + link, leaf.interventions)

        return (
            all(set(rows + columns) <= set(problem.sources[leaf.source].outcomes) for leaf in (matrix, left))
            and set(rows) <= set(problem.sources[right.source].outcomes)
            and of(matrix, rows, given(matrix, columns)) == of(right, rows, right.conditions)
            and of(left, left.outcomes, given(left, columns)) == of(left, left.outcomes, left.conditions)
        )

    children = graph.named(graph.children.reach(graph.mask(link), graph.everything))
    candidates = sorted({*node.rows, *node.columns, *(name for name in children if name in unused)} - {*link})
    if not holds(node.rows, node.columns):
        return node
    as_rows = [name for name in candidates if holds((name,), ())]
    as_columns = [name for name in candidates if holds((), (name,))]
    rows: Names = ()
    columns: Names = ()
    for name in sorted(candidates, key=lambda name: name in as_rows and name in as_columns):
        options = [((*rows, name), columns), (rows, (*columns, name))]
        options.sort(key=lambda sides: abs(len(sides[0]) - len(sides[1])))
        rows, columns = next((sides for sides in options if holds(*sides)), (rows, columns))
    if len(rows) < len(node.rows) or len(columns) < len(node.columns):
        return node
    return Solve(
        Probability(left.source, left.outcomes, given(left, columns), left.interventions, left.pins),
        Probability(matrix.source, rows, given(matrix, columns), matrix.interventions, matrix.pins),
        Probability(right.source, rows, right.conditions, right.interventions, right.pins),
        rows,
        columns,
        link,
    )
