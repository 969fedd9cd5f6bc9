"""The plain record behind a formula, which is all that printing, evaluation and export need."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from idme_asp.expression.tree import Expression, walk
from idme_asp.problem.distribution import Distribution, named_in


@dataclass(frozen=True, repr=False)
class Statement:
    """Says that `query` equals `expression`, whose leaves are read from `sources`."""

    query: Distribution
    expression: Expression  # its free variables are unpinned variables of the query
    sources: tuple[Distribution, ...]
    states: Mapping[str, int]  # as declared
    missing: Mapping[str, str]
    continuous: frozenset[str] = frozenset()
    # Kept for the printers, so that a formula and its conditions give a part the same name.
    layouts: dict[Hashable, Any] = field(default_factory=dict, init=False, compare=False)

    @property
    def fields(self) -> tuple[Any, ...]:
        return (
            self.query,
            self.expression,
            self.sources,
            dict(self.states),
            dict(self.missing),
            self.continuous,
        )

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The variable behind each name, such as `x'`, that stands for a second value of it."""
        if not self.query.counterfactuals:
            return {}
        variables = {*named_in([self.query, *self.sources]), *self.states}
        aliases = {}
        for name in sorted(set(self.query.variables).union(*(node.free for node in walk(self.expression)))):
            variable = self.query.variable_of(name)
            while variable not in variables and variable.endswith("'"):
                variable = variable[:-1]
            if variable != name:
                aliases[name] = variable
        return aliases
