"""Writes a formula as a sum of blocks: products of densities and functions under one sum."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product as combinations

from idme_asp.estimation.regression.nodes import Inverse, Match, Published, Shares, Symbol, Symbols, names_of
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
from idme_asp.estimation.regression.planning.elimination import reciprocal, total
from idme_asp.estimation.regression.planning.proxies import with_all_proxies
from idme_asp.expression import tree
from idme_asp.formula import Formula

Scope = Mapping[str, Symbol]


class Flattener:
    def __init__(self, space: Workspace, formula: Formula) -> None:
        self.space, self.formula = space, formula
        self.named = {name for node in tree.walk(formula.expression) for name in node.free}

    def blocks(self, node: tree.Expression, scope: Scope) -> list[Block]:
        match node:
            case tree.Probability():
                return [self._leaf(node, scope)]
            case tree.Product(factors):
                return times(self.blocks(factor, scope) for factor in factors)
            case tree.Sum(variables, body):
                bound = self._bound(variables)
                return times([self.blocks(body, {**scope, **bound}), [block(summed=bound.values())]])
            case tree.Quotient(numerator, denominator):
                return self._quotient(node, self.blocks(numerator, scope), self.blocks(denominator, scope))
            case tree.Addition(added, subtracted):
                plus, minus = (
                    [b for term in side for b in self.blocks(term, scope)] for side in (added, subtracted)
                )
                return plus + [each._replace(sign=-each.sign) for each in minus]
            case tree.Renamed(pairs, body):
                return self.blocks(body, {**scope, **{name: scope[alias] for alias, name in pairs}})
            case tree.Indicator(names=names, state=state):
                return [block(Match(_axes([scope[name] for name in names], "compares values of"), state))]
            case tree.At(pins, body):
                bound = self._bound(dict(pins), wide=False)
                return times([self.blocks(body, {**scope, **bound}), [_pinned(bound, dict(pins))]])
            case tree.AnyValue():
                return self._any_value(node, scope)
            case tree.Solve():
                return self._solve(node, scope)
        raise Stuck("it recovers unknown error rates or solves a system, which only counted cells allow", ())

    def _bound(self, names: Iterable[str], wide: bool | None = None) -> dict[str, Symbol]:
        return {name: self.space.fresh(name, wide) for name in sorted(names)}

    def _leaf(self, leaf: tree.Probability, scope: Scope) -> Block:
        if leaf.source in self.space.rowless:
            symbols = _axes([scope[name] for name in sorted(leaf.free)], "takes from a published table")
            return block(Published(symbols, leaf))
        pins = dict(leaf.pins)
        events = self._bound([name for name in leaf.outcomes if name in pins], wide=False)
        whole = self._density(leaf, {**scope, **events})
        factors = [part if part.over else regression(part) for part in self._recording_first(whole, pins)]
        return block(*factors).times(_pinned(events, pins))

    def _recording_first(self, whole: Density, pins: Mapping[str, str]) -> list[Density]:
        """A joint as: what is always recorded, then whether the rest is, then the rest where it is."""
        missing = self.space.problem.missing
        indicators = tuple(s for s in whole.outcomes if s.name in missing and s.name in pins)
        partial = tuple(
            s for s in whole.outcomes if s.name in [missing[name] for name in names_of(indicators)]
        )
        if not partial:
            return [whole]
        always = tuple(symbol for symbol in whole.outcomes if symbol not in indicators + partial)
        later = replace(whole, conditions=whole.conditions + always)
        recorded = whole.pins + tuple((name, pins[name]) for name in names_of(indicators))
        parts = [
            replace(whole, outcomes=always),
            replace(later, outcomes=indicators),
            replace(later, outcomes=partial, pins=recorded),
        ]
        return [part for part in parts if part.outcomes]

    def _density(self, leaf: tree.Probability, scope: Scope, known: Iterable[str] = ()) -> Density:
        """The leaf, given its `known` outcomes."""
        source, pins = self.space.problem.sources[leaf.source], dict(leaf.pins)
        given = [*leaf.conditions, *leaf.interventions, *known]
        passed = {name for name, _ in source.pins if name not in source.outcomes}
        return Density(
            leaf.source,
            tuple(scope[name] for name in leaf.outcomes if name not in given),
            tuple(scope[name] for name in given if name not in pins),
            tuple((name, pins[name]) for name in given if name in pins and name not in passed),
            tuple(sorted(passed)),
        )

    def _quotient(self, node: tree.Quotient, above: list[Block], below: list[Block]) -> list[Block]:
        return times([above, [reciprocal(self.space, below, self.formula.describe(node.denominator))]])

    def _any_value(self, node: tree.AnyValue, scope: Scope) -> list[Block]:
        """The two sides of a ratio are averaged apart, which is steadier than averaging the ratio."""
        body = node.body
        if not isinstance(body, tree.Quotient):
            return self._averaged(node, body, scope)
        return self._quotient(body, *(self._averaged(node, side, scope) for side in body.children))

    def _averaged(self, node: tree.AnyValue, part: tree.Expression, scope: Scope) -> list[Block]:
        bound = self._bound(node.variables)
        leaves = [
            leaf
            for leaf in tree.walk(node.body)
            if isinstance(leaf, tree.Probability) and leaf.source not in self.space.rowless
        ]
        anywhere = {**self._bound({name for leaf in leaves for name in leaf.free}), **bound}
        holders = [
            self._density(leaf, anywhere, [n for n in leaf.outcomes if n in bound or n not in leaf.free])
            for leaf in leaves
        ]
        factors: list[Density | Shares] = []
        if axes := tabular(bound.values()):
            strata = tuple(each.stratum for each in holders if each.free.intersection(axes))
            factors.append(Shares(axes, strata))
        for symbol in bound.values():
            holder = next((each for each in holders if symbol in each.free), None)
            if symbol.wide and holder:
                others = frozenset([*scope.values(), *bound.values()]) - {symbol}
                borrowed = symbol.name in self.space.borrowed
                factors.append(
                    Arbitrary(holder.source, (symbol,), (), holder.pins, holder.settled, others, borrowed)
                )
        return times([self.blocks(part, {**scope, **bound}), [block(*factors, summed=bound.values())]])

    def _solve(self, node: tree.Solve, scope: Scope) -> list[Block]:
        text = self.formula.describe(node)
        node = _without_detour(node)
        bridged = self._is_bridged(node, scope)
        if bridged:
            node = with_all_proxies(self.space.problem, node, self.space.wide - self.named)
        wide = True if bridged else None
        rows = {n: scope[n] for n in node.rows} if node.right is None else self._bound(node.rows, wide)
        columns = (
            {n: scope[n] for n in node.columns} if node.left is None else self._bound(node.columns, wide)
        )
        inner = {**scope, **rows, **columns}
        inverse: Bridge | Inverse
        if bridged:
            assert isinstance(node.matrix, tree.Probability)
            leaf = self._density(node.matrix, inner)
            parts = leaf.source, leaf.outcomes, leaf.conditions, leaf.pins, leaf.settled
            inverse = Bridge(*parts, tuple(columns.values()), node.link)
        else:
            sides = [_axes(list(side.values()), "inverts a matrix over") for side in (rows, columns)]
            matrix = total(self.space, self.blocks(node.matrix, inner))
            if not _holds_error_rates(node):
                _axes(list(matrix.wide), "inverts a matrix at each value of")
            inverse = Inverse(matrix, sides[0], sides[1], node.link, text)
        parts_of = [(side, names) for side, names in ((node.left, columns), (node.right, rows)) if side]
        summed = [symbol for _, names in parts_of for symbol in names.values()]
        outer = [self.blocks(side, {**scope, **names}) for side, names in parts_of]
        return times([*outer, [block(inverse, summed=summed)]])

    def _is_bridged(self, node: tree.Solve, scope: Scope) -> bool:
        matrix = node.matrix
        if not isinstance(matrix, tree.Probability) or matrix.source in self.space.rowless:
            return False
        if node.left is None or node.right is None or _holds_error_rates(node):
            return False
        sides = node.rows + node.columns
        widths = [name in self.space.wide if name in sides else scope[name].wide for name in matrix.free]
        published = any(
            isinstance(leaf, tree.Probability)
            and leaf.source in self.space.rowless
            and leaf.free.intersection(sides)
            for leaf in tree.walk(node)
        )
        return set(matrix.outcomes) == set(node.rows) and any(widths) and not published


def times(factors: Iterable[Sequence[Block]]) -> list[Block]:
    """The product of sums of blocks, multiplied out."""
    return [reduce(Block.times, chosen, block()) for chosen in combinations(*factors)]


def _pinned(symbols: Scope, pins: Mapping[str, str]) -> Block:
    return block(*(Match((symbol,), pins[name]) for name, symbol in symbols.items()), summed=symbols.values())


def _axes(symbols: Sequence[Symbol], action: str) -> Symbols:
    if wide := sorted(symbol.name for symbol in symbols if symbol.wide):
        raise Stuck(f"it {action} {', '.join(wide)}", symbols)
    return tuple(symbols)


def _without_detour(node: tree.Solve) -> tree.Solve:
    """(A · M) · M⁺ · B is A · B, as B lies in the span of M."""
    left = node.left
    if not isinstance(left, tree.Solve) or left.right is not node.matrix or node.right is None:
        return node
    rest = left.matrix.free | (left.left.free if left.left else frozenset())
    if left.rows != node.rows or not node.link or rest.difference(left.columns).intersection(node.columns):
        return node
    return (
        _without_detour(tree.Solve(left.left, left.matrix, node.right, left.rows, left.columns, left.link))
        if left.left
        else node
    )


def _holds_error_rates(node: tree.Solve) -> bool:
    return set(node.link) == set(node.columns)
