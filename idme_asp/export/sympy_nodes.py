# mypy: allow-subclassing-any
"""What sympy lacks for a formula. Each class keeps its symbols in `args`, where `Sum` and `subs` see them.

`doit` leaves an object as it is until only numbers remain in it, because a pseudoinverse depends on the rank.
It gives `nan` where a condition fails.
"""

from functools import lru_cache
from itertools import product
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter


class _Shown(sympy.Expr):
    """Prints its `shown` arguments into a template for text or for LaTeX."""

    is_commutative = True
    templates: tuple[str, str]

    def shown(self, printer: Any) -> list[str]:
        return [printer._print(argument) for argument in self.args]

    def _sympystr(self, printer: Any) -> str:
        return self.templates[0].format(*self.shown(printer))

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = self.templates[1].format(*self.shown(printer))
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"


class _Cells(sympy.Atom):
    """An array as an atom. `subs` would otherwise compare all of its cells at every use."""

    def __new__(cls, array: Any) -> Any:
        atom = super().__new__(cls)
        atom.cells = {cell: array[cell] for cell in product(*map(range, array.shape))}
        atom.array, atom.content = array, (repr(atom.cells),)
        return atom

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.array,)

    def __getitem__(self, cell: tuple[int, ...]) -> Any:
        return self.cells[cell]

    def _hashable_content(self) -> Any:
        return self.content


class Probability(_Shown):
    """The total of a block of cells of a source's table, over that of a second block if it is conditional.

    Arguments: the table, the blocks, and for printing a letter, outcomes, interventions and conditions.
    """

    templates = "{}({})", "{}({})"

    def __new__(cls, table: Any, *arguments: Any) -> Any:
        return super().__new__(
            cls, _Cells(table) if isinstance(table, sympy.NDimArray) else table, *arguments
        )

    def shown(self, printer: Any) -> list[str]:
        bar, do = (r" \mid ", r"\mathrm{do}") if isinstance(printer, LatexPrinter) else ("|", "do")
        outcomes, interventions, conditions = (",".join(map(printer._print, part)) for part in self.args[3:])
        given = ",".join(filter(None, [interventions and f"{do}({interventions})", conditions]))
        return [printer._print(sympy.Symbol(self.args[2].name)), outcomes + (given and bar + given)]

    def doit(self, **hints: Any) -> Any:
        table, blocks = self.args[:2]
        return self if blocks.free_symbols else _probability(table, blocks)


@lru_cache(maxsize=4096)
def _probability(table: Any, blocks: Any) -> Any:
    cells = [product(*(range(start, stop) for start, stop in block)) for block in blocks]
    above, *below = (sympy.Add(*(table[cell] for cell in block)) for block in cells)
    return above / sympy.Mul(*below)


class Tabulated(_Shown):
    """An entry at all values of some bound symbols. Arguments: the entry, the symbols, their sizes."""

    templates = "[{}]_{{{}}}", r"\left[{}\right]_{{{}}}"

    def shown(self, printer: Any) -> list[str]:
        return [printer._print(self.args[0]), ",".join(map(printer._print, self.args[1]))]

    @property
    def free_symbols(self) -> Any:
        return (self.args[0].free_symbols - set(self.args[1])) | self.args[2].free_symbols

    def _eval_subs(self, old: Any, new: Any) -> Any:
        return self if old in self.args[1] else None

    def entries(self) -> list[Any]:
        """In the order of a C array."""
        entry, symbols, sizes = self.args
        states = product(*(sympy.Range(size) for size in sizes))
        return [entry.xreplace(dict(zip(symbols, values, strict=True))).doit() for values in states]


class Computed(_Shown):
    def doit(self, **hints: Any) -> Any:
        return self if self.free_symbols else _computed(self)

    def compute(self, *arguments: Any) -> Any:
        raise NotImplementedError


