"""The nodes of a plan.

A node is a function of a row's wide variables, whose value is a table with the node's `axes`. Only a
`Regression` and `Slopes` are learned from data; the other nodes are arithmetic.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from idme_asp.expression.tree import Probability
from idme_asp.problem.distribution import Pins


class Symbol(NamedTuple):
    """One value of the variable `name`. Each sum over a variable has a copy of its own."""

    name: str
    copy: int
    wide: bool  # read from the row; otherwise an axis

    @property
    def key(self) -> str:
        """The name of its axis in a `Table`."""
        return f"{self.name}\0{self.copy}"


Symbols = tuple[Symbol, ...]


def names_of(symbols: Iterable[Symbol]) -> tuple[str, ...]:
    return tuple(symbol.name for symbol in symbols)


def keys_of(symbols: Iterable[Symbol]) -> list[str]:
    return [symbol.key for symbol in symbols]


@dataclass(frozen=True, eq=False)
class Node:
    @property
    def children(self) -> tuple["Node", ...]:
        return ()

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return frozenset().union(*(child.free for child in self.children))

    @cached_property
    def axes(self) -> Symbols:
        return tuple(sorted(symbol for symbol in self.free if not symbol.wide))

    @cached_property
    def wide(self) -> frozenset[Symbol]:
        return frozenset(symbol for symbol in self.free if symbol.wide)

    @cached_property
    def reads(self) -> frozenset[str]:
        """The columns of a row that the value depends on."""
        return frozenset(names_of(self.wide)).union(*(child.reads for child in self.children))


@dataclass(frozen=True, eq=False)
class Score(Node):
    """What the query averages, less its plain mean: the outcome's value, or an indicator of each `event`.

    The events are the outcome's states but the first.
    """

    outcome: Symbol
    event: Symbol | None

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return frozenset([self.outcome, self.event] if self.event else [self.outcome])


@dataclass(frozen=True, eq=False)
class Constant(Node):
    """A table that has no error, and is the same for all rows."""

    symbols: Symbols

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return frozenset(self.symbols)


@dataclass(frozen=True, eq=False)
class Match(Constant):
    """1 where the axes are at the same state, which must be `state` if one is given."""

    state: str | None


@dataclass(frozen=True, eq=False)
class Own(Node):
    """1 at the row's own state of a tabular variable."""

    symbol: Symbol

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return frozenset([self.symbol])

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset([self.symbol.name])


@dataclass(frozen=True, eq=False)
class Features(Node):
    """At least `fewest` functions of some proxies, if they have that many, along `axis`."""

    proxies: Symbols
    axis: Symbol
    fewest: int
    curved: bool  # whether curves of numbers follow; with a few hidden states, straight lines are exact

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return frozenset([*self.proxies, self.axis])


@dataclass(frozen=True, eq=False)
class Published(Constant):
    """A leaf of a source that has no rows. `symbols` stand for its free variables."""

    leaf: Probability


class Stratum(NamedTuple):
    """The rows of a source that match the pins. Each joint state of `given` is one of its arms."""

    source: int
    given: Symbols
    pins: Pins


@dataclass(frozen=True, eq=False)
class Shares(Constant):
    """Weights for the states of variables that may take any value: the size of the smallest arm there."""

    strata: tuple[Stratum, ...]


@dataclass(frozen=True, eq=False)
class Product(Node):
    """With no factors, the number 1."""

    factors: tuple[Node, ...]
    summed: frozenset[Symbol] = frozenset()

    @property
    def children(self) -> tuple[Node, ...]:
        return self.factors

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return frozenset().union(*(factor.free for factor in self.factors)) - self.summed


@dataclass(frozen=True, eq=False)
class Total(Node):
    terms: tuple[Node, ...]
    signs: tuple[int, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.terms


@dataclass(frozen=True, eq=False)
class Unary(Node):
    body: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.body,)


class Frozen(Unary):
    """The body, in a place where its errors have no first-order effect on the answer."""


@dataclass(frozen=True, eq=False)
class Reciprocal(Unary):
    text: str  # how the formula prints the divisor


@dataclass(frozen=True, eq=False)
class Inverse(Unary):
    """The pseudoinverse of a family of matrices, transposed, so that it has their axes."""

    rows: Symbols
    columns: Symbols
    link: tuple[str, ...]
    text: str


@dataclass(frozen=True, eq=False)
class Borrowed(Unary):
    """The body, at values of some wide variables that are drawn apart from the row."""

    symbols: Symbols

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return self.body.free.difference(self.symbols)

    @cached_property
    def reads(self) -> frozenset[str]:
        return self.body.reads


@dataclass(frozen=True, eq=False)
class Regression(Node):
    """In each arm, the mean given `context` of the target times the indicator of each state of `outcomes`.

    The target's other axes index a family of regressions. Without a target, these are probabilities.
    """

    stratum: Stratum
    context: Symbols
    outcomes: Symbols
    target: Node | None

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.target,) if self.target else ()

    @cached_property
    def family(self) -> Symbols:
        own = self.stratum.given + self.outcomes
        return tuple(axis for axis in self.target.axes if axis not in own) if self.target else ()

    @cached_property
    def axes(self) -> Symbols:
        return self.stratum.given + self.outcomes + self.family

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return frozenset(self.context + self.axes)

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset(names_of(self.context))


@dataclass(frozen=True, eq=False)
class Slopes(Node):
    """In each arm, the slopes of `target` on `proxies`, with `instruments`, cut at `rank` directions.

    All three have mean zero given the covariates. The last two are residuals of the `sides`.
    """

    stratum: Stratum
    target: Node
    proxies: Node
    instruments: Node
    sides: tuple[Features, Features]
    rank: int | None

    @property
    def children(self) -> tuple[Node, ...]:
        return self.target, self.proxies, self.instruments

    @cached_property
    def family(self) -> Symbols:
        return tuple(axis for axis in self.target.axes if axis not in self.stratum.given)

    @cached_property
    def axes(self) -> Symbols:
        return (*self.stratum.given, self.sides[0].axis, *self.family)

    @cached_property
    def free(self) -> frozenset[Symbol]:
        return frozenset(self.axes)

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset()


def product(factors: Iterable[Node], summed: Iterable[Symbol] = ()) -> Node:
    factors, summed = tuple(factors), frozenset(summed)
    return factors[0] if len(factors) == 1 and not summed else Product(factors, summed)


def children_first(root: Node) -> list[Node]:
    """Each distinct node once."""
    seen: set[Node] = set()

    def visit(node: Node) -> Iterator[Node]:
        if node not in seen:
            seen.add(node)
            for child in node.children:
                yield from visit(child)
            yield node

    return list(visit(root))
