"""Checks a whole derivation by applying each of its rules again."""

from collections.abc import Callable

from idme_asp.rules import adjustment, calculus, instrument, linear, matrices, raking, relabelled
from idme_asp.rules.setting import Setting
from idme_asp.rules.step import Step, in_order

_RULES: dict[str, Callable[..., Step | None]] = {
    rule.__name__: rule
    for rule in (
        calculus.source,
        calculus.margin,
        calculus.product,
        calculus.divide,
        calculus.normalise,
        adjustment.adjust,
        matrices.intermediary,
        matrices.invert,
        matrices.proxy,
        matrices.bridge,
        linear.unknown,
        linear.linear,
        relabelled.eigen,
        relabelled.cycle,
        matrices.transfer,
        raking.rake,
        instrument.instrument,
    )
}


def replayed(setting: Setting, last: Step) -> Step:
    checked: dict[Step, Step] = {}
    for step in in_order(last):
        again = _RULES[step.rule](
            setting, tuple([checked[premise] for premise in step.premises]), *step.arguments
        )
        if again is None or (again.term, again.pins) != (step.term, step.pins):
            raise AssertionError(f"the core refused a proposed step of the rule {step.rule!r}")
        checked[step] = again
    return checked[last]
