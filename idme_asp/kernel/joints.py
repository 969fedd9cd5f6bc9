"""A joint that a source gives stays whole.

Derivations multiply small factors, so two covariates without an arrow between them come out as P(a) P(b).
On data that is wrong as soon as the arrow was only forgotten, and P(a,b) is not. Each rewrite here replaces
a probability by one with the same canonical term, so the value is the same in every model of the graph.
"""

from functools import cached_property
from weakref import WeakKeyDictionary

from idme_asp.expression.build import any_value, fraction, parts, summed
from idme_asp.expression.tree import (
    ONE,
    AnyValue,
    Expression,
    Probability,
    Product,
    Quotient,
    Solve,
    Sum,
    needs_condition,
    walk,
)
from idme_asp.kernel.chains import Chains, leaf_in
from idme_asp.kernel.setting import Setting

# These keep the work linear in the size of the formula.
MOST_DEPTH, FEW_FACTORS = 5, 4
# A comparison of terms scans the graph. Past this many nodes times variables, only local tests are made.
MOST_SCANNED = 30_000

# The formulas of a listing share most of their factors.
_chains_of: WeakKeyDictionary[Setting, dict[tuple[bool, bool], Chains]] = WeakKeyDictionary()


def with_whole_joints(setting: Setting, expression: Expression, *, shorten: bool = True) -> Expression:
    """Without `shorten`, Σ_m P(y|m) P(m|x) is kept apart from P(y|x), as a listing needs."""
    if not expression.children:
        return expression
    nodes = list(walk(expression))
    may_scan = len(nodes) * len(setting.graph.names) <= MOST_SCANNED
    known = _chains_of.setdefault(setting, {})
    if (shorten, may_scan) not in known:
        known[shorten, may_scan] = Chains(setting, shorten, may_scan)
    joiner = _Joiner(known[shorten, may_scan], nodes)
    rewritten: dict[Expression, Expression] = {}
    for node in nodes:
        new = node
        if rewritten and not rewritten.keys().isdisjoint(node.children):
            new = node.with_children(lambda child: rewritten.get(child, child))
        tidy = new
        if type(new) is Product:
            tidy = joiner.product(new)
        elif new is not node and type(new) is Sum:
            tidy = summed(new.variables, new.body)
        elif new is not node and type(new) is Quotient:
            tidy = fraction([new.numerator], [new.denominator])
        if tidy is not node:
            # What binds a variable further up must still find it.
            rewritten[node] = tidy if tidy.free == node.free else new
    return rewritten.get(expression, expression)


class _Joiner:
    def __init__(self, chains: Chains, nodes: list[Expression]) -> None:
        self.chains, self.nodes = chains, nodes

    def product(self, node: Product) -> Expression:
        plain = [factor for factor in node.factors if leaf_in(factor)]
        if not plain:
            return node
        joints = self.chains.joined(plain)
        others = [factor for factor in node.factors if not leaf_in(factor)]
        continued = self._continued(joints, others) if others else others
        return node if joints is plain and continued == others else fraction([*joints, *continued])

    def _continued(self, joints: list[Expression], others: list[Expression]) -> list[Expression]:
        """The other factors, with their margins taken given the outcomes of the joints that they use."""
        weights = [joint for joint in joints if type(joint) is Probability]
        weight_of = {name: weight for weight in weights for name in weight.outcomes if name in weight.free}
        own = [factor.free.intersection(weight_of) for factor in others]
        # A factor that uses none, such as P(u) from a proxy, follows the few that stand beside it.
        beside = frozenset[str]().union(*own if len(own) <= FEW_FACTORS else ())
        continued = []
        for factor, used in zip(others, own, strict=True):
            shared = used or beside
            if len(holders := {weight_of[name] for name in shared}) <= FEW_FACTORS:
                for weight in sorted(holders, key=weights.index):
                    factor = self._given(factor, weight, shared.intersection(weight.outcomes), MOST_DEPTH)
            continued.append(factor)
        return continued

    def _given(self, node: Expression, weight: Probability, shared: frozenset[str], depth: int) -> Expression:
        """A factor beside P(c), in which a margin under a sum or beside a matrix is taken given c."""
        if type(node) is Probability:
            return self.chains.widened(node, weight, shared)
        if not depth or node is ONE:
            return node
        if type(node) is Product or type(node) is Quotient:
            sides = parts(node)
            above, below = (
                [self._given(factor, weight, shared, depth - 1) for factor in side] for side in sides
            )
            if (above, below) != sides and (wider := fraction(above, below)).free >= node.free:
                return wider
        elif type(node) is Sum and weight.free.isdisjoint(node.variables):
            return Sum(node.variables, self._given(node.body, weight, shared, depth - 1))
        elif type(node) is Solve and node.right and weight.free.isdisjoint(node.rows + node.columns):
            right = self._given(node.right, weight, shared, depth - 1)
            return Solve(node.left, node.matrix, right, node.rows, node.columns, node.link)
        elif type(node) is AnyValue:
            # Any value will do, so the one at hand does.
            kept = tuple(name for name in node.variables if name not in shared or name in self._in_conditions)
            is_apart = weight.free.isdisjoint(kept)
            return any_value(
                kept, self._given(node.body, weight, shared, depth - 1) if is_apart else node.body
            )
        return node

    @cached_property
    def _in_conditions(self) -> frozenset[str]:
        """The variables at whose values a rank is needed. One value asks less than each value does."""
        holders = (node for node in self.nodes if needs_condition(node))
        inverted = (
            part for node in holders for part in ([node.matrix] if type(node) is Solve else node.children)
        )
        return frozenset().union(*(part.free for part in inverted))
