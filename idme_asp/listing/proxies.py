"""The formulas with conditions: each choice of a link, its proxies and their sources."""

from collections import deque
from collections.abc import Callable, Iterator
from copy import copy
from functools import cache, partial
from itertools import product

import clingo

from idme_asp.kernel.rules.calculus import within
from idme_asp.kernel.rules.matrices import invert, proxy
from idme_asp.kernel.step import Step
from idme_asp.listing.choices import next_answer
from idme_asp.listing.covers import every_cover, every_way, is_whole
from idme_asp.problem.term import Term, free
from idme_asp.search.solver import Solver
from idme_asp.search.studies.cover import Cover, assembled
from idme_asp.search.studies.gaps import finest_factors
from idme_asp.search.studies.pool import Pool, Study
from idme_asp.search.studies.proxies import Facts, double_proxy_facts, sides_in, single_proxy_facts

_NO_NEW_QUERY = (clingo.Function("wanted", [clingo.Function("last")]), False)


def with_conditions(pool: Pool) -> Iterator[Step | None]:
    """After each new step with proxies, the covers that use it, beside the sources and the earlier steps."""
    goal, growing = pool.setting.goal, copy(pool)
    growing.studies = list(pool.studies)
    cover, plain = Cover(growing, goal), cache(partial(every_way, pool))
    earlier: list[Callable[[Term], list[Step]]] = []

    def old(factor: Term) -> list[Step]:
        return [*plain(factor), *(step for ways in earlier for step in ways(factor))]

    for step in _proxy_steps(pool, cover):
        growing.studies.append(Study(step, step))
        cover.update()
        new = cache(partial(_by_proxies, pool, step))
        fresh = [factor for factor in cover.prices if new(factor)]
        for factors in every_cover(cover, fresh) if fresh else ():
            for first, factor in enumerate(factors):
                if new(factor):
                    later = (old(other) + new(other) for other in factors[first + 1 :])
                    for steps in product(*map(old, factors[:first]), new(factor), *later):
                        yield assembled(pool, list(steps), goal)
        if fresh:
            earlier.append(new)


def _by_proxies(pool: Pool, step: Step, factor: Term) -> list[Step]:
    """The factor from the step, unless it has nothing to do with the step's link."""
    study = Study(step, step)
    is_related = _link(step) & (factor.variables | free(pool.graph, factor))
    if not (is_related and pool.gives(study, factor, pool.setting.goal_pins)):
        return []
    return list(filter(None, [_taken_from(pool, study, factor)]))


def _link(step: Step) -> int:
    return step.matrix.link if step.matrix else 0


def _taken_from(pool: Pool, study: Study, term: Term) -> Step | None:
    read = within(pool.setting, study.origin, term)
    return read or (pool.derive(study, term) if is_whole(pool, study.step) else None)


def _from_each_study(pool: Pool, term: Term) -> list[Step]:
    return list(filter(None, (_taken_from(pool, study, term) for study in pool.studies)))


def _proxy_steps(pool: Pool, cover: Cover) -> Iterator[Step]:
    """The factors and studies take turns, so that none with many proxies starves the others."""
    rules, turns = pool.setting.rules, deque[Iterator[Step]]()
    if "proxy" in rules:
        cover.update()
        factors = dict.fromkeys([*finest_factors(cover), *cover.missed, *cover.prices])
        turns += [_double_proxies(pool, factor) for factor in factors]
    restored: set[frozenset[Step | Study]] = set()
    errors = cache(partial(_from_each_study, pool))

    def single_proxies(main: Study, linkable: int, history: frozenset[Step | Study]) -> Iterator[Step]:
        for step in _single_proxies(pool, main, linkable, errors):
            # The order in which links are restored makes no difference.
            if (longer := history | {step.premises[1]}) not in restored:
                restored.add(longer)
                turns.appendleft(single_proxies(Study(step, step), linkable & ~_link(step), longer))
                yield step

    if "invert" in rules:
        turns += [single_proxies(study, study.step.term.summed, frozenset([study])) for study in pool.studies]
    while turns:
        turn = turns.popleft()
        if step := next(turn, None):
            turns.append(turn)
            yield step


def _double_proxies(pool: Pool, factor: Term) -> Iterator[Step]:
    facts = double_proxy_facts(pool, factor, pool.setting.goal, pool.graph.everything)
    if facts is None:
        return
    solver = Solver(("term", "split", "double_proxy"), facts.text, pool.budget, "--heuristic=Domain")
    solver.require_one([_NO_NEW_QUERY])
    ways = cache(partial(_from_each_study, pool))
    for terms, link in _distinct_answers(solver, facts, {"target", "outer", "middle", "last"}):
        sides = sides_in(terms)
        if sides[0] == sides[2] or sides[1] == sides[3]:
            continue  # the factor would be one of its own premises
        for premises in product(*(ways(terms[name]) for name in ("outer", "middle", "last"))):
            step = proxy(pool.setting, premises, sides, link)
            if step and pool.setting.goal_pins.issuperset(step.pins):
                yield step


def _single_proxies(
    pool: Pool, main: Study, linkable: int, errors: Callable[[Term], list[Step]]
) -> Iterator[Step]:
    """For each link and table of error rates, the restored study that keeps most of the main one."""
    facts = single_proxy_facts(pool, main, linkable)
    if facts is None:
        return
    solver = Solver(("term", "split", "single_proxy"), facts.text, pool.budget, "--heuristic=Domain")
    for terms, link in _distinct_answers(solver, facts, {"errors"}):
        if whole := _taken_from(pool, main, terms["main"]):
            for rates in errors(terms["errors"]):
                if step := invert(pool.setting, (whole, rates), terms["right(main)"], link):
                    yield step


def _distinct_answers(solver: Solver, facts: Facts, names: set[str]) -> Iterator[tuple[dict[str, Term], int]]:
    """One answer for each choice of the link and of the named terms."""
    atoms = solver.control.symbolic_atoms
    links = [
        (each.symbol, 1 << facts.variables[each.symbol.arguments[0].number])
        for each in atoms.by_signature("link", 1)
    ]
    roles = []
    for each in atoms.by_signature("role", 3):
        name, variable, role = each.symbol.arguments
        if str(name) in names:
            place = ("outcome", "condition", "summed").index(role.name)
            roles.append((each.symbol, str(name), place, 1 << facts.variables[variable.number]))
    while (answer := next_answer(solver)) is not None:
        terms, link = facts.terms_in(answer)
        others = [(symbol, not terms[name][place] & bit) for symbol, name, place, bit in roles]
        solver.require_one([*others, *((symbol, not link & bit) for symbol, bit in links)])
        yield terms, link
