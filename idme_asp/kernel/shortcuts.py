"""Needless variables: sums whose factors are, by the graph, a chain within one source."""

from idme_asp.expression.build import fraction, parts, reshaped, summed
from idme_asp.expression.tree import Expression, Probability, Sum
from idme_asp.kernel.setting import Setting
from idme_asp.problem.term import canon, free

# A sum with more factors or variables than this is not fit to print anyway, and each try scans the graph.
MOST_FACTORS = 40


def shortened(setting: Setting, expression: Expression) -> Expression:
    above, below = parts(expression)
    shorter = [_shortened_sum(setting, factor) if type(factor) is Sum else factor for factor in above]
    return expression if shorter == above else fraction(shorter, below)


def _shortened_sum(setting: Setting, node: Sum) -> Expression:
    (above, below), rest = parts(node.body), list(node.variables)
    if max(len(above), len(rest)) > MOST_FACTORS:
        return node
    for name in reversed(node.variables * 2):
        holders = [factor for factor in above + below if name in factor.free]
        leaves = [factor for factor in holders if type(factor) is Probability and factor not in below]
        if name in rest and leaves == holders and (leaf := _chain_without(setting, leaves, name)):
            changed = [
                leaf if factor is leaves[0] else factor for factor in above if factor not in leaves[1:]
            ]
            if all(
                any(other in factor.free for factor in changed + below) for other in rest if other != name
            ):
                above = changed
                rest.remove(name)
    return node if len(rest) == len(node.variables) else summed(tuple(rest), fraction(above, below))


def _chain_without(setting: Setting, leaves: list[Probability], name: str) -> Probability | None:
    """The product of the leaves, summed over `name`, as one leaf."""
    graph, first = setting.graph, leaves[0]
    fixed = graph.mask(dict(first.pins))
    outcomes = conditions = 0
    for leaf in leaves:
        if (
            leaf.source != first.source
            or leaf.pins != first.pins
            or graph.mask(leaf.outcomes) & (outcomes | fixed)
        ):
            return None
        outcomes |= graph.mask(leaf.outcomes)
        conditions |= graph.mask(leaf.conditions)
    active = graph.everything & ~graph.mask(first.interventions)
    given = conditions = conditions & ~outcomes
    for leaf in sorted(leaves, key=lambda leaf: (name not in leaf.outcomes, graph.mask(leaf.outcomes))):
        own = graph.mask(leaf.outcomes)
        if canon(graph, own, graph.mask(leaf.conditions), active) != canon(graph, own, given, active):
            return None
        given |= own
    if not outcomes & graph.bit[name] or not (outcomes := outcomes & ~graph.bit[name]):
        return None
    term = canon(graph, outcomes, conditions, active)
    optional = (
        graph.mask(n for n in setting.problem.sources[first.source].outcomes if n in graph.bit) & ~fixed
    )
    fewer = conditions & (free(graph, term) | ~optional)
    return reshaped(
        first,
        graph.named(outcomes),
        graph.named(fewer if canon(graph, outcomes, fewer, active) == term else conditions),
    )
