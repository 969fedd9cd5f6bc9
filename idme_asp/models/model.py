"""Explicit causal models, and the distributions that they give.

The tables come from the truncated product of the mechanisms. Terms and rules play no part, so a model is an
independent witness of what a formula should give.
"""

from collections.abc import Mapping

import numpy as np

from idme_asp.models.states import UNRECORDED, state_labels
from idme_asp.models.twins import TwinNetwork
from idme_asp.numeric.table import Table, contract, divide
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem


class Model:
    """One mechanism P(variable | parents) for each variable and each confounder `a <-> b`.

    The last axis of a mechanism is its variable. An axis that names no variable is carried along.
    `agreement` says how alike a variable's responses to different values of its parents are, from 0 for
    independent to 1 for as alike as can be. Only counterfactuals depend on it.
    """

    def __init__(
        self, problem: Problem, mechanisms: Mapping[str, Table], agreement: Mapping[str, float] | None = None
    ) -> None:
        self.problem = problem
        self.mechanisms = dict(mechanisms)
        self.agreement = dict(agreement or {})
        self.labels = state_labels(problem)
        self._with_records = self.mechanisms | {
            f"{name}*": Table([indicator, name, f"{name}*"], recording(len(self.labels[name])))
            for indicator, name in problem.missing.items()
        }

    def table(self, distribution: Distribution) -> Table:
        """The true table, without axes for pinned variables. It is NaN where the conditions cannot occur."""
        if distribution.counterfactuals:
            named = distribution.axes
            joint = self.twins(distribution).table(self.mechanisms, self.agreement)
        else:
            named, joint = distribution.variables, self._truncated_product(distribution)
        labels = {name: self.labels[distribution.variable_of(name)] for name in distribution.variables}
        carried = {name: size for name, size in joint.sizes.items() if name not in named}
        shape = [*(len(labels[name]) for name in named), *carried.values()]
        values = np.broadcast_to(joint.along([*named, *carried]), shape)
        pins = {name: labels[name].index(state) for name, state in distribution.pins}
        axes = distribution.axes
        return Table(
            [*axes, *carried],
            values[tuple(pins.get(name, slice(None)) for name in named)].copy(),
            {name: labels[name] for name in axes if _has_words(labels[name])},
        )

    def _truncated_product(self, distribution: Distribution) -> Table:
        mechanisms, named = self._with_records, distribution.variables
        random = [*distribution.outcomes, *distribution.conditions]
        seen = set(named)
        for name in random:
            parents = [p for p in mechanisms[name].variables if p not in seen and p in mechanisms]
            random += parents
            seen.update(parents)
        joint = contract([mechanisms[name] for name in random], [n for n in random if n not in named])
        return divide(joint, joint.summed(distribution.outcomes)) if distribution.conditions else joint

    def twins(self, query: Distribution) -> TwinNetwork:
        causes = {
            name: [cause for cause in table.variables[:-1] if cause in self.mechanisms]
            for name, table in self.mechanisms.items()
        }
        return TwinNetwork(query, causes, self.labels)

    def tables(self) -> dict[str, Table]:
        """The table of each source, keyed as `Formula.evaluate` wants them."""
        return {source.text: self.table(source) for source in self.problem.sources}


def recording(states: int) -> np.ndarray:
    """P(x* | indicator, x): a copy of `x` where the indicator is 1, and the extra last state elsewhere."""
    rule = np.zeros((2, states, states + 1), dtype=np.int64)
    rule[0, :, -1] = 1
    rule[1] = np.eye(states, states + 1)
    return rule


def _has_words(labels: tuple[str, ...]) -> bool:
    return any(label not in (str(number), UNRECORDED) for number, label in enumerate(labels))
