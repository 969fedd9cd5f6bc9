"""How variables and probabilities are written: primes for bound copies, capitals or marks for indices."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import Expression, Indexed, Probability, Raked
from idme_asp.printing.bundles import bundles_of
from idme_asp.printing.means import Mean
from idme_asp.printing.notation import Notation
from idme_asp.problem.counterfactual import Counterfactual
from idme_asp.problem.distribution import Distribution, Names

INDEX = -1


class Scope(NamedTuple):
    primes: Mapping[str, int]  # of each name that is bound here, or INDEX for a matrix index
    unknown: str = "T"
    pins: Mapping[str, str] = {}
    most_primes: Mapping[str, int] = {}  # so far, for each variable that has aliases

    def indexing(self, variables: Iterable[str]) -> "Scope":
        return self.with_primes(dict.fromkeys(variables, INDEX))

    def with_primes(self, primes: Mapping[str, int]) -> "Scope":
        pins = self.pins and {name: state for name, state in self.pins.items() if name not in primes}
        return Scope({**self.primes, **primes}, self.unknown, pins, self.most_primes)

    def renaming(self, pairs: Sequence[tuple[str, str]]) -> "Scope":
        inner = self.with_primes({variable: self.primes.get(alias, 0) for alias, variable in pairs})
        pins = {variable: self.pins[alias] for alias, variable in pairs if alias in self.pins}
        return inner._replace(pins={**inner.pins, **pins})


TOP = Scope({})


class Symbols:
    def __init__(self, formula: Statement, notation: Notation, nodes: Sequence[Expression]) -> None:
        self.formula, self.notation, self.nodes = formula, notation, nodes
        self.indexed = [node for node in nodes if isinstance(node, Indexed)]
        self.aliases = formula.aliases if formula.query.counterfactuals else {}
        self.starred: set[str] = set()  # the variables that have been written as `x*`
        self.has_ellipsis = False
        self.bundles = bundles_of(formula, nodes, lambda: self._position)
        # The first variable of a bundle is written as its symbol, and the others are left out.
        self._bundle_at = {members[0]: symbol for symbol, members in self.bundles.items()}
        self.left_out = {name for members in self.bundles.values() for name in members[1:]}
        self._plain = _Spellings(notation)
        for alias, variable in self.aliases.items():
            self._plain[alias] = notation.name(variable)
        for name, symbol in self._bundle_at.items():
            self._plain[name] = notation.bundle % notation.name(symbol)

    @cached_property
    def _position(self) -> dict[str, int]:
        formula = self.formula
        names = [name for given in (formula.query, *formula.sources) for name in given.variables]
        names += formula.states
        names += [name for node in self.indexed if not isinstance(node, Raked) for name in node.link]
        return {name: at for at, name in enumerate(dict.fromkeys(names))}

    @cached_property
    def _has_capital_indices(self) -> bool:
        indices = {name for node in self.indexed for name in node.rows + node.columns} - self.left_out
        return all(name == name.lower() for name in self._position) and all(
            name != name.upper() and name == name.upper().lower() for name in indices
        )

    def ordered(self, variables: Iterable[str]) -> Names:
        position = self._position
        return tuple(sorted(variables, key=lambda name: (position.get(name, -1), name)))

    def binding(self, scope: Scope, variables: Iterable[str]) -> Scope:
        """The scope in which each variable has a symbol that hides no other."""
        outer = scope.primes
        primes = {name: outer[name] + 1 if name in outer else 0 for name in variables}
        if aliases := self.aliases:
            most = dict(scope.most_primes)
            for name in sorted(primes.keys() & {*aliases, *aliases.values()}):
                variable = aliases.get(name, name)
                primes[name] = most[variable] = most.get(variable, -1) + 1
            scope = scope._replace(most_primes=most)
        return scope.with_primes(primes)

    def symbol(self, name: str, scope: Scope = TOP) -> str:
        primes, notation = scope.primes.get(name, 0), self.notation
        if name in scope.pins:
            return f"{self._plain[name]}={notation.name(scope.pins[name])}"
        if primes != INDEX:
            return self._plain[name] + "'" * primes
        if not self._has_capital_indices:
            return notation.marked % self._plain[name]
        if name in self._bundle_at:
            return notation.bundle % notation.name(self._bundle_at[name].upper())
        return notation.name(self.aliases.get(name, name).upper())

    def listed(self, variables: Iterable[str], scope: Scope = TOP) -> str:
        plain, primes, pins, left_out = self._plain, scope.primes, scope.pins, self.left_out
        return ",".join(
            [
                self.symbol(name, scope) if primes.get(name) or name in pins else plain[name]
                for name in variables
                if name not in left_out
            ]
        )

    def distribution(self, of: Distribution | Probability, scope: Scope = TOP) -> str:
        notation = self.notation
        if of.pins:
            scope = scope._replace(pins={**scope.pins, **dict(of.pins)})
        conditions = of.conditions
        if self.indexed:
            conditions = tuple(sorted(conditions, key=lambda name: scope.primes.get(name) != INDEX))
        if isinstance(of, Distribution) and of.counterfactuals:
            outcomes, fixed, given = (
                self._events(of, of.outcomes, scope),
                "",
                self._events(of, conditions, scope),
            )
        elif self.formula.missing:
            outcomes, fixed, given = (
                self._recorded(of, names, scope) for names in (of.outcomes, of.interventions, conditions)
            )
        else:
            outcomes = self.listed(of.outcomes, scope)
            fixed = self.listed(of.interventions, scope) if of.interventions else ""
            given = self.listed(conditions, scope) if conditions else ""
        if fixed:
            given = f"{notation.do % fixed},{given}" if given else notation.do % fixed
        inside = f"{outcomes}{notation.bar}{given}" if given else outcomes
        if isinstance(of, Distribution):
            return f"E[{inside}]" if of.mean else f"P({inside})"
        if type(of) is Mean:
            return f"{self.letter('E', of.source)}[{inside}]"
        return f"{self.letter('P', of.source)}({inside})"

    def letter(self, letter: str, source: int) -> str:
        if len(self.formula.sources) == 1:
            return letter
        return self.notation.numbered % (letter, source + 1)

    def _recorded(self, of: Distribution | Probability, names: Names, scope: Scope) -> str:
        """A list in which partly recorded variables have their stars."""
        source = self.formula.sources[of.source] if isinstance(of, Probability) else of
        starred = {name for name in self.formula.missing.values() if f"{name}*" in source.variables}
        if isinstance(of, Probability):
            self.starred |= starred & of.free
        items = []
        for name in names:
            plain = name[:-1] if name.endswith("*") and name[:-1] in starred else name
            if plain in starred:
                star = self.notation.starred % self.symbol(plain, TOP if name in scope.pins else scope)
                items.append(f"{star}={self.notation.name(scope.pins[name])}" if name in scope.pins else star)
            elif name not in self.left_out:
                items.append(self.symbol(name, scope))
        return ",".join(items)

    def _events(self, query: Distribution, roles: Names, scope: Scope) -> str:
        """Outcomes or conditions of a counterfactual query."""
        events = []
        for role in roles:
            symbol = self.symbol(role, TOP if role in scope.pins else scope)
            event = self._in_world(symbol, query.meanings[role], scope)
            events.append(f"{event}={self.notation.name(scope.pins[role])}" if role in scope.pins else event)
        return ",".join(events)

    def _in_world(self, symbol: str, meaning: Counterfactual, scope: Scope) -> str:
        name, settings = self.notation.name, []
        for variable, value in meaning.settings:
            if isinstance(value, Counterfactual):
                inner = self._in_world(name(variable), value, scope)
                settings.append(inner if value.settings else self.notation.world % (inner, ""))
            else:
                settings.append(
                    self.symbol(variable, scope) if value is None else f"{name(variable)}={name(value)}"
                )
        return self.notation.world % (symbol, ",".join(settings)) if settings else symbol


class _Spellings(dict[str, str]):
    def __init__(self, notation: Notation) -> None:
        self.spell = notation.name

    def __missing__(self, name: str) -> str:
        spelled = self[name] = self.spell(name)
        return spelled
