"""What `idme check` says."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from idme_asp.checks.claims.claim import Independence
from idme_asp.checks.findings import Finding, strength
from idme_asp.checks.mending import Mend
from idme_asp.explanation.words import counted, spoken
from idme_asp.inference.document import Block, Paragraph, Section, as_html, as_text
from idme_asp.problem.names import quoted

MOST_SHOWN = 12
AFTERWARDS = (
    "Add those that make sense to you, and check again. Not every one bears on your effect: `idme estimate` "
    "tests just the claims that its formula needs."
)


@dataclass(frozen=True, repr=False)
class Report:
    tests: tuple[Finding, ...]
    mends: tuple[Mend, ...]
    level: float
    sources: tuple[str, ...]
    samples: Mapping[str, str] | None  # None without data
    notes: tuple[str, ...]

    @property
    def refuted(self) -> bool:
        return any(test.fails for test in self.tests)

    @property
    def p_value(self) -> float | None:
        """For the graph as a whole; None if nothing was tested."""
        return min((test.p_value for test in self.tests if test.p_value is not None), default=None)

    def to_dict(self) -> dict[str, Any]:
        return {
            "refuted": self.refuted,
            "p_value": self.p_value,
            "level": self.level,
            "missing_arrows": [
                {"cause": cause, "effect": effect, "either_way": either_way, "explains": len(explains)}
                for (cause, effect), explains, either_way in self.mends
            ],
            "tests": [test.to_dict() for test in self.tests],
            "samples": dict(self.samples or {}),
            "notes": list(self.notes),
        }

    def text(self, every_test: bool = False) -> str:
        return as_text(self._blocks(every_test))

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return as_html(self._blocks(False))

    def _blocks(self, every_test: bool) -> Iterator[Block]:
        if not self.tests:
            yield Paragraph(
                "The graph implies nothing that these data could contradict, so it cannot be tested."
            )
        elif self.samples is None:
            yield Section("The graph implies that", self._listed(self.tests))
        else:
            yield from self._verdict(None if every_test else MOST_SHOWN)
        if self.tests:
            yield Section("Data:", [f"{source}: {text}" for source, text in (self.samples or {}).items()])
        yield Section("Notes:", self.notes)

    def _verdict(self, most: int | None) -> Iterator[Block]:
        tested = sorted((test for test in self.tests if test.size is not None), key=strength)
        failed, claims = [test for test in tested if test.fails], counted(len(tested), "claim")
        allowing = f"A true graph is refuted in at most {self.level * 100:g}% of studies"
        if failed:
            yield Paragraph(
                f"The data refute the graph: {len(failed):,} of {claims} failed. {allowing}, since the "
                "p-values allow for the number of tests."
            )
            yield Section("Missing arrows that would explain it:", _cut([*map(_on_mend, self.mends)], most))
            yield Paragraph(AFTERWARDS if self.mends else "")
            yield Section("Failed claims:", _cut([self._line(test) for test in failed], most))
        elif tested:
            yield Paragraph(
                f"The data do not refute the graph: {claims} tested, and none failed. That does not prove "
                "it, since the direction of an arrow or a hidden cause behind it may leave no trace."
            )
        else:
            yield Paragraph("The data could not test any claim of the graph.")
        passed = [self._line(test) for test in tested if not test.fails]
        if most is None:
            yield Section("Claims that stand:", passed)
        elif not failed:
            yield Section("Nearest to failing:", passed[:1])
        untested = [f"{test.claim}: {test.untested}" for test in self.tests if test.untested]
        yield Section("Not tested:", _cut(untested, most and 3))

    def _line(self, test: Finding) -> str:
        return f"{test.claim}{self._place(test)} ({test.figures})"

    def _place(self, test: Finding) -> str:
        is_ambiguous = len(self.sources) > 1 and isinstance(test.claim, Independence)
        return f", in {self.sources[getattr(test.claim, 'source', 0)]}" if is_ambiguous else ""

    def _listed(self, tests: Sequence[Finding]) -> list[str]:
        """Independences of one variable, given the same others, share a line."""
        others: dict[tuple[str, str], list[str]] = {}
        for test in tests:
            if isinstance(claim := test.claim, Independence):
                key = f"{quoted(claim.target)} is independent of ", claim.setting + self._place(test)
                others.setdefault(key, []).append(claim.other)
            else:
                others[str(claim), ""] = []
        return [start + spoken(names) + end for (start, end), names in others.items()]


def _on_mend(mend: Mend) -> str:
    cause, effect = map(quoted, mend.arrow)
    arrow = f"{cause} -> {effect}" + f" or {effect} -> {cause}" * mend.either_way
    count = counted(len(mend.explains), "failure")
    return f"{arrow}, or a common cause of the two (explains {count}; {mend.explains[0].figures})"


def _cut(items: Sequence[str], most: int | None) -> list[str]:
    if most is None or len(items) <= most + 1:
        return list(items)
    return [*items[:most], f"and {len(items) - most:,} more, which --all lists"]
