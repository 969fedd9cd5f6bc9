"""Problem files: TOML or JSON with the keys `graph`, `data` and `query`, or a graph file with marks."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from idme_asp.errors import InputError
from idme_asp.problem.names import excerpt, nearest_hint
from idme_asp.problem.problem import Problem, make_problem
from idme_asp.problem.readers.formats import located, read_text

VERSION = 1
_ARGUMENTS = ("graph", "data", "query", "states", "missing")
_KEYS = (*_ARGUMENTS, "tables", "id", "note", "expect", "version")


def read_problem(path: str | Path) -> Problem:
    return problem_from_dict(read_problem_file(path))


def problem_from_dict(mapping: object) -> Problem:
    """The problem of a file's keys. Unknown keys are passed over, as a batch needs."""
    if not isinstance(mapping, Mapping):
        raise InputError(f"expected an object with graph, data and query but found {excerpt(mapping)}")
    return make_problem(**{key: mapping.get(key) for key in _ARGUMENTS}, labelled="tables" in mapping)


def read_problem_file(path: str | Path) -> dict[str, Any]:
    """The file's keys, with their values unchecked. A graph that is in a file becomes a `Path`."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".gz"):
        raise InputError(f"{path}: a file of many problems is for `idme batch`")
    if suffix not in (".toml", ".json"):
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


def to_toml(problem: Problem, comment: str = "") -> str:
    """The text of a problem file that reads back as this problem."""

    def written(value: object) -> str:
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{written(key)} = {written(item)}" for key, item in value.items()) + " }"
        # JSON's strings, numbers and lists are also TOML's.
        return json.dumps(value, ensure_ascii=False)

    lines = [f"# {line}".rstrip() for line in comment.splitlines()]
    lines += [f"{key} = {written(value)}" for key, value in {"version": VERSION, **problem.as_dict()}.items()]
    return "\n".join(lines) + "\n"
