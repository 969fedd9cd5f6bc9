"""Checks a whole derivation by applying each of its rules again."""

from collections.abc import Callable

from idme_asp.kernel import adjustment, calculus, instrument, linear, matrices, raking, relabelled
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step, in_order
from idme_asp.problem.term import Term

_RULES: dict[str, Callable[..., Step | None]] = {
    rule.__name__: rule
    for rule in (
        calculus.source,
        calculus.margin,
        calculus.product,
        calculus.divide,
        calculus.bayes,
        calculus.normalise,
        adjustment.adjust,
        matrices.intermediary,
        matrices.invert,
        matrices.proxy,
        matrices.bridge,
        linear.unknown,
        linear.span,
        linear.linear,
        relabelled.eigen,
        relabelled.cycle,
        relabelled.match,
        raking.rake,
        instrument.instrument,
    )
}


def replayed(
    setting: Setting, last: Step, read: Callable[[Term, frozenset[tuple[str, str]]], Step | None]
) -> Step:
    """The checked derivation. Where `read` finds a term in a source, that replaces the longer way to it."""
    shortcuts: dict[Step, Step | None] = {}

    def needed(step: Step) -> tuple[Step, ...]:
        direct = read(step.term, frozenset(step.pins)) if step.premises and not step.unknowns else None
        shortcuts[step] = direct if direct and direct.rule == "source" and direct.pins == step.pins else None
        return () if shortcuts[step] else step.premises

    checked: dict[Step, Step] = {}
    for step in in_order(last, needed):
        again = shortcuts[step] or _RULES[step.rule](
            setting, tuple([checked[premise] for premise in step.premises]), *step.arguments
        )
        if again is None or (again.term, again.pins) != (step.term, step.pins):
            raise AssertionError(f"the core refused a proposed step of the rule {step.rule!r}")
        checked[step] = again
    return checked[last]
