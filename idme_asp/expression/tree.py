"""The nodes of a formula.

A node stands for a table with one axis for each name in `free`. Scope is lexical: a sum over `x` hides any
outer `x`, and printers rename it. Equal nodes are one object, so compare with `is`, and memoise any walk
over a tree, because a part may be shared many times.
"""

from collections.abc import Iterator

from idme_asp.expression.node import Expression as Expression
from idme_asp.expression.node import node_kind
from idme_asp.problem.distribution import Names, Pins


@node_kind
class Probability(Expression):
    """A margin or conditional of source number `source`.

    It lists all of that source's conditions and interventions. A pinned variable is listed too, but is not
    free. `x` where the source has `x*` means `x*` at the recorded states of `x`; its indicator is then
    listed and pinned at 1.
    """

    source: int
    outcomes: Names
    conditions: Names
    interventions: Names
    pins: Pins

    def _free(self) -> frozenset[str]:
        named = frozenset(self.outcomes + self.conditions + self.interventions)
        return named.difference(dict(self.pins)) if self.pins else named


@node_kind
class Product(Expression):
    """With no factors, the number 1."""

    factors: tuple[Expression, ...]


@node_kind
class Quotient(Expression):
    numerator: Expression
    denominator: Expression


@node_kind
class Binder(Expression):
    """A node that removes `variables`, which are all free in `body`."""

    variables: Names
    body: Expression

    def _free(self) -> frozenset[str]:
        return self.body.free.difference(self.variables)


class Sum(Binder):
    pass


class AnyValue(Binder):
    """In every model of the graph the body is the same at all values of `variables`."""


@node_kind
class At(Expression):
    """One entry of a solved table: `body` at the pinned values of some of its free variables.

    Elsewhere pins are written into the leaves.
    """

    pins: Pins
    body: Expression

    def _free(self) -> frozenset[str]:
        return self.body.free.difference(dict(self.pins))


@node_kind
class Solve(Expression):
    """The matrix product `left · matrix⁺ · right`.

    `columns` are bound in `left` and `matrix`, and `rows` in `matrix` and `right`. Without `left` the columns
    are free in the result, and without `right` the rows are. Other variables index a family of matrices.

    With a `link`, the matrix must have as its rank the number of joint states of the link, and is cut at that
    rank. Without one the product is right at any rank.
    """

    left: Expression | None
    matrix: Expression
    right: Expression | None
    rows: Names
    columns: Names
    link: Names

    def _free(self) -> frozenset[str]:
        left = frozenset(self.columns) if self.left is None else self.left.free.difference(self.columns)
        right = frozenset(self.rows) if self.right is None else self.right.free.difference(self.rows)
        return left | self.matrix.free.difference(self.rows, self.columns) | right


@node_kind
class ErrorRates(Expression):
    """P(rows | link), up to the order of the hidden link's states, as eigenvectors that sum to 1.

    `joint` is P(rows, probe | columns, ...), and `matrix` is its sum over `probe`. The eigenvectors are those
    that `joint · matrix⁺` has at every value of the probe and of the remaining variables, all of which are
    bound. `matrix` must have the link's rank, and the eigenvalues must tell any two states of the link apart.
    """

    joint: Expression
    matrix: Expression
    rows: Names
    columns: Names
    link: Names

    def _free(self) -> frozenset[str]:
        return frozenset(self.rows + self.link)


@node_kind
class ContextRates(Expression):
    """P(rows | link, context), in one unknown basis of the hidden link for all values of the context.

    `matrix` must have the link's rank at each value of its other variables. Its columns and probes are bound.
    """

    matrix: Expression
    rows: Names
    columns: Names
    link: Names
    context: Names
    probes: Names

    def _free(self) -> frozenset[str]:
        return self.matrix.free.difference(self.columns, self.probes).union(self.link)


class CycleRates(ContextRates):
    """The B[s], with columns that sum to 1, for which `matrix` is B[s] · diagonal[s,t] · G[t].

    Here s is the context and t the probes. The diagonals' cross ratios must tell the link's states apart.
    """


class MatchedRates(ContextRates):
    """The B[s], with columns that sum to 1, for which `matrix` is B[s] · diagonal[s,t] · G[s].

    The diagonals must tell the link's states apart. The columns of each B[s] are in the one order that makes
    B[s]⁺ · matrix, summed over its columns and s, the same at all t.
    """


class InvariantBasis(ContextRates):
    """Bases B[s] of the columns of `matrix` for which Σ_s B[s]⁺ · matrix ignores the probes.

    The probes are among the columns. The bases must be unique up to one change for all s.
    """


@node_kind
class Raked(Expression):
    """The table over rows and columns that has the odds ratios of `odds`, and these two margins."""

    odds: Expression
    row_totals: Expression
    column_totals: Expression
    rows: Names
    columns: Names


@node_kind
class Unknown(Expression):
    """The table that the nearest enclosing `Solution` solves for."""

    variables: Names

    def _free(self) -> frozenset[str]:
        return frozenset(self.variables)


@node_kind
class Equation(Expression):
    """Two sides that are equal at all values of their free variables. Each is linear in the unknown, or
    does not hold it. Its table is their difference."""

    left: Expression
    right: Expression


class Proportion(Equation):
    """Each side is a product of two factors that are linear in the unknown, without a constant."""


@node_kind
class Solution(Expression):
    """The value of `target`, which is linear in `unknown` and must be the same at all solutions.

    `nullity` is the dimension of the solutions of the linear equations in almost every model, or None if
    states are undeclared. Proportions, if there are any, must leave one of these solutions.
    """

    unknown: Unknown
    equations: tuple[Equation, ...]
    target: Expression
    nullity: int | None

    def _free(self) -> frozenset[str]:
        return self.target.free


@node_kind
class Addition(Expression):
    """With no terms, the number 0."""

    added: tuple[Expression, ...]
    subtracted: tuple[Expression, ...]


@node_kind
class Renamed(Expression):
    """`body`, in which each free variable of a pair (alias, variable) takes the value of the alias.

    An alias, such as `x'`, has the states of its variable. All pairs apply at once.
    """

    pairs: tuple[tuple[str, str], ...]
    body: Expression

    def _free(self) -> frozenset[str]:
        alias_of = {variable: alias for alias, variable in self.pairs}
        return frozenset(alias_of.get(name, name) for name in self.body.free)


@node_kind
class Indicator(Expression):
    """1 where the `names`, which are values of `variable`, equal each other and any `state`; else 0."""

    variable: str
    names: Names
    state: str | None

    def _free(self) -> frozenset[str]:
        return frozenset(self.names)


Rates = ErrorRates | ContextRates
Indexed = Solve | Rates | Raked  # the nodes that read their operands as matrices
_ALWAYS_CONDITIONAL = Rates | Solution
ONE, ZERO = Product(()), Addition((), ())


def walk(root: Expression) -> Iterator[Expression]:
    """Each distinct node once, children first."""
    seen = {root}
    stack = [(root, iter(root.children))]
    while stack:
        node, rest = stack[-1]
        for child in rest:
            if child not in seen:
                seen.add(child)
                if child.children:
                    stack.append((child, iter(child.children)))
                    break
                yield child
        else:
            yield stack.pop()[0]


def needs_condition(node: Expression) -> bool:
    return bool(node.link) if isinstance(node, Solve) else isinstance(node, _ALWAYS_CONDITIONAL)
