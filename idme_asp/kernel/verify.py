"""The one way from a proposed derivation to a formula."""

from collections.abc import Callable
from typing import Any, NamedTuple

from idme_asp.expression.build import any_value
from idme_asp.expression.restriction import restricted
from idme_asp.expression.tree import Expression
from idme_asp.formula import Formula, after_parts
from idme_asp.kernel.joints import with_whole_joints
from idme_asp.kernel.rulebook import RULEBOOK
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.shortcuts import shortened
from idme_asp.kernel.step import Argument, Premises, Refusal, Rule, Step, in_order, require
from idme_asp.kernel.views import View
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, canon, free

MOST_REMEMBERED = 20_000  # steps


class Derivation(NamedTuple):
    """What `verify` returns. Its setting and steps are the kernel's own."""

    setting: Setting
    last: Step
    formula: Formula
    shorten: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return after_parts, (list(in_order(self.last)), Derivation, tuple(self))


class Verifier:
    """Applies each rule again, in a setting made afresh from the problem. Derivations may share steps.

    With `shorten`, a sum that the graph lets a source do by itself is replaced by that source.
    """

    def __init__(
        self, setting: Setting, *, shorten: bool = True, check_time: Callable[[], None] = lambda: None
    ) -> None:
        self._setting = Setting(setting.problem, setting.rules, setting.omitted)
        self._shorten, self._check_time = shorten, check_time
        self._steps: dict[tuple[object, ...], Step] = {}  # by rule, checked premises and arguments
        self._expressions: dict[Step, Expression] = {}

    def verify(self, last: Step) -> Derivation:
        """Raises `Refusal`."""
        setting, problem = self._setting, self._setting.problem
        if len(self._steps) > MOST_REMEMBERED:
            self._steps, self._expressions = {}, {}
        checked: dict[Step, Step] = {}
        for claim in in_order(last):
            try:
                key = claim.rule, tuple([checked[premise] for premise in claim.premises]), claim.arguments
                step = checked[claim] = self._steps.get(key) or self._applied(*key)
                require(
                    step.term == claim.term and step.pins == claim.pins, "it must claim what its rule gives"
                )
            except Refusal as refusal:
                refusal.step = claim
                raise

        last = checked[last]
        matrices = {step: step.matrix for step in checked.values() if step.matrix}
        relabelled = [matrix.link for step, matrix in matrices.items() if step.rule.relabels]
        require(last.term == setting.goal, "the last step must give the query")
        require(setting.goal_pins.issuperset(last.pins), "the last step may have no pins but the query's")
        require(not last.unknowns, "each unknown table must be solved for")
        require(
            len(set(relabelled)) == len(relabelled), "a hidden variable's states can be ordered only once"
        )
        require(
            not matrices or setting.ranks.can_all_be_met(matrices.values()),
            "one model must meet all the conditions",
        )

        expression = with_whole_joints(setting, self._expressions[last], shorten=self._shorten)
        expression = restricted(expression, dict(setting.query.pins))
        expression = any_value(tuple(sorted(expression.free.difference(setting.query.variables))), expression)
        declared = problem.sources, problem.states, problem.missing, problem.continuous
        return Derivation(setting, last, Formula(problem.query, expression, *declared), self._shorten)

    def _applied(
        self, rule: Rule[*tuple[Any, ...]], premises: Premises, arguments: tuple[Argument, ...]
    ) -> Step:
        self._check_time()
        setting, graph = self._setting, self._setting.graph
        require(RULEBOOK.get(rule.name) is rule, "the rule must be one of the kernel's")
        require(rule.takes in (None, len(premises)), "the rule takes another number of premises")
        require(_is_well_formed(graph, arguments), "sets and terms must be those of the graph")
        step, conclusion = rule.apply(setting, premises, arguments)

        expression = conclusion.formula(*conclusion.at_pins([self._expressions[each] for each in premises]))
        if self._shorten and rule.shortens:
            expression = shortened(setting, expression)
        # On a route from an unknown, idle variables stay free: its equations hold at all their values.
        idle = 0 if step.unknowns else graph.mask(expression.free) & ~free(graph, step.term)
        self._expressions[step] = any_value(graph.named(idle), expression) if idle else expression
        self._steps[rule, premises, arguments] = step
        return step


def verify(setting: Setting, last: Step, **options: Any) -> Derivation:
    return Verifier(setting, **options).verify(last)


def _is_well_formed(graph: Graph, argument: Argument | tuple[Argument, ...]) -> bool:
    if isinstance(argument, int):
        return not argument & ~graph.everything
    if isinstance(argument, Term):
        outcomes, given, active = argument.outcomes, argument.conditions, argument.variables
        is_distribution = outcomes != 0 and not outcomes & given and _is_well_formed(graph, active)
        return is_distribution and canon(graph, outcomes, given, active) == argument
    return isinstance(argument, View) or all(_is_well_formed(graph, part) for part in argument)
