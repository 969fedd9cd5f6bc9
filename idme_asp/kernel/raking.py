"""Raking: a positive two-way table is fixed by its odds ratios and its two margins (Sinkhorn's theorem).

Selection, or an intervention, that acts on each of two variables separately leaves their odds ratios alone.
"""

from idme_asp.kernel.pins import merged, on_term, pinned
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step, following
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, c_factors, canon, free


def association(graph: Graph, term: Term, pair: int) -> frozenset[Term]:
    """The c-factors in which both variables of the pair are free. The others cancel from any odds ratio."""
    return frozenset(factor for factor in c_factors(graph, term) if not pair & ~free(graph, factor))


def rake(setting: Setting, premises: tuple[Step, ...]) -> Step | None:
    """Premises: any P(a|b,...) or P(b|a,...) with the odds ratios of P(a,b|C), then P(a|C) and P(b|C).

    Gives P(a,b|C).
    """
    graph, (odds, first, second) = setting.graph, (premise.term for premise in premises)
    pair, given, active = (
        first.outcomes | second.outcomes,
        first.conditions | second.conditions,
        first.variables | second.variables,
    )
    pins = merged([premise.pins for premise in premises])
    if (
        "rake" not in setting.rules
        or pair.bit_count() != 2
        or pair & given
        or pins is None
        or pinned(graph, pins) & pair
    ):
        return None
    term = canon(graph, pair, given, active)
    shared = association(graph, term, pair)
    if (
        odds.outcomes not in (first.outcomes, second.outcomes)
        or any(canon(graph, side.outcomes, given, active) != side for side in (first, second))
        or first.outcomes & second.outcomes
        or not shared
        or shared != association(graph, odds, pair)
    ):
        return None
    step = following("rake", term, on_term(graph, pins, term), premises, (), at=(pins,) * 3)
    step.rows, step.columns = first.outcomes, second.outcomes
    step.inverses += 1
    return step
