"""The one search engine: it yields derivations lazily, from a table of strategies."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.search.state import Search


class Proposal(NamedTuple):
    """A derivation that is yet to be verified, and the setting that it holds in."""

    setting: Setting
    last: Step


Found = Iterable[Step | Proposal | None]


class Strategy(NamedTuple):
    propose: Callable[[Search], Found]
    work: float = math.inf  # its units of the budget; polynomial strategies need no bound
    conditional: bool = False  # whether it goes on once every formula is known to need a condition


def proposals(search: Search, strategies: Sequence[Strategy]) -> Iterator[Proposal]:
    for propose, work, conditional in strategies:
        if search.prospects.is_hopeless:
            return
        if conditional or not search.prospects.needs_conditions:
            search.budget.grant(work)
            for found in propose(search):
                if found:
                    yield found if isinstance(found, Proposal) else Proposal(search.setting, found)
