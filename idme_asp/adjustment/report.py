"""What `idme adjust` says."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from idme_asp.explanation.words import counted, spoken, wrapped
from idme_asp.problem.distribution import Distribution, Names
from idme_asp.problem.names import quoted

MOST_PRINTED = 10


class Instrument(NamedTuple):
    name: str
    given: Names


class Judgement(NamedTuple):
    """The verdict on the user's own set."""

    covariates: Names
    faults: tuple[str, ...]
    repaired: Names | None  # if it is not valid: a valid set near it
    keeps_odds_ratio: (
        bool  # if it is not valid: whether only selection is at fault, and spares the odds ratio
    )

    @property
    def valid(self) -> bool:
        return not self.faults


@dataclass(frozen=True, repr=False)
class Advice:
    query: Distribution
    unmeasured: Names
    minimal: tuple[Names, ...]  # smallest first; none if no set is valid
    complete: bool  # whether those are all the minimal sets
    most_precise: Names | None
    instruments: tuple[Instrument, ...]
    own: Judgement | None
    reason: str  # why no set is valid, and what to do next

    def to_dict(self) -> dict[str, Any]:
        own = self.own and {
            "set": list(self.own.covariates),
            "valid": self.own.valid,
            "faults": list(self.own.faults),
            "repaired": _as_list(self.own.repaired),
            "keeps_odds_ratio": self.own.keeps_odds_ratio,
        }
        return {
            "query": str(self.query),
            "unmeasured": list(self.unmeasured),
            "minimal": [list(names) for names in self.minimal],
            "complete": self.complete,
            "most_precise": _as_list(self.most_precise),
            "instruments": [{"name": name, "given": list(given)} for name, given in self.instruments],
            "own": own,
            "reason": self.reason,
        }

    def text(self, most: int | None = MOST_PRINTED) -> str:
        """With at most so many of the minimal sets."""
        query = self.query
        title = f"The effect of {spoken(query.interventions)} on {spoken(query.outcomes)}"
        title += f" within strata of {spoken(query.conditions)}" * bool(query.conditions)
        title += f", with {spoken(self.unmeasured)} unmeasured" * bool(self.unmeasured)
        parts = [[wrapped(title)], self._on_own(), self._on_sets(most), self._on_instruments()]
        return "\n\n".join(filter(None, map("\n".join, parts)))

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__

    def _on_own(self) -> Iterator[str]:
        if own := self.own:
            yield wrapped(f"Your set {_braced(own.covariates)} is {'valid' if own.valid else 'not valid'}.")
            yield from (wrapped(fault, "  ") for fault in own.faults)
            if own.repaired is not None:
                added = [name for name in own.repaired if name not in own.covariates]
                dropped = [name for name in own.covariates if name not in own.repaired]
                changes = [
                    f"{verb} {spoken(names)}" for verb, names in (("drop", dropped), ("add", added)) if names
                ]
                yield wrapped(f"To mend it, {', and '.join(changes)}.", "  ")
            if own.keeps_odds_ratio:
                yield wrapped("The odds ratio within strata of your set is still the causal one.", "  ")

    def _on_sets(self, most: int | None) -> Iterator[str]:
        if self.most_precise is None:
            yield "No set of covariates is valid."
            already_said = self.own.faults[-1] if self.own else ""
            yield wrapped(self.reason.removeprefix(already_said).lstrip(), "  ")
            return
        if self.minimal == ((),):
            yield "No adjustment is needed."
            if not self.most_precise:
                return
        else:
            shown, total = self.minimal[:most], counted(len(self.minimal), "minimal set")
            title = total if self.complete else f"More than {total}"
            yield title + f"; here are {len(shown)} small ones" * (shown != self.minimal) + ":"
            yield from (wrapped(_braced(names), "  ", "   ") for names in shown)
        yield "Most precise:"
        yield wrapped(_braced(self.most_precise), "  ", "   ")

    def _on_instruments(self) -> Iterator[str]:
        if self.instruments:
            yield "Instruments:"
        for given in dict.fromkeys(instrument.given for instrument in self.instruments):
            names = spoken(instrument.name for instrument in self.instruments if instrument.given == given)
            yield wrapped(names + f", given {_braced(given)}" * bool(given), "  ", "    ")


def _braced(names: Iterable[str]) -> str:
    return "{" + ", ".join(map(quoted, names)) + "}"


def _as_list(names: Names | None) -> list[str] | None:
    return None if names is None else list(names)
