"""What a user gives for each source: rows, counts, probabilities, or a sensitivity and a specificity."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from idme_asp.data.datafile import COUNT, PROBABILITY, DataFile, folded, open_database
from idme_asp.data.filters import Test, check_exclusions, parse_filter
from idme_asp.data.labels import baseline_of, listed, loose, position
from idme_asp.data.weights import (
    check_for_misnamed_weights,
    check_for_subtotals,
    check_for_survey_weights,
)
from idme_asp.errors import InputError
from idme_asp.numeric.given import check_axes
from idme_asp.numeric.table import Table
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import excerpt
from idme_asp.problem.problem import Problem


@dataclass(frozen=True)
class Rows:
    """The rows of a file that belong to one source."""

    distribution: Distribution
    file: DataFile
    columns: Mapping[str, int]
    tests: Sequence[Test]
    weight: int | None

    @property
    def published(self) -> bool:
        return self.weight is not None and folded(self.file.header[self.weight]) == PROBABILITY

    @property
    def condition(self) -> str:
        return (
            " AND ".join(test.sql(self.file.column(test.column, "a filter")) for test in self.tests) or "true"
        )

    def __str__(self) -> str:
        return self.file.name + (f" where {' and '.join(map(str, self.tests))}" if self.tests else "")


@dataclass(frozen=True)
class Accuracy:
    """P(measured | true) for a variable with two states."""

    distribution: Distribution
    sensitivity: float
    specificity: float
    positive: str | None = None

    def positive_state(self, labels: Sequence[str]) -> int:
        if len(labels) != 2:
            raise InputError(
                f"{self.distribution}: a sensitivity is for two states, but they are {listed(labels)}"
            )
        state = baseline_of(labels) if self.positive is None else position(self.positive, labels)
        if state is None:
            raise InputError(
                f"{self.distribution}: say which of {listed(labels)} the sensitivity is for, "
                f"as in positive={labels[1]}"
            )
        return 1 - state if self.positive is None else state

    def table(self, labels: Mapping[str, Sequence[str]]) -> Table:
        values = np.array(
            [[self.specificity, 1 - self.sensitivity], [1 - self.specificity, self.sensitivity]]
        )
        for axis, name in enumerate(self.distribution.axes):
            values = values if self.positive_state(labels[name]) else np.flip(values, axis)
        return Table(self.distribution.axes, values)


def open_sources(problem: Problem, given: Sequence[Any]) -> list[Rows | Accuracy]:
    """Sources that name the same file, or the same DataFrame, get the same `DataFile`."""
    files: dict[object, DataFile] = {}
    database = open_database()
    variables = {name for distribution in problem.sources for name in distribution.variables}
    sources: list[Rows | Accuracy] = []
    for distribution, entry in zip(problem.sources, given, strict=True):
        keys = entry if isinstance(entry, Mapping) else {"data": entry}
        if keys.keys() - {"positive"} == {"sensitivity", "specificity"}:
            sources.append(_accuracy(distribution, keys, problem.graph))
            continue
        if keys.keys() - {"where"} != {"data"}:
            raise InputError(
                f"the table of {distribution} has the keys {list(keys)}; it needs data and perhaps where, "
                "or sensitivity, specificity and perhaps positive"
            )
        data = (
            Path(keys["data"]).expanduser() if isinstance(keys["data"], str | os.PathLike) else keys["data"]
        )
        identity = data.resolve() if isinstance(data, Path) else id(data)
        if identity not in files:
            name = str(data) if isinstance(data, Path) else f"the table of {distribution}"
            files[identity] = DataFile(database, _readable(distribution, data), name, variables)
        tests = parse_filter(keys["where"]) if "where" in keys else []
        file = files[identity]
        sources.append(_rows(_as_shown(distribution, file, problem.missing), file, tests, variables))
    for file in files.values():
        _check_file(file, [s for s in sources if isinstance(s, Rows) and s.file is file], problem)
    return sources


def _check_file(file: DataFile, sources: Sequence[Rows], problem: Problem) -> None:
    check_for_survey_weights(file, [*problem.graph.names, *(t.column for s in sources for t in s.tests)])
    for source in sources:
        check_exclusions(file, source.tests)
        if source.weight is not None and not source.published:
            declared = [at for name, at in source.columns.items() if name.removesuffix("*") in problem.states]
            check_for_subtotals(file, source.condition, source.weight, source.columns.values(), declared)
    for first, second in combinations(sources, 2):
        _check_pins(first, second)


def _check_pins(first: Rows, second: Rows) -> None:
    """A pin without a column takes all rows, but no row is in two states."""
    file, pins = first.file, dict(second.distribution.pins)
    for name, state in first.distribution.pins:
        opposed = loose(pins.get(name, state)) != loose(state) and file.find(name) is None
        if opposed and file.has_row(f"{first.condition} AND {second.condition}"):
            raise InputError(
                f"{file.name}: {first.distribution} and {second.distribution} read some of the same rows, "
                f"but no row has both {name}={state} and {name}={pins[name]}; give the file a column "
                f"{name!r}, or give each source a filter that picks its own rows"
            )


def _as_shown(distribution: Distribution, file: DataFile, missing: Mapping[str, str]) -> Distribution:
    """An indicator needs no column, since the empty cells of its variable show it."""
    implied = {
        indicator
        for indicator, name in missing.items()
        if f"{name}*" in distribution.outcomes
        and indicator in distribution.axes
        and file.find(indicator) is None
    }
    return distribution._replace(outcomes=tuple(n for n in distribution.outcomes if n not in implied))


def _accuracy(distribution: Distribution, keys: Mapping[str, Any], graph: Graph) -> Accuracy:
    if len(distribution.axes) != 2 or distribution.outcomes != distribution.axes[:1]:
        raise InputError(f"a sensitivity and a specificity describe P(measured|true), not {distribution}")
    measured, true = (name.removesuffix("*") for name in distribution.axes)
    if graph.parents.reach(graph.bit[true], graph.everything) & graph.bit[measured]:
        raise InputError(
            f"a sensitivity and a specificity describe P(measured|true), but in the graph {measured} causes "
            f"{true}; write {Distribution((true,), (measured,))}, or, if the numbers are predictive values, "
            f"give {distribution} a file with a {PROBABILITY} column"
        )
    for key in ("sensitivity", "specificity"):
        if not isinstance(keys[key], int | float) or not 0 <= keys[key] <= 1:
            raise InputError(
                f"{distribution}: the {key} must be a number from 0 to 1, not {excerpt(keys[key])}"
            )
    if (total := keys["sensitivity"] + keys["specificity"]) <= 1:
        raise InputError(
            f"{distribution}: the sensitivity and the specificity add up to {total:g}, so the test is no "
            "better than chance; they must add up to more than 1 (the specificity is 1 minus the "
            "false-positive rate)"
        )
    positive = str(keys["positive"]) if "positive" in keys else None
    return Accuracy(distribution, keys["sensitivity"], keys["specificity"], positive)


def _readable(distribution: Distribution, data: object) -> object:
    if isinstance(data, Path):
        return data
    import pandas

    if isinstance(data, pandas.DataFrame | pandas.Series):
        return data
    if not isinstance(data, Table):
        raise InputError(f"{distribution} needs a file name, a DataFrame or a Table, not {excerpt(data)}")
    check_axes(distribution, data)
    known = ~np.isnan(data.values)
    columns = {}
    for (name, size), codes in zip(data.sizes.items(), np.argwhere(known).T, strict=True):
        labels = data.labels.get(name, range(size))[: size - name.endswith("*")]
        columns[name] = pandas.Categorical.from_codes(np.where(codes < len(labels), codes, -1), labels)
    values = data.values[known]
    are_counts = (values % 1 == 0).all() and (data.summed(distribution.outcomes).values > 1).any()
    return pandas.DataFrame(columns | {COUNT if are_counts else PROBABILITY: values})


def _rows(distribution: Distribution, file: DataFile, tests: list[Test], variables: set[str]) -> Rows:
    taken = {file.find(name) for name in variables}
    weights = [at for name in (COUNT, PROBABILITY) if (at := file.find(name)) is not None and at not in taken]
    if len(weights) > 1:
        raise InputError(f"{file.name} has both a {COUNT} and a {PROBABILITY} column; keep one")
    if not weights:
        check_for_misnamed_weights(file, taken)
    published = bool(weights) and weights[0] == file.find(PROBABILITY)
    # The share of a pinned outcome can be counted only if the other states are there too.
    axes = distribution.axes if published else (*distribution.outcomes, *distribution.axes)
    columns = {name: file.column(name, str(distribution)) for name in axes}
    if len(set(columns.values())) < len(columns):
        raise InputError(f"{file.name} needs a column of its own for each of {', '.join(columns)}")
    for name, state in distribution.pins:
        if name not in columns and file.find(name) is not None:
            tests.append(Test(name, "=", state))
    return Rows(distribution, file, columns, tests, weights[0] if weights else None)
