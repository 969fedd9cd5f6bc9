"""Constructors that keep a formula tidy, by identities that hold on any tables whatever."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse

from idme_asp.expression.tree import (
    ONE,
    AnyValue,
    Expression,
    Probability,
    Product,
    Quotient,
    Solve,
    Sum,
)
from idme_asp.problem.distribution import Names

Factors = list[Expression]
# A longer sum is not merged into the one around it, since each merge goes through all its variables again.
MOST_MERGED = 64


def parts(expression: Expression) -> tuple[Factors, Factors]:
    """The factors above and below the line."""
    if type(expression) is Quotient:
        return _factors(expression.numerator), _factors(expression.denominator)
    return _factors(expression), []


def _factors(expression: Expression) -> Factors:
    return list(expression.factors) if type(expression) is Product else [expression]


def fraction(above: Iterable[Expression], below: Iterable[Expression] = ()) -> Expression:
    """One product over another, with chains joined and common factors cancelled."""
    top: Factors = []
    bottom: Factors = []
    for expressions, same, opposite in ((above, top, bottom), (below, bottom, top)):
        for expression in expressions:
            if type(expression) is Quotient:
                same += _factors(expression.numerator)
                opposite += _factors(expression.denominator)
            elif type(expression) is Product:
                same += expression.factors
            else:
                same.append(expression)
    if bottom:
        bottom = [factor for factor in bottom if not (_cancel(top, factor) or _cancel_inside(top, factor))]
    if len(top) > 1:
        top = _chains_joined(top)
    if not bottom:
        return _product(top)
    bottom = _chains_joined(bottom)
    if len(top) == len(bottom) == 1:
        top[0], bottom[0] = _conditioned_alike(top[0], bottom[0])
    return Quotient(_product(top), _product(bottom))


def _product(factors: Factors) -> Expression:
    return factors[0] if len(factors) == 1 else Product(tuple(factors))


def _cancel(factors: Factors, divisor: Expression) -> bool:
    """Divide one of the factors by the divisor, if that leaves a plain probability or nothing."""
    if divisor in factors:
        factors.remove(divisor)
        return True
    if type(divisor) is not Probability:
        return False
    for place, factor in enumerate(factors):
        if (
            type(factor) is Probability
            and _alike(factor, divisor)
            and set(divisor.outcomes) < set(factor.outcomes)
        ):
            rest = _without(factor.outcomes, divisor.outcomes)
            if set(divisor.conditions) == set(factor.conditions):
                factors[place] = reshaped(factor, rest, divisor.outcomes + factor.conditions)
                return True
            if set(divisor.conditions) == {*factor.conditions, *rest}:
                factors[place] = reshaped(factor, rest, factor.conditions)
                return True
    return False


def _cancel_inside(factors: Factors, divisor: Expression) -> bool:
    """The same for a factor under a sum or an inverse that binds none of the divisor's variables."""
    for place, factor in enumerate(factors if type(divisor) is Probability else ()):
        if not divisor.free <= factor.free:
            continue
        if type(factor) is Sum:
            above, below = parts(factor.body)
            if _cancel(above, divisor) and (body := fraction(above, below)).free.issuperset(factor.variables):
                factors[place] = Sum(factor.variables, body)
                return True
        elif (
            type(factor) is Solve
            and factor.right
            and not factor.left
            and divisor.free.isdisjoint(factor.rows)
        ):
            inner = [factor.right]
            if _cancel(inner, divisor) and inner:
                factors[place] = _with_right(factor, inner[0])
                return True
    return False


def _chains_joined(factors: Factors) -> Factors:
    """P(a|b,C) P(b|C) becomes P(a,b|C). Leaves come first, in the order given."""
    leaves = [factor for factor in factors if type(factor) is Probability]
    if len(leaves) > 1:
        ends: dict[tuple[int, frozenset[str]], Probability] = {}
        for leaf in sorted(leaves, key=lambda leaf: len(leaf.conditions)):
            earlier = ends.pop((leaf.source, frozenset(leaf.conditions)), None)
            if earlier and _alike(earlier, leaf):
                place = leaves.index(leaf)
                leaf = leaves[place] = reshaped(leaf, earlier.outcomes + leaf.outcomes, earlier.conditions)
                leaves.remove(earlier)
            ends[leaf.source, frozenset(leaf.outcomes + leaf.conditions)] = leaf
    return leaves + [factor for factor in factors if type(factor) is not Probability]


