"""The results file, which is also the only record of a batch's progress.

Each result is one appended line that names its problem and options. A kill can therefore tear only the last
line, which the next run drops.
"""

import json
import os
import shutil
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from idme_asp.batch.lines import Line
from idme_asp.errors import InputError
from idme_asp.kernel.rulebook import checked_rules

VERSION = 1
ABSENT = -1
START = b'{"id": '


# "All rules", as release 0.1.0 recorded them.
FIRST_RULES = [
    "bridge",
    "eigen",
    "instrument",
    "intermediary",
    "invert",
    "linear",
    "normalise",
    "proxy",
    "rake",
]


def _as_of_today(options: Any) -> Any:
    is_first_default = isinstance(options, dict) and options.get("rules") == FIRST_RULES
    return options | {"rules": sorted(checked_rules(None))} if is_first_default else options


@contextmanager
def opened_alone(path: Path) -> Iterator[BinaryIO]:
    """The file, for reading and appending. The system frees the lock when a run is killed."""
    target = path.resolve()
    with path.open("a+b") as file:
        lock = FileLock(target.with_name(f".{target.name}.lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"{path}: another batch is writing to this file") from None
        try:
            yield file
        finally:
            with suppress(OSError):
                os.unlink(lock.lock_file)
            lock.release()


class Results:
    """`file` is `path`, from `opened_alone`. It is left as it is unless all its results belong to `lines`."""

    def __init__(self, path: Path, file: BinaryIO, lines: Iterable[Line], options: Mapping[str, Any]) -> None:
        self.path, self.file, self.options = path, file, options
        self.statuses: Counter[str] = Counter()
        self.total = 0
        digests = array("Q")
        for line in lines:
            digests.extend([0] * (line.number - len(digests)))
            digests.append(int(line.digest, 16))
            self.total += 1
        self._offsets = array("q", [ABSENT]) * len(digests)
        self._end = 0
        self._read_earlier(digests)
        file.truncate(self._end)

    def has(self, line: Line) -> bool:
        if line.number >= len(self._offsets):
            raise InputError("the file of problems grew while the batch ran; run it again to resume")
        return self._offsets[line.number] != ABSENT

    def add(self, line: Line, answer: Mapping[str, Any]) -> None:
        origin = {"line": line.number, "problem": line.digest, "options": self.options, "version": VERSION}
        text = json.dumps({**answer, **origin}).encode() + b"\n"
        self.file.write(text)
        self.file.flush()
        self._note(line.number, answer["status"], len(text))

    def put_in_order(self) -> None:
        """Replace the file, in one step, by a copy in the order of the problems."""
        target = self.path.resolve()
        draft = target.with_name(f".{target.name}.sorting")
        with draft.open("wb") as ordered:
            for offset in self._offsets:
                if offset != ABSENT:
                    self.file.seek(offset)
                    ordered.write(self.file.readline())
            ordered.flush()
            os.fsync(ordered.fileno())
        shutil.copymode(target, draft)
        self.file.close()  # Windows cannot replace an open file
        draft.replace(target)

    def _read_earlier(self, digests: "array[int]") -> None:
        self.file.seek(0)
        for position, text in enumerate(self.file, 1):
            if not text.endswith(b"\n") and self._is_torn(text):
                return
            try:
                result = json.loads(text)
                number, status, digest = result["line"], result["status"], int(result["problem"], 16)
                belongs = 0 < number < len(digests) and digests[number] == digest
                version, options = result["version"], result["options"]
            except (ValueError, LookupError, TypeError, RecursionError):
                raise self._refusal(position, "is not a result of `idme batch`") from None
            if version != VERSION:
                raise self._refusal(position, f"has version {version}, and this idme writes {VERSION}")
            if self.options not in (options, _as_of_today(options)):
                raise self._refusal(position, f"was made with other options, {json.dumps(options)}")
            if not belongs:
                raise self._refusal(position, f"answers another problem than the one now in line {number}")
            if self._offsets[number] != ABSENT:
                raise self._refusal(position, f"repeats the result for line {number}")
            if text.endswith(b"\n"):
                self._note(number, status, len(text))

    def _is_torn(self, text: bytes) -> bool:
        """Whether this is the start of a result, and not some whole line of another file."""
        try:
            json.loads(text)
        except (ValueError, RecursionError):
            return text.startswith(START) or START.startswith(text)
        return False

    def _note(self, number: int, status: str, length: int) -> None:
        self._offsets[number] = self._end
        self._end += length
        self.statuses[status] += 1

    def _refusal(self, position: int, fault: str) -> InputError:
        return InputError(
            f"{self.path}: line {position} {fault}; choose another output file, or delete this one"
        )
