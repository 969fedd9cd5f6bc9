"""Bundles: long lists of variables that a formula only ever names together, and that get one symbol."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import count

from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import At, Binder, Expression, Indicator, Probability, Rates, Renamed, Solve
from idme_asp.problem.distribution import Names

FEWEST_VARIABLES, FEWEST_CHARACTERS = 4, 18


def bundles_of(
    formula: Statement, nodes: Sequence[Expression], in_order: Callable[[], Collection[str]]
) -> dict[str, Names]:
    """Each bundle under its symbol. `in_order` gives all variables, which is seldom needed."""
    leaves = [node.free for node in nodes if not node.children and _is_long(node.free)]
    if not leaves:
        return {}
    names = in_order()
    bundles = [set().union(*leaves).intersection(names)]
    number_of = dict.fromkeys(bundles[0], 0)
    for listed in _lists(formula, nodes):
        if not number_of:
            return {}
        inside = number_of.keys() & listed
        for number in set(map(number_of.__getitem__, inside)):
            if len(part := bundles[number] & inside) < len(bundles[number]):
                bundles[number] -= part
                number_of.update(dict.fromkeys(part, len(bundles)))
                bundles.append(part)
                for name in [name for side in (part, bundles[number]) if not _is_long(side) for name in side]:
                    del number_of[name]
    found: dict[int, list[str]] = {}
    for name in filter(number_of.__contains__, names):
        found.setdefault(number_of[name], []).append(name)
    return dict(zip(_symbols(len(found), names), map(tuple, found.values()), strict=True))


def _is_long(names: Collection[str]) -> bool:
    return len(names) >= FEWEST_VARIABLES and (
        len(names) > FEWEST_CHARACTERS or len(",".join(names)) >= FEWEST_CHARACTERS
    )


def _lists(formula: Statement, nodes: Sequence[Expression]) -> Iterator[Iterable[str]]:
    """Every list that is printed, and by itself each variable that is spelled in a way of its own."""
    query, sources = formula.query, set[int]()
    yield from query[:3]
    alone = [
        *formula.missing.values(),
        *dict(query.pins),
        *(query.named_variables * bool(query.counterfactuals)),
    ]
    for node in nodes:
        if isinstance(node, Binder):
            yield (
                node.free if len(node.free) < len(node.variables) else node.variables
            )  # either tells the bound from the free
            continue
        for argument in node.arguments:
            if type(argument) is tuple and argument and type(argument[0]) is str:
                yield argument
        if isinstance(node, Probability):
            sources.add(node.source)
        if isinstance(node, Probability | At):
            alone += dict(node.pins)
        elif isinstance(node, Solve | Rates):
            alone += node.link
        elif isinstance(node, Renamed):
            alone += [name for pair in node.pairs for name in pair]
        elif isinstance(node, Indicator):
            alone.append(node.variable)
    for number in sources:
        yield from formula.sources[number][:3]
    yield from ([name] for name in set(alone))


def _symbols(number: int, names: Collection[str]) -> list[str]:
    """`c`, or `c1` and so on, unless variables have these names. Capitals if the names have some."""
    taken = {name.lower() for name in names}
    endings = [str(place) for place in range(1, number + 1)] if number != 1 else [""]
    stems = (letter * times for times in count(1) for letter in "clvsg")
    stem = next(stem for stem in stems if taken.isdisjoint(stem + ending for ending in endings))
    return [(stem if taken.issuperset(names) else stem.upper()) + ending for ending in endings]
