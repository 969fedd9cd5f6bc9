"""Which variables are at an arbitrary value where a node is used."""

from collections.abc import Sequence

from idme_asp.expression.tree import (
    AnyValue,
    At,
    ContextRates,
    ErrorRates,
    Expression,
    Renamed,
    Solution,
    Solve,
    Sum,
)


def arbitrary_variables(nodes: Sequence[Expression]) -> dict[Expression, frozenset[str]]:
    """For each node, the variables that an `AnyValue` binds wherever the node is used.

    `nodes` are as `walk` gives them.
    """
    found = {nodes[-1]: frozenset[str]()}
    for node in reversed(nodes):
        for child, names in _handed_down(node, found[node]):
            found[child] = found.get(child, names) & names
    return found


def _handed_down(node: Expression, names: frozenset[str]) -> list[tuple[Expression, frozenset[str]]]:
    match node:
        case AnyValue(variables, body):
            return [(body, names.union(variables))]
        case Sum(variables, body):
            return [(body, names.difference(variables))]
        case At(pins, body):
            return [(body, names.difference(dict(pins)))]
        case Renamed(pairs, body):
            alias_of = {variable: alias for alias, variable in pairs}
            return [(body, frozenset(name for name in body.free if alias_of.get(name, name) in names))]
        case Solve(left, matrix, right, rows, columns):
            bound = (left, columns), (matrix, rows + columns), (right, rows)
            return [(child, names.difference(indices)) for child, indices in bound if child]
        case ErrorRates() | ContextRates() | Solution():
            names = frozenset()
    return [(child, names) for child in node.children]
