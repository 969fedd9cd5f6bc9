"""The one layout of a formula, which a notation spells as text or LaTeX. docs/formulas.md explains it."""

from collections import deque
from collections.abc import Callable, Iterable
from enum import IntEnum

from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import (
    AnyValue,
    At,
    ContextRates,
    CycleRates,
    Equation,
    ErrorRates,
    Expression,
    InvariantBasis,
    MatchedRates,
    Probability,
    Product,
    Proportion,
    Quotient,
    Raked,
    Rates,
    Solution,
    Solve,
    Sum,
    Unknown,
    walk,
)
from idme_asp.printing.notation import TEXT, Notation
from idme_asp.printing.parts import named_parts
from idme_asp.printing.symbols import TOP, Scope, Symbols
from idme_asp.problem.distribution import Names

# What the legend says of each operator: its name, its subscript, and its meaning.
_OPERATORS: dict[type[Expression], tuple[str, str, str]] = {
    ErrorRates: (
        "eig",
        "v",
        "gives the eigenvectors, each scaled to sum to 1, that are shared at all values of v",
    ),
    CycleRates: (
        "cycle",
        "s;t",
        "gives the B(s), columns summing to 1, that make the matrix B(s) diag(s,t) G(t)",
    ),
    MatchedRates: (
        "match",
        "s;t",
        "gives the B(s), columns summing to 1, that make the matrix B(s) diag(s,t) G(s), with the hidden "
        "states ordered so that their shares do not vary with t",
    ),
    InvariantBasis: (
        "basis",
        "s;i",
        "gives bases B(s) in which the matrix, summed over s, does not vary with i",
    ),
    Raked: ("rake", "a;b", "gives the table with the odds ratios of the first and the other two as margins"),
}


class Binding(IntEnum):
    """How tightly a piece holds together. Where a tighter one is needed, it gets brackets."""

    QUOTIENT = 0
    MATRICES = 1
    SUM = 2  # reaches as far to the right as it can
    PRODUCT = 3
    ATOM = 4


