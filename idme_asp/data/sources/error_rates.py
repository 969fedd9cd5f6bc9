"""A sensitivity and a specificity: exact, as counts or as beta distributions, and perhaps by stratum."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from idme_asp.data.labels import baseline_of, listed, position
from idme_asp.data.numerals import number
from idme_asp.data.sheets.memory import table_sheet
from idme_asp.data.sources.roles import PROBABILITY, Roles
from idme_asp.data.sources.source import Source
from idme_asp.errors import InputError
from idme_asp.numeric.table import Table
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import excerpt

RATES = ("sensitivity", "specificity")
CERTAIN = 1e9  # the observations behind an exact rate that stands beside uncertain ones
_counted = re.compile(r"(\d{1,9})\s*(?:/|of)\s*(\d{1,9})").fullmatch
_beta = re.compile(r"beta\s*\(\s*([\d.]{1,12})\s*,\s*([\d.]{1,12})\s*\)", re.IGNORECASE).fullmatch


class Rate(NamedTuple):
    share: float
    size: float | None  # the observations that it is worth, or None if it is exact
    text: str


@dataclass(frozen=True)
class Accuracy:
    """P(measured | true) for a variable with two states. Without strata, each rate has the key None."""

    distribution: Distribution
    measured: str
    true: str
    stratum: str | None
    rates: Mapping[str, Mapping[str | None, Rate]]
    positive: str | None

    @property
    def is_exact(self) -> bool:
        return all(rate.size is None for each in self.rates.values() for rate in each.values())

    def positive_state(self, labels: Sequence[str]) -> int:
        if len(labels) != 2:
            raise InputError(
                f"{self.distribution}: a sensitivity is for two states, but they are {listed(labels)}"
            )
        state = baseline_of(labels) if self.positive is None else position(self.positive, labels)
        if state is None:
            raise InputError(
                f"{self.distribution}: say which of {listed(labels)} the sensitivity is for, "
                f"as in positive={labels[1]}"
            )
        return 1 - state if self.positive is None else state

    def source(self, labels: Mapping[str, Sequence[str]], file: int) -> Source:
        """The same as a table of probabilities, or of counts if a rate is uncertain."""
        strata: Sequence[str | None] = labels[self.stratum] if self.stratum else [None]
        values = np.empty((len(strata), 2, 2))
        for true, key in enumerate(reversed(RATES)):
            for at, rate in enumerate(self._in_strata(key, strata)):
                size = 1 if self.is_exact else rate.size or CERTAIN
                values[at, true, true] = round(rate.share * size, 12)
                values[at, true, 1 - true] = round((1 - rate.share) * size, 12)
        for axis, name in ((1, self.true), (2, self.measured)):
            values = values if self.positive_state(labels[name]) else np.flip(values, axis)
        names = [name for name in (self.stratum, self.true, self.measured) if name]
        table = Table(names, values if self.stratum else values[0], {name: labels[name] for name in names})
        sheet = table_sheet(f"the error rates of {self.measured}", table)
        roles = Roles(probability=len(names)) if self.is_exact else Roles(counts=len(names))
        are_counted = any(_counted(rate.text) for each in self.rates.values() for rate in each.values())
        is_belief = not self.is_exact and not are_counted
        columns = {name: at for at, name in enumerate(names)}
        return Source(self.distribution, sheet, file, columns, (), roles, is_belief)

    def _in_strata(self, key: str, strata: Sequence[Any]) -> list[Rate]:
        given = self.rates[key]
        if None in given:
            return [given[None]] * len(strata)
        found = {position(str(label), strata): rate for label, rate in given.items()}
        if None in found or not len(found) == len(given) == len(strata):
            raise InputError(
                f"{self.distribution}: the {key} is given for {listed(list(map(str, given)))}, but the "
                f"states of {self.stratum} are {listed(strata)}; give one for each"
            )
        return [found[at] for at in range(len(strata))]

    def described(self, labels: Mapping[str, Sequence[str]]) -> str:
        def shown(key: str) -> str:
            rates = self.rates[key].items()
            return ", ".join(rate.text + (f" if {self.stratum}={at}" if at else "") for at, rate in rates)

        positive = labels[self.true][self.positive_state(labels[self.true])]
        return " and ".join(f"{key} {shown(key)}" for key in RATES) + f" for {self.true}={positive}"


def error_rates(distribution: Distribution, keys: Mapping[str, Any], graph: Graph) -> Accuracy:
    stratum, rates = _by_stratum(distribution, keys)
    axes = [axis for axis in distribution.axes if axis != stratum]
    if len(axes) != 2 or distribution.outcomes != tuple(axes[:1]) or "*" in (axes[0][-1], axes[1][-1]):
        raise InputError(
            f"a sensitivity and a specificity describe P(measured|true), not {distribution}; if they differ "
            "between cases and controls, write P(measured|true,y), with sensitivity[y=1]=... and so on"
        )
    measured, true = axes
    if graph.parents.reach(graph.bit[true], graph.everything) & graph.bit[measured]:
        raise InputError(
            f"a sensitivity and a specificity describe P(measured|true), but in the graph {measured} causes "
            f"{true}; write {Distribution((true,), (measured,))}, or, if the numbers are predictive values, "
            f"give {distribution} a file with a {PROBABILITY} column"
        )
    for at, first in rates["sensitivity"].items():
        for other, second in rates["specificity"].items():
            if (at == other or None in (at, other)) and (total := first.share + second.share) <= 1:
                raise InputError(
                    f"{distribution}: the sensitivity and the specificity add up to {total:g}, so the test "
                    "is no better than chance; they must add up to more than 1 (the specificity is 1 minus "
                    "the false-positive rate)"
                )
    positive = str(keys["positive"]) if "positive" in keys else None
    return Accuracy(distribution, measured, true, stratum, rates, positive)


def _by_stratum(
    distribution: Distribution, keys: Mapping[str, Any]
) -> tuple[str | None, dict[str, dict[str | None, Rate]]]:
    strata: set[str] = set()
    rates: dict[str, dict[str | None, Rate]] = {key: {} for key in RATES}
    for key, found in rates.items():
        if not isinstance(keys[key], Mapping):
            found[None] = _rate(distribution, key, keys[key])
            continue
        for text, value in keys[key].items() or [(None, None)]:
            name, _, label = (part.strip() for part in str(text).partition("="))
            strata.add(name)
            if not label or name not in distribution.axes[1:] or len(strata) > 1:
                raise InputError(
                    f"{distribution}: the {key} is given for {excerpt(text)}; name the states of one of its "
                    "conditions, as in y=1 and y=0 for P(measured|true,y)"
                )
            found[label] = _rate(distribution, key, value)
    for key, found in rates.items():
        if strata and None in found and found[None].size:
            # Copies of it would pass for separate studies, and their errors would partly cancel.
            raise InputError(
                f"{distribution}: one uncertain {key} cannot serve all states of {min(strata)}; "
                "give each state its own counts, or give an exact number"
            )
    return min(strata, default=None), rates


def _rate(distribution: Distribution, key: str, given: object) -> Rate:
    text = given.strip() if isinstance(given, str) else ""
    if (match := _counted(text)) and 0 <= int(match[1]) <= int(match[2]) > 0:
        return Rate(int(match[1]) / int(match[2]), int(match[2]), f"{match[1]}/{match[2]}")
    if (match := _beta(text)) and (hits := number(match[1])) and (misses := number(match[2])):
        return Rate(hits / (hits + misses), hits + misses, f"beta({hits:g},{misses:g})")
    share = float(given) if isinstance(given, Real) else number(text.removesuffix("%").strip())
    share = share / 100 if share and text.endswith("%") else share
    if share is None or not 0 <= share <= 1:
        raise InputError(
            f"{distribution}: the {key} must be a number from 0 to 1, counts such as 45/50, or a "
            f"distribution such as beta(45,5), not {excerpt(given)}"
        )
    return Rate(share, None, f"{share:g}")
