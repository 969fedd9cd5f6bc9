"""Fixing free variables of a formula at pinned states."""

from collections.abc import Mapping

from idme_asp.expression.tree import (
    ONE,
    ZERO,
    Addition,
    At,
    Binder,
    Expression,
    Indicator,
    Probability,
    Product,
    Quotient,
    Renamed,
    Solve,
)
from idme_asp.problem.distribution import Pins

Fixing = tuple[Expression, frozenset[str]]  # a node, and those of its free variables that are to be fixed


def restricted(expression: Expression, pins: Mapping[str, str]) -> Expression:
    """The expression with some of its free variables fixed, written into the leaves where possible."""
    done: dict[Fixing, Expression] = {}
    stack = [root := (expression, expression.free.intersection(pins))]
    while stack:
        node, names = fixing = stack.pop()
        if not names or fixing in done:
            done.setdefault(fixing, node)
        elif waiting := [part for part in _fixed_parts(node, names) if part not in done]:
            stack += [fixing, *waiting]
        else:
            own = tuple((name, pins[name]) for name in sorted(names))
            done[fixing] = _fixed(node, own, [done[part] for part in _fixed_parts(node, names)])
    return done[root]


def _fixed_parts(node: Expression, names: frozenset[str]) -> list[Fixing]:
    if isinstance(node, Solve):
        bound = (node.left, node.columns), (node.matrix, node.rows + node.columns), (node.right, node.rows)
        return [(part, part.free & names.difference(indices)) for part, indices in bound if part]
    is_open = isinstance(node, Product | Quotient | Addition | Binder | At)
    return [(part, part.free & names) for part in node.children] if is_open else []


def _fixed(node: Expression, pins: Pins, fixed_parts: list[Expression]) -> Expression:
    if isinstance(node, Probability):
        together = tuple(sorted(node.pins + pins))
        return Probability(node.source, node.outcomes, node.conditions, node.interventions, together)
    if isinstance(node, Indicator):
        state, *others = {state for _, state in pins} | {node.state} - {None}
        rest = tuple(name for name in node.names if name not in dict(pins))
        return ZERO if others else Indicator(node.variable, rest, state) if rest else ONE
    if isinstance(node, Renamed):
        states, alias_of = dict(pins), {variable: alias for alias, variable in node.pairs}
        inner = {
            name: states[outer] for name in node.body.free if (outer := alias_of.get(name, name)) in states
        }
        pairs = tuple(pair for pair in node.pairs if pair[0] not in states)
        return Renamed(pairs, restricted(node.body, inner)) if pairs else restricted(node.body, inner)
    if fixed_parts:
        replacements = iter(fixed_parts)
        node = node.with_children(lambda _: next(replacements))
    left_over = tuple(pin for pin in pins if pin[0] in node.free)
    return At(left_over, node) if left_over else node
