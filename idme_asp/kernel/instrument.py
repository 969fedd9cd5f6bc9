"""An instrument that ties together the strata of a hidden link.

Let P(W,S,B|C) = Σ_U P(W|U,S) P(U,S,B|C). Each stratum S shows U in a basis of its own. If P(U,B|C) cannot
depend on some variable, the instrument, then that fixes how the bases relate, and so every term that
sums U out.
"""

from idme_asp.errors import TooLargeError
from idme_asp.kernel.matrices import under_rank_condition
from idme_asp.kernel.pins import on_term, pinned
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.splits import whole_of
from idme_asp.kernel.step import Step, following
from idme_asp.problem.bits import members
from idme_asp.problem.term import Term, canon, free


def instrument(
    setting: Setting, premises: tuple[Step, ...], left: Term, right: Term, link: int, strata: int
) -> Step | None:
    """Premise: a split L·R. Gives L·R', where R' is R summed over the strata. Sides: L, R' and R."""
    graph, (whole,) = setting.graph, premises
    fixed = pinned(graph, whole.pins)
    if (
        "instrument" not in setting.rules
        or strata & (link | ~right.outcomes)
        or fixed & whole.term.outcomes
        or whole_of(graph, left, right, link) != whole.term
    ):
        return None
    steady = canon(graph, right.outcomes & ~strata, right.conditions, right.variables)
    term = whole_of(graph, left, steady, link)
    usable = free(graph, whole.term) & ~fixed
    rows, columns = usable & ~free(graph, right), usable & ~free(graph, left)
    instruments = columns & ~free(graph, steady)
    if not (term and strata and instruments) or (link | strata) & ~free(graph, left):
        return None
    pins, arguments = on_term(graph, whole.pins, term), (left, right, link, strata)
    step = following("instrument", term, pins, premises, arguments, sides=(left, steady, right))
    step.assumptions += 2
    ranked = under_rank_condition(setting, step, Matrix(whole.term, rows, columns, link))
    return ranked if ranked and _ties_all_strata(setting, right, link, strata, instruments, columns) else None


def _ties_all_strata(
    setting: Setting, right: Term, link: int, strata: int, instruments: int, columns: int
) -> bool:
    """Whether, in some model, the instruments leave only the sums over the strata alone."""
    from idme_asp.models.exact import PRIME, ModularModel, rank_of

    states, inner = setting.ranks.states, link | strata
    order = members(inner) + members(instruments) + members(columns & ~instruments)
    try:
        table = ModularModel(
            setting.graph, [right], inner | columns, setting.ranks.sizes, states(inner)
        ).values(right, order)
    except TooLargeError:
        return False
    if table.size != states(inner | columns):
        return False
    table = table.reshape(states(inner), states(instruments), -1)
    return rank_of((table - table[:, :1]).reshape(states(inner), -1) % PRIME) == states(inner) - states(link)
