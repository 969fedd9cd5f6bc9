"""From a problem and the user's entries to sources whose columns, filters and roles are settled."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from idme_asp.data.labels import loose
from idme_asp.data.sheets.sheet import Sheet
from idme_asp.data.sources.entries import ROLE_KEYS, Entry, Shelf, is_rates
from idme_asp.data.sources.error_rates import Accuracy, error_rates
from idme_asp.data.sources.filters import Test, parse_filter
from idme_asp.data.sources.roles import Roles, check_for_cases, cluster_notes, settled
from idme_asp.data.sources.source import Source
from idme_asp.data.sources.subtotals import check_for_subtotals
from idme_asp.errors import InputError
from idme_asp.numeric.given import check_axes
from idme_asp.numeric.table import Table
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem


def open_sources(
    problem: Problem, entries: Sequence[Entry], shelf: Shelf
) -> tuple[list[Source | Accuracy], list[str]]:
    """One for each entry, and notes on how they are read."""
    found: dict[int, Source | Accuracy] = {}
    by_sheet: dict[Sheet, dict[int, Entry]] = {}
    for number, (distribution, entry) in enumerate(zip(problem.sources, entries, strict=True)):
        if is_rates(entry):
            found[number] = error_rates(distribution, entry, problem.graph)
        else:
            sheet = shelf.sheet(entry, f"the table of {distribution}")
            by_sheet.setdefault(sheet, {})[number] = shelf.with_shared(entry, sheet)
    shelf.check_shared()
    notes = []
    for sheet, own in by_sheet.items():
        sources, said = _sources_in(sheet, own, problem)
        found |= sources
        notes += said
    return [found[number] for number in range(len(entries))], notes


def _sources_in(
    sheet: Sheet, entries: Mapping[int, Entry], problem: Problem
) -> tuple[dict[int, Source], list[str]]:
    file = min(entries)
    notes: list[str] = []
    drafts = {n: _draft(problem.sources[n], sheet, file, entry, problem) for n, entry in entries.items()}
    if isinstance(table := entries[file]["data"], Table):
        shared = _roles_of_table(table, [source.distribution for source in drafts.values()])
    else:
        shared, notes = _roles_of_sheet(sheet, list(drafts.values()), list(entries.values()), problem)
    sources = {}
    for number, draft in drafts.items():
        source = sources[number] = _completed(draft, shared._replace(weights=draft.roles.weights), problem)
        notes += _unseen_pins(source, problem)
        if shared.counts is not None and sheet.is_short and not isinstance(table, Table):
            _check_counts(source, problem)
    for first, second in combinations(sources.values(), 2):
        _check_pins(first, second)
    return sources, notes


def _draft(distribution: Distribution, sheet: Sheet, file: int, entry: Entry, problem: Problem) -> Source:
    """It has only the roles that its own entry names, and no columns for its pinned outcomes."""
    names = problem.graph.index
    # An indicator needs no column, since the empty cells of its variable show it.
    implied = {
        indicator
        for indicator, name in problem.missing.items()
        if f"{name}*" in distribution.outcomes
        and indicator in distribution.axes
        and sheet.find(indicator, names) is None
    }
    distribution = distribution._replace(outcomes=tuple(n for n in distribution.outcomes if n not in implied))
    if isinstance(entry["data"], Table):
        check_axes(distribution, entry["data"])
    columns = {name: sheet.column(name, str(distribution), names) for name in distribution.axes}
    count, weights, clusters = (sheet.column(entry[k], f"--{k}") if k in entry else None for k in ROLE_KEYS)
    tests = [] if entry["where"] is None else parse_filter(entry["where"])
    return Source(distribution, sheet, file, columns, tests, Roles(count, None, weights, clusters))


def _roles_of_table(table: Table, distributions: Sequence[Distribution]) -> Roles:
    values = Table(table.variables, np.nan_to_num(table.values))
    are_counts = (values.values % 1 == 0).all() and (
        values.summed(distributions[0].outcomes).values > 1
    ).any()
    return Roles(counts=len(table.variables)) if are_counts else Roles(probability=len(table.variables))


def _roles_of_sheet(
    sheet: Sheet, drafts: Sequence[Source], entries: Sequence[Entry], problem: Problem
) -> tuple[Roles, list[str]]:
    """Counts and clusters describe the file, and so hold for all of its sources."""

    def the_one(key: str, columns: Collection[int | None]) -> int | None:
        if len(named := {at for at in columns if at is not None}) > 1:
            raise InputError(f"{sheet.name}: its sources name different columns for {key}; name one")
        return min(named, default=None)

    counts = the_one("count", [draft.roles.counts for draft in drafts])
    clusters = the_one("clusters", [draft.roles.clusters for draft in drafts])
    weights = {draft.roles.weights for draft in drafts} - {None}
    names = problem.graph.index
    used = {at: axis.removesuffix("*") for draft in drafts for axis, at in draft.columns.items()}
    ignored = {sheet.column(name, "--ignore") for entry in entries for name in entry["ignore"]}
    for key, columns in (("count", {counts}), ("weights", weights), ("ignore", ignored)):
        for at in used.keys() & columns:
            raise InputError(f"{sheet.name}: {sheet.header[at]!r} is a variable, so --{key} cannot name it")
    known = {at for at, title in enumerate(sheet.header) if title in names} - used.keys()
    known |= {sheet.column(test.column, "a filter") for draft in drafts for test in draft.tests}
    pinned = {sheet.find(name, names) for draft in drafts for name, _ in draft.distribution.pins}
    known |= {at for at in pinned if at is not None}
    variables = sorted(used, key=lambda at: (used[at] not in problem.missing, names[used[at]]))
    given = Roles(counts, None, next(iter(weights), None), clusters)
    outcomes = set(map(problem.query.variable_of, problem.query.outcomes))
    for at, name in used.items():
        if name in outcomes and name not in (*problem.states, *problem.continuous):
            check_for_cases(sheet, given, at, {*used, *known}, ignored)
    roles, notes = settled(sheet, given, variables, known, ignored | {at for at in weights if at is not None})
    if clusters is None and roles.probability is None:
        treatments = [at for at, name in used.items() if name in problem.query.interventions]
        notes += cluster_notes(sheet, treatments, {*used, *known, *ignored, *roles})
    if roles.probability is not None and (weights or clusters is not None):
        raise InputError(f"{sheet.name} holds probabilities, which take neither weights nor clusters")
    if roles.counts is not None and len({draft.roles.weights for draft in drafts}) > 1:
        raise InputError(f"{sheet.name} holds counts, so all of its sources need the same weights")
    return roles, notes


def _completed(draft: Source, roles: Roles, problem: Problem) -> Source:
    distribution, sheet, names = draft.distribution, draft.sheet, problem.graph.index
    columns, tests = dict(draft.columns), list(draft.tests)
    # The share of a pinned outcome can be counted only if the other states are there too.
    for name in distribution.outcomes if roles.probability is None else ():
        columns[name] = sheet.column(name, str(distribution), names)
    if len(set(columns.values())) < len(columns):
        raise InputError(f"{sheet.name} needs a column of its own for each of {', '.join(columns)}")
    for name, state in distribution.pins:
        if name in columns:
            continue
        if (at := sheet.find(name, names)) is not None:
            tests.append(Test(sheet.header[at], "=", state))
        elif (at := _shown_by(name, sheet, problem)) is not None:
            tests.append(Test(sheet.header[at], "!=" if state == "1" else "=", "NA"))
    return replace(draft, columns=columns, tests=tests, roles=roles)


def _shown_by(indicator: str, sheet: Sheet, problem: Problem) -> int | None:
    """The column whose empty cells show an indicator."""
    name = problem.missing.get(indicator)
    return None if name is None else sheet.find(name, problem.graph.index)


def _unseen_pins(source: Source, problem: Problem) -> list[str]:
    sheet = source.sheet
    pins = [
        f"{name}={state}"
        for name, state in source.distribution.pins
        if sheet.find(name, problem.graph.index) is None and _shown_by(name, sheet, problem) is None
    ]
    if not pins or source.is_exact:
        return []
    return [f"{source}: all rows are taken to have {' and '.join(pins)}, since no column says otherwise"]


def _check_counts(source: Source, problem: Problem) -> None:
    assert source.counts is not None
    counts = source.counts if source.rows is None else source.counts * source.rows
    declared = [at for name, at in source.columns.items() if name.removesuffix("*") in problem.states]
    exempt = [*declared, *(at for at in source.roles if at is not None)]
    check_for_subtotals(source.sheet, counts, source.columns.values(), exempt)


def _check_pins(first: Source, second: Source) -> None:
    """A pin without a column takes all rows, but no row is in two states."""
    sheet, pins = first.sheet, dict(second.distribution.pins)
    for name, state in first.distribution.pins:
        opposed = loose(pins.get(name, state)) != loose(state) and sheet.find(name) is None
        if opposed and first.total(second.rows):
            raise InputError(
                f"{sheet.name}: {first.distribution} and {second.distribution} read some of the same rows, "
                f"but no row has both {name}={state} and {name}={pins[name]}; give the file a column "
                f"{name!r}, or give each source a filter that picks its own rows"
            )
