"""Proxies for the factors that no study gives, found by clingo (PROXY in Algorithm 1)."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product

import clingo

from idme_asp.kernel.matrices import invert, proxy
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.problem.bits import members, singletons
from idme_asp.problem.term import Term, factor_around, free
from idme_asp.search.pool import Pool, Study
from idme_asp.search.solver import Answer, Solver, facts_about, graph_facts
from idme_asp.search.tian import narrow

# The core may refuse an answer for its rank or its pins, so a few are tried.
MOST_ANSWERS = 12
# Characters of facts that may be solved without closing a gap. A thousand take about 3 ms.
MOST_FRUITLESS = 120_000
_WANTED = clingo.Function("wanted", [clingo.Function("last")])


def study_facts(setting: Setting, studies: list[Term], others: int = 0) -> str:
    """The studies, and the part of the graph that they and the other variables span."""
    graph, ranks, variables = setting.graph, setting.ranks, others
    lines = []
    for number, study in enumerate(studies):
        variables |= study.variables
        lines += [
            facts_about("measures", study.outcomes, number),
            facts_about("selects", study.conditions, number),
            facts_about("spans", study.variables, number),
        ]
    around = variables | graph.parents[variables]
    bits = " ".join(f"bits({v},{round(100 * math.log2(ranks.sizes[v]))})." for v in members(around))
    lines += [
        graph_facts(graph, around, variables),
        bits,
        facts_about("undeclared", around & ranks.undeclared),
    ]
    return "\n".join(filter(None, lines))


def terms_in(answer: Answer) -> tuple[dict[str, Term], int]:
    """The terms of an answer set by name, and its link."""
    sets: dict[str, dict[str, int]] = defaultdict(lambda: {"outcome": 0, "condition": 0, "summed": 0})
    link = 0
    for symbol in answer:
        if symbol.name == "part":
            name, variable, role = symbol.arguments
            sets[str(name)][role.name] |= 1 << variable.number
        elif symbol.name == "link":
            link |= 1 << symbol.arguments[0].number
    return {name: Term(*parts.values()) for name, parts in sets.items()}, link


def double_proxy_facts(pool: Pool, factor: Term, goal: Term, linkable: int) -> str | None:
    graph, linkable = pool.graph, linkable & factor.variables & ~goal.outcomes & ~goal.conditions
    pieces = list(dict.fromkeys(filter(None, (_piece(pool, study, linkable) for study in pool.studies))))
    if not pieces:
        return None
    # An outcome that no other factor reads may be summed out, which gives the shorter formula.
    needed = factor.outcomes & (
        goal.outcomes | goal.conditions | graph.parents[goal.variables & ~factor.variables]
    )
    lines = [facts_about("target", factor.variables), facts_about("needed", needed)]
    lines += [facts_about("optional", factor.outcomes & ~needed), facts_about("linkable", linkable)]
    return "\n".join([*filter(None, lines), study_facts(pool.setting, pieces, factor.variables)])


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
    for terms, link in _answers(pool, "double_proxy", facts, [(_WANTED, pursue is not None)]):
        sides = tuple(
            terms[name] for name in ("left(target)", "right(middle)", "left(middle)", "right(target)")
        )
        options = [pool.ways_to(terms[name]) for name in ("outer", "middle", "last")]
        if pursue and all(options[:2]) and not options[2]:
            options[2] = list(filter(None, [pursue(terms["last"])]))
        for premises in product(*options):
            step = proxy(pool.setting, premises, sides, link)
            if step and (step.term == goal or pool.setting.goal_pins.issuperset(step.pins)):
                return step
    return None


def single_proxy_facts(pool: Pool, main: Study, linkable: int, part: Term | None = None) -> str | None:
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
    return f"main(0). {facts_about('linkable', named)}\n{study_facts(pool.setting, [known, *others])}"


def by_single_proxy(pool: Pool, main: Study, near: int, linkable: int) -> Step | None:
    """The main study's part around some variables, as if it had measured a link in place of its proxies."""
    part = _piece(pool, main, near)
    facts = single_proxy_facts(pool, main, linkable, part) if part else None
    for terms, link in _answers(pool, "single_proxy", facts, []):
        for premises in product(pool.ways_to(terms["main"]), pool.ways_to(terms["errors"])):
            step = invert(pool.setting, premises, terms["right(main)"], link)
            if step and not pool.read(step.term, frozenset(step.pins)):
                return step
    return None


def _answers(
    pool: Pool, encoding: str, facts: str | None, assume: list[tuple[clingo.Symbol, bool]]
) -> Iterator[tuple[dict[str, Term], int]]:
    if facts is None or pool.fruitless + len(facts) > MOST_FRUITLESS:
        return
    pool.fruitless += len(facts) + 2_000
    solver = Solver(("term", "split", encoding), facts, pool.clock, "--heuristic=Domain")
    first = solver.answers(1, assume)
    yield from map(terms_in, first)
    if first:
        yield from map(terms_in, solver.answers(MOST_ANSWERS, assume))
