"""Takes the sums over wide variables one density at a time, last cause first.

The sum of P(v | context) · g(v, context) over v is the regression of g, at each row's own v, on the context.
"""

from collections.abc import Sequence
from dataclasses import replace

from idme_asp.estimation.regression.nodes import (
    Borrowed,
    Inverse,
    Node,
    Reciprocal,
    Regression,
    Symbol,
    Total,
    names_of,
    product,
)
from idme_asp.estimation.regression.planning.bridges import bridge_function
from idme_asp.estimation.regression.planning.densities import (
    Arbitrary,
    Block,
    Bridge,
    Density,
    Stuck,
    Workspace,
    block,
    regression,
    tabular,
)
from idme_asp.estimation.regression.planning.ratios import against_sample, cancelled, joined, needs_density


def total(space: Workspace, blocks: Sequence[Block]) -> Node:
    """The sum of blocks, as a function of their free variables."""
    terms = []
    for each in blocks:
        rest = eliminated(space, each)
        if left := [symbol for density in rest.densities for symbol in density.over]:
            raise needs_density(left)
        terms.append(product(rest.functions, rest.summed))
    signs = tuple(each.sign for each in blocks)
    return terms[0] if signs == (1,) else Total(tuple(terms), signs)


def reciprocal(space: Workspace, blocks: Sequence[Block], text: str) -> Block:
    """A divisor. If it is a density of wide variables, their distribution in the sample is split off."""
    if len(blocks) != 1:
        return block(Reciprocal(total(space, blocks), text))
    rest = eliminated(space, blocks[0])
    parts = [against_sample(density) for density in rest.densities]
    body = product([*rest.functions, *(part for _, functions in parts for part in functions)], rest.summed)
    return Block(rest.sign, frozenset(), (), (Reciprocal(body, text),), tuple(sample for sample, _ in parts))


def eliminated(space: Workspace, work: Block) -> Block:
    """The block with no sum over a wide variable. Densities of free variables remain."""
    while left := [s for s in work.summed if s.wide] or [s for each in work.divisors for s in each.over]:
        if simpler := cancelled(work):
            work = simpler
            continue
        failure = needs_density(left)
        for density, rest in reversed(_ready(work)):
            try:
                work = _step(space, density, rest)
                break
            except Stuck as stuck:
                failure = stuck
        else:
            if not (simpler := joined(space, work)):
                raise failure
            work = simpler
    return work


def _ready(work: Block) -> list[tuple[Density, Block]]:
    """Each density whose variables no other density names, with the rest of the block; the best one last.

    A joint is split by the chain rule if only some of its variables are ready.
    """
    found = []
    for density in work.densities:
        others = tuple(other for other in work.densities if other is not density)
        ready = (density.over & work.summed).difference(*(other.free for other in others + work.divisors))
        whole = ready == density.over
        if ready and not whole and type(density) is Density:
            waiting = tuple(symbol for symbol in density.outcomes if symbol not in ready)
            others += (replace(density, outcomes=waiting),)
            density = replace(density, outcomes=tuple(ready), conditions=density.conditions + waiting)
        elif not whole:
            continue
        borrowed = isinstance(density, Arbitrary) and density.borrowed
        preference = whole, borrowed, len(density.stratum.given), len(density.conditions) + len(density.pins)
        found.append(((preference, sorted(names_of(density.over))), density, work._replace(densities=others)))
    return [(density, rest) for _, density, rest in sorted(found, key=lambda each: each[0])]


def _step(space: Workspace, density: Density, rest: Block) -> Block:
    over = density.over
    divided = over & frozenset().union(*(function.wide for function in _divisors(rest.functions)))
    if type(density) is Density and divided and len(divided) < len(density.outcomes):
        # Regressing on what a divisor reads lets their errors cancel; a weighted mean would be far noisier.
        first = tuple(sorted(divided))
        later = tuple(symbol for symbol in density.outcomes if symbol not in divided)
        inner = replace(density, outcomes=later, conditions=density.conditions + first)
        rest = rest._replace(densities=(*rest.densities, replace(density, outcomes=first)))
        return _step(space, inner, rest) if inner.over else rest.times(block(regression(inner)))
    inside = [function for function in rest.functions if function.wide & over]
    linked = rest.summed & frozenset().union(*(function.axes for function in inside))
    inside += [function for function in rest.functions if not function.wide and function.free & linked]
    outside = tuple(function for function in rest.functions if function not in inside)
    needed = density.free.union(*(factor.free for factor in outside), *(d.free for d in rest.densities))
    done = frozenset(a for function in inside for a in function.axes if a in rest.summed and a not in needed)
    extra = frozenset().union(*(function.wide for function in inside)) - density.free

    node: Node
    if isinstance(density, Arbitrary) and density.borrowed:
        if not extra:
            raise Stuck("it holds at any value of a number that it cannot be averaged over", over)
        node = Borrowed(product(inside, done), tuple(sorted(over)))
    elif isinstance(density, Bridge):
        node = bridge_function(space, density.widened(space.problem, sorted(extra)), inside, done)
    else:
        node = _regressed(space, density.widened(space.problem, sorted(extra)), inside, done)
    return rest._replace(summed=rest.summed - over - done, functions=(*outside, node))


def _divisors(functions: Sequence[Node]) -> list[Node]:
    return [
        function for function in functions if isinstance(function, Reciprocal | Inverse) and function.wide
    ]


def _regressed(space: Workspace, density: Density, inside: list[Node], done: frozenset[Symbol]) -> Node:
    """By the tower property, a regression on just what the outer mean averages over needs no fit."""
    for inner in inside:
        others = [function for function in inside if function is not inner]
        if isinstance(inner, Regression) and _is_absorbed(space, inner, density, others):
            density = replace(density, outcomes=density.outcomes + inner.outcomes)
            summed, done = done.intersection(inner.outcomes), done.difference(inner.outcomes)
            factors = [*others, *inner.children]
            return product([regression(density, product(factors, done) if factors else None)], summed)
    return regression(density, product(inside, done)) if inside or tabular(density.outcomes) else product([])


def _is_absorbed(space: Workspace, inner: Regression, outer: Density, others: Sequence[Node]) -> bool:
    source, given, pins = inner.stratum
    read = frozenset(outer.context).union(*(other.wide for other in others))
    hidden = set(names_of(inner.outcomes)) | (inner.target.reads if inner.target else set())
    hidden -= inner.reads
    return (
        (source, pins) == (outer.source, outer.stratum.pins)
        and given == tabular(outer.free)
        and read.issubset(inner.context)
        and not _divisors(others)
        and hidden.isdisjoint(names_of(outer.free))
        # Fitted risks keep an interval open where there are no events.
        and set(space.problem.query.outcomes).isdisjoint(names_of(inner.outcomes))
    )
