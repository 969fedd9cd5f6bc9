"""Splits: identities `whole = Σ_link left · right`, by the chain rule (Lemma 1) or c-factors (Lemma 2)."""

from collections.abc import Sequence

from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, canon, factor_around


def product_of(graph: Graph, factors: Sequence[Term], link: int = 0) -> Term | None:
    """The term that is the product of the factors, summed over `link`, if there is one.

    They must be c-factors of one term, or a chain in which each is conditioned on those before it.
    """
    outcomes = conditions = summed = 0
    for factor in factors:
        if factor[0] & outcomes:
            return None
        outcomes |= factor[0]
        conditions |= factor[1]
        summed |= factor[2]
    active = outcomes | conditions | summed
    if link & ~outcomes or link == outcomes:
        return None
    if conditions or not _are_c_factors(graph, factors, active, summed):
        given = conditions = conditions & ~outcomes
        for factor in factors:
            if canon(graph, factor[0], given, active) != factor:
                return None
            given |= factor[0]
    return canon(graph, outcomes & ~link, conditions, active)


def _are_c_factors(graph: Graph, factors: Sequence[Term], active: int, summed: int) -> bool:
    seen = 0
    for factor in factors:
        variables = factor.variables
        if variables & seen or factor_around(graph, variables, active, summed) != variables:
            return False
        seen |= variables
    return True
