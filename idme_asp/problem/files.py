"""Problem files: TOML or JSON with the keys `graph`, `data` and `query`, or a graph file with marks."""

import json
from collections.abc import Mapping
from pathlib import Path

from idme_asp.errors import InputError
from idme_asp.problem.keys import ARGUMENTS, VERSION, read_problem_file
from idme_asp.problem.names import excerpt
from idme_asp.problem.problem import Problem, checked_problem


def read_problem(path: str | Path) -> Problem:
    return problem_from_dict(read_problem_file(path))


def problem_from_dict(mapping: object) -> Problem:
    """The problem of a file's keys. Unknown keys are passed over, as a batch needs."""
    if not isinstance(mapping, Mapping):
        raise InputError(f"expected an object with graph, data and query but found {excerpt(mapping)}")
    return checked_problem(**{key: mapping.get(key) for key in ARGUMENTS}, labelled="tables" in mapping)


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
