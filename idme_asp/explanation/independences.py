"""The d-separations behind a step.

The kernel only compares canonical terms. Each such comparison stands for up to three uses of do-calculus,
which are spelled out here.
"""

from collections.abc import Sequence
from typing import NamedTuple

from idme_asp.kernel.setting import Setting
from idme_asp.problem.distribution import Names
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import quoted
from idme_asp.problem.term import Term, c_factors, free


class Independence(NamedTuple):
    """Each group is d-separated from the others, in the graph without some edges."""

    use: str
    groups: tuple[Names, ...]
    given: Names
    no_edges_into: Names
    no_edges_out_of: Names = ()
    only_towards: Names = ()  # if there are any, the outgoing edges that end elsewhere stay

    def __str__(self) -> str:
        first, *others = map(_listed, self.groups)
        if len(others) == 1:
            claim = f"{first} independent of {others[0]}"
        else:
            claim = f"{'; '.join([first, *others])} mutually independent"
        outgoing = _prefixed("out of ", self.no_edges_out_of) + _prefixed(" towards ", self.only_towards)
        removed = " and those ".join(filter(None, [_prefixed("into ", self.no_edges_into), outgoing]))
        graph = removed and f", without the edges {removed}"
        return f"{claim}{_prefixed(' given ', self.given)}{graph} ({self.use})"


def _listed(names: Names) -> str:
    return ",".join(map(quoted, names))


def _prefixed(words: str, names: Names) -> str:
    return words + _listed(names) if names else ""


def are_c_factors(graph: Graph, factors: Sequence[Term]) -> bool:
    """Whether terms with a product are c-factors of it, rather than only a chain."""
    if any(factor.conditions for factor in factors):
        return False
    whole = _together(factors)
    return set(c_factors(graph, whole)) == {part for factor in factors for part in c_factors(graph, factor)}


def _together(factors: Sequence[Term]) -> Term:
    outcomes = conditions = summed = 0
    for factor in factors:
        outcomes |= factor.outcomes
        conditions |= factor.conditions
        summed |= factor.summed
    return Term(outcomes, conditions & ~outcomes, summed & ~outcomes & ~conditions)


class Witness(Setting):
    """A setting that takes note of what each identity rests on, as a rule's check asks for it."""

    heard: list[Independence]

    def separates(
        self, use: str, groups: Sequence[int], given: int, fixed: int, cut: int = 0, towards: int = 0
    ) -> None:
        named = self.graph.named
        ends = towards if self.graph.children[cut] & ~towards else 0
        given = (given | fixed) & ~sum(groups)
        claim = Independence(use, tuple(map(named, groups)), *map(named, (given, fixed, cut, ends)))
        if all(groups) and claim not in self.heard:
            self.heard.append(claim)

    def term(self, outcomes: int, given: int, active: int) -> Term:
        graph, term = self.graph, super().term(outcomes, given, active)
        # A source says what it sets. A term leaves that open, beyond the parents of its variables.
        intervened = ~active if active < 0 else graph.parents[active] & ~active
        set_by_term = free(graph, term) & ~term.variables
        exchanged, idle = given & set_by_term, intervened & ~set_by_term
        dropped = given & ~exchanged & ~term.conditions
        self.separates("do-calculus rule 1", (outcomes, dropped), given & ~dropped, intervened)
        self.separates("do-calculus rule 2", (outcomes, exchanged), term.conditions, intervened, exchanged)
        self.separates("do-calculus rule 3", (outcomes, idle), term.conditions, set_by_term | idle)
        return term

    def product(self, factors: Sequence[Term], link: int = 0) -> Term | None:
        if not (term := super().product(factors, link)):
            return None
        graph, whole = self.graph, _together(factors)
        given, active = whole.conditions, whole.variables
        if len(factors) > 1 and are_c_factors(graph, factors):
            groups, causes = [factor.outcomes for factor in factors], graph.parents[active]
            self.separates("c-factorization", groups, 0, causes & ~active, causes & whole.outcomes)
        else:
            for factor in factors:
                self.term(factor.outcomes, given, active)
                given |= factor.outcomes
        self.term(whole.outcomes & ~link, whole.conditions, active)
        return term

    def c_factors(self, term: Term) -> list[Term]:
        self.product(factors := super().c_factors(term))
        return factors
