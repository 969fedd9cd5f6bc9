"""Claims put to the test on a dataset, with one chance of error for all of them."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from idme_asp.checks.claims.claim import Agreement, Claim, Fixing, Independence, Rank, columns_of
from idme_asp.checks.testing.independence import Tester
from idme_asp.checks.testing.products import Evidence
from idme_asp.checks.testing.rank import rank_evidence
from idme_asp.checks.testing.reweighting import Untestable, reweighted
from idme_asp.checks.testing.sample import Sample, stacked
from idme_asp.checks.testing.scores import Scores
from idme_asp.data.dataset import Dataset
from idme_asp.problem.graph import Edge
from idme_asp.progress import progress_bar

Equality = Independence | Agreement | Rank
MOST_ROWS = 100_000
LEAST_PEOPLE = 20
# Once so many misfits have survived the slower learner, the verdict stands without the rest.
MOST_CONFIRMED = 8
SOURCE = ""  # a column that tells two sources apart; no variable can have this name


@dataclass(frozen=True, repr=False)
class Finding:
    claim: Claim
    size: float | None = None  # None if it was not tested
    raw_p_value: float | None = None
    p_value: float | None = None  # adjusted for the number of tests
    fails: bool = False
    arrow: Edge | None = None  # whose absence from the graph would explain the failure
    untested: str = ""  # why the data cannot test it

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.claim.kind,
            "claim": str(self.claim),
            "variables": list(self.claim.variables),
            "given": list(self.claim.given),
            "size": self.size,
            "raw_p_value": self.raw_p_value,
            "p_value": self.p_value,
            "fails": self.fails,
            "arrow": self.arrow and list(self.arrow),
        } | ({"untested": self.untested} if self.untested else {})

    @property
    def figures(self) -> str:
        measure = "misfit" if self.claim.kind in ("rank", "inequality") else "correlation"
        p_value = self.p_value or 0
        return f"{measure} {self.size:.3f}, " + ("p<0.0001" if p_value < 1e-4 else f"p={p_value:.2g}")

    def __str__(self) -> str:
        if self.size is None:
            return f"The graph says that {self.claim}."
        return f"The graph says that {self.claim}; the data {'dis' * self.fails}agree ({self.figures})."

    __repr__ = __str__


class Examination:
    """Reads each source once, and keeps the regression that consecutive claims share."""

    def __init__(self, dataset: Dataset, claims: Iterable[Equality]) -> None:
        names: dict[int, dict[str, None]] = {}
        for claim in claims:
            names.setdefault(claim.source, {}).update(dict.fromkeys(columns_of(claim)))
            if isinstance(claim, Agreement):
                names.setdefault(claim.second, {}).update(dict.fromkeys((claim.target, *claim.given)))
        self.records = {number: dataset.records(number, wanted) for number, wanted in names.items()}
        self.samples = {number: Sample.of(each).at_most(MOST_ROWS) for number, each in self.records.items()}
        self._scores: dict[int, dict[str, Scores]] = {number: {} for number in names}
        self._last: tuple[Hashable, Tester] | None = None

    def findings(
        self, claims: Sequence[Equality], level: float, others: Sequence[Finding] = (), progress: bool = False
    ) -> list[Finding]:
        """Bonferroni's bound over these claims and the `others`, which have been tested already."""
        found = {}
        with progress_bar(len(claims), progress, "tests") as advance:
            for claim in sorted(claims, key=_regression_of):
                found[claim] = self._finding(claim)
                advance()
        count = sum(each.size is not None for each in (*found.values(), *others))

        def judged(finding: Finding) -> Finding:
            if finding.raw_p_value is None:
                return finding
            p_value = min(finding.raw_p_value * count, 1)
            return replace(finding, p_value=p_value, fails=p_value < level)

        found, confirmed = {claim: judged(finding) for claim, finding in found.items()}, 0
        for claim in sorted(
            (claim for claim in claims if found[claim].fails), key=lambda claim: strength(found[claim])
        ):
            if confirmed < MOST_CONFIRMED:
                found[claim] = judged(self._finding(claim, confirming=True))
                confirmed += found[claim].fails
        return [*(found[claim] for claim in claims), *map(judged, others)]

    def _finding(self, claim: Equality, confirming: bool = False) -> Finding:
        try:
            return Finding(claim, *self._evidence(claim, confirming))
        except Untestable as reason:
            return Finding(claim, untested=str(reason))

    def _evidence(self, claim: Equality, confirming: bool) -> Evidence:
        if isinstance(claim, Rank):
            return rank_evidence(_enough(self.samples[claim.source]), claim)
        if not self._last or self._last[0] != _regression_of(claim):
            self._last = _regression_of(claim), self._tester(claim)
        tester, other = self._last[1], SOURCE if isinstance(claim, Agreement) else claim.other
        evidence = tester.retest(other) if confirming and tester.is_fitted else tester.test(other)
        if evidence is None:
            if isinstance(claim, Agreement):
                raise Untestable("the sources do not overlap, or the variable hardly varies")
            raise Untestable("a variable is constant, or almost fixed by those that are given")
        return evidence

    def _tester(self, claim: Independence | Agreement) -> Tester:
        whole = sample = self.samples[claim.source]
        if isinstance(claim, Independence) and claim.recorded:
            sample = sample.rows(
                np.all([sample.columns[name].values == 1 for name in claim.recorded], axis=0)
            )
        sample, tolerance = _weighted(_enough(sample), claim.fixings)
        if isinstance(claim, Agreement):
            first, second = self.records[claim.source], self.records[claim.second]
            if (same_file := first.file == second.file) and np.isin(first.rows, second.rows).any():
                raise Untestable("the sources share rows")
            both = sample, _enough(self.samples[claim.second])
            sample = stacked(*both, (claim.target, *claim.given), SOURCE, same_file)
        return Tester(
            sample,
            claim.target,
            claim.given,
            self._scores[claim.source] if sample is whole else {},
            tolerance,
        )


def strength(finding: Finding) -> tuple[float, float]:
    """Sorts the strongest evidence first. P-values that round to zero leave the choice to the size."""
    return finding.raw_p_value or 0, -(finding.size or 0)


def _regression_of(claim: Equality) -> tuple[Any, ...]:
    if isinstance(claim, Rank):
        return claim.kind, claim.source
    rows = claim.recorded if isinstance(claim, Independence) else claim.second
    return claim.kind, claim.source, rows, claim.fixings, claim.target, claim.given


def _enough(sample: Sample) -> Sample:
    if sample.size < LEAST_PEOPLE:
        raise Untestable(f"there are fewer than {LEAST_PEOPLE} people")
    return sample


def _weighted(sample: Sample, fixings: Iterable[Fixing]) -> tuple[Sample, float]:
    tolerance = 0.0
    for fixing in fixings:
        sample, more = reweighted(sample, fixing)
        tolerance += more
    return _enough(sample), tolerance
