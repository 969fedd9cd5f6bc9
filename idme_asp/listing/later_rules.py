"""The formulas that only a closure finds: by the later rules, or by do-calculus on conditional sources.

A closure keeps one way to each term. So each source, variable and rule that its formula uses is ruled out
in turn, and the search runs again. Whatever choice of them has a formula then has a listed one.
"""

from collections import deque
from collections.abc import Iterator

from idme_asp.kernel.rules.calculus import source
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import in_order
from idme_asp.search.engine import Proposal, proposals
from idme_asp.search.state import Search
from idme_asp.search.strategies import BY_CLOSURE

Ban = tuple[str, str | int]  # a kind, and the rule, the source's number or the variable's name
_KINDS = ("rule", "source", "name")
# The strategies before this one list all that these give on whole studies.
_LISTED_ALREADY = frozenset({"invert", "proxy"})


def by_later_rules(search: Search) -> Iterator[Proposal]:
    setting = search.setting
    if search.is_cover_complete and not any(study.step.term.summed for study in search.pool.studies):
        return
    waiting, seen, failing = deque([frozenset[Ban]()]), set(), list[frozenset[Ban]]()
    while waiting:
        bans = waiting.popleft()
        if bans in seen or any(map(bans.issuperset, failing)):
            continue
        seen.add(bans)
        narrower = Search(_without(setting, bans), search.budget.part())
        if not (found := next(proposals(narrower, BY_CLOSURE), None)):
            failing.append(bans)
            search.budget.cuts += narrower.was_cut
            continue
        used = _used_by(found)
        if not search.is_cover_complete or {name for kind, name in used if kind == "rule"} - _LISTED_ALREADY:
            yield found
        waiting += [bans | {ban} for ban in used]


def _without(setting: Setting, bans: frozenset[Ban]) -> Setting:
    rules, sources, names = ({item for own, item in bans if own == kind} for kind in _KINDS)
    fewer_rules = Setting(setting.problem, setting.rules - rules, setting.omitted)
    return fewer_rules.without(fewer_rules.graph.mask(map(str, names)), map(int, sources))


def _used_by(found: Proposal) -> list[Ban]:
    (setting, last), used = found, list[Ban]()
    queried = setting.graph.mask(setting.query.variables)
    for step in in_order(last):
        if arguments := source.arguments_of(step):
            view, outcomes, given = arguments
            used += [("source", view.source)]
            used += [("name", name) for name in setting.graph.named((outcomes | given) & ~queried)]
        elif step.rule.switch:
            used.append(("rule", step.rule.switch))
    return sorted(set(used), key=str, reverse=True)
