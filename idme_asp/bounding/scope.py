"""Which variables the bounds take in. One that is left out counts as unmeasured, which keeps them valid."""

import math
from collections.abc import Collection, Sequence

from idme_asp.bounding.equations.structure import Monotone, Structure, has_detour
from idme_asp.bounding.limits import TooLargeToBound, most_cells
from idme_asp.data.dataset import Dataset
from idme_asp.errors import InputError
from idme_asp.expression.tree import Probability, walk
from idme_asp.identification import solve
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem

PEOPLE_A_CELL, FEW_CELLS = 5, 64  # on average; a table of few cells is taken however small the study is
SEARCH_SECONDS = 2.0


class Scope:
    """`kept` shrinks as it must. `left_out` says why, for those whose absence may widen the bounds."""

    def __init__(
        self, dataset: Dataset, query: Distribution, monotone: Sequence[Monotone], asks_for_point: bool = True
    ) -> None:
        self.dataset, self.query, self.monotone = dataset, query, monotone
        self.problem = problem = dataset.problem
        self.left_out: dict[str, str] = {}
        self._asked = {*query.named_variables, *(name for edge in monotone for name in edge[:2])}
        self._in_formula: set[str] | None = None if asks_for_point else set()
        graph, named = problem.graph, {*named_in(problem.sources), *query.named_variables}
        starred = {name[:-1] for source in problem.sources for name in source.variables if name[-1] == "*"}
        named |= {flag for flag, name in problem.missing.items() if name in starred}
        causes = graph.named(graph.parents.reach(graph.mask(named | self._asked), graph.everything))
        self.kept = named | {name for name in causes if name in problem.states}
        self._check_monotone()
        self._drop_needless()
        self.kinds = dataset.kinds(name for name in graph.names if name in self.kept)
        for name, kind in self.kinds.items():
            if kind.labels is None or kind.fault:
                self._leave_out_unusable(name, kind.fault)
        self._drop_needless()

    def size(self, name: str) -> int:
        kind = self.kinds.get(name.removesuffix("*"))
        return (kind.distinct if kind else self.problem.states.get(name, 2)) + name.endswith("*")

    def axes(self, source: int) -> frozenset[str]:
        return frozenset(axis for axis in self.dataset.axes(source) if axis.removesuffix("*") in self.kept)

    def sources(self) -> list[int]:
        """Those that still have an outcome."""
        return [
            number
            for number, source in enumerate(self.problem.sources)
            if any(name.removesuffix("*") in self.kept for name in source.outcomes)
        ]

    def background(self) -> tuple[str, ...]:
        """Covariates whose joint can be taken whole, so that an arrow missing between them does no harm."""
        query, graph = self.query, Structure(self.problem.graph, dict.fromkeys(self.kept, 2)).graph
        moving = self._asked if query.counterfactuals else self._asked - set(query.conditions)
        return graph.named(
            self._unreached(graph, moving | {name for edge in self.monotone for name in edge[:2]})
        )

    def limit_cells(self, draws: int) -> None:
        for number in self.sources():
            while (cells := self._cells(number)) > most_cells(draws):
                source, limit = self.problem.sources[number], most_cells(draws)
                reason = f"{source} has {cells:,} cells, and the limit is {limit:,}"
                self.shrink(TooLargeToBound(reason), self.axes(number))

    def limit_sparseness(self, source: int, people: float) -> None:
        """In strata of a few people, the tightest limit that the data show is mostly chance."""
        while self._cells(source) > max(people / PEOPLE_A_CELL, FEW_CELLS):
            names = [
                name for name in self._candidates(self.axes(source)) if name not in self._formula_names()
            ]
            if not names:
                return
            self._leave_out(names[0], f"too many strata for {people:,.0f} people")

    def shrink(self, error: TooLargeToBound, among: Collection[str] | None = None) -> None:
        """Leaves out one more covariate, or refuses."""
        if not (names := self._candidates(self.kept if among is None else among)):
            largest = sorted(self.kept, key=lambda name: (-self.size(name), name))[:3]
            advice = ", ".join(f"{name} ({self.size(name)} states)" for name in largest)
            raise TooLargeToBound(f"too large to bound: {error}; merge some states of {advice}") from None
        self._leave_out(names[0], "too many strata")

    def _cells(self, source: int) -> int:
        return math.prod(map(self.size, self.axes(source)))

    def _leave_out(self, name: str, reason: str) -> None:
        self.kept.remove(name)
        self.left_out[name] = reason
        self._drop_needless()

    def _leave_out_unusable(self, name: str, fault: str | None) -> None:
        if self._can_go(name):
            self.kept.remove(name)
            self.left_out[name] = (
                "gaps or faulty cells in its column" if fault else "a column of measurements"
            )
        elif fault:
            raise InputError(fault)
        else:
            raise TooLargeToBound(
                f"bounds need categories, but {name!r} holds measurements; cut it into a few groups, "
                "such as above and below a threshold"
            )

    def _can_go(self, name: str) -> bool:
        """A source can be summed over its outcomes only."""
        problem = self.problem
        for source in map(problem.sources.__getitem__, self.sources()):
            given = {each.removesuffix("*") for each in source.conditions + source.interventions}
            needs_flag = (
                problem.missing.get(name) in self.kept and f"{problem.missing[name]}*" in source.variables
            )
            if name in given or name in dict(source.pins) or needs_flag:
                return False
        rest = self.kept - {name}
        return name not in self._asked and not any(has_detour(problem.graph, e, rest) for e in self.monotone)

    def _candidates(self, among: Collection[str]) -> list[str]:
        """The least missed first: far from the query, and with many states."""
        graph = self.problem.graph
        asked = graph.mask(self._asked)
        district = graph.siblings.reach(asked, graph.everything)
        near, causes = district | graph.parents[district], graph.parents.reach(asked, graph.everything)
        between = causes & graph.children.reach(asked, graph.everything)

        def worth(name: str) -> tuple[object, ...]:
            bit = graph.bit[name]
            is_instrument = not graph.children[bit] & ~graph.mask(self.query.interventions)
            rank = (
                bool(bit & causes) + bool(bit & near) + bool(bit & between or bit & causes and is_instrument)
            )
            return name in self._formula_names(), rank, -self.size(name), name

        return sorted(filter(self._can_go, {name.removesuffix("*") for name in among}), key=worth)

    def _formula_names(self) -> set[str]:
        """The variables of the query's formula, if it has one. With them the bounds meet in a point."""
        if self._in_formula is None:
            problem = self.problem
            asked = Problem(problem.graph, problem.sources, self.query, problem.states, problem.missing)
            formula = solve(asked, [], SEARCH_SECONDS).formula
            leaves = (
                [node for node in walk(formula.expression) if isinstance(node, Probability)]
                if formula
                else []
            )
            self._in_formula = {name for leaf in leaves for name in leaf.outcomes + leaf.conditions}
        return self._in_formula

    def _drop_needless(self) -> None:
        """Leaves out what provably cannot narrow the bounds."""
        while True:
            structure = Structure(self.problem.graph, dict.fromkeys(self.kept, 2))
            needless = self._ends(structure) or self._far_causes(structure)
            if not needless:
                return
            self.kept -= set(structure.graph.named(needless))

    def _ends(self, structure: Structure) -> int:
        """The districts that cause nothing, and that sources show with all their causes or not at all."""
        graph, found = structure.graph, 0
        shown = [{name for name in each.variables if name in self.kept} for each in self.problem.sources]
        for district in set(structure.district):
            names, family = set(graph.named(district)), set(graph.named(district | graph.parents[district]))
            if graph.children[district] & ~district or names & self._asked:
                continue
            is_recorded = names.isdisjoint(self.problem.missing) and names.isdisjoint(
                self.problem.missing.values()
            )
            is_whole = all(family <= own or names.isdisjoint(own) for own in shown)
            found |= district if is_recorded and is_whole and all(map(self._can_go, names)) else 0
        return found

    def _far_causes(self, structure: Structure) -> int:
        """What is neither in a district that the query reaches, nor a parent of one."""
        unreached = self._unreached(structure.graph, self._asked)
        return unreached & ~structure.graph.parents[structure.graph.everything & ~unreached]

    def _unreached(self, graph: Graph, names: Collection[str]) -> int:
        """The districts without a descendant of these, if one plain joint is the source, and fixes them."""
        source, *others = self.problem.sources
        if (
            others
            or source.pins
            or source.outcomes != source.variables
            or not self.kept <= set(source.outcomes)
        ):
            return 0
        reached = graph.children.reach(graph.mask(names), graph.everything)
        return graph.everything & ~graph.siblings.reach(reached, graph.everything)

    def _check_monotone(self) -> None:
        for edge in self.monotone:
            for name in set(edge[:2]) - self.kept:
                raise InputError(
                    f"{edge} needs states in order, but no source has {name!r}; "
                    f"declare how many it has, as in --states {name}=2"
                )
            if has_detour(self.problem.graph, edge, self.kept):
                raise InputError(
                    f"{edge.cause} also acts on {edge.effect} through unmeasured variables, so the direction "
                    "of their edge says nothing; if the whole effect has a direction, draw it as one edge"
                )
