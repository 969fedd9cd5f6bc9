"""Two explicit models that agree on every source and differ on the query."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from idme_asp.models.model import Model
from idme_asp.numeric.table import Table
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.names import quoted

DECIMALS = 12


@dataclass(frozen=True, repr=False)
class Counterexample:
    first: Model
    second: Model

    @property
    def source_gap(self) -> float:
        """The largest difference between the models in a cell of a source."""
        return max(map(self._gap, self.first.problem.sources), default=0.0)

    @property
    def query_gap(self) -> float:
        return self._gap(self.first.problem.query)

    def to_dict(self) -> dict[str, Any]:
        """JSON-ready. The values of a mechanism have an axis for each parent, then one for its variable."""
        models = [
            {
                name: {"parents": list(table.variables[:-1]), "values": table.values.tolist()}
                for name, table in model.mechanisms.items()
            }
            for model in (self.first, self.second)
        ]
        gaps = {"source_gap": self.source_gap, "query_gap": self.query_gap}
        agreement = {"agreement": [self.first.agreement, self.second.agreement]}
        return {"version": 1, "models": models, **gaps} | (
            agreement if self.first.problem.query.counterfactuals else {}
        )

    def __str__(self) -> str:
        problem = self.first.problem
        query = problem.query._replace(mean=False)
        lines = [
            f"Models A and B agree on every source to 9 decimals, "
            f"and differ on {query} by up to {self.query_gap:.3f}.",
            "",
            "Mechanisms (the last state has the remaining probability):",
        ]
        for name, a in self.first.mechanisms.items():
            b = self.second.mechanisms[name]
            shown = [Table(table.variables, table.values[..., :-1]) for table in (a, b)]
            lines += self._rows(Distribution((name,), a.variables[:-1]), shown, DECIMALS)
        if query.counterfactuals:
            lines += ["", *self._across_worlds()]
        for title, distributions in (("Sources:", problem.sources), ("Query:", [query])):
            lines += ["", title]
            for each in distributions:
                lines += self._rows(each, [self.first.table(each), self.second.table(each)], 6)
        return "\n".join(lines)

    __repr__ = __str__

    def _across_worlds(self) -> list[str]:
        lines = [
            "Across worlds:",
            "  Given its confounders, a variable responds to each value of its parents independently.",
        ]
        for name, chance in self.second.agreement.items():
            lines += [
                f"  But in B, with chance {chance}, one uniform number sets all responses of {quoted(name)}:",
                "  each is the first state at which the cumulative probability passes that number.",
            ]
        return lines

    def _gap(self, distribution: Distribution) -> float:
        gaps = np.abs(self.first.table(distribution).values - self.second.table(distribution).values)
        return float(np.nan_to_num(gaps).max())

    def _rows(self, distribution: Distribution, tables: list[Table], decimals: int) -> list[str]:
        axes, known = distribution.axes, self.first.labels
        labels = {axis: known[name] for axis in axes if (name := distribution.variable_of(axis)) in known}
        first, second = (table.along(axes) for table in tables)
        rows = []
        for cell in np.ndindex(first.shape):
            if np.isnan(first[cell]):
                continue
            states = [(n, labels[n][i] if n in labels else str(i)) for n, i in zip(axes, cell, strict=True)]
            entry = distribution._replace(pins=(*distribution.pins, *states))
            a, b = (
                np.format_float_positional(float(values[cell]), decimals, trim="0")
                for values in (first, second)
            )
            same = abs(first[cell] - second[cell]) < 10.0 ** -(decimals + 1)
            rows.append(f"  {entry} = {a}" if same else f"  {entry} = {a} in A, {b} in B")
        return rows
