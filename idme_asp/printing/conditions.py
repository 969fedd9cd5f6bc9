"""The conditions under which a formula holds, and the sentences that state them."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from idme_asp.expression.scope import arbitrary_variables
from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import (
    CycleRates,
    ErrorRates,
    InvariantBasis,
    MatchedRates,
    Proportion,
    Rates,
    Solution,
    Solve,
    needs_condition,
    walk,
)
from idme_asp.printing.layout import Layout, layout_of
from idme_asp.printing.notation import TEXT, Notation
from idme_asp.printing.wrapping import wrapped
from idme_asp.problem.distribution import named_in

# A template with `%s` for each piece of mathematics, then the pieces.
Clause = tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Condition:
    """What one matrix or system of equations must meet. `str` gives the sentence."""

    formula: Statement
    node: Solve | Rates | Solution
    at_one_value: frozenset[str]  # the variables at only one value of which the rank is needed
    shares_value: bool  # whether another condition must hold at that value too

    @property
    def rank(self) -> int | None:
        """The rank that is needed, if the declared states fix it."""
        node = self.node
        if not isinstance(node, Solution):
            return _joint_states(self.formula, node.link)
        cells = _joint_states(self.formula, node.unknown.variables)
        return None if cells is None or node.nullity is None else cells - node.nullity

    def clauses(self, notation: Notation) -> list[str]:
        """The sentence, in pieces that each fit on a line."""
        layout = layout_of(self.formula, notation)
        if isinstance(self.node, Solution):
            clauses = [*self._on_system(self.node, layout), *self._on_unknown(self.node, layout)]
        elif self.formula.continuous.intersection(self.node.link):
            clauses = list(self._on_completeness(self.node, layout))
        else:
            clauses = [*self._on_matrix(self.node, layout), *self._on_states(self.node, layout)]
        return [notation.sentence(*clause) for clause in clauses]

    def as_item(self) -> str:
        """The sentence as an item of a list, in lines that fit a terminal."""
        first, *others = self.clauses(TEXT)
        lines = ";\n    ".join([f"  - {first}", *others]).split("\n")
        return "\n".join(map(wrapped, lines))

    def __str__(self) -> str:
        return "; ".join(self.clauses(TEXT))

    def __repr__(self) -> str:
        return f"<Condition: {self}>"

    def _rank_text(self, node: Solve | Rates, layout: Layout) -> str:
        sizes = [f"|{layout.symbol(name)}|" for name in node.link]
        return layout.notation.times.join(sizes) if self.rank is None else str(self.rank)

    def _on_matrix(self, node: Solve | Rates, layout: Layout) -> Iterator[Clause]:
        words, pieces = "%s has rank %s", [layout.matrix(node), self._rank_text(node, layout)]
        if self.rank is None:
            words += f" (the number of {_states(node.link)} of %s)"
            pieces.append(layout.listed(node.link))
        yield self._placed(node, layout, words, *pieces)
        yield from self._on_rates(node, layout)

    def _placed(self, node: Solve | Rates, layout: Layout, words: str, *pieces: str) -> Clause:
        """The clause, with the values of the other variables at which it must hold."""
        family = node.matrix.free.difference(node.rows, node.columns)
        one = family if isinstance(node, ErrorRates) else self.at_one_value
        for place, names in (" at each value of %s", family - one), (" at one value of %s", one):
            if names:
                words += " and" * words.endswith("value of %s") + place
                pieces += (layout.listed(layout.ordered(names)),)
        return words + ", the same in each condition" * self.shares_value, *pieces

    def _on_completeness(self, node: Solve | Rates, layout: Layout) -> Iterator[Clause]:
        """For a continuous link, which has no number of states for a rank to reach."""
        link = layout.listed(node.link)
        for side in node.rows, node.columns:
            if side and set(side) != set(node.link):
                proxy = layout.listed(side)
                words = f"%s {'is' if len(side) == 1 else 'are jointly'} complete for the continuous %s"
                yield self._placed(node, layout, words, proxy, link)
                if not self.formula.continuous.intersection(side):
                    yield "%s must be continuous too", proxy
        yield "so no function of %s but 0 has mean 0 at all values of a proxy", link
        yield (
            "the integral equation that %s stands for has a solution",
            layout.notation.pseudoinverse % layout.matrix(node),
        )
        yield from self._on_rates(node, layout)

    def _on_rates(self, node: Solve | Rates, layout: Layout) -> Iterator[Clause]:
        if isinstance(node, ErrorRates):
            words = "the eigenvalues of the matrices %s tell any two states of %s apart"
            yield words, layout.operator(node), layout.listed(node.link)
        elif isinstance(node, CycleRates):
            words = "its cross ratios between %s and %s tell any two states of %s apart"
            yield words, *map(layout.listed, (node.context, node.probes, node.link))
        elif isinstance(node, MatchedRates):
            probes, link, context = map(layout.listed, (node.probes, node.link, node.context))
            words = "its changes with %s tell any two states of %s apart at each value of %s"
            yield words, probes, link, context
            yield "just one matching of these states makes %s independent of %s", link, probes
        elif isinstance(node, InvariantBasis):
            words = "the invariance in %s fixes one basis for all values of %s, up to a common change"
            yield words, layout.listed(node.probes), layout.listed(node.context)

    def _on_states(self, node: Solve | Rates, layout: Layout) -> Iterator[Clause]:
        formula, rank = self.formula, self._rank_text(node, layout)
        counted = [side for side in (node.rows, node.columns) if formula.continuous.isdisjoint(side)]
        for side in counted:
            if side and set(side) != set(node.link) and None in (self.rank, _joint_states(formula, side)):
                verb = "has" if len(side) == 1 else "have"
                yield f"%s {verb} at least %s {_states(side)}", layout.listed(side), rank
        measured = named_in(formula.sources)
        for name in node.link:
            if name in formula.states and name not in measured:
                yield "the hidden %s has %s states", layout.symbol(name), str(formula.states[name])
        # A matrix with an axis for the variable shows its states.
        undeclared = [
            name
            for name in node.link
            if name not in formula.states and not (name in measured and name in node.rows + node.columns)
        ]
        if undeclared:
            is_hidden = any(name not in measured for name in undeclared)
            subject = "%s have" if len(node.link) > 1 else "the hidden %s has" if is_hidden else "%s has"
            count = "as many {} as the smaller side of the matrix" if counted else "a known number of {}"
            words = f"{subject} {count.format(_states(node.link))} (not declared)"
            yield words + ", unless a table shows them" * (not is_hidden), layout.listed(node.link)

    def _on_unknown(self, node: Solution, layout: Layout) -> Iterator[Clause]:
        known = {*named_in(self.formula.sources), *self.formula.states, *self.formula.missing}
        for name in node.unknown.variables:
            if name not in known:
                yield "the hidden %s has a known number of states (not declared)", layout.symbol(name)

    def _on_system(self, node: Solution, layout: Layout) -> list[Clause]:
        unknown = layout.system(node)
        if any(isinstance(equation, Proportion) for equation in node.equations):
            words = "the equations for %s, as linear ones in the products of its cells, have one solution"
            spread = (
                []
                if node.nullity is None
                else [("its linear equations leave %s dimensions", str(node.nullity))]
            )
            return [(words, unknown), *spread]
        if self.rank is not None:
            return [("the equations for %s have rank %s", unknown, str(self.rank))]
        if node.nullity is not None:
            return [("the solutions for %s form a set of dimension %s", unknown, str(node.nullity))]
        return [("%s is the same at all solutions for %s", layout.target(node), unknown)]


def _joint_states(formula: Statement, variables: Sequence[str]) -> int | None:
    declared = all(name in formula.states for name in variables)
    return math.prod(formula.states[name] for name in variables) if declared else None


def _states(variables: Sequence[str]) -> str:
    return "states" if len(variables) == 1 else "joint states"


def conditions_of(formula: Statement) -> tuple[Condition, ...]:
    """One condition for each distinct matrix or system that needs one."""
    nodes = list(walk(formula.expression))
    needy = [n for n in nodes if needs_condition(n) and isinstance(n, Solve | Rates | Solution)]
    if not needy:
        return ()
    arbitrary = arbitrary_variables(nodes)
    first: dict[Hashable, Solve | Rates | Solution] = {}
    at_one_value: dict[Hashable, frozenset[str]] = {}
    for node in needy:
        key: Hashable = node
        one = frozenset[str]()
        if isinstance(node, Solve):
            key = node.matrix, frozenset([node.rows, node.columns]), node.link
            one = arbitrary[node].difference(node.rows, node.columns) & node.matrix.free
        first.setdefault(key, node)
        at_one_value[key] = at_one_value.get(key, one) & one
    uses = Counter(name for names in at_one_value.values() for name in names)
    return tuple(
        Condition(formula, first[key], names, any(uses[name] > 1 for name in names))
        for key, names in at_one_value.items()
    )
