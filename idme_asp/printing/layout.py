"""The one layout of a formula, which a notation spells as text or LaTeX. docs/formulas.md explains it."""

from collections import deque
from collections.abc import Callable
from enum import IntEnum

from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import (
    Addition,
    AnyValue,
    At,
    ContextRates,
    Equation,
    ErrorRates,
    Expression,
    Indicator,
    Probability,
    Product,
    Proportion,
    Quotient,
    Raked,
    Rates,
    Renamed,
    Solution,
    Solve,
    Sum,
    Unknown,
    walk,
)
from idme_asp.printing.legend import OPERATORS, bundle_lines, legend
from idme_asp.printing.means import Value, mean_of
from idme_asp.printing.notation import TEXT, Notation
from idme_asp.printing.parts import named_parts
from idme_asp.printing.symbols import TOP, Scope, Symbols
from idme_asp.problem.distribution import Names

MOST_LISTED = 12


class Binding(IntEnum):
    """How tightly a piece holds together. Where a tighter one is needed, it gets brackets."""

    ADDITION = 0
    QUOTIENT = 1
    MATRICES = 2
    SUM = 3  # reaches as far to the right as it can
    PRODUCT = 4
    ATOM = 5


class Layout(Symbols):
    """`equations` has the formula, then the definitions of its named parts. `lines` adds the legend."""

    def __init__(self, formula: Statement, notation: Notation) -> None:
        query, root = formula.query, formula.expression
        nodes = list(walk(root := mean_of(root, query) if query.mean else root))
        super().__init__(formula, notation, nodes)
        self.named = named_parts(nodes)
        self.parts: dict[Expression, str] = {}
        self.systems: dict[tuple[Unknown, tuple[Equation, ...]], str] = {}
        self.unwritten: deque[Callable[[], list[str]]] = deque()  # the definitions that are still owed

        # A pinned role has no symbol, and nor has the outcome of a mean if a sum is to bind it.
        unbound = [name for name, _ in query.pins if name in self.aliases]
        if query.mean and any(isinstance(node, Value) for node in nodes):
            unbound += query.outcomes
        scope = self.binding(TOP, [name for name in query.variables if name not in unbound])
        self.head = self.distribution(query, scope)
        self.equations = [self._equation(self.head, root, scope)]
        while self.unwritten:
            self.equations += self.unwritten.popleft()()
        self.equations += bundle_lines(self)
        self.lines = self.equations + legend(self)

    def matrix(self, node: Solve | Rates, scope: Scope = TOP) -> str:
        """The matrix that is inverted. Its shape is shown unless outcomes are rows and the rest columns."""
        node = _upright(node) if isinstance(node, Solve) else node
        scope = scope.indexing(node.rows + node.columns)
        text = self.piece(node.matrix, scope, Binding.ATOM)
        if _reads_upright(node.matrix, node.rows, node.columns):
            return text
        return self.notation.shape(text, self.listed(node.rows, scope), self.listed(node.columns, scope))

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
        return self._spelled_out(node, self.binding(TOP, node.free))[0]

    def piece(self, node: Expression, scope: Scope = TOP, needed: Binding = Binding.ADDITION) -> str:
        return self._tight(*self._mention(node, scope), needed)

    def _tight(self, text: str, binding: Binding, needed: Binding) -> str:
        return text if binding >= needed else self.notation.group(text)

    def _mention(self, node: Expression, scope: Scope) -> tuple[str, Binding]:
        if node not in self.named:
            return self._spelled_out(node, scope)
        return f"{self._part(node)}({self.listed(self.ordered(node.free), scope)})", Binding.ATOM

    def _part(self, node: Expression) -> str:
        if node not in self.parts:
            self.parts[node] = self.notation.numbered % ("f", len(self.parts) + 1)
            self.unwritten.append(lambda: [self._definition(node)])
        return self.parts[node]

    def _is_margin_of_part(self, node: Sum) -> bool:
        """Whether it is much shorter to name the arguments that are not summed over."""
        count = len(node.variables)
        if count <= MOST_LISTED or node.body not in self.named:
            return False
        count -= len(self.left_out.intersection(node.variables)) if self.left_out else 0
        return count > max(MOST_LISTED, len(node.free))

    def _spelled_out(self, node: Expression, scope: Scope) -> tuple[str, Binding]:
        notation = self.notation
        match node:
            case Probability():
                return self.distribution(node, scope), Binding.ATOM
            case Unknown(variables):
                return f"{scope.unknown}({self.listed(variables, scope)})", Binding.ATOM
            case Product(factors):
                return self._product(factors, scope)
            case Quotient(numerator, denominator):
                top, bottom = self._mention(numerator, scope), self._mention(denominator, scope)
                if stacked := notation.stacked_fraction(top[0], bottom[0]):
                    return stacked, Binding.ATOM
                halves = self._tight(*top, Binding.PRODUCT), self._tight(*bottom, Binding.ATOM)
                return notation.fraction % halves, Binding.QUOTIENT
            case Sum(variables, body) if self._is_margin_of_part(node):
                self.has_ellipsis = True
                shown = filter(None, [self.listed(self.ordered(node.free), scope), notation.ellipsis])
                return f"{notation.sum(notation.ellipsis)} {self._part(body)}({','.join(shown)})", Binding.SUM
            case Sum(variables, body):
                scope = self.binding(scope, variables)
                sign = notation.sum(self.listed(variables, scope))
                return f"{sign} {self.piece(body, scope, Binding.MATRICES)}", Binding.SUM
            case AnyValue(variables, body):
                scope = self.binding(scope, variables)
                below = notation.sentence("any %s", self.listed(variables, scope))
                return self._subscripted(self.piece(body, scope), below)
            case At(pins, body):
                return self._mention(body, scope._replace(pins={**scope.pins, **dict(pins)}))
            case Renamed(pairs, body):
                return self._mention(body, scope.renaming(pairs))
            case Addition():
                return self._addition(node, scope)
            case Indicator(_, names, state):
                sides = [self._value(name, scope) for name in names] + [notation.name(state or "")] * bool(
                    state
                )
                return f"I({'='.join(sides)})", Binding.ATOM
            case Value(variable):
                return self.symbol(variable, scope), Binding.ATOM
            case Solve():
                return self._matrix_product(_upright(node), scope)
            case ErrorRates():
                probes = self.ordered(node.joint.free.difference(node.rows, node.columns))
                inner = self.binding(scope, probes)
                sign = notation.operator % ("eig", self.listed(probes, inner))
                below = f"{self._entry(node.rows, scope)};{self.listed(node.link, scope)}"
                return self._subscripted(f"{sign} {self.operator(node, inner)}", below)
            case ContextRates(_, rows, columns, link, context, probes):
                inner = self.binding(scope, [name for name in probes if name not in columns]).indexing(
                    columns
                )
                roles = f"{self.listed(context, inner)};{self.listed(probes, inner)}"
                sign = notation.operator % (OPERATORS[type(node)][0], roles)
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
                return f"{self.piece(left, scope)} = {self.piece(right, scope)}", Binding.ADDITION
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

    def _addition(self, node: Addition, scope: Scope) -> tuple[str, Binding]:
        terms = [self._mention(term, scope) for term in node.children]
        if len(terms) == len(node.added) < 2:
            return terms[0] if terms else ("0", Binding.ATOM)
        text = ""
        for place, (term, binding) in enumerate(terms):
            is_open = binding == Binding.ADDITION or binding == Binding.SUM and place < len(terms) - 1
            sign = " + " if place < len(node.added) else " - "
            text += sign + (self.notation.group(term) if is_open else term)
        return text.removeprefix(" + ") if node.added else "0" + text, Binding.ADDITION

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
        index, shown = TOP.indexing(indices), [name for name in indices if name not in self.left_out]
        return ",".join(f"{self.symbol(name, index)}={self._value(name, scope)}" for name in shown)

    def _value(self, name: str, scope: Scope) -> str:
        return self.notation.name(scope.pins[name]) if name in scope.pins else self.symbol(name, scope)

    def _subscripted(self, text: str, below: str) -> tuple[str, Binding]:
        return self.notation.subscripted(text, below), Binding.ATOM

    def _equation(self, head: str, node: Expression, scope: Scope) -> str:
        if not isinstance(node, AnyValue):
            return f"{head} = {self._spelled_out(node, scope)[0]}"
        scope = self.binding(scope, node.variables)
        equation = f"{head} = {self.piece(node.body, scope)}"
        return self.notation.sentence("%s, for any value of %s", equation, self.listed(node.variables, scope))

    def _definition(self, node: Expression) -> str:
        scope = self.binding(TOP, node.free)
        return self._equation(self.piece(node, scope), node, scope)

    def _system_lines(self, node: Solution) -> list[str]:
        scope = Scope({}, self.system(node))
        head = self.notation.sentence(
            "%s is a table that solves, at all values,", self.piece(node.unknown, scope)
        )
        indent = self.notation.words("  ")
        return [head, *(indent + self.piece(each, self.binding(scope, each.free)) for each in node.equations)]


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
