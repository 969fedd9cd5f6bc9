"""Each variable across its sources: whether it holds labels or numbers, and the labels that all share."""

from collections.abc import Iterable, Mapping, Sequence
from shlex import quote
from typing import NamedTuple

from idme_asp.data.heaps import Heap
from idme_asp.data.labels import code_for_missing, in_order, listed, position, united
from idme_asp.data.readings import Reading
from idme_asp.data.sources.filters import Test
from idme_asp.data.sources.source import Source
from idme_asp.errors import InputError
from idme_asp.problem.problem import Problem

FLAG = ("0", "1")
SHORT_SCALE = 8  # more numbers than this are not listed one by one


class Kind(NamedTuple):
    labels: tuple[str, ...] | None  # None for a column of numbers
    distinct: int
    numbers: tuple[float, ...] | None = None  # the value of each label, if all are numbers
    fault: str | None = None  # the error that using it would raise


class Variable(NamedTuple):
    kind: Kind  # its fault is one that holds whichever source is used
    readings: Mapping[int, Reading]  # by source
    faults: Mapping[int, str]  # by source


def read_columns(
    sources: Mapping[int, Source], names: Iterable[str], problem: Problem
) -> dict[str, dict[int, Reading]]:
    """Each name's readings by source, from one pass over each file. Unmeasured names have none."""
    indicator_of = {f"{name}*": indicator for indicator, name in problem.missing.items()}
    places = [
        (number, source, axis, indicator_of[axis] if indicator_of.get(axis) in source.columns else None)
        for name in names
        for number, source in sources.items()
        for axis in (name, f"{name}*")
        if axis in source.columns
    ]
    for sheet in {source.sheet: None for _, source, _, _ in places}:
        own = [(source, [axis, flag or axis]) for _, source, axis, flag in places if source.sheet is sheet]
        sheet.read(set().union(*(source.columns_for(axes) for source, axes in own)))
    found: dict[str, dict[int, Reading]] = {}
    for number, source, axis, flag in places:
        reading = Reading(source, axis, (flag, source.columns[flag]) if flag else None)
        found.setdefault(reading.name, {})[number] = reading
    return found


def variable_of(name: str, readings: Mapping[int, Reading], problem: Problem, as_labels: bool) -> Variable:
    """`as_labels` says that each value is a state, however many there are."""
    declared = problem.states.get(name)
    is_measured = name in problem.continuous or (
        not declared and not as_labels and any(reading.looks_measured for reading in readings.values())
    )
    faults = {}
    for number, reading in readings.items():
        if is_measured:
            fault = reading.fault_as_numbers()
        else:
            has_indicator = any(problem.missing.get(axis) == name for axis in reading.source.columns)
            fault = reading.fault_as_labels(bool(declared), has_indicator)
        states = "continuous" if is_measured or reading.distinct > SHORT_SCALE else reading.distinct
        fault = fault or reading.fault_of_heaps(heaps_of(reading, problem), states)
        if fault := fault or reading.fault_of_gaps():
            faults[number] = fault
    distinct = max(reading.distinct for reading in readings.values())
    if is_measured:
        return Variable(Kind(None, distinct), readings, faults)
    try:
        labels = _shared_labels(name, list(readings.values()), problem)
    except InputError as error:
        labels = max((reading.labels for reading in readings.values()), key=len)
        return Variable(
            Kind(labels, distinct, None, next(iter(faults.values()), str(error))), readings, faults
        )
    return Variable(Kind(labels, len(labels), _numbers(labels, readings.values())), readings, faults)


def heaps_of(reading: Reading, problem: Problem) -> list[Heap]:
    """Declared states say that every value is a true one."""
    if reading.name in problem.states or reading.name in problem.continuous:
        return []
    return reading.heaps(is_treatment=reading.name in problem.query.interventions)


def _numbers(labels: Sequence[str], readings: Iterable[Reading]) -> tuple[float, ...] | None:
    known = {label: float(label) for label in labels if label.isascii() and label.isdecimal()}
    for reading in readings:
        known |= reading.label_numbers()
    return tuple(known[label] for label in labels) if known.keys() >= set(labels) else None


def _shared_labels(name: str, readings: Sequence[Reading], problem: Problem) -> tuple[str, ...]:
    declared = problem.states.get(name)
    # The sources of one file share their coding. A stratum that a source lacks is named if it is needed.
    found: dict[str, tuple[str, ...]] = {}
    complete = set()
    for reading in readings:
        place, own = reading.source.sheet.name, reading.labels
        before = found.get(place, ())
        found[place] = max(own, before, key=len)
        if not {*own, *before} <= set(found[place]):
            found[place] = in_order({*own, *before})
        if reading.axis in reading.source.distribution.outcomes and not declared:
            complete.add(place)
    if name in problem.missing:
        found, complete = {"an indicator of missing values": FLAG} | found, set()
    labels = united(name, found, found.keys() - complete)
    if declared and len(labels) < declared:
        numbered = tuple(map(str, range(declared)))
        labels = numbered if all(position(label, numbered) is not None for label in labels) else labels
    if declared and len(labels) != declared:
        may_be_code = len(labels) > declared and name in problem.missing.values()
        raise InputError(
            f"{name!r} is declared to have {declared} states, but the data have {listed(labels)}"
            + "; if one of these stands for a missing value, leave such cells empty" * may_be_code
        )
    is_outcome = name in map(problem.query.variable_of, problem.query.outcomes)
    is_long_scale = len(labels) > SHORT_SCALE and _numbers(labels, readings)  # its heaps tell more
    if is_outcome and not declared and not is_long_scale and (code := code_for_missing(labels)):
        raise InputError(
            f"the outcome {name!r} has the label {code!r} in {' and '.join(found)}. If that is a missing "
            f"value, empty those cells, or drop those rows with --where "
            f"{quote(str(Test(name, '!=', code)))}; if it is a state, say so with "
            f"--states {quote(f'{name}={len(labels)}')}"
        )
    if len(labels) < 2:
        raise InputError(
            f"{name!r} takes only {listed(labels) or 'empty cells'} in {' and '.join(found)}; a variable "
            "needs two states, so add a row with a count of 0 for the other, or pin it in the source"
        )
    return labels


def glanced_kind(name: str, readings: Mapping[int, Reading], problem: Problem, as_labels: bool) -> Kind:
    """From the first rows, which may lack labels and gaps that come later."""
    kind = variable_of(name, readings, problem, as_labels).kind
    faults = (reading.fault_of_gaps() for reading in readings.values())
    return kind._replace(fault=next(filter(None, faults), None))
