"""A joint that a source gives stays whole.

Derivations multiply small factors, so two covariates without an arrow between them come out as P(a) P(b).
On data that is wrong as soon as the arrow was only forgotten, and P(a,b) is not. Each rewrite here replaces
a probability by one with the same canonical term, so the value is the same in every model of the graph.

Only factors that the same treatments can affect are joined. P(c) P(y|x,c) would otherwise become P(c,y|x)
wherever the graph lacks c -> x, and so rest on a missing arrow more.
"""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from idme_asp.expression.build import any_value, fraction, parts, reshaped, summed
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
from idme_asp.kernel.setting import Setting
from idme_asp.problem.bits import members
from idme_asp.problem.term import canon

# These keep the work linear in the size of the formula.
MOST_TRIES, MOST_DEPTH, FEW_FACTORS = 4, 5, 4
# Each comparison of terms scans the graph. Earlier variables, such as covariates, have the first turn.
MOST_VARIABLES_SCANNED = 100_000


class Joint(NamedTuple):
    """P(outcomes | conditions), in the source of `leaf` and at its pins."""

    leaf: Probability
    outcomes: int
    conditions: int


def with_whole_joints(setting: Setting, expression: Expression, *, shorten: bool = True) -> Expression:
    """Without `shorten`, Σ_m P(y|m) P(m|x) is kept apart from P(y|x), as a listing needs."""
    if not expression.children:
        return expression
    nodes = list(walk(expression))
    joiner = _Joiner(setting, nodes, shorten)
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


def _leaf_in(factor: Expression) -> Probability | None:
    """The probability that the factor is, perhaps at any value of some of its conditions."""
    body = factor.body if type(factor) is AnyValue else factor
    return body if type(body) is Probability else None


def _origin(leaf: Probability) -> object:
    return leaf.source, leaf.interventions, leaf.pins


