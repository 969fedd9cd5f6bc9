"""Instruments: variables that move the treatment and have no other tie to the outcome."""

from collections.abc import Iterator

from idme_asp.adjustment.study import AdjustmentTask
from idme_asp.problem.bits import singletons


def instruments(study: AdjustmentTask) -> Iterator[tuple[int, int]]:
    """Each instrument of a single treatment, with a least set of covariates that it must be given.

    The covariates are causes of the instrument or of the outcome, and lie nearest the outcome: if that
    choice cuts the instrument off from the treatment, every such choice does (van der Zander, Textor and
    Liśkiewicz 2015).
    """
    outcomes, treatment, conditions, _ = study.effect
    held, affected = conditions | study.selected, study.edges.descendants(treatment)
    if treatment.bit_count() > 1 or held & affected or not outcomes & affected:
        return
    # Setting the treatment leaves the paths that reach the outcome in other ways.
    edges = study.edges.cut(into=treatment)
    candidates = study.measured & ~affected & ~outcomes & ~held
    for instrument in singletons(candidates):
        causes = candidates & edges.ancestors(outcomes | instrument | held)
        nearest = edges.boundary(outcomes, causes, held)
        if nearest & instrument:
            continue
        given = edges.boundary(instrument, nearest, held)
        if study.edges.reached(instrument, given | held) & treatment:
            yield instrument, given
