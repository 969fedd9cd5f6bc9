"""What the sources say, as plain distributions of the graph's variables, each with its table."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from idme_asp.bounding.equations.structure import Structure
from idme_asp.inference.resampling import RESAMPLE
from idme_asp.numeric.table import Table, divide
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem


class GivenTable(NamedTuple):
    distribution: Distribution
    table: Table

    @property
    def is_sampled(self) -> bool:
        return RESAMPLE in self.table.variables


def statements_of(structure: Structure, problem: Problem, tables: Sequence[Table]) -> list[GivenTable]:
    statements = [
        piece
        for source, table in zip(problem.sources, tables, strict=True)
        for piece in _by_pattern(problem, GivenTable(source, table))
    ]
    asked = {*problem.query.named_variables, *(edge.effect for edge in structure.monotone)}
    found = []
    for place, statement in enumerate(statements):
        others = [each.distribution for each in statements[:place] + statements[place + 1 :]]
        elsewhere = asked.union(*(each.variables for each in others))
        found += _without_free_selection(structure, statement, elsewhere)
    return found


def conditionals_of(structure: Structure, statement: GivenTable) -> Iterator[GivenTable]:
    """The statement given each district and its parents, which takes that district's unknowns out of it."""
    graph, distribution = structure.graph, statement.distribution
    for district in {structure.district[graph.index[name]] for name in distribution.variables}:
        yield from _given(statement, set(graph.named(district | graph.parents[district])))


def _given(statement: GivenTable, names: set[str]) -> Iterator[GivenTable]:
    """Nothing if that leaves no outcome, or moves none."""
    distribution, table = statement
    rest = tuple(name for name in distribution.outcomes if name in distribution.axes and name not in names)
    moved = tuple(name for name in distribution.outcomes if name not in rest)
    if rest and moved:
        conditional = Distribution(
            rest, moved + distribution.conditions, distribution.interventions, distribution.pins
        )
        yield GivenTable(conditional, divide(table, table.summed(rest)))


def _without_free_selection(
    structure: Structure, statement: GivenTable, elsewhere: set[str]
) -> list[GivenTable]:
    """If people are selected by their outcomes at rates that nothing ties down, those shares tell nothing.

    All that is left is the distribution of the other outcomes, given the causes of selection.
    """
    graph, distribution = structure.graph, statement.distribution
    pinned = dict(distribution.pins)
    strata = {name for name in distribution.axes if name not in distribution.outcomes}
    for name in distribution.conditions if pinned.keys().isdisjoint(distribution.outcomes) else ():
        bit = graph.bit[name]
        causes = set(graph.named(graph.parents[bit]))
        is_free = name in pinned and name not in elsewhere and not graph.children[bit] | graph.siblings[bit]
        if (
            is_free
            and strata <= causes <= set(distribution.variables)
            and causes & set(distribution.outcomes)
        ):
            return list(_given(statement, causes))
    return [statement]


def _by_pattern(problem: Problem, statement: GivenTable) -> Iterator[GivenTable]:
    """One statement for each pattern of recorded and missing values, with the indicators pinned."""
    source, table = statement
    indicators = {
        f"{name}*": flag for flag, name in problem.missing.items() if f"{name}*" in source.variables
    }
    pins = dict(source.pins)
    choices = [[int(pins[flag])] if flag in pins else [0, 1] for flag in indicators.values()]
    for pattern in product(*choices):
        piece = table
        for (star, flag), is_recorded in zip(indicators.items(), pattern, strict=True):
            piece = _recorded(piece.at({flag: 1}), star) if is_recorded else piece.at({flag: 0, star: -1})
        shown = dict(zip(indicators, pattern, strict=True))

        def renamed(names: tuple[str, ...], shown: dict[str, int] = shown) -> tuple[str, ...]:
            plain = [name.removesuffix("*") for name in names if shown.get(name, True)]
            flags = [indicators[name] for name in names if name in indicators]
            return (*plain, *(flag for flag in flags if flag not in source.variables))

        flagged = pins | {indicators[star]: str(state) for star, state in shown.items()}
        if outcomes := renamed(source.outcomes):
            conditions = renamed(source.conditions)
            yield GivenTable(
                Distribution(outcomes, conditions, source.interventions, (*flagged.items(),)), piece
            )


def _recorded(table: Table, star: str) -> Table:
    picks = tuple(slice(-1 if name == star else None) for name in table.variables)
    return Table([star[:-1] if name == star else name for name in table.variables], table.values[picks])
