"""Which probabilities of one source the graph chains to a joint.

Only factors that the same treatments can affect are joined. P(c) P(y|x,c) would otherwise become P(c,y|x)
wherever the graph lacks c -> x, and so rest on a missing arrow more.
"""

from functools import cached_property
from typing import NamedTuple

from idme_asp.expression.build import any_value, reshaped
from idme_asp.expression.tree import ONE, AnyValue, Expression, Probability
from idme_asp.kernel.setting import Setting
from idme_asp.problem.bits import members
from idme_asp.problem.term import canon

MOST_TRIES = 4  # of the latest joints, for each factor
MOST_REMEMBERED = 20_000


class Joint(NamedTuple):
    """P(outcomes | conditions), in the source of `leaf` and at its pins."""

    leaf: Probability
    outcomes: int
    conditions: int


def leaf_in(factor: Expression) -> Probability | None:
    """The probability that the factor is, perhaps at any value of some of its conditions."""
    body = factor.body if type(factor) is AnyValue else factor
    return body if type(body) is Probability else None


def _origin(leaf: Probability) -> object:
    return leaf.source, leaf.interventions, leaf.pins


class Chains:
    """Unless it `may_scan` the graph, it makes local tests only. For `shorten`, see `with_whole_joints`."""

    def __init__(self, setting: Setting, shorten: bool, may_scan: bool) -> None:
        self.problem, self.graph, self.views = setting.problem, setting.graph, setting.views
        self.shorten, self.may_scan = shorten, may_scan
        self.treatments = self.graph.mask(setting.query.interventions)
        self._fixed: dict[int, int] = {}  # the conditions and interventions of each source
        self._joints: dict[Expression, tuple[Joint, object]] = {}  # each with its origin and stage
        self._products: dict[tuple[Expression, ...], list[Expression]] = {}

    def joined(self, factors: list[Expression]) -> list[Expression]:
        """The product of these probabilities, with each joint in the place of one of its factors."""
        leaves = [leaf for factor in factors if (leaf := leaf_in(factor))]
        if len({leaf.source for leaf in leaves}) == len(leaves):
            return factors
        if len(self._joints) + len(self._products) > MOST_REMEMBERED:
            self._joints, self._products = {}, {}
        stages: dict[object, list[int]] = {}
        for place, (factor, leaf) in enumerate(zip(factors, leaves, strict=True)):
            if factor not in self._joints:
                joint = self._joint(leaf)
                self._joints[factor] = joint, (_origin(leaf), self._stage(joint))
            stages.setdefault(self._joints[factor][1], []).append(place)
        joined = factors.copy()
        for places in stages.values():
            if len(stage := tuple([factors[place] for place in places])) > 1:
                if stage not in self._products:
                    self._products[stage] = self._joined_stage(stage)
                for place, factor in zip(places, self._products[stage], strict=True):
                    joined[place] = factor
        return factors if joined == factors else [factor for factor in joined if factor is not ONE]

    def _joined_stage(self, factors: tuple[Expression, ...]) -> list[Expression]:
        """A joint stands in the first place of its factors, and 1 in the others."""
        singles = [(self._joints[factor][0], [place]) for place, factor in enumerate(factors)]
        earlier: list[tuple[Joint, list[int]]] = []
        for joint, places in sorted(singles, key=lambda each: each[0].outcomes):
            for at in range(max(0, len(earlier) - (MOST_TRIES if self.may_scan else 1)), len(earlier)):
                if whole := self._chain(earlier[at][0], joint) or self._chain(joint, earlier[at][0]):
                    joint, places = whole, places + earlier.pop(at)[1]
                    break
            earlier.append((joint, places))
        joined: list[Expression] = [ONE] * len(factors)
        for joint, places in earlier:
            if len(places) == 1:
                joined[places[0]] = factors[places[0]]
            else:
                leaf = self._leaf(joint)
                idle = leaf.free.difference(*(factors[place].free for place in places))
                joined[min(places)] = any_value(self.graph.named(self.graph.mask(idle)), leaf)
        return joined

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

    def widened(self, leaf: Probability, weight: Probability, shared: frozenset[str]) -> Probability:
        """The leaf given the `shared` outcomes of the weight too, if the two then make a joint."""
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
        return self.may_scan and canon(graph, outcomes, conditions, active) == canon(
            graph, outcomes, own, active
        )

    def _is_shown(self, joint: Joint) -> bool:
        """Whether one view of the source holds it. Not all do: some variables are never recorded together."""
        return any(
            view.source == joint.leaf.source
            and not joint.outcomes & ~view.outcomes
            and not joint.conditions & ~(view.outcomes | view.conditions)
            and set(view.pins) <= set(joint.leaf.pins)
            for view in self.views
        )

    def _is_outcome(self, joint: Joint) -> bool:
        return bool(joint.outcomes & self.graph.mask(self.problem.query.outcomes))

    def _stage(self, joint: Joint) -> int:
        """The treatments that it is given or affected by, but for those that its whole source fixes."""
        stage = joint.conditions & self.treatments
        for number in members(joint.outcomes):
            stage |= self._treatments_above[number]
        number = joint.leaf.source
        if stage and number not in self._fixed:
            source, bit = self.problem.sources[number], self.graph.bit
            self._fixed[number] = sum(bit.get(name, 0) for name in source.conditions + source.interventions)
        return stage and stage & ~self._fixed[number]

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
