"""The source that a file's header stands for, when the user gives only a graph and a file."""

import re
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher

from idme_asp.data.labels import listed
from idme_asp.data.sheets.sheet import Sheet, folded
from idme_asp.data.sources.roles import COUNT, PROBABILITY
from idme_asp.errors import InputError
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.marks import Marks
from idme_asp.problem.names import nearest_hint

NEARLY = 0.8  # the share of their letters that two spellings of one name have in common


def source_of(
    sheet: Sheet, names: Collection[str], marks: Marks, missing: Mapping[str, str], set_aside: Collection[int]
) -> tuple[Distribution, list[str]]:
    """All variables with a column, among the selected; and notes. `set_aside` are columns for no variable."""
    columns: dict[str, int] = {}
    for name in names:
        spellings = (f"{name}*", name) if name in missing.values() else (name,)
        found = [at for each in spellings if (at := sheet.find(each, names)) is not None]
        if found and found[0] not in set_aside:
            columns[name] = found[0]
    if not columns:
        raise InputError(
            f"{sheet.name} has no column for any variable of the graph: its header is "
            f"{listed(sheet.header)}, and the graph has {listed(list(names))}"
        )
    taken = {*columns.values(), *set_aside}
    spare = [title for at, title in enumerate(sheet.header) if title and at not in taken]
    shown = [indicator for indicator, name in missing.items() if name in columns]
    hidden = [name for name in names if name not in (*columns, *marks.selected, *shown, *marks.latent)]
    spare = [title for title in spare if folded(title) not in (COUNT, PROBABILITY)]
    for name in hidden:
        _check_spelling(sheet, name, spare)
    notes = [
        f"{name} is marked as latent, so its column in {sheet.name} is not used"
        for name in marks.latent
        if name in columns
    ]
    if hidden:
        some = len(hidden) > 1
        unused = f" (columns that are not in the graph: {listed(spare)})" if spare else ""
        notes.append(
            f"{sheet.name} has no column for {', '.join(hidden)}, "
            f"so {'they are' if some else 'it is'} taken to be unmeasured{unused}"
        )
    outcomes = tuple(
        name + "*" * (name in missing.values())
        for name in names
        if name in (*columns, *shown) and name not in (*marks.latent, *marks.selected)
    )
    if not outcomes:
        raise InputError(f"{sheet.name} has columns only for variables that are marked latent or selected")
    return Distribution(outcomes, marks.selected, pins=tuple((name, "1") for name in marks.selected)), notes


def check_measured(
    sheet: Sheet, sources: Collection[Distribution], asked: Collection[str], latent: Collection[str]
) -> None:
    """One file can say nothing about a variable of the query that no source has."""
    measured = {name.removesuffix("*") for source in sources for name in source.variables}
    for name in asked:
        if name not in measured and name not in latent:
            hint = nearest_hint(
                name, [title for title in sheet.header if title and title not in measured] or sheet.header
            )
            raise InputError(f"{sheet.name} has no column {name!r} for the query; {hint}")


def _check_spelling(sheet: Sheet, name: str, spare: Collection[str]) -> None:
    """Digits tell variables apart on purpose, and so does the first letter, as in weight and height."""
    plain = folded(name).replace(" ", "")
    for title in spare:
        other = folded(title).replace(" ", "")
        is_alike = plain[:1] == other[:1] and re.findall(r"\d+", plain) == re.findall(r"\d+", other)
        if is_alike and SequenceMatcher(None, plain, other).ratio() >= NEARLY:
            raise InputError(
                f"{sheet.name} has no column {name!r}, but has {title!r}. If they are the same, spell them "
                f"alike; if {name} was not measured, mark it as latent in the graph, or add --ignore {title}"
            )
