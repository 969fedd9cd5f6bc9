"""The rules of probability, which need positivity and nothing else. On terms they are all of do-calculus."""

from idme_asp.expression.build import fraction, summed
from idme_asp.expression.tree import ONE, Expression, Probability
from idme_asp.kernel.pins import pinned
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, Step, agreed_pins, require, rule
from idme_asp.kernel.views import View
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, free


@rule(0, paper=("Section 2, do-calculus",), reads_sources=True)
def source(setting: Setting, premises: Premises, view: View, outcomes: int, given: int) -> Conclusion:
    """P(outcomes | given) within a source, where both are among its outcomes."""
    graph = setting.graph
    require(view in setting.known_views, "the source must be one of the problem's")
    _require_conditional(view.outcomes, pinned(graph, view.pins), outcomes, given)
    term = setting.term(outcomes, view.conditions | given, ~view.interventions)
    return Conclusion(term, view.pins, lambda: leaf_of(graph, view, outcomes, given))


def leaf_of(graph: Graph, view: View, outcomes: int, given: int) -> Probability:
    named, conditions = graph.named, given | view.conditions
    return Probability(view.source, named(outcomes), named(conditions), named(view.interventions), view.pins)


@rule(1, paper=("Section 6, ID-RC",), shortens=True)
def margin(setting: Setting, premises: Premises, outcomes: int, given: int) -> Conclusion:
    """P(outcomes | given) within the premise, where both are among its outcomes."""
    graph, whole, pins = setting.graph, premises[0].term, premises[0].pins
    _require_conditional(whole.outcomes, pinned(graph, pins), outcomes, given)

    def formula(table: Expression) -> Expression:
        joint = summed(graph.named(whole.outcomes & ~outcomes & ~given), table)
        return fraction([joint], [summed(graph.named(outcomes), joint)]) if given else joint

    term = setting.term(outcomes, whole.conditions | given, whole.variables)
    return Conclusion(term, pins, formula, copies=2 if given else 1)


def _require_conditional(available: int, fixed: int, outcomes: int, given: int) -> None:
    named = outcomes | given
    unused = available & ~named
    summed_over = unused | outcomes if given else unused  # the denominator sums over the outcomes too
    require(outcomes and not outcomes & given, "there must be outcomes, none of which is also given")
    require(not named & ~available, "the outcomes and what is given must be outcomes of the whole")
    require(not summed_over & fixed, "a pinned variable cannot be summed over")


@rule(None, paper=("Section 3, chain rule", "Eq. 2, c-factorization"), shortens=True)
def product(setting: Setting, premises: Premises, link: int) -> Conclusion:
    """The product of the premises, summed over `link`. A chain lists the least conditioned one first."""
    graph, pins = setting.graph, agreed_pins(premises)
    require(not link & pinned(graph, pins), "a pinned variable cannot be summed over")
    factors = [premise.term for premise in premises]
    term = require(setting.product(factors, link), "the premises must be a chain, or c-factors of one term")
    return Conclusion(term, pins, lambda *tables: summed(graph.named(link), fraction(reversed(tables))))


@rule(2, paper=("Section 6, ID-RC",))
def divide(setting: Setting, premises: Premises, other: Term) -> Conclusion:
    """Premises: a whole and one side of a split without a link. Gives the `other` side."""
    _require_sides(setting, premises[0].term, premises[1].term, other)
    return Conclusion(other, agreed_pins(premises), lambda whole, side: fraction([whole], [side]))


@rule(3, paper=("Section 6, ID-RC",))
def bayes(setting: Setting, premises: Premises, other: Term) -> Conclusion:
    """Premises: P(m|C), P(v|m,C) and P(v|C). Gives the `other` term, P(m|v,C)."""
    prior, likelihood, total = (premise.term for premise in premises)
    joint = require(setting.product((prior, likelihood)), "the first two premises must have a product")
    _require_sides(setting, joint, total, other)
    return Conclusion(other, agreed_pins(premises), lambda a, b, c: fraction([fraction([b, a])], [c]))


def _require_sides(setting: Setting, whole: Term, side: Term, other: Term) -> None:
    is_split = setting.product((side, other)) == whole or setting.product((other, side)) == whole
    require(is_split, "the dividend must be the divisor times the result")


@rule(2, switch="normalise")
def normalise(setting: Setting, premises: Premises) -> Conclusion:
    """Premises: P(a|b,C) and P(b|a,C). Gives P(b|C) = 1 / Σ_a [P(a|b,C) / P(b|a,C)]."""
    graph, (forward, backward), pins = setting.graph, (each.term for each in premises), agreed_pins(premises)
    a, b, active = forward.outcomes, backward.outcomes, forward.variables | backward.variables
    given = (forward.conditions | backward.conditions) & ~(a | b)
    require(not a & b, "the premises must share no outcome")
    require(not a & pinned(graph, pins), "a pinned variable cannot be summed over")
    require(forward == setting.term(a, given | b, active), "the first premise must be P(a|b,C)")
    require(backward == setting.term(b, given | a, active), "the second premise must be P(b|a,C)")

    def formula(forward: Expression, backward: Expression) -> Expression:
        return fraction([ONE], [summed(graph.named(a), fraction([forward], [backward]))])

    return Conclusion(setting.term(b, given, active), pins, formula)


def within(setting: Setting, known: Step | View, wanted: Term) -> Step | None:
    """Proposes the wanted term as a margin or conditional of a source or a known term."""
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
