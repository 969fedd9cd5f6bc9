"""Tests only the claims that a formula rests on, for `estimate`."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from idme_asp.checks.claims.agreements import agreements_among
from idme_asp.checks.claims.claim import Agreement, columns_of
from idme_asp.checks.claims.frame import Frame, frames_of
from idme_asp.checks.claims.independences import independences_in
from idme_asp.checks.findings import Equality, Examination, Finding, strength
from idme_asp.checks.mending import mends_for, with_arrows
from idme_asp.checks.voiding import Reliance
from idme_asp.data.dataset import Dataset
from idme_asp.expression.tree import Probability, walk
from idme_asp.problem.graph import Edge, Graph
from idme_asp.problem.problem import Problem
from idme_asp.result import Result

LEVEL = 0.004
# A forgotten confounder moves an effect by about the product of its correlations with the two ends.
LEAST_CORRELATION = 0.05


@dataclass(frozen=True)
class Review:
    # The strongest for each missing arrow, and those that no arrow explains.
    misfits: tuple[Finding, ...] = ()
    mended: Problem | None = None  # with those arrows; None if they do not explain all misfits


def review(dataset: Dataset, result: Result) -> Review:
    """The claims that fail by enough to matter, among those whose arrow would void the derivation."""
    if not result.formula:
        return Review()
    problem, graph, voids = result.problem, result.problem.graph, Reliance(result).voids

    def claims_in(frames: list[Frame]) -> Iterator[Equality]:
        for frame in frames:
            yield from independences_in(
                frame, lambda a, b: voids(pair := _pair(graph, a, b)) or voids(pair[::-1])
            )
        for claim in agreements_among(frames):
            if any(map(voids, claim.suspects)) if claim.suspects else _joins(result, claim):
                yield claim

    failures = _failures(dataset, problem, claims_in)
    mends = list(mends_for(problem, failures, voids))
    settled = {finding.claim for mend in mends for finding in mend.explains}
    unexplained = sorted((each for each in failures if each.claim not in settled), key=strength)
    mended = with_arrows(problem, [mend.arrow for mend in mends]) if mends and not unexplained else None
    return Review((*(mend.explains[0] for mend in mends), *unexplained), mended)


def imbalances(dataset: Dataset, problem: Problem, covariates: Collection[str]) -> list[Finding]:
    """Where a treatment goes with a covariate that the graph has neither among its causes nor its effects.

    The covariate may then be a confounder or a mediator, and no data can tell which.
    """
    graph, query = problem.graph, problem.query
    settings = {name for each in query.counterfactuals for name, _ in each.all_settings()}
    treatments, wanted = graph.mask(settings or query.interventions), graph.mask(covariates)

    def is_open(treatment: int, other: int) -> bool:
        if not (treatment & treatments and other & wanted & ~treatments):
            return False
        related = (side.reach(treatment, graph.everything) for side in (graph.parents, graph.children))
        return not any(other & each for each in related)

    def claims_in(frames: list[Frame]) -> Iterator[Equality]:
        for frame in frames:
            # Given the treatment's causes, the claim holds whatever arrows join the covariates.
            yield from independences_in(frame, is_open)
            if given := frame.design & treatments & ~graph.mask(problem.sources[frame.number].interventions):
                yield from independences_in(frame, partial(_is_open_to, is_open, given))

    return sorted(_failures(dataset, problem, claims_in), key=strength)


def _is_open_to(is_open: Callable[[int, int], bool], treatments: int, target: int, other: int) -> bool:
    return bool(other & treatments) and is_open(other, target)


def _failures(
    dataset: Dataset, problem: Problem, claims_in: Callable[[list[Frame]], Iterator[Equality]]
) -> list[Finding]:
    """The claims that fail by enough to matter, of those that need no faulty column."""
    claims, unusable = list(claims_in(frames_of(problem))), set[str]()
    while claims and (faulty := _faulty(dataset, claims)):
        unusable |= faulty
        claims = list(claims_in(frames_of(problem, unusable)))
    if not claims:
        return []
    examination = Examination(dataset, claims)
    return [
        each for each in examination.findings(claims, LEVEL) if each.fails and _matters(examination, each)
    ]


def _pair(graph: Graph, first: int, second: int) -> Edge:
    return graph.names[first.bit_length() - 1], graph.names[second.bit_length() - 1]


def _joins(result: Result, claim: Agreement) -> bool:
    """Whether the formula takes the target's distribution from one source, and something from the other."""
    assert result.formula
    both = claim.source, claim.second
    leaves = [
        node
        for node in walk(result.formula.expression)
        if isinstance(node, Probability) and node.source in both
    ]
    return len({leaf.source for leaf in leaves}) == 2 and any(
        claim.target in leaf.outcomes for leaf in leaves
    )


def _faulty(dataset: Dataset, claims: list[Equality]) -> set[str]:
    kinds = dataset.kinds({name: None for claim in claims for name in columns_of(claim)})
    return {name for name, kind in kinds.items() if kind.fault}


def _matters(examination: Examination, finding: Finding) -> bool:
    """A rare event correlates with nothing much, so for it the bar is lower: a risk ratio of about 1.2."""
    bar = LEAST_CORRELATION
    for name in finding.claim.variables:
        sample = examination.samples[getattr(finding.claim, "source", 0)]
        column = sample.columns[name]
        if len(column.labels or ()) == 2:
            share = np.average(column.values == 1, weights=sample.mass)
            bar *= 2 * np.sqrt(share * (1 - share))
    return (finding.size or 0) >= bar