def _conditioned_alike(top: Expression, bottom: Expression) -> tuple[Expression, Expression]:
    """A⁺P(W,y,x) / A⁺P(W,x) becomes A⁺P(W,y|x) / A⁺P(W|x), as in Eq. 3."""
    if type(top) is not Solve or type(bottom) is not Solve or top.rows != bottom.rows:
        return top, bottom
    upper, lower = top.right, bottom.right
    if type(upper) is not Probability or type(lower) is not Probability or not _alike(upper, lower):
        return top, bottom
    rows, shared = set(top.rows), set(upper.outcomes) & set(lower.outcomes)
    if set(upper.conditions) != set(lower.conditions) or not rows <= shared:
        return top, bottom
    common = _without(lower.outcomes, set(lower.outcomes) - shared | rows)
    upper, lower = (reshaped(p, _without(p.outcomes, common), common + p.conditions) for p in (upper, lower))
    return _with_right(top, upper), _with_right(bottom, lower)


def _alike(first: Probability, second: Probability) -> bool:
    """Pinned outcomes cannot be summed over, so such leaves are left as they are."""
    return (
        first.source == second.source
        and first.pins == second.pins
        and not (first.pins and dict(first.pins).keys() & {*first.outcomes, *second.outcomes})
    )


def _without(names: Names, dropped: Iterable[str]) -> Names:
    return tuple(filterfalse(frozenset(dropped).__contains__, names))


def reshaped(leaf: Probability, outcomes: Names, conditions: Names) -> Probability:
    return Probability(leaf.source, outcomes, conditions, leaf.interventions, leaf.pins)


def _with_right(node: Solve, right: Expression) -> Solve:
    return Solve(node.left, node.matrix, right, node.rows, node.columns, node.link)


def summed(variables: Names, body: Expression) -> Expression:
    """A sum that holds only the factors that it must. Every variable is free in the body."""
    if not variables:
        return body
    above, below = parts(body)
    opened = _opened(variables, above, body.free)
    rest, count = frozenset(opened), 0
    while len(rest) != count:
        count = len(rest)
        seen, unshared = _variables_in((*above, *below))
        alone = unshared & rest
        for place, factor in enumerate(above if alone else ()):
            above[place], gone = _summed_alone(factor.free & alone, factor)
            if gone:
                rest -= gone
    if not seen >= rest:
        return Sum(variables, body)  # a sum of a constant would need the number of states
    inside: tuple[Factors, Factors] = [], []
    outside: tuple[Factors, Factors] = [], []
    for side, factors in enumerate((above, below)):
        for factor in factors:
            (outside if rest.isdisjoint(factor.free) else inside)[side].append(factor)
    if not rest:
        return fraction(*outside)
    kept = Sum(
        opened if len(rest) == len(opened) else tuple(filter(rest.__contains__, opened)), fraction(*inside)
    )
    return fraction([*outside[0], kept], outside[1]) if any(outside) else kept


@lru_cache(maxsize=32)
def _variables_in(factors: tuple[Expression, ...]) -> tuple[frozenset[str], frozenset[str]]:
    """All that are free, and those that only one factor has. Many margins are taken of one long product."""
    seen: set[str] = set()
    shared: set[str] = set()
    for factor in factors:
        shared |= seen & factor.free
        seen |= factor.free
    return frozenset(seen), frozenset(seen - shared)


def _opened(variables: Names, factors: Factors, free: frozenset[str]) -> Names:
    """Merges a sum that is the only factor into the sum around it."""
    inner = factors[0] if len(factors) == 1 else None
    if type(inner) is not Sum or type(inner.body) is Quotient or len(inner.variables) > MOST_MERGED:
        return variables
    if not free.isdisjoint(inner.variables):
        return variables
    factors[:] = _factors(inner.body)
    return variables + inner.variables


def _summed_alone(names: frozenset[str], factor: Expression) -> tuple[Expression, frozenset[str]]:
    """The factor summed over those of the variables that need no sum sign, and which these are."""
    if type(factor) is Probability and (gone := names.intersection(factor.outcomes)):
        outcomes = _without(factor.outcomes, gone)
        return reshaped(factor, outcomes, factor.conditions) if outcomes else ONE, gone
    if type(factor) is Solve and factor.right and names:
        others = (side.free for side in (factor.left, factor.matrix) if side)
        right, gone = _summed_alone(names.difference(factor.rows, factor.columns, *others), factor.right)
        if right.free >= factor.right.free - gone:
            return _with_right(factor, right), gone
    return factor, frozenset()


def any_value(variables: Names, body: Expression) -> Expression:
    if type(body) is AnyValue:
        variables, body = variables + body.variables, body.body
    return AnyValue(variables, body) if variables else body
