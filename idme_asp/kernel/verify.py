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
from idme_asp.kernel.step import Argument, Conclusion, Premises, Refusal, Step, in_order, require
from idme_asp.kernel.views import View
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, canon, free


class Derivation(NamedTuple):
    """What `verify` returns. Its setting and steps are the kernel's own."""

    setting: Setting
    last: Step
    formula: Formula
    shorten: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return after_parts, (list(in_order(self.last)), Derivation, tuple(self))


def verify(
    setting: Setting, last: Step, *, shorten: bool = True, check_time: Callable[[], None] = lambda: None
) -> Derivation:
    """Applies each rule again, in a setting made afresh from the problem. Raises `Refusal`.

    With `shorten`, a sum that the graph lets a source do by itself is replaced by that source.
    """
    problem = setting.problem
    setting = Setting(problem, setting.rules, setting.omitted)
    checked: dict[Step, Step] = {}
    conclusions: dict[Step, Conclusion] = {}
    for claim in in_order(last):
        check_time()
        try:
            step, conclusion = _replayed(setting, claim, tuple([checked[each] for each in claim.premises]))
        except Refusal as refusal:
            refusal.step = claim
            raise
        checked[claim], conclusions[step] = step, conclusion

    last = checked[last]
    matrices = [step.matrix for step in conclusions if step.matrix]
    relabelled = [step.matrix.link for step in conclusions if step.matrix and step.rule.relabels]
    require(last.term == setting.goal, "the last step must give the query")
    require(setting.goal_pins.issuperset(last.pins), "the last step may have no pins but the query's")
    require(not last.unknowns, "each unknown table must be solved for")
    require(len(set(relabelled)) == len(relabelled), "a hidden variable's states can be ordered only once")
    require(not matrices or setting.ranks.can_all_be_met(matrices), "one model must meet all the conditions")

    expression = with_whole_joints(
        setting, _expression(setting, conclusions, shorten, check_time), shorten=shorten
    )
    expression = restricted(expression, dict(setting.query.pins))
    expression = any_value(tuple(sorted(expression.free.difference(setting.query.variables))), expression)
    formula = Formula(
        problem.query, expression, problem.sources, problem.states, problem.missing, problem.continuous
    )
    return Derivation(setting, last, formula, shorten)


def _replayed(setting: Setting, claim: Step, premises: Premises) -> tuple[Step, Conclusion]:
    rule = claim.rule
    require(RULEBOOK.get(rule.name) is rule, "the rule must be one of the kernel's")
    require(rule.takes in (None, len(premises)), "the rule takes another number of premises")
    require(_is_well_formed(setting.graph, claim.arguments), "sets and terms must be those of the graph")
    step, conclusion = rule.apply(setting, premises, claim.arguments)
    require((step.term, step.pins) == (claim.term, claim.pins), "the step must claim what its rule gives")
    return step, conclusion


def _is_well_formed(graph: Graph, argument: Argument | tuple[Argument, ...]) -> bool:
    if isinstance(argument, int):
        return not argument & ~graph.everything
    if isinstance(argument, Term):
        outcomes, given, active = argument.outcomes, argument.conditions, argument.variables
        is_distribution = outcomes != 0 and not outcomes & given and _is_well_formed(graph, active)
        return is_distribution and canon(graph, outcomes, given, active) == argument
    return isinstance(argument, View) or all(_is_well_formed(graph, part) for part in argument)


def _expression(
    setting: Setting, conclusions: dict[Step, Conclusion], shorten: bool, check_time: Callable[[], None]
) -> Expression:
    graph = setting.graph
    built: dict[Step, Expression] = {}
    for step, conclusion in conclusions.items():
        check_time()
        expression = conclusion.formula(*conclusion.at_pins([built[each] for each in step.premises]))
        if shorten and step.rule.shortens:
            expression = shortened(setting, expression)
        # On a route from an unknown, idle variables stay free: its equations hold at all their values.
        idle = 0 if step.unknowns else graph.mask(expression.free) & ~free(graph, step.term)
        built[step] = any_value(graph.named(idle), expression) if idle else expression
    return built[step]
