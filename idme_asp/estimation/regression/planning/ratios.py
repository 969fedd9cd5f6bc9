"""Ratios of densities, which regressions reach only once both sides are written against one sample."""

from collections.abc import Collection
from dataclasses import replace
from itertools import permutations

from idme_asp.estimation.regression.nodes import Match, Node, Reciprocal, Symbol, names_of, product
from idme_asp.estimation.regression.planning.densities import (
    Block,
    Density,
    Stuck,
    Workspace,
    regression,
    tabular,
)


def against_sample(density: Density) -> tuple[Density, list[Node]]:
    """P(v, t | s, c) as P(v | c) times P(t, s | v, c) / P(s | c), where t and s are tabular."""
    if type(density) is not Density:
        raise needs_density(density.over)
    over, given, events = tuple(sorted(density.over)), density.stratum.given, tabular(density.outcomes)
    sample = replace(density, outcomes=over, conditions=density.context)
    functions: list[Node] = []
    if events or given:
        functions += [regression(replace(sample, outcomes=events + given, conditions=density.context + over))]
    if given:
        share = regression(replace(sample, outcomes=given))
        functions += [Reciprocal(share, f"the share of the sample at each {', '.join(names_of(given))}")]
    return sample, functions


def cancelled(work: Block) -> Block | None:
    """The block with one of its divisors, each a sample's distribution, divided out of a like density."""

    def key(density: Density) -> object:
        return type(density), density.source, density.over, density.context, density.stratum.pins

    for divisor in work.divisors:
        if alike := [density for density in work.densities if key(density) == key(divisor)]:
            chosen = max(alike, key=lambda density: (len(density.free - work.summed), len(density.outcomes)))
            return work._replace(
                densities=tuple(density for density in work.densities if density is not chosen),
                functions=(*work.functions, *against_sample(chosen)[1]),
                divisors=tuple(other for other in work.divisors if other is not divisor),
            )
    return None


def joined(space: Workspace, work: Block) -> Block | None:
    """The block with two densities of one source as their joint, among the people that the later one has.

    With a recorded where r=1, P(a | b, r=1) · P(b) becomes P(a, b | r=1) · P(r=1) / P(r=1 | b).
    """
    plain = [density for density in work.densities if type(density) is Density]
    plain.sort(key=lambda density: (-len(density.free - work.summed), sorted(names_of(density.free))))
    for later, earlier in permutations(plain, 2):
        if later.source != earlier.source or not earlier.free.issuperset(later.conditions):
            continue
        if earlier.free.intersection(later.outcomes) or not set(earlier.pins) <= set(later.pins):
            continue
        try:
            pins = later.widened(space.problem, sorted(earlier.free - later.free)).pins
        except Stuck:
            continue
        joint = replace(earlier, outcomes=earlier.outcomes + later.outcomes, pins=pins)
        functions = list(work.functions)
        if added := set(pins) - set(earlier.pins):
            shown = ",".join(f"{name}={state}" for name, state in sorted(added))
            divisor = _chance(space, added, earlier, earlier.conditions + earlier.outcomes)
            functions += [_chance(space, added, earlier, earlier.conditions)]
            functions += [Reciprocal(divisor, f"P({shown}|{','.join(names_of(sorted(earlier.free)))})")]
        others = (density for density in work.densities if density not in (later, earlier))
        return work._replace(densities=(*others, joint), functions=tuple(functions))
    return None


def needs_density(symbols: Collection[Symbol]) -> Stuck:
    return Stuck(f"it needs the density of {', '.join(sorted(set(names_of(symbols))))}", symbols)


def _chance(
    space: Workspace, pins: Collection[tuple[str, str]], given: Density, conditions: tuple[Symbol, ...]
) -> Node:
    events = {space.fresh(name, wide=False): state for name, state in sorted(pins)}
    risks = regression(replace(given, outcomes=tuple(events), conditions=conditions))
    return product([risks, *(Match((symbol,), state) for symbol, state in events.items())], events)
