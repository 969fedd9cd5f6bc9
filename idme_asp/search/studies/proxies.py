"""Proxies for the factors that no study gives, found by clingo (PROXY in Algorithm 1)."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, reduce
from itertools import product
from operator import or_
from typing import NamedTuple

import clingo

from idme_asp.kernel.rules.matrices import Sides, invert, proxy
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.problem.bits import members, singletons
from idme_asp.problem.term import Term, factor_around, free
from idme_asp.problem.tian import narrow
from idme_asp.search.solver import Answer, Solver, facts_about, graph_facts, work_of
from idme_asp.search.studies.pool import Pool, Study

# The kernel may refuse an answer for its rank or its pins, so a few are tried.
ANSWERS = 12
_WANTED = clingo.Function("wanted", [clingo.Function("last")])


class Facts(NamedTuple):
    """The variables are numbered from 0, so that parts of a graph that look alike are solved only once."""

    text: str
    variables: tuple[int, ...]  # the graph's number for each

    def terms_in(self, answer: Answer) -> tuple[dict[str, Term], int]:
        """The terms of an answer set by name, and its link."""
        sets: dict[str, dict[str, int]] = defaultdict(lambda: {"outcome": 0, "condition": 0, "summed": 0})
        link = 0
        for name, number, role in filter(None, map(_decoded, answer)):
            if name:
                sets[name][role] |= 1 << self.variables[number]
            else:
                link |= 1 << self.variables[number]
        return {name: Term(*parts.values()) for name, parts in sets.items()}, link


@lru_cache(10_000)
def _decoded(symbol: clingo.Symbol) -> tuple[str, int, str] | None:
    """The term's name, which is empty for the link, the variable, and its role."""
    if symbol.name == "part":
        name, variable, role = symbol.arguments
        return str(name), variable.number, role.name
    return ("", symbol.arguments[0].number, "") if symbol.name == "link" else None


def _facts(setting: Setting, studies: list[Term], start: str = "", **sets: int) -> Facts:
    """These sets and studies, and the part of the graph that they span."""
    graph, ranks = setting.graph, setting.ranks
    variables = reduce(or_, [*sets.values(), *(study.variables for study in studies)])
    around = members(spanned := variables | graph.parents[variables])
    number = {variable: place for place, variable in enumerate(around)}.__getitem__
    lines = [start, *(facts_about(name, chosen, number=number) for name, chosen in sets.items())]
    for place, study in enumerate(studies):
        roles = {"measures": study.outcomes, "selects": study.conditions, "spans": study.variables}
        lines += [facts_about(name, chosen, place, number=number) for name, chosen in roles.items()]
    lines += [
        graph_facts(graph, spanned, variables, number),
        " ".join(f"bits({number(v)},{round(100 * math.log2(ranks.sizes[v]))})." for v in around),
        facts_about("undeclared", spanned & ranks.undeclared, number=number),
    ]
    return Facts("\n".join(filter(None, lines)), around)


def sides_in(terms: dict[str, Term]) -> Sides:
    """L, R', L' and R of an answer to double_proxy.lp."""
    return terms["left(target)"], terms["right(middle)"], terms["left(middle)"], terms["right(target)"]


def double_proxy_facts(pool: Pool, factor: Term, goal: Term, linkable: int) -> Facts | None:
    graph, linkable = pool.graph, linkable & factor.variables & ~goal.outcomes & ~goal.conditions
    pieces = list(dict.fromkeys(filter(None, (_piece(pool, study, linkable) for study in pool.studies))))
    if not pieces:
        return None
    # An outcome that no other factor reads may be summed out, which gives the shorter formula.
    needed = factor.outcomes & (
        goal.outcomes | goal.conditions | graph.parents[goal.variables & ~factor.variables]
    )
    sets = {
        "target": factor.variables,
        "needed": needed,
        "optional": factor.outcomes & ~needed,
        "linkable": linkable,
    }
    return _facts(pool.setting, pieces, "widest." * pool.takes_all_proxies, **sets)


def _piece(pool: Pool, study: Study, linkable: int) -> Term | None:
    """The c-factors of a study that sum out a possible link. The rest of it says nothing about the link."""
    known = study.step.term
    return _part_around(pool, known, known.summed & linkable) if known.summed & linkable else None


def _part_around(pool: Pool, known: Term, variables: int) -> Term:
    return narrow(pool.graph, known, factor_around(pool.graph, variables, known.variables, known.summed))[-1]


def by_double_proxy(
    pool: Pool, factor: Term, goal: Term, linkable: int, pursue: Callable[[Term], Step | None] | None
) -> Step | None:
    """The factor, or a margin of it that serves as well. `pursue` may be asked for one missing term."""
    facts = double_proxy_facts(pool, factor, goal, linkable)
    for terms, link in _answers(pool, "double_proxy", facts, ((_WANTED, pursue is not None),)):
        options = [pool.ways_to(terms[name]) for name in ("outer", "middle", "last")]
        if pursue and all(options[:2]) and not options[2]:
            options[2] = list(filter(None, [pursue(terms["last"])]))
        for premises in product(*options):
            step = proxy(pool.setting, premises, sides_in(terms), link)
            if step and (step.term == goal or pool.setting.goal_pins.issuperset(step.pins)):
                return step
    return None


def single_proxy_facts(pool: Pool, main: Study, linkable: int, part: Term | None = None) -> Facts | None:
    known = part or main.step.term
    linkable &= known.summed
    others = [
        _part_around(pool, term, term.outcomes & known.outcomes) if part else term
        for term in dict.fromkeys(study.step.term for study in pool.studies)
        if free(pool.graph, term) & linkable and term.outcomes & known.outcomes
    ]
    if not others:
        return None
    named = sum({link for term in others for link in singletons(free(pool.graph, term) & linkable)})
    return _facts(pool.setting, [known, *others], "main(0).", linkable=named)


def by_single_proxy(pool: Pool, main: Study, near: int, linkable: int) -> Step | None:
    """The main study's part around some variables, as if it had measured a link in place of its proxies."""
    part = _piece(pool, main, near)
    facts = single_proxy_facts(pool, main, linkable, part) if part else None
    for terms, link in _answers(pool, "single_proxy", facts):
        for premises in product(pool.ways_to(terms["main"]), pool.ways_to(terms["errors"])):
            step = invert(pool.setting, premises, terms["right(main)"], link)
            if step and not pool.read(step.term, frozenset(step.pins)):
                return step
    return None


def _answers(
    pool: Pool, encoding: str, facts: Facts | None, assume: tuple[tuple[clingo.Symbol, bool], ...] = ()
) -> Iterator[tuple[dict[str, Term], int]]:
    if facts is None or not pool.budget.spend(work_of(facts.text)):
        return
    solver = cache(lambda: Solver(("term", "split", encoding), facts.text, pool.budget, "--heuristic=Domain"))
    for most in (1, math.ceil(ANSWERS * pool.budget.effort)):
        if (question := (facts.text, assume, most)) not in pool.answers:
            pool.answers[question] = [list(answer) for answer in solver().answers(most, assume)]
        if not pool.answers[question]:
            return
        yield from map(facts.terms_in, pool.answers[question])
