"""What a search for a formula ends with."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from idme_asp.formula.formula import Formula
from idme_asp.problem.problem import Problem

if TYPE_CHECKING:
    from idme_asp.rules.step import Step


class Status(StrEnum):
    IDENTIFIED = "identified"
    IDENTIFIED_IF = "identified-if"
    NOT_IDENTIFIABLE = "not-identifiable"
    NOT_FOUND = "not-found"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Result:
    problem: Problem
    status: Status
    formula: Formula | None = None
    derivation: "Step | None" = None
    reason: str = ""  # why there is no formula

    @property
    def conditions(self) -> tuple[object, ...]:
        return self.formula.conditions if self.formula else ()
