"""What a search for a formula ends with."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from idme_asp.errors import InputError
from idme_asp.formula import Formula
from idme_asp.kernel.verify import Derivation
from idme_asp.printing.conditions import Condition
from idme_asp.printing.notation import TEXT
from idme_asp.problem.problem import Problem
from idme_asp.problem.spelling import spelling_notes


class Status(StrEnum):
    IDENTIFIED = "identified"
    IDENTIFIED_IF = "identified-if"
    NOT_IDENTIFIABLE = "not-identifiable"
    NOT_FOUND = "not-found"
    TIMEOUT = "timeout"


@dataclass(frozen=True, repr=False)
class Result:
    problem: Problem
    status: Status
    formula: Formula | None = None
    derivation: Derivation | None = None
    reason: str = ""  # why there is no formula
    rules_out_conditions: bool = False  # whether the proof also rules out formulas under rank conditions
    was_cut: bool = False  # whether the bound on work ended the search

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.formula.conditions if self.formula else ()

    @property
    def notes(self) -> list[str]:
        return spelling_notes(self.problem)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON: `status`, `formula` as text or None, `conditions`, and any `reason` and `notes`."""
        flags = {
            Status.NOT_IDENTIFIABLE: {"rules_out_conditions": self.rules_out_conditions},
            Status.NOT_FOUND: {"was_cut": self.was_cut},
        }
        return (
            {
                "status": str(self.status),
                "formula": str(self.formula) if self.formula else None,
                "conditions": [str(condition) for condition in self.conditions],
            }
            | {key: value for key, value in (("reason", self.reason), ("notes", self.notes)) if value}
            | flags.get(self.status, {})
        )

    def explain(self) -> str:
        """Numbered steps, each with its rule, its place in the paper and the independences that it uses."""
        from idme_asp.explanation.steps import explanation

        return explanation(self.derivation) if self.derivation else str(self)

    def certificate(self) -> str:
        """The problem and the derivation as JSON, which `idme_asp.verify` checks without a search."""
        from idme_asp.kernel.certificate import certificate, stored

        if not self.derivation:
            raise InputError(f"certificate: the status is {self.status}, so there is no formula to certify")
        return certificate(self.problem, {"derivation": stored(self.derivation)})

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.reason}" if self.reason else str(self.status)]
        if self.formula:
            conditions = ["  - " + ";\n    ".join(condition.clauses(TEXT)) for condition in self.conditions]
            lines += [str(self.formula), *["provided that"] * bool(conditions), *conditions]
        return "\n".join(lines + [f"note: {note}" for note in self.notes])

    __repr__ = __str__

    def _repr_latex_(self) -> str | None:
        return self.formula._repr_latex_() if self.formula else None
