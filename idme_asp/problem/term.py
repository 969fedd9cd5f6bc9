"""Canonical terms: one name for all the distributions that do-calculus makes equal.

A term has outcomes, conditions and summed-out variables. Every other parent of these is intervened on.
Its value is Tian's c-factor Q of all three sets, summed over the third and normalised over the first.
So do-calculus and d-separation are never searched: they are comparisons of terms.
"""

from typing import NamedTuple

from idme_asp.problem.distribution import Distribution
from idme_asp.problem.graph import Graph

_new_tuple = tuple.__new__  # much quicker than calling Term


class Term(NamedTuple):
    outcomes: int
    conditions: int
    summed: int

    @property
    def variables(self) -> int:
        return self[0] | self[1] | self[2]


def canon(graph: Graph, outcomes: int, conditions: int, active: int) -> Term:
    """The term of P(outcomes | conditions) when everything outside `active` is intervened on."""
    parents, children, siblings = graph.unions
    named = live = frontier = outcomes | conditions
    if graph.is_large:
        live = graph.parents.reach(named, active)
    else:
        while frontier := parents[frontier] & active & ~live:
            live |= frontier
    summed = live ^ named
    kept = frontier = outcomes | children[outcomes] & live if conditions else live
    while kept != live:
        joined = (siblings[frontier] | children[frontier & summed]) & live | parents[frontier] & summed
        if not (frontier := joined & ~kept):
            return _new_tuple(Term, (outcomes, conditions & kept, summed & kept))
        kept |= frontier
    return _new_tuple(Term, (outcomes, conditions, summed))


def term_of(graph: Graph, distribution: Distribution) -> Term:
    """The term of a distribution that names variables of the graph only."""
    mask = graph.mask
    active = graph.everything & ~mask(distribution.interventions)
    return canon(graph, mask(distribution.outcomes), mask(distribution.conditions), active)


def free(graph: Graph, term: Term) -> int:
    """The variables that the term's value depends on."""
    variables = term[0] | term[1] | term[2]
    return (variables | graph.parents[variables]) & ~term[2]


def boundary(graph: Graph, term: Term) -> int:
    """The variables that would change the term if they were not held fixed."""
    variables = term[0] | term[1] | term[2]
    _, children, siblings = graph.unions
    return (siblings[variables] | children[term[0] | term[2]]) & ~variables


def distribution_of(graph: Graph, term: Term) -> Distribution:
    """The term as a distribution that intervenes on all the parents of its variables."""
    intervened = free(graph, term) & ~term.variables
    return Distribution(graph.named(term.outcomes), graph.named(term.conditions), graph.named(intervened))


def factor_around(graph: Graph, start: int, variables: int, summed: int) -> int:
    """The union of the c-factors that hold `start`, in the projection of `variables` that drops `summed`."""
    parents, children, siblings = graph.unions
    kept = frontier = start
    while frontier:
        joined = (siblings[frontier] | children[frontier & summed]) & variables | parents[frontier] & summed
        frontier = joined & ~kept
        kept |= frontier
    return kept


def c_factors(graph: Graph, term: Term) -> list[Term]:
    """The unconditional terms whose product is the joint term of the outcomes and conditions."""
    factors, variables, summed = [], term.variables, term.summed
    rest = variables
    while rest:
        part = factor_around(graph, rest & -rest, variables, summed)
        factors.append(Term(part & ~summed, 0, part & summed))
        rest &= ~part
    return factors
