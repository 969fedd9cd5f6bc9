"""A formula for a query, with all that is needed to print and evaluate it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import Expression, walk
from idme_asp.printing.conditions import Condition, conditions_of
from idme_asp.printing.latex import LATEX, MATHJAX, aligned, display
from idme_asp.printing.layout import Layout, described, layout_of
from idme_asp.printing.notation import TEXT, Notation
from idme_asp.printing.wrapping import wrapped

if TYPE_CHECKING:
    from idme_asp.numeric.table import Table


class Formula(Statement):
    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The rank conditions, with the assumptions on states. None are needed if this is empty."""
        return conditions_of(self)

    def evaluate(self, tables: Mapping[str, "Table"]) -> "Table":
        """The query's table, from a table for each source that the formula uses, keyed as in `data`."""
        from idme_asp.numeric.evaluate import evaluate

        return evaluate(self, tables)

    def __str__(self) -> str:
        equation, *definitions = self.layout(TEXT).lines
        if not definitions:
            return wrapped(equation)
        return "\n".join(map(wrapped, [equation, "where", *(f"  {line}" for line in definitions)]))

    def __repr__(self) -> str:
        return f"<Formula: {self}>"

    def to_latex(self) -> str:
        """For use in math mode, with amsmath."""
        return aligned(self.layout(LATEX).lines)

    def _repr_latex_(self) -> str:
        return self.with_conditions(MATHJAX)

    def with_conditions(self, notation: Notation = LATEX) -> str:
        """The formula and its conditions, as one LaTeX display."""
        lines = list(self.layout(notation).lines)
        for number, condition in enumerate(self.conditions):
            first, *others = condition.clauses(notation)
            lines.append(notation.words("and " if number else "provided that ") + first)
            lines += [r"\quad " + notation.words("and ") + clause for clause in others]
        return display(lines, has_pages=notation is LATEX)

    def to_sympy(self, tables: Mapping[str, Any] | None = None) -> Any:
        """A sympy expression in the query's variables, which `subs` and `doit` evaluate exactly.

        `tables` may hold an array of rationals for each source, with axes in the order that it names them.
        """
        from idme_asp.export.to_sympy import to_sympy

        return to_sympy(self, tables or {})

    def to_json(self) -> str:
        from idme_asp.export.stored import dumps

        return dumps(self)

    @staticmethod
    def from_json(text: str | bytes) -> "Formula":
        """Loads the text of `to_json`, or the output of `idme identify --format json`."""
        from idme_asp.export.stored import loads

        return Formula(*loads(text).fields)

    def describe(self, node: Expression) -> str:
        """How the printed formula refers to a node, or to the matrix or system that the node inverts."""
        return described(self, node)

    def layout(self, notation: Notation) -> Layout:
        return layout_of(self, notation)

    def __reduce__(self) -> tuple[Any, ...]:
        return after_parts, (list(walk(self.expression)), Formula, self.fields)


def after_parts(_parts: list[Any], kind: type, fields: tuple[Any, ...]) -> Any:
    """Unpickles a deep object. Its parts go first, children before parents, to spare pickle's recursion."""
    return kind(*fields)
