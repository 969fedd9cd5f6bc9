"""The rules of probability, which need positivity and nothing else. On terms they are all of do-calculus."""

from idme_asp.kernel.pins import merged, on_term, pinned
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.splits import product_of
from idme_asp.kernel.step import Step, following
from idme_asp.kernel.views import View
from idme_asp.problem.term import Term, canon, free


def source(
    setting: Setting, premises: tuple[Step, ...], view: View, outcomes: int, given: int
) -> Step | None:
    """P(outcomes | given) within a source, where both are among its outcomes. No premises."""
    graph = setting.graph
    if not _can_condition(view.outcomes, pinned(graph, view.pins), outcomes, given):
        return None
    term = canon(graph, outcomes, view.conditions | given, graph.everything & ~view.interventions)
    return Step("source", term, on_term(graph, view.pins, term), premises, (view, outcomes, given), 1)


def margin(setting: Setting, premises: tuple[Step, ...], outcomes: int, given: int) -> Step | None:
    """P(outcomes | given) within the one premise, where both are among its outcomes."""
    graph, (whole,) = setting.graph, premises
    if not _can_condition(whole.term.outcomes, pinned(graph, whole.pins), outcomes, given):
        return None
    term = canon(graph, outcomes, whole.term.conditions | given, whole.term.variables)
    step = following("margin", term, on_term(graph, whole.pins, term), premises, (outcomes, given))
    step.size *= 2 if given else 1
    return step


def _can_condition(available: int, fixed: int, outcomes: int, given: int) -> bool:
    """A conditional sums over the unused outcomes and, for its denominator, over its own."""
    if not outcomes or outcomes & given or (outcomes | given) & ~available:
        return False
    return not fixed & available & ~given & (-1 if given else ~outcomes)


def product(setting: Setting, premises: tuple[Step, ...], link: int) -> Step | None:
    """The product of the premises, summed over `link`. A chain lists the least conditioned one first."""
    graph = setting.graph
    pins = merged([premise.pins for premise in premises])
    if pins is None or pinned(graph, pins) & link:
        return None
    term = product_of(graph, [premise.term for premise in premises], link)
    if term is None:
        return None
    at = (pins,) * len(premises) if pins else ()
    return following("product", term, on_term(graph, pins, term), premises, (link,), link=link, at=at)


def divide(setting: Setting, premises: tuple[Step, ...], other: Term) -> Step | None:
    """Premises: a whole and one side of a split without a link. Gives the `other` side."""
    graph, (whole, side) = setting.graph, premises
    pins = merged([whole.pins, side.pins])
    if pins is None:
        return None
    if product_of(graph, (side.term, other)) != whole.term != product_of(graph, (other, side.term)):
        return None
    return following("divide", other, on_term(graph, pins, other), premises, (other,), at=(pins, pins))


def bayes(setting: Setting, premises: tuple[Step, ...], other: Term) -> Step | None:
    """Premises: P(m|C), P(v|m,C) and P(v|C). A short way to propose a product and a division for P(m|v,C)."""
    joint = product(setting, premises[:2], 0)
    return joint and divide(setting, (joint, premises[2]), other)


def normalise(setting: Setting, premises: tuple[Step, ...]) -> Step | None:
    """Premises: P(a|b,C) and P(b|a,C). Gives P(b|C) = 1 / Σ_a [P(a|b,C) / P(b|a,C)], with `a` as the link."""
    graph, (forward, backward) = setting.graph, (premise.term for premise in premises)
    a, b = forward.outcomes, backward.outcomes
    pins = merged([premise.pins for premise in premises])
    if "normalise" not in setting.rules or a & b or pins is None or pinned(graph, pins) & a:
        return None
    given = (forward.conditions | backward.conditions) & ~(a | b)
    active = forward.variables | backward.variables
    if canon(graph, a, given | b, active) != forward or canon(graph, b, given | a, active) != backward:
        return None
    term = canon(graph, b, given, active)
    return following("normalise", term, on_term(graph, pins, term), premises, (), link=a, at=(pins, pins))


def within(setting: Setting, known: Step | View, wanted: Term) -> Step | None:
    """The wanted term as a margin or conditional of a source or a known term, if it is one."""
    available = known.term.outcomes if isinstance(known, Step) else known.outcomes
    if wanted.outcomes & ~available:
        return None
    needed = free(setting.graph, wanted) | pinned(setting.graph, known.pins)
    given = needed & available & ~wanted.outcomes
    if isinstance(known, View):
        if wanted.variables & known.interventions or wanted.summed & known.conditions:
            return None
        step = source(setting, (), known, wanted.outcomes, given)
    elif known.term == wanted:
        return known
    else:
        step = margin(setting, (known,), wanted.outcomes, given)
    return step if step and step.term == wanted else None
