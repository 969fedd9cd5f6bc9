"""How variables and probabilities are written: primes for bound copies, capitals or marks for indices."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import Expression, Probability, Raked, Rates, Solve
from idme_asp.printing.notation import Notation
from idme_asp.problem.distribution import Distribution, Names

INDEX = -1


class Scope(NamedTuple):
    primes: Mapping[str, int]  # of each variable that is bound here, or INDEX for a matrix index
    unknown: str = "T"
    pins: Mapping[str, str] = {}

    def binding(self, variables: Iterable[str]) -> "Scope":
        return self._with({name: self.primes.get(name, -1) + 1 for name in variables})

    def indexing(self, variables: Iterable[str]) -> "Scope":
        return self._with(dict.fromkeys(variables, INDEX))

    def _with(self, primes: Mapping[str, int]) -> "Scope":
        pins = {name: state for name, state in self.pins.items() if name not in primes}
        return Scope({**self.primes, **primes}, self.unknown, pins)


TOP = Scope({})


class Symbols:
    def __init__(self, formula: Statement, notation: Notation, nodes: Sequence[Expression]) -> None:
        self.formula, self.notation = formula, notation
        matrices = [node for node in nodes if isinstance(node, Solve | Rates)]
        mentioned = [name for given in (formula.query, *formula.sources) for name in given.variables]
        mentioned += [*formula.states, *(name for node in matrices for name in node.link)]
        self.position = {name: at for at, name in enumerate(dict.fromkeys(mentioned))}
        indexed = [node for node in nodes if isinstance(node, Solve | Rates | Raked)]
        indices = {name for node in indexed for name in node.rows + node.columns}
        self.capitals = all(name == name.lower() for name in self.position) and all(
            name != name.upper() and name == name.upper().lower() for name in indices
        )
        self.starred: set[str] = set()  # the variables that have been written as `x*`

    def ordered(self, variables: Iterable[str]) -> Names:
        return tuple(sorted(variables, key=lambda name: (self.position.get(name, -1), name)))

    def symbol(self, name: str, scope: Scope = TOP) -> str:
        primes, spelled = scope.primes.get(name, 0), self.notation.name
        if name in scope.pins:
            return f"{spelled(name)}={spelled(scope.pins[name])}"
        if primes != INDEX:
            return spelled(name) + "'" * primes
        return spelled(name.upper()) if self.capitals else self.notation.marked % spelled(name)

    def listed(self, variables: Iterable[str], scope: Scope = TOP) -> str:
        return ",".join([self.symbol(name, scope) for name in variables])

    def distribution(self, of: Distribution | Probability, scope: Scope = TOP) -> str:
        notation, pins, letter = self.notation, {**scope.pins, **dict(of.pins)}, "P"
        source = self.formula.sources[of.source] if isinstance(of, Probability) else of
        starred = {name for name in self.formula.missing.values() if f"{name}*" in source.variables}
        if isinstance(of, Probability):
            self.starred |= starred & of.free
            letter = self.source_letter(of.source)

        def spelled(name: str) -> str:
            plain = name.removesuffix("*") if name[:-1] in starred else name
            symbol = self.symbol(plain, TOP if name in pins else scope)
            symbol = notation.starred % symbol if plain in starred else symbol
            return f"{symbol}={notation.name(pins[name])}" if name in pins else symbol

        def listed(names: Names) -> str:
            return ",".join(map(spelled, names))

        given = [notation.do % listed(of.interventions)] if of.interventions else []
        given += map(spelled, sorted(of.conditions, key=lambda name: scope.primes.get(name) != INDEX))
        return f"{letter}({listed(of.outcomes)}{notation.bar if given else ''}{','.join(given)})"

    def source_letter(self, number: int) -> str:
        return self.notation.numbered % ("P", number + 1) if len(self.formula.sources) > 1 else "P"
