"""The d-separations behind a step.

The core only compares canonical terms. Each such comparison stands for up to three uses of do-calculus,
which are spelled out here.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from idme_asp.kernel.splits import product_of, whole_of
from idme_asp.kernel.step import Step
from idme_asp.problem.distribution import Distribution, Names
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import quoted
from idme_asp.problem.term import Term, c_factors, canon, free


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


def independences(graph: Graph, step: Step) -> list[Independence]:
    """Those of a linear system include the ones on its routes from the unknown table."""
    on_routes = [each for route in step.premises if route.unknowns for each in independences(graph, route)]
    return list(dict.fromkeys([*on_routes, *_of_step(graph, step)]))


def of_distribution(graph: Graph, distribution: Distribution) -> list[Independence]:
    """Why the distribution equals its canonical term."""
    return list(_reading(graph, *map(graph.mask, distribution[:3])))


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


def _intervened(graph: Graph, term: Term) -> int:
    return free(graph, term) & ~term.variables


def _of_step(graph: Graph, step: Step) -> Iterator[Independence]:
    terms = [premise.term for premise in step.premises]
    match step.rule:
        case "source":
            view, outcomes, given = step.arguments
            yield from _reading(graph, outcomes, view.conditions | given, view.interventions)
        case "margin":
            outcomes, given = step.arguments
            yield from _reading(graph, outcomes, terms[0].conditions | given, _intervened(graph, terms[0]))
        case "normalise":
            both = _together(terms)
            for term in terms:
                given = both.conditions | both.outcomes & ~term.outcomes
                yield from _reading(graph, term.outcomes, given, _intervened(graph, both))
            yield from _reading(graph, step.term.outcomes, both.conditions, _intervened(graph, both))
        case "eigen":
            joint, rows = terms[0], terms[1].outcomes
            probes, given = joint.outcomes & ~rows, joint.conditions | step.link
            yield from _reading(graph, rows, given | probes, _intervened(graph, joint))
            yield from _reading(graph, probes, given, _intervened(graph, joint))
        case "cycle" | "match":
            whole, (rest,) = terms[0], step.sides
            yield from _reading(graph, step.rows, whole.conditions | rest.outcomes, _intervened(graph, whole))
            yield from _product(graph, c_factors(graph, rest), 0)
            if step.rule == "match":
                yield from _reading(graph, step.link, whole.conditions, _intervened(graph, whole))
        case "instrument":
            left, steady, right = step.sides
            yield from _product(graph, (right, left), step.link)
            yield from _reading(graph, steady.outcomes, right.conditions, _intervened(graph, right))
            yield from _product(graph, (steady, left), step.link)
        case "rake":
            for term in (terms[0], step.term):
                yield from _product(graph, c_factors(graph, term), 0)
        case "adjust":
            (effect,) = step.arguments
            fixed = graph.everything & ~effect.active
            treatments, causal = effect.treatments, effect.causal(graph) & graph.children[effect.treatments]
            yield Independence(
                "adjustment criterion",
                (graph.named(effect.outcomes), graph.named(treatments)),
                graph.named(step.link | effect.conditions | fixed),
                graph.named(fixed),
                graph.named(treatments & graph.parents[causal]),
                graph.named(causal if graph.children[treatments] & ~causal else 0),
            )
        case _:
            for factors, link in products_in(graph, step):
                yield from _product(graph, factors, link)


def products_in(graph: Graph, step: Step) -> list[tuple[Sequence[Term], int]]:
    """The identities `whole = Σ_link product of factors` that the step rests on, as factors and link."""
    terms = [premise.term for premise in step.premises]
    match step.rule:
        case "product":
            return [(terms, step.link)]
        case "divide" | "invert":
            sides = (terms[1], step.term)
            return [(sides if product_of(graph, sides, step.link) == terms[0] else sides[::-1], step.link)]
        case "span":
            sides = (terms[0], step.sides[0])
            return [(sides if step.link & terms[0].outcomes else sides[::-1], step.link)]
        case "intermediary":
            left, tail, link, columns = step.arguments
            return [((terms[1], left), link), ((tail, terms[1]), columns), ((terms[2], left), link)]
        case "proxy" | "bridge":
            left, near_right, near_left, right = step.sides
            pairs = (near_right, left), (near_right, near_left), (right, near_left)
            products: list[tuple[Sequence[Term], int]] = [(pair, step.link) for pair in pairs]
            if step.rule == "bridge":
                weights = terms[3]
                products.append(((weights, left), weights.outcomes))
                left = whole_of(graph, left, weights, weights.outcomes) or left
            return [*products, ((right, left), step.link)]
    return []


def _product(graph: Graph, factors: Sequence[Term], link: int) -> Iterator[Independence]:
    whole = _together(factors)
    intervened, given = _intervened(graph, whole), whole.conditions
    if len(factors) > 1 and are_c_factors(graph, factors):
        groups, fixed = tuple(graph.named(factor.outcomes) for factor in factors), graph.named(intervened)
        causes = whole.outcomes & graph.parents[whole.variables]
        yield Independence("c-factorization", groups, fixed, fixed, graph.named(causes))
    else:
        for factor in factors:
            yield from _reading(graph, factor.outcomes, given, intervened)
            given |= factor.outcomes
    yield from _reading(graph, whole.outcomes & ~link, whole.conditions, intervened)


def _reading(graph: Graph, outcomes: int, given: int, intervened: int) -> Iterator[Independence]:
    """The steps from P(outcomes | do(intervened), given) to its canonical term."""
    named, term = graph.named, canon(graph, outcomes, given, graph.everything & ~intervened)
    set_by_term = _intervened(graph, term)
    exchanged, idle = given & set_by_term, intervened & ~set_by_term
    if dropped := given & ~exchanged & ~term.conditions:
        kept = named(given & ~dropped | intervened)
        yield Independence("do-calculus rule 1", (named(outcomes), named(dropped)), kept, named(intervened))
    if exchanged:
        groups, kept = (named(outcomes), named(exchanged)), named(term.conditions | intervened)
        yield Independence("do-calculus rule 2", groups, kept, named(intervened), named(exchanged))
    if idle:
        groups, kept = (named(outcomes), named(idle)), named(term.conditions | set_by_term)
        yield Independence("do-calculus rule 3", groups, kept, named(idle | set_by_term))
