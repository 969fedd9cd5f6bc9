"""A formula as a sympy expression in the cells of the sources' tables."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
import sympy
from sympy.core.symbol import Str

from idme_asp.errors import InputError
from idme_asp.export import sympy_hidden, sympy_nodes
from idme_asp.expression import tree
from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import Expression
from idme_asp.numeric.given import check_probabilities
from idme_asp.numeric.inversion import least_states
from idme_asp.numeric.table import Table
from idme_asp.problem.distribution import Distribution, Names, Pins, named_in

# sympy writes out shared parts at each use, and recurses.
MOST_NODES, MOST_DEPTH = 20_000, 60

Scope = Mapping[str, Any]  # the symbol of each variable


def to_sympy(formula: Statement, tables: Mapping[str, Any]) -> Any:
    size: dict[Expression, int] = {}
    depth: dict[Expression, int] = {}
    for node in tree.walk(formula.expression):
        size[node] = 1 + sum(size[child] for child in node.children)
        depth[node] = 1 + max((depth[child] for child in node.children), default=0)
        if size[node] > MOST_NODES or depth[node] > MOST_DEPTH:
            raise InputError(
                f"written out in full, this formula passes what sympy can hold ({MOST_NODES} nodes, "
                f"{MOST_DEPTH} levels); `to_json` and `evaluate` have no such limit"
            )
    translator, scope = (
        _Translator(formula, tables),
        {name: sympy.Symbol(name) for name in formula.query.axes},
    )
    translated = translator.translated(formula.expression, scope)
    if not formula.query.mean:
        return translated
    (outcome,) = formula.query.outcomes
    return sympy.Sum(scope[outcome] * translated, (scope[outcome], 0, translator.size(outcome) - 1))


def _exact_array(source: Distribution, values: Any) -> Any:
    cells = np.array(values, dtype=object)
    try:
        if cells.ndim == len(source.axes):
            # By way of text, so that 0.1 is a tenth. `Fraction` reads numbers only.
            return sympy.Array([sympy.Rational(Fraction(str(cell))) for cell in cells.flat], cells.shape)
    except ValueError:
        pass
    raise InputError(f"{source.text!r} needs an array of rationals with the axes {', '.join(source.axes)}")


def _pinned(pins: Pins) -> dict[str, Any]:
    """A state that is named by a label stays a symbol for its number."""
    return {n: sympy.Integer(s) if s.isdecimal() else sympy.Symbol(f"{n}={s}") for n, s in pins}


class _Translator:
    def __init__(self, formula: Statement, tables: Mapping[str, Any]) -> None:
        self.formula = formula
        self.sizes: dict[str, Any] = {}
        self.tables = []
        known = [source.text for source in formula.sources]
        if strangers := [key for key in tables if key not in known]:
            raise InputError(f"{strangers[0]!r} is not a source; the sources are {', '.join(known)}")
        for source in formula.sources:
            if source.text not in tables:
                self.tables.append(sympy.IndexedBase(sympy.Symbol(source.text)))
                continue
            self.tables.append(_exact_array(source, tables[source.text]))
            check_probabilities(source, Table(source.axes, np.array(self.tables[-1].tolist(), dtype=float)))
            for axis, length in zip(source.axes, self.tables[-1].shape, strict=True):
                name, states = axis.removesuffix("*"), length - axis.endswith("*")
                if self.sizes.setdefault(name, formula.states.get(name, states)) != states:
                    raise InputError(f"{source.text!r} gives {name} {states} states, not {self.sizes[name]}")
        self.sizes |= dict.fromkeys(formula.missing, 2) | dict(formula.states)
        for node in tree.walk(formula.expression):
            if isinstance(node, tree.Rates):
                self.sizes.setdefault(node.link[0], self.rank(node))

    def size(self, *names: str) -> Any:
        """The number of joint states. An axis `x*` has one more than `x`."""
        plain = [self.formula.aliases.get(name) or name.removesuffix("*") for name in names]
        sizes = [self.sizes.get(name, sympy.Symbol(f"|{name}|")) for name in plain]
        return sympy.Mul(*(size + int(name.endswith("*")) for name, size in zip(names, sizes, strict=True)))

    def rank(self, node: tree.Solve | tree.Rates) -> Any:
        measured = named_in(self.formula.sources)
        if all(name in self.sizes or name in measured for name in node.link):
            return self.size(*node.link) if node.link else sympy.S.Zero
        smaller_side = sympy.Min(self.size(*node.rows), self.size(*node.columns))
        return sympy.Max(smaller_side, least_states(node.link, self.sizes))

    def binding(self, variables: Iterable[str], scope: Scope) -> dict[str, Any]:
        """The scope with new symbols for `variables`. The hidden ones stay, under keys that name nothing."""
        inner = {f"\0{symbol}": symbol for symbol in scope.values()} | dict(scope)
        for name in variables:
            spelled = name
            while f"\0{spelled}" in inner:
                spelled += "'"
            inner[name] = inner[f"\0{spelled}"] = sympy.Symbol(spelled)
        return inner

    def tabulated(self, node: Expression | None, variables: Names, scope: Scope) -> Any:
        """Without a node, the unit vector that picks the variables' present values."""
        inner = self.binding(variables, scope)
        if node is None:
            entry = sympy.Mul(*(sympy.KroneckerDelta(inner[name], scope[name]) for name in variables))
        else:
            entry = self.translated(node, inner)
        symbols = sympy.Tuple(*(inner[name] for name in variables))
        return sympy_nodes.Tabulated(entry, symbols, sympy.Tuple(*map(self.size, variables)))

    def position(self, variables: Names, scope: Scope) -> Any:
        return sympy.Add(
            *(scope[name] * self.size(*variables[at + 1 :]) for at, name in enumerate(variables))
        )

    def translated(self, node: Expression, scope: Scope) -> Any:
        match node:
            case tree.Probability():
                return self.probability(node, scope)
            case tree.Product(factors):
                return sympy.Mul(*(self.translated(factor, scope) for factor in factors))
            case tree.Quotient(numerator, denominator):
                return self.translated(numerator, scope) / self.translated(denominator, scope)
            case tree.Sum(variables, body):
                scope = self.binding(variables, scope)
                limits = [(scope[name], 0, self.size(name) - 1) for name in variables]
                return sympy.Sum(self.translated(body, scope), *limits)
            case tree.AnyValue(variables, body):
                return sympy_nodes.AnyValue(self.tabulated(body, variables, scope))
            case tree.At(pins, body):
                return self.translated(body, self.binding((), scope) | _pinned(pins))
            case tree.Renamed(pairs, body):
                return self.translated(
                    body, self.binding((), scope) | {name: scope[alias] for alias, name in pairs}
                )
            case tree.Addition(added, subtracted):
                plus, minus = (
                    [self.translated(term, scope) for term in side] for side in (added, subtracted)
                )
                return sympy.Add(*plus) - sympy.Add(*minus)
            case tree.Indicator(variable, names, state):
                values = [scope[name] for name in names] + [
                    *_pinned(((variable, state),) if state else ()).values()
                ]
                return sympy.Mul(*(sympy.KroneckerDelta(*pair) for pair in pairwise(values)))
            case tree.Solve(left, matrix, right, rows, columns):
                sides = (left, columns), (matrix, rows + columns), (right, rows)
                return sympy_nodes.MatrixProduct(
                    *(self.tabulated(*side, scope) for side in sides), self.rank(node)
                )
            case tree.ErrorRates(joint, matrix, rows, columns, link):
                axes = (*sorted(joint.free.difference(rows, columns)), *rows, *columns)
                return sympy_hidden.ErrorRate(
                    *(self.tabulated(side, axes, scope) for side in (joint, matrix)),
                    *(self.size(*rows), self.size(*columns), self.rank(node)),
                    *(self.position(rows, scope), self.position(link, scope)),
                )
            case tree.ContextRates(matrix, rows, columns, link, context, probes):
                axes = (*context, *probes, *rows, *columns)
                if isinstance(node, tree.InvariantBasis):
                    axes = (*context, *rows, *probes, *(name for name in columns if name not in probes))
                return sympy_hidden.IN_CONTEXT[type(node)](
                    self.tabulated(matrix, axes, scope),
                    *(self.size(*context), self.size(*probes), self.size(*rows), self.rank(node)),
                    *(self.position(names, scope) for names in (context, rows, link)),
                )
            case tree.Raked(odds, row_totals, column_totals, rows, columns):
                tables = (odds, rows + columns), (row_totals, rows), (column_totals, columns)
                return sympy_nodes.RakedCell(
                    *(self.tabulated(*table, scope) for table in tables),
                    *(self.position(rows, scope), self.position(columns, scope)),
                )
            case tree.Unknown(variables):
                return sympy.Function("T")(*(scope[name] for name in variables))
            case tree.Equation(left, right):
                return self.translated(left, scope) - self.translated(right, scope)
            case tree.Solution(_, equations, target):
                zeros = [self.tabulated(each, tuple(sorted(each.free)), scope) for each in equations]
                return sympy_nodes.Solution(self.translated(target, scope), sympy.Tuple(*zeros))
        raise TypeError(node)

    def probability(self, leaf: tree.Probability, scope: Scope) -> Any:
        sources, pins = self.formula.sources, dict(leaf.pins)
        source = sources[leaf.source]
        values = {name: scope[name] for name in leaf.free} | _pinned(leaf.pins)
        blocks = [self.block(source, values)]
        if set(leaf.conditions) - {name.removesuffix("*") for name in source.conditions}:
            blocks.append(self.block(source, {n: values[n] for n in leaf.conditions + leaf.interventions}))
        letter = Str(f"P{leaf.source + 1}" if len(sources) > 1 else "P")
        shown = [
            sympy.Tuple(*(Str(f"{name}={pins[name]}") if name in pins else scope[name] for name in names))
            for names in (leaf.outcomes, leaf.interventions, leaf.conditions)
        ]
        return sympy_nodes.Probability(self.tables[leaf.source], sympy.Tuple(*blocks), letter, *shown)

    def block(self, source: Distribution, values: Scope) -> Any:
        """The cells of the source's table that agree with `values`, as a start and a stop on each axis."""
        implied = {f"{x}*": r for r, x in self.formula.missing.items() if r not in source.variables}
        spans = []
        for axis in source.axes:
            name = axis.removesuffix("*")
            if name in values:
                spans.append((values[name], values[name] + 1))
            elif implied.get(axis) in values:
                # The last state of `x*` is where `x` was not recorded.
                unrecorded = 1 - values[implied[axis]]
                spans.append((self.size(name) * unrecorded, self.size(name) + unrecorded))
            else:
                spans.append((0, self.size(axis)))
        return sympy.Tuple(*spans)
