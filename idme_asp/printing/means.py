"""The formula of a mean as users write it: Σ_y y P(y|x,z) becomes E[y|x,z]. These nodes are only printed."""

from idme_asp.expression.build import parts
from idme_asp.expression.node import node_kind
from idme_asp.expression.tree import (
    ONE,
    Addition,
    At,
    Binder,
    Expression,
    Probability,
    Product,
    Quotient,
    Renamed,
    Solve,
    Sum,
)
from idme_asp.problem.distribution import Distribution

DEEPEST = 50


class Mean(Probability):
    """The mean of its one outcome."""

    def _free(self) -> frozenset[str]:
        return frozenset(self.conditions + self.interventions).difference(dict(self.pins))


@node_kind
class Value(Expression):
    """A variable as a number."""

    variable: str

    def _free(self) -> frozenset[str]:
        return frozenset([self.variable])


def mean_of(node: Expression, query: Distribution, depth: int = DEEPEST) -> Expression:
    """The node times the query's outcome, summed over it. The sum moves in as far as the node is linear."""
    (outcome,) = query.outcomes

    def inner(child: Expression) -> Expression:
        return mean_of(child, query, depth - 1) if outcome in child.free else child

    holders = [child for child in node.children if outcome in child.free]
    match node if depth and outcome in node.free else None:
        case Probability() as leaf if outcome in leaf.outcomes:
            return _leaf_mean(leaf, query)
        case Product(factors) if len(holders) == 1:
            return Product(tuple(part for factor in map(inner, factors) for part in _factors(factor)))
        case Quotient(_, denominator) if outcome not in denominator.free:
            return node.with_children(inner)
        case Addition() if len(holders) == len(node.children):
            return node.with_children(inner)
        case Binder() | At():
            return node.with_children(inner)
        case Renamed(pairs) if not any(outcome in pair for pair in pairs):
            return node.with_children(inner)
        case Solve(matrix=matrix) if len(holders) == 1 and outcome not in matrix.free:
            return node.with_children(inner)
    above, below = parts(node)
    weighted = Product((Value(outcome), *(factor for factor in above if factor is not ONE)))
    return Sum(
        (outcome,), Quotient(weighted, node.denominator) if below and type(node) is Quotient else weighted
    )


def _factors(node: Expression) -> tuple[Expression, ...]:
    return node.factors if type(node) is Product else (node,)


def _leaf_mean(leaf: Probability, query: Distribution) -> Expression:
    """P(y,w|x) gives E[y|w,x] P(w|x). The treatments come first."""
    others = tuple(name for name in leaf.outcomes if name not in query.outcomes)
    treatments = {*query.interventions, *(name for name, _ in query.named_states if query.counterfactuals)}
    given = tuple(sorted(others + leaf.conditions, key=lambda name: name not in treatments))
    mean = Mean(leaf.source, query.outcomes, given, leaf.interventions, leaf.pins)
    rest = Probability(leaf.source, others, leaf.conditions, leaf.interventions, leaf.pins)
    return Product((mean, rest)) if others else mean
