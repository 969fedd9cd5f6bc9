"""The rows of a query's table, and which of them each contrast compares. Values come later."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from idme_asp.data.labels import baseline_of, listed, loose, position
from idme_asp.data.numerals import number
from idme_asp.errors import InputError
from idme_asp.numeric.table import Array
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.names import excerpt
from idme_asp.problem.problem import Problem

Labels = dict[str, str]  # a label for each of some variables
Index = tuple[int, ...]  # a place in a table over `QueryCells.axes`

RISK_DIFFERENCE, RISK_RATIO, ODDS_RATIO = "risk difference", "risk ratio", "odds ratio"
MEAN_DIFFERENCE, MEAN_RATIO = "mean difference", "mean ratio"
RESERVED = ("formula", "measure", "reference", "estimate", "lower", "upper")  # columns of the output


class Place(NamedTuple):
    cell: Labels
    at: Index


class Pair(NamedTuple):
    """`outcome` under `treatment`, at `at`, against the same under `reference`, at `base`."""

    outcome: Labels
    treatment: Labels
    reference: Labels
    stratum: Labels
    at: Index
    base: Index


def treatments_of(query: Distribution) -> list[str]:
    """What contrasts compare: the interventions, or else the first condition."""
    return [n for n in query.interventions if n in query.axes] or [
        n for n in query.conditions if n in query.axes
    ][:1]


def axes_of(query: Distribution) -> tuple[str, ...]:
    """The axes of the answer. A mean has none for its outcome."""
    return tuple(name for name in query.axes if not (query.mean and name in query.outcomes))


def outcome_values(name: str, labels: Sequence[str]) -> Array:
    """The number that each state of a mean's outcome stands for. Of `no` and `yes`, the event counts 1."""
    values = [number(loose(label)) for label in labels]
    if None not in values:
        return np.array(values, dtype=float)
    if len(labels) == 2 and (baseline := baseline_of(labels)) is not None:
        return np.array([baseline, 1 - baseline], dtype=float)
    raise InputError(
        f"a mean needs numbers, but {name!r} has the labels {listed(labels)}; "
        "recode them, or ask for the probability of each with P in place of E"
    )


def check_reference(query: Distribution, reference: object) -> None:
    """What can be checked before any data are read."""
    if not isinstance(reference, Mapping):
        raise InputError(
            f"reference: expected a mapping from a variable to its state, such as {{'x': 'never'}}, "
            f"but found {excerpt(reference)}"
        )
    compared = [name for name in axes_of(query) if name in (*query.outcomes, *treatments_of(query))]
    for name in reference:
        if name not in compared:
            raise InputError(
                f"reference: {name!r} is none of the query's variables that are compared, {listed(compared)}"
            )
    for name in set(query.variables).intersection(RESERVED):
        raise InputError(
            f"the output has a column {name!r} of its own; give the query's variable another name"
        )


class QueryCells:
    """`labels` names the states along each of `axes`. `reference` is what the user asked to compare with."""

    def __init__(
        self, problem: Problem, labels: Mapping[str, Sequence[str]], reference: Mapping[str, object]
    ) -> None:
        self.query = query = problem.query
        check_reference(query, reference)
        self.axes, self.labels = axes_of(query), labels
        self.outcomes = [name for name in query.outcomes if name in self.axes]
        self.treatments = treatments_of(query)
        self.strata = [name for name in self.axes if name not in self.outcomes + self.treatments]
        self.row_measure = "mean" if query.mean else "probability"
        self.notes: list[str] = []  # on the choices that the labels leave open
        self.measures = self._measures(problem)
        self._reference = self._references(reference)

    @cached_property
    def rows(self) -> list[Place]:
        names = [n for n in self.query.variables if not (self.query.mean and n in self.query.outcomes)]
        cells = self._cells([*self.strata, *self.treatments, *self.outcomes])
        return [Place(self._named(cell, names), self._index(cell)) for cell in cells]

    @cached_property
    def pairs(self) -> list[Pair]:
        """Each other treatment against the reference, for each outcome but the reference.

        Where a variable has no reference, each state takes its turn.
        """
        query, reference = self.query, self._reference
        bases = [c for c in self._cells(self.treatments) if all(reference.get(n, c[n]) == c[n] for n in c)]
        events = [c for c in self._cells(self.outcomes) if not c.items() <= reference.items()] or [{}]
        given = [n for n in query.conditions + query.interventions if n not in self.treatments]
        return [
            Pair(
                self._named(event, () if query.mean else query.outcomes),
                self._named(treatment, self.treatments),
                self._named(base, self.treatments),
                self._named(stratum, given),
                self._index(stratum | treatment | event),
                self._index(stratum | base | event),
            )
            for stratum in self._cells(self.strata)
            for base in bases
            for treatment in self._cells(self.treatments)
            if treatment != base
            for event in events
        ]

    def _measures(self, problem: Problem) -> tuple[str, ...]:
        if self.query.mean:
            return MEAN_DIFFERENCE, MEAN_RATIO
        if not _looks_back(problem):
            return RISK_DIFFERENCE, RISK_RATIO, ODDS_RATIO
        shares, groups = ", ".join(self.query.outcomes), self.treatments[0]
        self.notes.append(
            f"these are shares of {shares} within each state of {groups}, not risks of {groups}; only the "
            f"odds ratio is given, since it alone is also that of {groups} by {shares}"
        )
        return (ODDS_RATIO,)

    def _references(self, asked: Mapping[str, object]) -> dict[str, int]:
        states, labels = {}, self.labels
        for name, label in asked.items():
            if (state := position(str(label), labels[name])) is None:
                raise InputError(f"reference: {name!r} has no state {label!r}, only {listed(labels[name])}")
            states[name] = state
        for name in self.axes if self.treatments else ():
            if name in asked or len(labels[name]) < 2:
                continue
            baseline = baseline_of(labels[name])
            if name in self.treatments:
                states[name] = 0
                if baseline != 0:
                    self.notes.append(
                        f"contrasts are against {name}={labels[name][0]}, which comes first; "
                        f"choose another state with --reference {name}=LABEL"
                    )
            elif name in self.outcomes and baseline is not None:
                states[name] = baseline
            elif name in self.outcomes:
                self.notes.append(
                    f"the labels do not show which state of {name} is the event, so each has its contrasts; "
                    f"name the state that is no event with --reference {name}=LABEL"
                )
        return states

    def _cells(self, names: Sequence[str]) -> Iterator[dict[str, int]]:
        for states in np.ndindex(*(len(self.labels[name]) for name in names)):
            yield dict(zip(names, states, strict=True))

    def _index(self, cell: Mapping[str, int]) -> Index:
        return tuple(cell[name] for name in self.axes)

    def _named(self, cell: Mapping[str, int], names: Sequence[str]) -> Labels:
        return {n: self.labels[n][cell[n]] if n in cell else dict(self.query.pins)[n] for n in names}


def _looks_back(problem: Problem) -> bool:
    """Whether the query compares exposures between cases and controls, and not risks between exposures."""
    graph, query = problem.graph, problem.query
    compared = treatments_of(query)
    if query.interventions or query.counterfactuals or not compared:
        return False
    groups, shares = graph.bit[compared[0]], graph.mask(query.outcomes)
    if graph.children.reach(groups, graph.everything) & shares:
        return False
    selection = {name for source in problem.sources for name, _ in source.pins if name in source.conditions}
    is_sampled_on = graph.children[groups] & graph.mask(selection & graph.bit.keys())
    return bool(graph.parents.reach(groups, graph.everything) & shares or is_sampled_on)