@lru_cache(maxsize=4096)
def _computed(node: Computed) -> Any:
    """An inner inverse is needed again for each cell of an outer one."""
    return node.compute(*node.args)


@lru_cache(maxsize=256)
def pseudoinverse(matrix: Any, rank: Any) -> Any:
    """None unless the matrix has that rank. Rank 0 stands for any."""
    if not all(entry.is_finite for entry in matrix) or rank not in (0, matrix.rank()):
        return None
    return matrix.pinv()


def matrix_of(height: Any, entries: list[Any]) -> Any:
    return sympy.ImmutableMatrix(height, len(entries) // height, entries)


class AnyValue(Computed):
    """The mean of the entries that have a value. In a model of the graph they are equal."""

    templates = "any{}", r"\operatorname{{any}}{}"

    def compute(self, *arguments: Any) -> Any:
        defined = [entry for entry in arguments[0].entries() if not entry.has(sympy.nan, sympy.zoo)]
        return sympy.Add(*defined) / len(defined) if defined else sympy.nan


class MatrixProduct(Computed):
    """Arguments: a row, the matrix whose pseudoinverse is taken, a column, and the rank that is needed."""

    templates = "({} {}^+ {})", r"\left({}\, {}^{{+}}\, {}\right)"

    def compute(self, *arguments: Any) -> Any:
        left, matrix, right = (side.entries() for side in arguments[:3])
        inverse = pseudoinverse(matrix_of(len(right), matrix), arguments[3])
        return sympy.nan if inverse is None else (matrix_of(1, left) * inverse).dot(right)


class RakedCell(Computed):
    """Arguments: a table with the odds ratios, the row totals, the column totals, a row and a column."""

    templates = "rake({}, {}, {})[{}, {}]", r"\operatorname{{rake}}\left({}, {}, {}\right)_{{{},{}}}"

    def compute(self, *arguments: Any) -> Any:
        return _raked(*arguments[:3])[arguments[3], arguments[4]]


@lru_cache(maxsize=64)
def _raked(odds: Any, row_totals: Any, column_totals: Any) -> Any:
    """The row scales are the one positive root of a polynomial system."""
    rows, columns = row_totals.entries(), column_totals.entries()
    scales = [sympy.Dummy(positive=True) for _ in rows[1:]]
    scaled = sympy.diag(1, *scales) * matrix_of(len(rows), odds.entries())
    table = scaled * sympy.diag(*(total / sum(scaled.col(at)) for at, total in enumerate(columns)))
    gaps = [sympy.numer(sympy.together(sum(table.row(at)) - rows[at])) for at in range(1, len(rows))]
    roots = sympy.solve(gaps, scales, dict=True)
    return table.subs(roots[0]) if roots else table * sympy.nan


class Solution(Computed):
    """Arguments: the target, and tables of expressions in an unknown function, which must be zero."""

    templates = "({} where 0 = {})", r"\left({} \text{{ where }} 0 = {}\right)"

    def compute(self, *arguments: Any) -> Any:
        cells, target = _solved(arguments[1]), arguments[0].doit()
        if cells is None or target.has(sympy.nan, sympy.zoo):
            return sympy.nan
        value = target.xreplace(cells).expand()
        return sympy.nan if value.free_symbols or value.atoms(AppliedUndef) else value


@lru_cache(maxsize=64)
def _solved(equations: Any) -> dict[Any, Any] | None:
    """Each cell of the unknown, in terms of symbols for the cells that are left free."""
    system = sympy.Tuple(*(zero for each in equations for zero in each.entries()))
    if system.has(sympy.nan, sympy.zoo):
        return None
    cells = {cell: sympy.Dummy() for cell in system.atoms(AppliedUndef)}
    zeros = [zero.expand() for zero in system.xreplace(cells)]
    solutions = sympy.solve(zeros, list(cells.values()), dict=True)
    if len(solutions) != 1:
        return None
    return {cell: solutions[0].get(symbol, symbol) for cell, symbol in cells.items()}
