"""What a search for a formula ends with."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from idme_asp.errors import InputError
from idme_asp.explanation.words import Text, in_markdown, spoken, wrapped
from idme_asp.formula import Formula
from idme_asp.kernel.verify import Derivation
from idme_asp.printing.conditions import Condition
from idme_asp.problem.problem import Problem
from idme_asp.problem.spelling import spelling_notes
from idme_asp.problem.worlds import CROSS_WORLD_NOTE, crosses_worlds

if TYPE_CHECKING:
    from idme_asp.explanation.sampling import Cause
    from idme_asp.kernel.worlds.reduction import Reduced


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
    reason: str = ""  # the proof that there is no formula, or how the search ended
    rules_out_conditions: bool = False  # whether the proof also rules out formulas under rank conditions
    was_cut: bool = False  # whether the bound on work ended the search
    avoided: bool = False  # whether the user barred some variables or sources
    reduced: "Reduced | None" = None  # for a counterfactual query, in place of `derivation`
    lacking: Problem | None = None  # an ordinary problem without a formula that this one comes down to

    @property
    def derivations(self) -> tuple[Derivation, ...]:
        """That of an ordinary query, or one for each part of a counterfactual one."""
        return self.reduced.derivations if self.reduced else tuple(filter(None, [self.derivation]))

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.formula.conditions if self.formula else ()

    @property
    def notes(self) -> list[str]:
        crosses = self.derivations and crosses_worlds(self.problem.graph, self.problem.query)
        return [CROSS_WORLD_NOTE] * bool(crosses) + spelling_notes(self.problem)

    @property
    def assumptions(self) -> list[str]:
        """The conditions in plain words."""
        from idme_asp.explanation.assumptions import assumptions_of

        return assumptions_of(self.problem, self.formula) if self.formula and self.conditions else []

    @property
    def cause(self) -> str:
        """Why there is no formula, in plain words. `reason` has the proof."""
        if self.formula or not self._causes:
            return self.reason
        opening = ["What is to be avoided counts as unmeasured."] * self.avoided
        return " ".join([*opening, *(cause.text for cause in self._causes)])

    @property
    def next_steps(self) -> list[str]:
        """What could give an answer, if there is no formula."""
        if self.formula:
            return []
        if self.status == Status.TIMEOUT:
            return ["Allow more time, with --time-limit or time_limit."]
        steps = ["Avoid less, if the data allow it."] * self.avoided
        steps += ["Let the search try harder, with --effort or effort."] * self.was_cut
        steps += [remedy for cause in self._causes for remedy in cause.remedies if not self.avoided]
        if self.status == Status.NOT_IDENTIFIABLE and not self.rules_out_conditions:
            blamed = [name for cause in self._causes for name in cause.hidden]
            if names := [name for name in blamed if name not in self.problem.states]:
                steps.append(f"With proxies of {spoken(names)}, declared states may still give a formula.")
        if not any("idme bounds" in step for step in steps):
            steps.append("`idme bounds` may still narrow the answer down.")
        needs_two_worlds = (
            self.problem.query.counterfactuals and self.rules_out_conditions and not self.lacking
        )
        if not needs_two_worlds:
            steps.append("`idme suggest` lists the cheapest studies that give a formula.")
        return list(dict.fromkeys(steps))

    @cached_property
    def _causes(self) -> "list[Cause]":
        from idme_asp.explanation.refusals import causes_of_refusal

        problem = self.lacking or self.problem
        has_own_words = self.status == Status.TIMEOUT or problem.query.counterfactuals
        return [] if has_own_words else causes_of_refusal(problem)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON: `status`, `formula` as text or None, `conditions`, and whatever else is set."""
        flags = {
            Status.NOT_IDENTIFIABLE: {"rules_out_conditions": self.rules_out_conditions},
            Status.NOT_FOUND: {"was_cut": self.was_cut},
        }
        texts = {key: getattr(self, key) for key in ("assumptions", "cause", "next_steps", "reason", "notes")}
        return {
            "status": str(self.status),
            "formula": str(self.formula) if self.formula else None,
            "conditions": [str(condition) for condition in self.conditions],
            **{key: value for key, value in texts.items() if value},
            **flags.get(self.status, {}),
        }

    def explain(self) -> str:
        """The numbered steps of the derivation, with rules and independences; or else the `reason`."""
        from idme_asp.explanation.reduction import reduced_explanation
        from idme_asp.explanation.steps import explanation

        if self.reduced:
            return Text(reduced_explanation(self.reduced))
        return Text(explanation(self.derivation) if self.derivation else wrapped(self.reason))

    def certificate(self) -> str:
        """The problem and the derivation as JSON, which `idme_asp.verify` checks without a search."""
        from idme_asp.kernel.certificates.writing import certificate, stored, stored_reduction

        if self.reduced:
            return certificate(self.problem, {"reduction": stored_reduction(self.reduced)})
        if not self.derivation:
            raise InputError(f"certificate: the status is {self.status}, so there is no formula to certify")
        return certificate(self.problem, {"derivation": stored(self.derivation)})

    def __str__(self) -> str:
        lines = self._on_formula(self.formula) if self.formula else self._on_refusal()
        return "\n".join(lines + [wrapped(note, "note: ") for note in self.notes])

    __repr__ = __str__

    def _on_formula(self, formula: Formula) -> list[str]:
        if not self.conditions:
            return [str(self.status), str(formula)]
        return [
            str(self.status),
            "You have to assume that",
            *(wrapped(assumption, "  - ") for assumption in self.assumptions),
            str(formula),
            "provided that",
            *(condition.as_item() for condition in self.conditions),
        ]

    def _on_refusal(self) -> list[str]:
        lines = [wrapped(f"{self.status}: {self.cause}", "", "  ")]
        if self.status == Status.NOT_FOUND and self._causes:
            ending = "stopped at its bound on work" if self.was_cut else "found no way round that"
            lines.append(f"  The search {ending}. This does not prove that there is no formula.")
        elif self._causes and len(self.problem.sources) > 1:
            lines.append("  Combining the sources does not help.")
        return [*lines, "What you can do:", *(wrapped(step, "  - ") for step in self.next_steps)]

    def _repr_markdown_(self) -> str | None:
        """Without a formula, Jupyter shows the text."""
        if not self.formula:
            return None
        parts = [f"**{self.status}**" + ". You have to assume that" * bool(self.conditions)]
        parts += ["\n".join(f"- {in_markdown(assumption)}" for assumption in self.assumptions)]
        parts += [self.formula._repr_latex_(), *(f"Note: {in_markdown(note)}" for note in self.notes)]
        return "\n\n".join(filter(None, parts))

    def _repr_latex_(self) -> str | None:
        return self.formula._repr_latex_() if self.formula else None
