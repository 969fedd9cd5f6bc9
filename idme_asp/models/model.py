"""Explicit causal models, and the distributions that they give.

The tables come from the truncated product of the mechanisms. Terms and rules play no part, so a model is an
independent witness of what a formula should give.
"""

from collections.abc import Mapping

import numpy as np

from idme_asp.models.states import UNRECORDED, state_labels
from idme_asp.numeric.table import Table, contract, divide
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem


class Model:
    """One mechanism P(variable | parents) for each variable and each confounder `a <-> b`.

    The last axis of a mechanism is its variable. An axis that names no variable is carried along.
    """

    def __init__(self, problem: Problem, mechanisms: Mapping[str, Table]) -> None:
        self.problem = problem
        self.mechanisms = dict(mechanisms)
        self.labels = state_labels(problem)
        self._with_records = self.mechanisms | {
            f"{name}*": Table([indicator, name, f"{name}*"], recording(len(self.labels[name])))
            for indicator, name in problem.missing.items()
        }

    def table(self, distribution: Distribution) -> Table:
        """The true table, without axes for pinned variables. It is NaN where the conditions cannot occur."""
        mechanisms, named = self._with_records, distribution.variables
        random = [*distribution.outcomes, *distribution.conditions]
        seen = set(named)
        for name in random:
            parents = [p for p in mechanisms[name].variables if p not in seen and p in mechanisms]
            random += parents
            seen.update(parents)
        joint = contract([mechanisms[name] for name in random], [n for n in random if n not in named])
        if distribution.conditions:
            joint = divide(joint, joint.summed(distribution.outcomes))

        carried = {name: size for name, size in joint.sizes.items() if name not in named}
        shape = [*(len(self.labels[name]) for name in named), *carried.values()]
        values = np.broadcast_to(joint.along([*named, *carried]), shape)
        pins = {name: self.labels[name].index(state) for name, state in distribution.pins}
        axes = distribution.axes
        return Table(
            [*axes, *carried],
            values[tuple(pins.get(name, slice(None)) for name in named)].copy(),
            {name: self.labels[name] for name in axes if _has_words(self.labels[name])},
        )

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
