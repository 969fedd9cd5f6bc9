"""Raking: a positive two-way table is fixed by its odds ratios and its two margins (Sinkhorn's theorem).

Selection, or an intervention, that acts on each of two variables separately leaves their odds ratios alone.
"""

from idme_asp.expression.tree import Raked
from idme_asp.kernel.pins import pinned
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, agreed_pins, require, rule
from idme_asp.problem.term import Term, free


def association(setting: Setting, term: Term, pair: int) -> frozenset[Term]:
    """The c-factors in which both variables of the pair are free. The others cancel from any odds ratio."""
    return frozenset(factor for factor in setting.c_factors(term) if not pair & ~free(setting.graph, factor))


@rule(3, switch="rake")
def rake(setting: Setting, premises: Premises) -> Conclusion:
    """Premises: a term with the odds ratios of P(a,b|C), then P(a|C) and P(b|C). Gives P(a,b|C)."""
    graph, (odds, first, second), pins = setting.graph, (p.term for p in premises), agreed_pins(premises)
    a, b = first.outcomes, second.outcomes
    pair, given, active = a | b, first.conditions | second.conditions, first.variables | second.variables
    require(not a & b and pair.bit_count() == 2, "the margins must be of two different variables")
    require(not pair & given, "neither margin may be conditioned on the other")
    require(not pair & pinned(graph, pins), "a pinned variable cannot be summed over")
    require(first == setting.term(a, given, active), "the second premise must be P(a|C)")
    require(second == setting.term(b, given, active), "the third premise must be P(b|C)")
    require(odds.outcomes in (a, b), "the first premise must have just a, or just b, as its outcome")
    term = setting.term(pair, given, active)
    shared = require(association(setting, term, pair), "a and b must be associated")
    require(
        shared == association(setting, odds, pair), "the first premise must have the odds ratios of a and b"
    )
    return Conclusion(term, pins, lambda k, r, c: Raked(k, r, c, graph.named(a), graph.named(b)), inverses=1)
