"""The lines of a batch: reading them, and the answer to one."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from idme_asp.batch.limits import Failure, Limits
from idme_asp.errors import InputError


class Line(NamedTuple):
    number: int  # from 1, blank lines included
    text: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode(errors="surrogateescape")).hexdigest()[:16]

    def keys(self) -> Any:
        try:
            return json.loads(self.text.encode())
        except UnicodeError:
            raise InputError("this is not UTF-8 text; save the file with the encoding UTF-8") from None
        except (ValueError, RecursionError) as error:
            cause = (
                f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            )
            raise InputError(f"not valid JSON: {cause}; each line must hold one whole problem") from None

    def id_in(self, keys: Any) -> Any:
        named = keys.get("id") if isinstance(keys, dict) else None
        return self.number if named is None else named


def read_lines(path: Path) -> Iterator[Line]:
    """The lines that are not blank. A byte that is not UTF-8 spoils only its own line."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, text in enumerate(file, 1):
                if stripped := text.strip():
                    yield Line(number, stripped)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def answer(line: Line, rules: Sequence[str], limits: Limits, effort: float) -> dict[str, Any] | Failure:
    # Only workers need the search, so the process that hands out lines starts without it.
    from idme_asp.identification import solve
    from idme_asp.problem.files import problem_from_dict
    from idme_asp.problem.readers.formats import located

    keys = line.keys()
    if isinstance(keys, dict) and isinstance(located(keys.get("graph")), Path):
        raise InputError(
            f"graph: a line must hold the text of its graph, not the file name {keys['graph']!r}"
        )
    result = solve(problem_from_dict(keys), rules, limits.seconds, effort=effort)
    return limits.timeout() if result.status == "timeout" else {"id": line.id_in(keys)} | result.to_dict()


def failed_answer(line: Line, failure: Failure) -> dict[str, Any]:
    try:
        keys = line.keys()
    except InputError:
        keys = None
    status, message = failure
    return {"id": line.id_in(keys), "status": status, "formula": None, "conditions": [], "message": message}
