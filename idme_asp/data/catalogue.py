"""The variables of a problem's sources, each read and checked once, when it is first asked for."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from idme_asp.data.labels import in_order
from idme_asp.data.readings import MOST_LABELS, Reading
from idme_asp.data.sources.error_rates import Accuracy
from idme_asp.data.sources.source import Source
from idme_asp.data.variables import FLAG, Kind, Variable, glanced_kind, read_columns, variable_of
from idme_asp.errors import InputError
from idme_asp.problem.problem import Problem


class Catalogue:
    def __init__(self, problem: Problem, given: Sequence[Source | Accuracy]) -> None:
        self.problem, self.given = problem, given
        self.labels: dict[str, tuple[str, ...]] = {}
        self.continuous: set[str] = set()  # the variables that hold numbers
        self._sheets = {number: each for number, each in enumerate(given) if isinstance(each, Source)}
        self._rates = {number: each for number, each in enumerate(given) if isinstance(each, Accuracy)}
        self._checked: dict[int, Source] = {}
        self._variables: dict[str, Variable] = {}
        self._as_labels: set[str] = set()
        self._used: dict[int, dict[str, Reading]] = {}  # by source and variable

    def axes(self, number: int) -> Collection[str]:
        given = self.given[number]
        return given.columns if isinstance(given, Source) else given.distribution.axes

    def is_exact(self, number: int) -> bool:
        return self.given[number].is_exact

    def source(self, number: int) -> Source:
        """Error rates become a table once the other sources have shown their labels."""
        if number not in self._checked:
            if isinstance(source := self.given[number], Accuracy):
                names = source.distribution.axes
                self.read(names)
                source = source.source({name: self._labels_for_rates(name) for name in names}, number)
            source.check_rows()
            self._checked[number] = source
        return self._checked[number]

    def read(self, names: Iterable[str]) -> None:
        wanted = [name for name in dict.fromkeys(names) if name not in self._variables]
        partners = [(rates.measured, rates.true) for rates in self._rates.values()]
        wanted += [name for pair in partners if set(pair) & set(wanted) for name in pair]
        wanted = [name for name in dict.fromkeys(wanted) if name not in self._variables]
        for name, readings in read_columns(self._sheets, wanted, self.problem).items():
            for number in readings:
                self.source(number)
            self._add(name, variable_of(name, readings, self.problem, name in self._as_labels))
        for name in wanted:
            if name not in self._variables and (labels := self._implied_labels(name)):
                numbers = (0.0, 1.0) if labels == FLAG else None
                self._add(name, Variable(Kind(labels, len(labels), numbers), {}, {}))

    def kinds(self, names: Sequence[str], glance: bool) -> dict[str, Kind]:
        found = {}
        if glance and not all(source.sheet.is_short for source in self._sheets.values()):
            tops = {number: replace(each, sheet=each.sheet.top) for number, each in self._sheets.items()}
            unread = [name for name in names if name not in self._variables]
            readings = read_columns(tops, unread, self.problem)
            if not all(source.sheet.is_short for source in self._sheets.values()):
                found = {
                    name: glanced_kind(name, own, self.problem, name in self._as_labels)
                    for name, own in readings.items()
                    if all(reading.distinct for reading in own.values())
                }
        self.read(name for name in names if name not in found)
        for name in names:
            if variable := self._variables.get(name):
                fault = next(iter(variable.faults.values()), variable.kind.fault)
                found[name] = variable.kind._replace(fault=fault)
        return {name: found[name] for name in names if name in found}

    def take_as_labels(self, names: Iterable[str]) -> None:
        for name in set(names) - self.problem.continuous:
            self._as_labels.add(name)
            if name in self.continuous:
                self.continuous.remove(name)
                del self._variables[name]

    def usable(self, number: int, name: str) -> tuple[Reading, Kind]:
        """A variable as a source shows it, or the error that says why it cannot be used."""
        self.read([name])
        source = self.source(number)
        if name not in source.columns and f"{name}*" not in source.columns:
            raise InputError(f"{source.distribution} does not have {name!r}")
        variable = self._variables[name]
        if fault := variable.faults.get(number, variable.kind.fault):
            raise InputError(fault)
        if number in variable.readings:
            self._used.setdefault(number, {})[name] = variable.readings[number]
        return variable.readings.get(number) or Reading(source, name, None), variable.kind

    def readings_used(self, number: int) -> list[Reading]:
        return [reading for _, reading in sorted(self._used.get(number, {}).items())]

    def _add(self, name: str, variable: Variable) -> None:
        self._variables[name] = variable
        if variable.kind.labels is None:
            self.continuous.add(name)
        elif not variable.kind.fault and not (variable.faults and variable.kind.distinct > MOST_LABELS):
            self.labels[name] = variable.kind.labels

    def _implied_labels(self, name: str) -> tuple[str, ...] | None:
        """For a variable without a column: an indicator, or one that only error rates name."""
        star = f"{self.problem.missing.get(name)}*"
        if name in self.problem.missing and any(star in each.columns for each in self._sheets.values()):
            return FLAG
        for rates in self._rates.values():
            if name in (rates.measured, rates.true):
                return self.labels.get(rates.measured) or self.labels.get(rates.true) or FLAG
            if name == rates.stratum:
                return in_order({label for each in rates.rates.values() for label in each if label})
        return None

    def _labels_for_rates(self, name: str) -> tuple[str, ...]:
        kind = self.kinds([name], glance=False)[name]
        if kind.labels is None or name not in self.labels:
            raise InputError(kind.fault or f"error rates are for two states, but {name!r} holds measurements")
        return kind.labels
