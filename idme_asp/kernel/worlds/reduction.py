"""A counterfactual problem as ordinary ones, and its formula from theirs."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from idme_asp.expression.build import fraction
from idme_asp.expression.tree import ZERO, Expression
from idme_asp.formula import Formula
from idme_asp.kernel.setting import Omitted, Setting
from idme_asp.kernel.step import Refusal, require
from idme_asp.kernel.verify import Derivation
from idme_asp.kernel.worlds.factors import cancelled
from idme_asp.kernel.worlds.plans import Assembler, Chain, Plan, Planner, parts_of
from idme_asp.kernel.worlds.split import SplitGraph, can_split
from idme_asp.problem.distribution import named_in
from idme_asp.problem.problem import Problem
from idme_asp.problem.worlds import Equality, joints_of

# The ways to reduce a query, with the plainest formulas first.
METHODS = ("factors", "factors-from-effects", "complement", "split")


@dataclass(frozen=True)
class Reduction:
    """The query is its ties times a ratio of plans, or times the query of a split graph, or else it is 0."""

    problem: Problem
    omitted: Omitted | None
    method: str
    ties: tuple[Equality, ...] = ()
    ratio: tuple[Plan, Plan] | None = None
    split: SplitGraph | None = None

    @cached_property
    def parts(self) -> tuple[Problem, ...]:
        """The ordinary problems that need a formula each."""
        if self.split:
            return (self.split.problem,)
        queries = dict.fromkeys(part.query for plan in self.ratio or () for part in parts_of(plan))
        return tuple(replace(self.problem, query=query) for query in queries)

    def setting(self, part: Problem, rules: frozenset[str]) -> Setting:
        return Setting(part, rules, None if self.split else self.omitted)

    @property
    def is_one_query(self) -> bool:
        """Whether the query is one ordinary query in other words, so that a proof of "no" carries over."""
        chains = [plan for plan in self.ratio or () if isinstance(plan, Chain) and not plan.shared]
        return [len(chain.parts) for chain in chains] == [1, 0]

    def verify(self, derivations: Sequence[Derivation]) -> "Reduced":
        """The formula, from a verified derivation of each part. Raises `Refusal`."""
        solved = tuple(derivation.setting.problem for derivation in derivations)
        require(solved == self.parts, "there must be one derivation for each part, in order")
        expression = self.expression([derivation.formula.expression for derivation in derivations])
        problem = self.problem
        formula = Formula(
            problem.query, expression, problem.sources, problem.states, problem.missing, problem.continuous
        )
        return Reduced(self, tuple(derivations), formula)

    def expression(self, of_parts: Sequence[Expression]) -> Expression:
        assembler = Assembler(
            self.problem, dict(zip((part.query for part in self.parts), of_parts, strict=True))
        )
        ties = [assembler.indicator(*tie, {}) for tie in self.ties]
        if self.split:
            if (restored := self.split.restored(of_parts[0])) is None:
                raise Refusal("the formula of the split graph must be one of the real sources too")
            return fraction([*ties, restored])
        if self.ratio:
            above, below = (assembler.expression(plan, {}) for plan in self.ratio)
            return fraction([*ties, above], [below])
        return ZERO


class Reduced(NamedTuple):
    """To a counterfactual query what a `Derivation` is to an ordinary one."""

    reduction: Reduction
    derivations: tuple[Derivation, ...]
    formula: Formula


def reductions(
    problem: Problem,
    omitted: Omitted | None = None,
    methods: Sequence[str] = METHODS,
    measurable: Collection[str] = (),
) -> Iterator[Reduction]:
    """Those of the methods that apply, but for any that would repeat an earlier one.

    Parts may name the `measurable` variables too, as if some source did.
    """
    graph = problem.graph
    whole, conditions = joints_of(graph, problem.query, problem.states)
    if whole is None:
        yield Reduction(problem, omitted, methods[0])
        return
    (above, ties), (below, _) = cancelled(graph, whole, conditions)
    avoided, unused = omitted or Omitted()
    used = [source for number, source in enumerate(problem.sources) if number not in unused]
    planner, seen = Planner(problem, {*named_in((*used, problem.query)), *measurable} - avoided), []
    for method in methods:
        if method == "split":
            if can_split(above, below):
                yield Reduction(
                    problem, omitted, method, ties, split=SplitGraph(problem, omitted, above, below)
                )
            continue
        upper, lower = (
            planner.difference(side) if method == "complement" else planner.chain(side, method == "factors")
            for side in (above, below)
        )
        if upper and lower and (plans := planner.conditioned(upper, lower)) not in seen:
            seen.append(plans)
            yield Reduction(problem, omitted, method, ties, plans)