class Layout(Symbols):
    """`equations` has the formula, then the definitions of its named parts. `lines` adds the legend."""

    def __init__(self, formula: Statement, notation: Notation) -> None:
        self.nodes = nodes = list(walk(formula.expression))
        for node in nodes:
            node.free  # noqa: B018 (cached children first, or it would recurse as deep as the formula)
        super().__init__(formula, notation, nodes)
        self.named = named_parts(nodes)
        self.parts: dict[Expression, str] = {}
        self.systems: dict[tuple[Unknown, tuple[Equation, ...]], str] = {}
        self.unwritten: deque[Callable[[], list[str]]] = deque()  # the definitions that are still owed

        query = formula.query
        self.equations = [self._equation(self.distribution(query), formula.expression, query.variables)]
        while self.unwritten:
            self.equations += self.unwritten.popleft()()
        self.lines = self.equations + self._legend()

    def matrix(self, node: Solve | Rates, scope: Scope = TOP) -> str:
        """The matrix that is inverted. Its shape is shown unless outcomes are rows and the rest columns."""
        node = _upright(node) if isinstance(node, Solve) else node
        scope = scope.indexing(node.rows + node.columns)
        text = self.piece(node.matrix, scope, Binding.ATOM)
        if _reads_upright(node.matrix, node.rows, node.columns):
            return text
        return self.notation.shape % (text, self.listed(node.rows, scope), self.listed(node.columns, scope))

    def operator(self, node: ErrorRates, scope: Scope = TOP) -> str:
        """The family of matrices whose eigenvectors are the error rates."""
        joint = self.piece(node.joint, scope.indexing(node.rows + node.columns), Binding.ATOM)
        return self.notation.product([joint, self.notation.pseudoinverse % self.matrix(node, scope)])

    def system(self, node: Solution) -> str:
        """The name of the unknown table."""
        key = node.unknown, node.equations
        if key not in self.systems:
            self.systems[key] = self.notation.numbered % ("T", len(self.systems) + 1)
            self.unwritten.append(lambda: self._system_lines(node))
        return self.systems[key]

    def target(self, node: Solution) -> str:
        return self._spelled_out(node, TOP.binding(node.free))[0]

    def piece(self, node: Expression, scope: Scope = TOP, needed: Binding = Binding.QUOTIENT) -> str:
        return self._tight(*self._mention(node, scope), needed)

    def _tight(self, text: str, binding: Binding, needed: Binding) -> str:
        return text if binding >= needed else self.notation.group % text

    def _mention(self, node: Expression, scope: Scope) -> tuple[str, Binding]:
        if node not in self.named:
            return self._spelled_out(node, scope)
        if node not in self.parts:
            self.parts[node] = self.notation.numbered % ("f", len(self.parts) + 1)
            self.unwritten.append(lambda: [self._equation(self.piece(node), node, node.free)])
        return f"{self.parts[node]}({self.listed(self.ordered(node.free), scope)})", Binding.ATOM

    def _spelled_out(self, node: Expression, scope: Scope) -> tuple[str, Binding]:
        notation = self.notation
        match node:
            case Probability():
                return self.distribution(node, scope), Binding.ATOM
            case Unknown(variables):
                return f"{scope.unknown}({self.listed(variables, scope)})", Binding.ATOM
            case Product(factors):
                return self._product(factors, scope)
            case Quotient(numerator, denominator) if notation.stacks_fractions:
                sides = self.piece(numerator, scope), self.piece(denominator, scope)
                return notation.fraction % sides, Binding.ATOM
            case Quotient(numerator, denominator):
                above = self.piece(numerator, scope, Binding.PRODUCT)
                below = self.piece(denominator, scope, Binding.ATOM)
                return notation.fraction % (above, below), Binding.QUOTIENT
            case Sum(variables, body):
                scope = scope.binding(variables)
                sign = notation.sum([self.symbol(name, scope) for name in variables])
                return f"{sign} {self.piece(body, scope, Binding.MATRICES)}", Binding.SUM
            case AnyValue(variables, body):
                scope = scope.binding(variables)
                below = notation.sentence("any %s", self.listed(variables, scope))
                return self._subscripted(self.piece(body, scope), below)
            case At(pins, body):
                return self._mention(body, scope._replace(pins={**scope.pins, **dict(pins)}))
            case Solve():
                return self._matrix_product(_upright(node), scope)
            case ErrorRates():
                probes = self.ordered(node.joint.free.difference(node.rows, node.columns))
                inner = scope.binding(probes)
                sign = notation.operator % ("eig", self.listed(probes, inner))
                below = f"{self._entry(node.rows, scope)};{self.listed(node.link, scope)}"
                return self._subscripted(f"{sign} {self.operator(node, inner)}", below)
            case ContextRates(_, rows, columns, link, context, probes):
                inner = scope.binding([name for name in probes if name not in columns]).indexing(columns)
                roles = f"{self.listed(context, inner)};{self.listed(probes, inner)}"
                sign = notation.operator % (_OPERATORS[type(node)][0], roles)
                below = f"{self._entry(rows, scope)};{self.listed(link, scope)}"
                return self._subscripted(f"{sign} {self.matrix(node, inner)}", below)
            case Raked(rows=rows, columns=columns):
                inner = scope.indexing(rows + columns)
                sign = notation.operator % (
                    "rake",
                    f"{self.listed(rows, inner)};{self.listed(columns, inner)}",
                )
                tables = ", ".join(self.piece(child, inner, Binding.ATOM) for child in node.children)
                return self._subscripted(f"{sign} {tables}", self._entry(rows + columns, scope))
            case Equation(left, right):
                return f"{self.piece(left, scope)} = {self.piece(right, scope)}", Binding.QUOTIENT
            case Solution():
                return self._mention(node.target, scope._replace(unknown=self.system(node)))
        raise TypeError(node)

    def _product(self, factors: tuple[Expression, ...], scope: Scope) -> tuple[str, Binding]:
        pieces = [self._mention(factor, scope) for factor in factors] or [("1", Binding.ATOM)]
        if len(pieces) == 1:
            return pieces[0]
        # A sum needs no brackets at the end.
        *first, last = sorted(pieces, key=lambda piece: piece[1] == Binding.SUM)
        texts = [*(self._tight(*piece, Binding.PRODUCT) for piece in first), self._tight(*last, Binding.SUM)]
        return self.notation.product(texts), Binding.SUM if last[1] == Binding.SUM else Binding.PRODUCT

    def _matrix_product(self, node: Solve, scope: Scope) -> tuple[str, Binding]:
        left = [self.piece(node.left, scope.indexing(node.columns), Binding.ATOM)] if node.left else []
        inverse = self.notation.pseudoinverse % self.matrix(node, scope)
        right = [self.piece(node.right, scope.indexing(node.rows), Binding.ATOM)] if node.right else []
        text = self.notation.product([*left, inverse, *right])
        if left and right:
            return text, Binding.MATRICES
        unpaired = (() if left else node.columns) + (() if right else node.rows)
        return self._subscripted(text, self._entry(unpaired, scope))

    def _entry(self, indices: Names, scope: Scope) -> str:
        values = [
            self.notation.name(scope.pins[n]) if n in scope.pins else self.symbol(n, scope) for n in indices
        ]
        index = TOP.indexing(indices)
        return ",".join(f"{self.symbol(n, index)}={value}" for n, value in zip(indices, values, strict=True))

    def _subscripted(self, text: str, below: str) -> tuple[str, Binding]:
        return f"{self.notation.group % text}_{{{below}}}", Binding.ATOM

    def _equation(self, head: str, node: Expression, parameters: Iterable[str]) -> str:
        scope = TOP.binding(parameters)
        if not isinstance(node, AnyValue):
            return f"{head} = {self._spelled_out(node, scope)[0]}"
        scope = scope.binding(node.variables)
        equation = f"{head} = {self.piece(node.body, scope)}"
        return self.notation.sentence("%s, for any value of %s", equation, self.listed(node.variables, scope))

    def _system_lines(self, node: Solution) -> list[str]:
        scope = Scope({}, self.system(node))
        head = self.notation.sentence(
            "%s is a table that solves, at all values,", self.piece(node.unknown, scope)
        )
        indent = self.notation.words("  ")
        return [head, *(indent + self.piece(each, scope.binding(each.free)) for each in node.equations)]

    def _legend(self) -> list[str]:
        sentence, sources = self.notation.sentence, self.formula.sources
        lines = []
        for kind, (name, roles, meaning) in _OPERATORS.items():
            if any(isinstance(node, kind) for node in self.nodes):
                lines.append(sentence(f"%s {meaning}", self.notation.operator % (name, roles)))
        for symbol in map(self.symbol, self.ordered(self.starred)):
            lines.append(sentence("%s is read at the value of %s", self.notation.starred % symbol, symbol))
        if len(sources) > 1:
            for number in sorted({node.source for node in self.nodes if isinstance(node, Probability)}):
                source = self.distribution(sources[number])
                lines.append(sentence("%s is from %s", self.source_letter(number), source))
        return lines


def layout_of(formula: Statement, notation: Notation) -> Layout:
    layout: Layout | None = formula.layouts.get(notation)
    if layout is None:
        layout = formula.layouts[notation] = Layout(formula, notation)
    return layout


def described(formula: Statement, node: Expression) -> str:
    """How the printed formula refers to a node, or to the matrix or system that the node inverts."""
    layout = layout_of(formula, TEXT)
    if isinstance(node, Solve | Rates):
        return layout.matrix(node)
    if isinstance(node, Solution):
        return f"the system of equations for {layout.system(node)}"
    return "the system of proportions" if isinstance(node, Proportion) else layout.piece(node)


def _reads_upright(matrix: Expression, rows: Names, columns: Names) -> bool:
    """Whether the paper's convention, outcomes as rows, gives the matrix this shape."""
    return isinstance(matrix, Probability) and set(rows) == set(matrix.outcomes) & {*rows, *columns}


def _upright(node: Solve) -> Solve:
    """The same product, transposed if that makes the outcomes of its matrix the rows."""
    if _reads_upright(node.matrix, node.columns, node.rows):
        return Solve(node.right, node.matrix, node.left, node.columns, node.rows, node.link)
    return node
