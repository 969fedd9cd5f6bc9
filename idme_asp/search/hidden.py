"""Proposals for the rules that work in an unknown basis of a hidden variable."""

from collections.abc import Iterator

from idme_asp.problem.bits import singletons, subsets
from idme_asp.problem.term import Term, canon, free
from idme_asp.rules.instrument import instrument
from idme_asp.rules.relabelled import cycle, eigen, match
from idme_asp.rules.step import Step
from idme_asp.search.inversions import Splits


def three_views(splits: Splits, links: int) -> Iterator[Step | None]:
    for joint, _, _, link, _, columns in splits.open:
        for probe in singletons(joint.outcomes) if columns and not link & ~links else ():
            if rows := joint.outcomes & ~probe:
                margin = canon(splits.graph, rows, joint.conditions, joint.variables)
                for premises in splits.ways(joint, margin):
                    yield eigen(splits.setting, premises, link)


def in_strata(splits: Splits, links: int) -> Iterator[Step | None]:
    for whole, link, rows, context in _in_context(splits, links, 1):
        others = free(splits.graph, whole) & ~rows & ~context
        for premises in splits.ways(whole):
            for columns in subsets(others, 2):
                if 0 != columns != others:
                    splits.closure.work += 1
                    yield cycle(splits.setting, premises, link, rows, columns)
                    if whole.outcomes == rows | context | columns:
                        yield match(splits.setting, premises, link, rows, columns)


def instruments(splits: Splits) -> Iterator[Step | None]:
    for whole, link, rows, context in _in_context(splits, ~splits.setting.measured, 2):
        for premises in splits.ways(whole):
            for strata in filter(None, subsets(context & whole.outcomes, 3)):
                splits.closure.work += 1
                yield instrument(splits.setting, premises, link, rows, strata)


def _in_context(splits: Splits, links: int, widest: int) -> Iterator[tuple[Term, int, int, int]]:
    """Known terms with a link, outcomes that depend on it, and what else those depend on."""
    graph, closure = splits.graph, splits.closure
    for whole in splits.wholes:
        outcomes, given, summed = whole
        for link in filter(None, subsets(summed & links, widest)):
            for rows in filter(None, subsets(outcomes, 2)):
                closure.work += 1
                rates = canon(graph, rows, given | link | outcomes & ~rows, whole.variables)
                context = free(graph, rates) & ~rows
                if not link & ~context and context != link and not closure.knows(rates):
                    yield whole, link, rows, context & ~link
