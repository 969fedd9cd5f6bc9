"""Two explicit models that agree on every source and differ on the query."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from idme_asp.models.model import Model
from idme_asp.numeric.table import Table
from idme_asp.problem.distribution import Distribution

DECIMALS = 12


@dataclass(frozen=True)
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
        return {"version": 1, "models": models, "source_gap": self.source_gap, "query_gap": self.query_gap}

    def __str__(self) -> str:
        problem = self.first.problem
        lines = [
            f"Models A and B agree on every source to 9 decimals, "
            f"and differ on {problem.query} by up to {self.query_gap:.3f}.",
            "",
            "Mechanisms (the last state has the remaining probability):",
        ]
        for name, a in self.first.mechanisms.items():
            b = self.second.mechanisms[name]
            shown = [Table(table.variables, table.values[..., :-1]) for table in (a, b)]
            lines += self._rows(Distribution((name,), a.variables[:-1]), shown, DECIMALS)
        for title, distributions in (("Sources:", problem.sources), ("Query:", [problem.query])):
            lines += ["", title]
            for each in distributions:
                lines += self._rows(each, [self.first.table(each), self.second.table(each)], 6)
        return "\n".join(lines)

    def _gap(self, distribution: Distribution) -> float:
        gaps = np.abs(self.first.table(distribution).values - self.second.table(distribution).values)
        return float(np.nan_to_num(gaps).max())

    def _rows(self, distribution: Distribution, tables: list[Table], decimals: int) -> list[str]:
        labels, axes = self.first.labels, distribution.axes
        first, second = (table.along(axes) for table in tables)
        rows = []
        for cell in np.ndindex(first.shape):
            if np.isnan(first[cell]):
                continue
            states = [(n, labels[n][i] if n in labels else str(i)) for n, i in zip(axes, cell, strict=True)]
            name = distribution._replace(pins=(*distribution.pins, *states))
            a, b = (
                np.format_float_positional(float(values[cell]), decimals, trim="0")
                for values in (first, second)
            )
            same = abs(first[cell] - second[cell]) < 10.0 ** -(decimals + 1)
            rows.append(f"  {name} = {a}" if same else f"  {name} = {a} in A, {b} in B")
        return rows
