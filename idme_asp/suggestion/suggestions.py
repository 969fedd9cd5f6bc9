"""What `suggest` returns."""

import math
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from idme_asp.result import Result
from idme_asp.suggestion.additions import Addition


@dataclass(frozen=True, repr=False)
class Suggestion:
    additions: tuple[Addition, ...]
    result: Result  # what `identify` gives with them

    @property
    def cost(self) -> float:
        return cost_of(self.additions)

    @property
    def data(self) -> list[str]:
        """The sources once the additions are made."""
        return [source.text or str(source) for source in self.result.problem.sources]

    def to_dict(self) -> dict[str, Any]:
        additions = [
            {
                "kind": each.kind,
                "variables": list(each.variables),
                "study": str(each.study),
                "cost": each.cost,
            }
            for each in self.additions
        ]
        return {"cost": self.cost, "additions": additions, "data": self.data} | self.result.to_dict()

    def __str__(self) -> str:
        lines = [f"cost {self.cost:g}: {'; and '.join(map(str, self.additions))} ({self.result.status})"]
        lines += [f"provided that {condition}" for condition in self.result.conditions]
        return "\n   ".join(textwrap.fill(line, 96, subsequent_indent="     ") for line in lines)

    __repr__ = __str__


def cost_of(additions: tuple[Addition, ...]) -> float:
    return math.fsum(addition.cost for addition in additions)


def parts_of(additions: tuple[Addition, ...]) -> set[tuple[object, ...]]:
    return set().union(*(addition.parts for addition in additions))


class Suggestions(list[Suggestion]):
    """Those without conditions first, then the cheapest.

    `result` is that of the problem as it is. `complete` is false if time ran out.
    """

    def __init__(self, found: Iterable[Suggestion], result: Result, complete: bool, note: str) -> None:
        super().__init__(found)
        self.result = result
        self.complete = complete
        self.note = note

    def __str__(self) -> str:
        return "\n".join([*(f"{number}. {one}" for number, one in enumerate(self, 1)), self.note])

    __repr__ = __str__

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON: the keys of `result`, with `suggestions`, `complete` and `note`."""
        found = [suggestion.to_dict() for suggestion in self]
        return self.result.to_dict() | {"suggestions": found, "complete": self.complete, "note": self.note}
