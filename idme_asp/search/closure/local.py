"""Closures over the neighbourhood of one gap in a cover, for problems too large for one closure."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import or_

from idme_asp.kernel.rules.calculus import within
from idme_asp.kernel.step import Step
from idme_asp.problem.bits import singletons
from idme_asp.problem.term import Term, canon, factor_around, free
from idme_asp.search.closure import moves
from idme_asp.search.closure.terms import Closure
from idme_asp.search.studies.cover import Cover
from idme_asp.search.studies.pool import Pool

SMALL_STUDY = 12  # variables


def around_gap(cover: Cover, conditional: bool, rivals: list[Term]) -> Iterator[Step | None]:
    """First on the c-factors of the gap, so that many covariates cannot swamp it, then more widely."""
    pool, graph, smallest = cover.pool, cover.pool.graph, rivals[0].variables
    near = _with_factors(pool, smallest, lambda term: term.variables)
    around = smallest | graph.parents[smallest] | graph.children[smallest]
    wide = _with_factors(pool, around, lambda term: term.summed)
    regions = [near] * (conditional and near.bit_count() < wide.bit_count()) + [wide]
    for region in dict.fromkeys([*regions, _with_small_studies(pool, wide)]):
        closure = Closure(pool.setting, pool.budget, rivals)
        local = moves.Moves(closure, _seed(pool, closure, region))
        with pool.budget.half():
            step = local.run(moves.allowed(moves.WIDE_INTERMEDIARY, pool.setting.rules))
        # The matrix rules wait for do-calculus to finish, and a wider region would be no easier.
        if not step and not closure.is_saturated:
            return
        yield step
        yield from _other_factors(closure, cover.goal, smallest)
        if conditional:
            with pool.budget.half():
                step = local.run(moves.allowed(moves.ALL, pool.setting.rules))
            yield step


def _other_factors(closure: Closure, goal: Term, gap: int) -> Iterator[Step]:
    """Known parts of the goal around a gap, the largest first. No study need suggest their projection."""
    joints = {
        canon(closure.graph, term.outcomes | term.conditions, 0, term.variables): None
        for term in closure.known
        if term.variables & gap and not term.variables & ~goal.variables and not term.summed & ~goal.summed
    }
    for joint in sorted(filter(closure.knows, joints), key=lambda term: -term.variables.bit_count()):
        yield closure.ways_to(joint)[0]


def _with_small_studies(pool: Pool, region: int) -> int:
    """The region, and every small study that it touches directly or through others."""
    spans = [term.variables | free(pool.graph, term) for term in (study.step.term for study in pool.studies)]
    small = [span for span in spans if span.bit_count() <= SMALL_STUDY]
    while (grown := reduce(or_, (span for span in small if span & region), region)) != region:
        region = grown
    return region


def _with_factors(pool: Pool, centre: int, among: Callable[[Term], int]) -> int:
    """The centre, and each study's c-factors that meet it in the chosen variables."""
    region = centre
    for term in (study.step.term for study in pool.studies):
        region |= factor_around(pool.graph, centre & among(term), term.variables, term.summed)
    return region


def _seed(pool: Pool, closure: Closure, region: int) -> int:
    """Gives the closure each study's terms for the variables of the region. Returns all their variables."""
    graph = pool.graph
    variables = region
    for known, origin in pool.studies:
        outcomes, conditions, _ = known.term
        for variable in singletons(outcomes & region):
            link = canon(graph, variable, conditions | outcomes & variable - 1, known.term.variables)
            if not pool.budget.spend(1 + link.variables.bit_count() // 8):
                return variables
            if step := within(pool.setting, origin, link):
                closure.learn(step)
                variables |= link.variables
    return variables
