"""What a user gives for each source: a file or an object, and keys that say how to read it."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from idme_asp.data.numerals import DECIMAL_MARKS
from idme_asp.data.sheets.formats import open_sheet
from idme_asp.data.sheets.memory import table_sheet
from idme_asp.data.sheets.sheet import Sheet
from idme_asp.data.sources.error_rates import RATES
from idme_asp.errors import InputError
from idme_asp.numeric.table import Table
from idme_asp.problem.keys import READING_KEYS
from idme_asp.problem.names import excerpt

Entry = Mapping[str, Any]
ROLE_KEYS = ("count", "weights", "clusters")


def is_rates(entry: Entry) -> bool:
    return entry.keys() - {"positive"} == set(RATES)


def checked_entry(place: str, given: object) -> Entry:
    entry = dict(given) if isinstance(given, Mapping) else {"data": given}
    if is_rates(entry):
        return entry
    if entry.keys() - {"where", *READING_KEYS} != {"data"}:
        raise InputError(
            f"{place} has the keys {excerpt(list(entry))}; it needs data, and may have where, "
            f"{', '.join(READING_KEYS)}; or else sensitivity, specificity and perhaps positive"
        )
    if isinstance(entry["data"], str | os.PathLike):
        if "\0" in str(entry["data"]):
            raise InputError(f"{place}: {excerpt(entry['data'])} is no name of a file")
        entry["data"] = Path(os.path.expanduser(entry["data"]))
    return {"data": entry["data"]} | {"where": entry.get("where")} | reading_keys(place, entry)


def reading_keys(place: str, keys: Entry) -> dict[str, Any]:
    """Those that are given, with `ignore` as a list."""
    found = {key: keys[key] for key in READING_KEYS if keys.get(key) is not None}
    for key, value in found.items():
        if key == "ignore" and isinstance(value, list | tuple | set):
            found[key] = names = list(value)
        else:
            found[key], names = [value] if key == "ignore" else value, [value]
        if key == "decimal" and value not in DECIMAL_MARKS:
            raise InputError(f"{place}: decimal must be '.' or ',', not {excerpt(value)}")
        if not all(isinstance(name, str) and name.strip() for name in names):
            what = "sheet" if key == "sheet" else "column"
            raise InputError(f"{place}: {key} needs the name of a {what}, not {excerpt(value)}")
    return found


class Shelf:
    """The open sheets. Entries that name one file, or one DataFrame, get the same sheet."""

    def __init__(self, expected: Collection[str], shared: Entry) -> None:
        """`shared` holds the keys that are given for all tables at once."""
        self.expected, self.shared = expected, shared
        self.sheets: dict[object, Sheet] = {}

    def sheet(self, entry: Entry, name: str) -> Sheet:
        """`name` is for data that are no file."""
        data = entry["data"]
        title, decimal = (entry.get(key, self.shared.get(key)) for key in ("sheet", "decimal"))
        identity = (os.path.realpath(data) if isinstance(data, Path) else id(data), title)
        if identity not in self.sheets:
            is_table = isinstance(data, Table)
            self.sheets[identity] = (
                table_sheet(name, data) if is_table else open_sheet(data, name, self.expected, title, decimal)
            )
        return self.sheets[identity]

    def with_shared(self, entry: Entry, sheet: Sheet) -> Entry:
        """A shared key holds for each table that has its column."""
        roles = {key: self.shared[key] for key in ROLE_KEYS if key in self.shared}
        roles = {key: name for key, name in roles.items() if sheet.find(name) is not None}
        ignored = [name for name in self.shared.get("ignore", ()) if sheet.find(name) is not None]
        return {**roles, **entry, "ignore": [*ignored, *entry.get("ignore", ())]}

    def check_shared(self) -> None:
        named = [(key, self.shared[key]) for key in ROLE_KEYS if key in self.shared]
        for key, name in [*named, *(("ignore", name) for name in self.shared.get("ignore", ()))]:
            if not self.sheets:
                raise InputError(f"{key}: there is no table with a column {name!r}")
            if all(sheet.find(name) is None for sheet in self.sheets.values()):
                next(iter(self.sheets.values())).column(name, f"--{key}")
