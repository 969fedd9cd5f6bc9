"""Which cells of an estimate the data cannot support, and why."""

from collections.abc import Iterator

import numpy as np

from idme_asp.estimation.cells.bootstrap import ROUNDING, Bootstrap, solved_together
from idme_asp.estimation.cells.support import unmatched
from idme_asp.estimation.numbers import Fault, Inverse
from idme_asp.expression.tree import (
    ErrorRates,
    Expression,
    Probability,
    Proportion,
    Quotient,
    Rates,
    Solution,
    Solve,
    walk,
)
from idme_asp.formula import Formula
from idme_asp.inference.query_cells import outcome_values
from idme_asp.numeric.evaluator import Inverting
from idme_asp.numeric.gaps import Cell, empty_stratum, origin, stratum_text
from idme_asp.numeric.table import Array
from idme_asp.printing.notation import TEXT

MOST_CAUSES, FEWEST_CLUSTERS = 5, 3


class Diagnosis:
    """`values` is the answer with its resamples, NaN in each stratum that `causes` tell against."""

    def __init__(self, formula: Formula, bootstrap: Bootstrap, values: Array) -> None:
        self.formula, self.bootstrap, query = formula, bootstrap, formula.query
        labels = bootstrap.data.labels
        roles = {axis: query.variable_of(axis) for axis in query.axes}
        self.labels = labels | {axis: labels[name] for axis, name in roles.items() if name in labels}
        self.nodes = [node for node in walk(formula.expression) if node in bootstrap.rank_tests]
        inverses = (
            self._inverse(node, at)
            for node in self.nodes
            for at in np.ndindex(bootstrap.rank_tests[node].passed.shape)
        )
        # Several nodes may invert one matrix. Their texts are compared, since NaN equals nothing.
        self.inverses = tuple({repr(inverse): inverse for inverse in inverses}.values())
        self.faults: set[Fault] = set()
        outcomes = tuple(axis for axis, name in enumerate(query.axes) if name in query.outcomes)
        point = values[..., 0]
        faulty = ~((point >= -ROUNDING) & (point <= 1 + ROUNDING))
        if len(outcomes) == len(query.outcomes):
            # Cut pseudoinverses and pooling leave totals a little off 1.
            with np.errstate(divide="ignore", invalid="ignore"):
                values = values / values.sum(axis=outcomes, keepdims=True)
        values = np.where(np.abs(values) < ROUNDING**1.5, 0.0, values)
        if query.mean:
            numbers = outcome_values(query.outcomes[0], self.labels[query.outcomes[0]])
            values = np.tensordot(numbers, values, 1)[None]
            # A rare value of the outcome may come out below 0 without harm to the mean.
            faulty &= ~((values[..., 0] >= numbers.min()) & (values[..., 0] <= numbers.max()))
        strata: dict[tuple[int, ...], Cell] = {}
        for at in np.argwhere(faulty).tolist():
            strata.setdefault(tuple(at[len(outcomes) :]), dict(zip(query.axes, at, strict=True)))
        causes = [self._cause(cell, point) for cell in list(strata.values())[: 10 * MOST_CAUSES]]
        withheld = faulty.any(axis=outcomes, keepdims=True)
        if against_all := [*self._refuted_ranks(), *self._lone_clusters()]:
            causes, withheld, self.faults = against_all, np.ones_like(withheld), {Fault.OTHER}
        self.causes = tuple(dict.fromkeys(causes))[:MOST_CAUSES]
        values = np.where(np.expand_dims(withheld, -1), np.nan, values)
        self.values: Array = values[0] if query.mean else values

    def _refuted_ranks(self) -> Iterator[str]:
        for node in self.nodes:
            test = self.bootstrap.rank_tests[node]
            if test.exceeded.any():
                inverse = self._inverse(node, tuple(np.argwhere(test.exceeded)[0]))
                link = node.link if isinstance(node, Solve | Rates) else ()
                yield (
                    f"the data show a rank above {test.rank} for {inverse.name}: its singular value number "
                    f"{test.rank + 1} is {inverse.singular_values[test.rank]:.2g}, beyond sampling noise; "
                    + (f"either {', '.join(link)} has more states than declared, or " if link else "")
                    + "the graph is wrong"
                )

    def _lone_clusters(self) -> Iterator[str]:
        if self.bootstrap.fewest_clusters < FEWEST_CLUSTERS:
            yield f"a group that is compared has under {FEWEST_CLUSTERS} clusters, too few to tell its error"

    def _inverse(self, node: Expression, at: tuple[int, ...]) -> Inverse:
        test = self.bootstrap.rank_tests[node]
        varied = [name for name, size in zip(test.family, test.passed.shape, strict=True) if size > 1]
        return Inverse(
            self.formula.describe(node),
            stratum_text(varied, dict(zip(test.family, at, strict=True)), self.labels),
            test.rank,
            tuple(test.singular[at].tolist()),
            float(test.noise[at]),
            bool(test.passed[at]),
            *self.bootstrap.gap_tests.get(node, ()),
        )

    def _cause(self, cell: Cell, point: Array) -> str:
        value = point[tuple(cell.values())]
        if np.isfinite(value):
            self.faults.add(Fault.OTHER)
            stratum = stratum_text(list(cell), cell, self.labels)
            return f"the formula gives {self._outside(value, stratum)}"
        tables = self.bootstrap.tables
        node, cell = origin(tables, self.formula.expression, cell)
        if isinstance(node, Inverting):
            impossible = self._impossible(node, cell)
            self.faults.add(Fault.OTHER if impossible else Fault.WEAK_MATRIX)
            return impossible or self._weak(node, cell)
        if isinstance(node, Quotient) and (below := tables[node.denominator].at(cell).values) < 0:
            self.faults.add(Fault.OTHER)
            stratum = stratum_text(sorted(node.denominator.free), cell, self.labels)
            return (
                f"the formula divides by {self.formula.layout(TEXT).piece(node.denominator)}, "
                "which comes out as " + self._outside(float(below), stratum)
            )
        self.faults.add(Fault.OVERLAP)
        data = self.bootstrap.data
        people = unmatched(self.formula, data, node, cell) if isinstance(node, Probability) else ""
        return people + empty_stratum(self.formula, node, cell, self.labels)

    def _impossible(self, node: Expression, cell: Cell) -> str | None:
        if node not in self.bootstrap.impossible:
            return None
        fixed = {name: at for name, at in cell.items() if name not in solved_together(node)}
        solution = self.bootstrap.impossible[node].at(fixed)
        if not solution.values.any():
            return None
        worst = np.unravel_index(np.abs(solution.values).argmax(), solution.values.shape)
        cell = fixed | dict(zip(solution.variables, map(int, worst), strict=True))
        fault = self._outside(
            float(solution.values[worst]), stratum_text(sorted(node.free), cell, self.labels)
        )
        if node is self.formula.expression:
            return f"the formula gives {fault}"
        return f"the probability {self.formula.layout(TEXT).piece(node)} comes out as {fault}"

    def _outside(self, value: float, stratum: str) -> str:
        fault = f"{value:.3g}{f' at {stratum}' if stratum else ''}, outside [0, 1]"
        if not (used := [inverse for inverse in self.inverses if inverse.distinct]):
            return f"{fault}; the sources contradict each other or the graph"
        weakest = min(used, key=lambda inverse: inverse.least / inverse.singular_values[0])
        return (
            f"{fault}; the inverse of {weakest.name}, whose least singular value is {weakest.least:.2g}, "
            "magnifies sampling error, or else does not fit these data"
        )

    def _weak(self, node: Inverting, cell: Cell) -> str:
        tests = self.bootstrap.rank_tests
        if isinstance(node, Solution) and tests[node].passed.all():
            node = next((each for each in node.equations if isinstance(each, Proportion)), node)
        test = tests[node]
        at = tuple(cell.get(name, 0) if isinstance(node, Solve) else 0 for name in test.family)
        inverse = self._inverse(node, at)
        if isinstance(node, Rates) and (
            test.passed.any() if isinstance(node, ErrorRates) else test.passed.all()
        ):
            gap, level = self.bootstrap.gap_tests[node]
            return (
                f"the data cannot tell the states of {', '.join(node.link)} apart: the eigenvalues "
                f"of {inverse.matrix} differ by {gap:.2g}, and sampling noise alone reaches {level:.2g}"
            )
        return (
            f"the data cannot tell {inverse.name} from a matrix of rank {test.rank - 1}: "
            f"its singular value number {test.rank} is {inverse.least:.2g}"
            + (f", and sampling noise alone reaches {inverse.noise:.2g}" if inverse.noise else "")
        )
