"""Proposals that put a term together from the pins at which it is known."""

from collections.abc import Iterator

from idme_asp.kernel.rules.cases import cases
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.search.closure.terms import Closure


def from_cases(closure: Closure) -> Iterator[Step | None]:
    setting = closure.setting
    usable = with_known_states(setting) if closure.known_pinned else 0
    for term, steps in closure.budget.each(list(closure.known_pinned.items())):
        for step in () if term in closure.known else steps:
            for name, _ in step.pins:
                others = {pin for pin in step.pins if pin[0] != name}
                by_state = {
                    pin: each
                    for each in steps
                    for pin in each.pins
                    if set(each.pins) - others == {pin} and pin[0] == name
                }
                if usable & (variable := setting.graph.bit[name]):
                    yield cases(setting, tuple(by_state[pin] for pin in sorted(by_state)), variable)


def with_known_states(setting: Setting) -> int:
    """The mentioned variables, but for those seen only at pins that are not numbers of declared states."""
    graph, counts, shown, unclear = setting.graph, setting.problem.states, 0, 0
    for view in setting.views:
        own = graph.mask(
            name for name, state in view.pins if state not in map(str, range(counts.get(name, 0)))
        )
        shown |= (view.outcomes | view.conditions | view.interventions) & ~graph.mask(dict(view.pins))
        unclear |= own
    return setting.mentioned & (shown | ~unclear)
