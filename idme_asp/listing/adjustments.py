"""Adjustment for every valid set, from every pair of sources that allows it."""

from collections import defaultdict
from collections.abc import Iterator

from idme_asp.kernel.pins import pinned
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step
from idme_asp.kernel.views import View
from idme_asp.listing.choices import Choices
from idme_asp.search.budget import Budget
from idme_asp.search.solver import facts_about, graph_facts
from idme_asp.search.studies.backdoor import Design, designs, minimum_cut


class Adjustments:
    def __init__(self, setting: Setting, budget: Budget) -> None:
        self.setting = setting
        graph = setting.graph
        by_strata: dict[View, list[Design]] = defaultdict(list)
        for design in designs(setting):
            budget.check_time()
            if minimum_cut(graph, design.effect, design.available) is not None:
                by_strata[design.strata].append(design)
        self._groups = []
        for group in by_strata.values():
            budget.check_time()
            choices = Choices(("size", "term", "adjustment"), adjustment_facts(setting, group), budget)
            self._groups.append((group, choices))
        self.largest = max((choices.everything.bit_count() for _, choices in self._groups), default=0)

    def of_size(self, size: int | None) -> Iterator[Step | None]:
        """With None, of all sizes and in no order."""
        for group, choices in self._groups:
            for covariates in filter(None, choices.each() if size is None else choices.of_size(size)):
                for design in group:
                    if not covariates & ~design.available:
                        yield design.adjusted(self.setting, covariates)


def adjustment_facts(setting: Setting, group: list[Design]) -> str:
    """For designs that take their strata from one source."""
    graph, (effect, strata, _, _) = setting.graph, group[0]
    lines = [
        graph_facts(graph, graph.everything),
        facts_about("exposure", effect.treatments),
        facts_about("response", effect.outcomes),
        facts_about("stratum", effect.conditions),
    ]
    lines += [facts_about("offers", design.available, number) for number, design in enumerate(group)]
    for name, view in [("strata", strata), *enumerate(design.weights for design in group)]:
        lines.append(facts_about("spans", graph.everything & ~view.interventions, name))
        selected = (view.conditions | pinned(graph, view.pins)) & ~view.interventions
        lines.append(facts_about("selects", selected, name))
    return "\n".join(lines)
