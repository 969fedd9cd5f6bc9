"""Proposals for the rules that work in an unknown basis of a hidden variable."""

from collections.abc import Iterator

from idme_asp.kernel.rules.instrument import confine, instrument
from idme_asp.kernel.rules.relabelled import cycle, eigen, match
from idme_asp.kernel.step import Step
from idme_asp.problem.bits import singletons, subsets
from idme_asp.problem.graph import Graph
from idme_asp.problem.term import Term, canon, factor_around, free
from idme_asp.search.closure.splits import Splits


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
                    yield cycle(splits.setting, premises, link, rows, columns)
                    if whole.outcomes == rows | context | columns:
                        yield match(splits.setting, premises, link, rows, columns)


def instruments(splits: Splits) -> Iterator[Step | None]:
    graph = splits.graph
    spans = list({(known.term.outcomes, cause): (known, cause) for known, cause in _spans(splits)}.values())
    for whole, link, rows, _ in _in_context(splits, ~splits.setting.measured, 2):
        for left, right in _sides(graph, whole, link, rows):
            for strata in filter(None, subsets(free(graph, left) & right.outcomes & ~link, 3)):
                for premises in splits.ways(whole):
                    yield instrument(splits.setting, premises, left, right, link, strata)
                    for known, cause in spans:
                        if not known.term.outcomes & (~right.outcomes | free(graph, left)):
                            yield confine(
                                splits.setting, (*premises, known), left, right, link, strata, cause
                            )


def _spans(splits: Splits) -> Iterator[tuple[Step, int]]:
    """Known terms with more rows than a hidden cause of theirs has states, and columns enough to show it."""
    states, closure = splits.setting.ranks.states, splits.closure
    for whole, left, _, link, _, columns in splits.middles():
        is_tall = states(whole.outcomes) > states(link) <= states(columns)
        if is_tall and free(splits.graph, left) == whole.outcomes | link and closure.knows(whole):
            yield closure.ways_to(whole)[0], link


def _sides(graph: Graph, whole: Term, link: int, rows: int) -> list[tuple[Term, Term]]:
    """The splits whose left side has these outcomes: by the chain rule, and by c-factors."""
    (outcomes, given, summed), active = whole, whole.variables
    rest = outcomes & ~rows | link
    found = [(canon(graph, rows, given | rest, active), canon(graph, rest, given, active))]
    part = factor_around(graph, rows, active, summed & ~link)
    if not given and not part & rest:
        found.append((Term(rows, 0, part & ~rows), Term(rest, 0, active & ~part & ~rest)))
    return list(dict.fromkeys(found))


def _in_context(splits: Splits, links: int, widest: int) -> Iterator[tuple[Term, int, int, int]]:
    """Known terms with a link, outcomes that depend on it, and what else those depend on."""
    graph, closure = splits.graph, splits.closure
    for whole in splits.wholes:
        outcomes, given, summed = whole
        for link in filter(None, subsets(summed & links, widest)):
            for rows in splits.budget.each(filter(None, subsets(outcomes, 2))):
                rates = canon(graph, rows, given | link | outcomes & ~rows, whole.variables)
                context = free(graph, rates) & ~rows
                if not link & ~context and context != link and not closure.knows(rates):
                    yield whole, link, rows, context & ~link