class _Joiner:
    def __init__(self, setting: Setting, nodes: list[Expression], shorten: bool) -> None:
        self.setting, self.graph, self.nodes, self.shorten = setting, setting.graph, nodes, shorten
        self.treatments = self.graph.mask(setting.problem.query.interventions)
        self.scans_left = MOST_VARIABLES_SCANNED // len(self.graph.names)

    def product(self, node: Product) -> Expression:
        plain = [factor for factor in node.factors if _leaf_in(factor)]
        if not plain:
            return node
        joints = self._joined(plain)
        others = [factor for factor in node.factors if not _leaf_in(factor)]
        continued = self._continued(joints, others) if others else others
        return node if joints is plain and continued == others else fraction([*joints, *continued])

    def _joined(self, factors: list[Expression]) -> list[Expression]:
        """The product of these probabilities, with each joint in the place of one of its factors."""
        origins = Counter(_origin(leaf) for factor in factors if (leaf := _leaf_in(factor)))
        if len(origins) == len(factors):
            return factors
        found: list[tuple[Joint, tuple[int, ...]]] = [
            (self._joint(leaf), (place,))
            for place, factor in enumerate(factors)
            if (leaf := _leaf_in(factor)) and origins[_origin(leaf)] > 1
        ]
        stages: dict[object, list[tuple[Joint, tuple[int, ...]]]] = {}
        for joint, places in sorted(found, key=lambda each: each[0].outcomes):
            earlier = stages.setdefault((_origin(joint.leaf), self._stage(joint)), [])
            for at in range(max(0, len(earlier) - MOST_TRIES), len(earlier)):
                if whole := self._chain(earlier[at][0], joint) or self._chain(joint, earlier[at][0]):
                    joint, places = whole, places + earlier.pop(at)[1]
                    break
            earlier.append((joint, places))
        joined = factors.copy()
        for joint, places in (each for stage in stages.values() for each in stage if len(each[1]) > 1):
            leaf = self._leaf(joint)
            idle = leaf.free.difference(*(factors[place].free for place in places))
            for place in places:
                joined[place] = ONE
            joined[min(places)] = any_value(self.graph.named(self.graph.mask(idle)), leaf)
        return factors if joined == factors else [factor for factor in joined if factor is not ONE]

    def _chain(self, first: Joint, second: Joint) -> Joint | None:
        """P(a|C) P(b|D) is P(a,b|G), for G = C ∪ D − a, if P(a|C) = P(a|G) and P(b|D) = P(b|a,G)."""
        if second.outcomes & (first.outcomes | first.conditions):
            return None
        given = (first.conditions | second.conditions) & ~first.outcomes
        if not self.shorten and given & ~second.conditions & self.treatments and self._is_outcome(second):
            return None
        whole = Joint(first.leaf, first.outcomes | second.outcomes, given)
        holds = self._is_same_given(second, given | first.outcomes) and self._is_same_given(first, given)
        return whole if holds and self._is_shown(whole) else None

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
            return self._widened(node, weight, shared)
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

    def _widened(self, leaf: Probability, weight: Probability, shared: frozenset[str]) -> Probability:
        if _origin(leaf) != _origin(weight) or shared <= leaf.free:
            return leaf
        first, second = self._joint(weight), self._joint(leaf)
        known = first.outcomes | first.conditions
        if second.conditions & ~known or second.outcomes & known or self._stage(first) != self._stage(second):
            return leaf
        wider = second._replace(conditions=second.conditions | first.conditions | self.graph.mask(shared))
        return (
            self._leaf(wider)
            if self._is_same_given(second, wider.conditions) and self._is_shown(wider)
            else leaf
        )

    def _is_same_given(self, joint: Joint, conditions: int) -> bool:
        """Whether these conditions, which include its own, leave the probability as it is."""
        graph, (leaf, outcomes, own) = self.graph, joint
        if conditions == own:
            return True
        parents, siblings = graph.parents[outcomes], graph.siblings[outcomes]
        if (parents | siblings) & conditions & ~own:
            return False
        active = graph.everything & ~graph.mask(leaf.interventions)
        # Given its causes, an unconfounded set is independent of all earlier variables.
        if not (parents & ~own | siblings) & active & ~outcomes and conditions < outcomes & -outcomes:
            return True
        self.scans_left -= 1
        return self.scans_left >= 0 and canon(graph, outcomes, conditions, active) == canon(
            graph, outcomes, own, active
        )

    def _is_shown(self, joint: Joint) -> bool:
        """Whether one view of the source holds it. Not all do: some variables are never recorded together."""
        return any(
            view.source == joint.leaf.source
            and not joint.outcomes & ~view.outcomes
            and not joint.conditions & ~(view.outcomes | view.conditions)
            and set(view.pins) <= set(joint.leaf.pins)
            for view in self.setting.views
        )

    def _is_outcome(self, joint: Joint) -> bool:
        return bool(joint.outcomes & self.graph.mask(self.setting.problem.query.outcomes))

    def _stage(self, joint: Joint) -> int:
        """The treatments that it is given or affected by, but for those that its whole source fixes."""
        stage = joint.conditions & self.treatments
        for number in members(joint.outcomes):
            stage |= self._treatments_above[number]
        source, bit = self.setting.problem.sources[joint.leaf.source], self.graph.bit
        return stage and stage & ~sum(bit.get(name, 0) for name in source.conditions + source.interventions)

    def _joint(self, leaf: Probability) -> Joint:
        return Joint(leaf, self.graph.mask(leaf.outcomes), self.graph.mask(leaf.conditions))

    def _leaf(self, joint: Joint) -> Probability:
        return reshaped(joint.leaf, self.graph.named(joint.outcomes), self.graph.named(joint.conditions))

    @cached_property
    def _treatments_above(self) -> list[int]:
        above: list[int] = []
        for parents in self.graph.parents.of_variable:
            found = parents & self.treatments
            for number in members(parents):
                found |= above[number]
            above.append(found)
        return above

    @cached_property
    def _in_conditions(self) -> frozenset[str]:
        """The variables at whose values a rank is needed. One value asks less than each value does."""
        holders = (node for node in self.nodes if needs_condition(node))
        inverted = (
            part for node in holders for part in ([node.matrix] if type(node) is Solve else node.children)
        )
        return frozenset().union(*(part.free for part in inverted))
