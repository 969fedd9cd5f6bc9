"""The keys of a problem file, and arguments laid over them."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from idme_asp.errors import InputError
from idme_asp.problem.declarations import pairs
from idme_asp.problem.names import excerpt, nearest_hint
from idme_asp.problem.readers.formats import located, read_text

VERSION = 1
ARGUMENTS = ("graph", "data", "query", "states", "missing")
READING_KEYS = ("count", "weights", "clusters", "ignore", "sheet", "decimal")
_KEYS = (*ARGUMENTS, "tables", *READING_KEYS, "id", "note", "expect", "version")
_SUFFIXES = (".toml", ".json")


def is_problem_file(name: object) -> bool:
    return (
        isinstance(name, str | os.PathLike)
        and str(name).lower().endswith(_SUFFIXES)
        and isinstance(located(name), os.PathLike)
    )


def laid_over(path: str | Path | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The file's keys. What is given takes their place, but adds to `states` and `missing`."""
    keys = read_problem_file(path) if path else {}
    if path and "tables" in keys:
        keys["tables"] = _located_tables(Path(path), keys["tables"])
    for key, value in given.items():
        if value is not None:
            adds = key in ("states", "missing")
            keys[key] = {**pairs(key, keys.get(key)), **pairs(key, value)} if adds else value
    return keys


def with_problem_file(given: Mapping[str, Any]) -> Mapping[str, Any]:
    """The arguments of a function, whose `graph` may be a whole problem file."""
    return laid_over(given["graph"], {**given, "graph": None}) if is_problem_file(given["graph"]) else given


def is_one_table(tables: object) -> bool:
    """Whether `tables` holds the data of a study that names no source."""
    return not isinstance(tables, Mapping) or "data" in tables


def split_tables(tables: object) -> tuple[Any, dict[str, Any]]:
    """The entry of the study whose header gives its source, or None; and the entries of named sources."""
    if not isinstance(tables, Mapping):
        return tables, {}
    if not is_one_table(tables):
        return None, dict(tables)
    named = {key: entry for key, entry in tables.items() if "(" in str(key)}
    return {key: value for key, value in tables.items() if key not in named}, named


def _located_tables(path: Path, in_file: object) -> dict[str, Any]:
    """Their paths start from the problem file's folder."""

    def located_entry(entry: object) -> dict[str, Any]:
        keys: dict[str, Any] = dict(entry) if isinstance(entry, Mapping) else {"data": entry}
        if isinstance(keys.get("data"), str):
            keys["data"] = path.parent / os.path.expanduser(keys["data"])
        return keys

    if not isinstance(in_file, Mapping | str):
        raise InputError(f'{path}: tables must be like "study.csv", or like {{ "P(x,y)" = "study.csv" }}')
    main, named = split_tables(in_file)
    tables = {source: located_entry(entry) for source, entry in named.items()}
    return tables if main is None else located_entry(main) | tables


def read_problem_file(path: str | Path) -> dict[str, Any]:
    """The file's keys, with their values unchecked. A graph that is in a file becomes a `Path`."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".gz"):
        raise InputError(f"{path}: a file of many problems is for `idme batch`")
    if suffix not in _SUFFIXES:
        return {"graph": path}
    keys = _decoded(path, suffix)
    if not isinstance(keys, dict):
        raise InputError(f"{path}: expected one object with graph, data and query but found {excerpt(keys)}")
    if keys.get("version", VERSION) != VERSION:
        raise InputError(
            f"{path}: this idme reads version {VERSION}, not {excerpt(keys['version'])}; upgrade it"
        )
    for key in keys:
        if key not in _KEYS:
            raise InputError(f"{path}: unknown key {excerpt(key)}; {nearest_hint(key, _KEYS)}")
    if "graph" in keys:
        keys["graph"] = located(keys["graph"], path.parent)
    return keys


def _decoded(path: Path, suffix: str) -> object:
    import tomllib

    text = read_text(path)
    try:
        return (
            tomllib.loads(text) if suffix == ".toml" else json.loads(text, object_pairs_hook=_without_repeats)
        )
    except RecursionError:
        raise InputError(f"{path}: brackets are nested too deeply for a problem file") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid {suffix[1:].upper()}: {error}") from None


def _without_repeats(items: list[tuple[str, object]]) -> dict[str, object]:
    found = {}
    for key, value in items:
        if key in found:
            raise ValueError(f"the key {excerpt(key)} is given twice")
        found[key] = value
    return found
