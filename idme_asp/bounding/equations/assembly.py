"""The system for a query: its own polynomials, and all that the sources say about their unknowns."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from idme_asp.bounding.equations.expansion import UNIT, Expansion, Monomials, Quotients
from idme_asp.bounding.equations.knowns import Identified, Knowns
from idme_asp.bounding.equations.statements import GivenTable, conditionals_of, statements_of
from idme_asp.bounding.equations.system import CERTAIN, ONE, Cell, Event, Indices, Polynomials, System
from idme_asp.inference.resampling import RESAMPLE
from idme_asp.numeric.table import Array


class Equations(NamedTuple):
    sides: Quotients
    shares: Array
    cells: list[Cell | None]


def system_for_query(knowns: Knowns, identified: Identified | None, values: Array | None) -> System:
    """`identified` is the query's own formula, if it has a value everywhere. `values` are those of a mean."""
    expansion, query = Expansion(knowns), knowns.problem.query
    links = []
    if identified:
        table = identified.values if values is None else np.tensordot(values, identified.values, 1)
        targets = expansion.constants(table.reshape(-1, knowns.draws))
    else:
        targets = expansion.quotients(query, values)
    if expansion.is_partly_known:
        # One hidden cause for the whole district would forget that the known part is independent.
        whole, split = (expansion.quotients(query._replace(mean=False), None, each) for each in (False, True))
        sides = Quotients(whole.above, split.above, whole.monomials[:1] + split.monomials[:1])
        links.append(Equations(sides, np.ones((len(whole.above), knowns.draws)), [None] * len(whole.above)))
    structure = knowns.structure
    assumed = {structure.district[structure.graph.index[edge.effect]] for edge in structure.monotone}
    return _system(expansion, targets, links, assumed | _districts(expansion, targets.monomials))


def system_for_districts(knowns: Knowns, districts: Collection[int]) -> System:
    """All that the sources say about these districts, without a query."""
    nothing = np.zeros(0, dtype=np.intp)
    return _system(Expansion(knowns), Quotients(nothing, nothing, []), [], set(districts))


def _system(expansion: Expansion, targets: Quotients, links: list[Equations], districts: set[int]) -> System:
    knowns = expansion.knowns
    statements = statements_of(knowns.structure, knowns.problem, knowns.tables) if districts else []
    chosen = _connected(expansion, statements, districts)
    # Products of unknowns are hard, and their conditionals often have fewer.
    hard = [
        statement
        for statement, equations in chosen
        if any(((each.events != CERTAIN).sum(axis=1) > 1).any() for each in equations.sides.monomials)
    ]
    derived = [each for statement in hard for each in conditionals_of(knowns.structure, statement)]
    chosen += _connected(expansion, derived, districts)
    groups = [_known_cells(expansion, districts), *(equations for _, equations in chosen), *links]
    monomials = [_with_known_events(expansion, each, districts) for each in targets.monomials]
    return _packed(expansion, targets._replace(monomials=monomials), groups)


def _with_known_events(expansion: Expansion, monomials: Monomials, districts: set[int]) -> Monomials:
    """A monomial that is one known event of these districts becomes that event, so that formulas name it."""
    events, numbers = monomials.events.copy(), monomials.numbers.copy()
    is_single = ~events.any(axis=1) & ((numbers != UNIT).sum(axis=1) == 1)
    known = (
        {number: event for event, (number, _) in _known_in(expansion, districts).items()}
        if is_single.any()
        else {}
    )
    for place in np.flatnonzero(is_single).tolist():
        if event := known.get(numbers[place].max()):
            events[place, 0], numbers[place] = expansion.number_of(event), UNIT
    return monomials._replace(events=events, numbers=numbers)


def _known_in(expansion: Expansion, districts: set[int]) -> dict[Event, tuple[int, Cell | None]]:
    known = expansion.known.items()
    return {event: each for event, each in known if expansion.district_of(event) in districts}


def _connected(
    expansion: Expansion, statements: Sequence[GivenTable], districts: set[int]
) -> list[tuple[GivenTable, Equations]]:
    """The statements that bear on the districts, at any remove. `districts` gains those on the way."""
    waiting = [(statement, _equations(expansion, statement)) for statement in statements]
    reach = [_districts(expansion, equations.sides.monomials) for _, equations in waiting]
    while more := [own for own in reach if own & districts and not own <= districts]:
        districts.update(*more)
    return [each for each, own in zip(waiting, reach, strict=True) if own & districts]


def _equations(expansion: Expansion, statement: GivenTable) -> Equations:
    """One for each cell that has a value and an unknown."""
    distribution, table = statement
    above, below, monomials = expansion.quotients(distribution)
    shares = table.along([*distribution.axes, RESAMPLE])
    shape, shares = shares.shape[:-1], shares.reshape(len(above), -1)
    has_unknown, lacks_formula = np.zeros((2, expansion.count), dtype=bool)
    for each in monomials:
        has_unknown[each.rows[each.events.any(axis=1)]] = True
    kept = (has_unknown[above] | has_unknown[below]) & np.isfinite(shares[:, 0])
    if statement.is_sampled and kept.any():
        # A stratum that is empty by chance must not count as a proof that it cannot occur.
        for each in monomials:
            lacks_formula[each.rows[~np.isin(each.events, list(expansion.gaps)).all(axis=1)]] = True
        kept &= (shares[:, 0] > 0) | lacks_formula[above] | lacks_formula[below]
    is_used = np.zeros(expansion.count, dtype=bool)
    is_used[above[kept]] = is_used[below[kept]] = True
    used = [Monomials._make(field[is_used[each.rows]] for field in each) for each in monomials]
    states = np.argwhere(kept.reshape(shape)).tolist()
    return Equations(
        Quotients(above[kept], below[kept], used),
        np.broadcast_to(shares[kept], (len(states), expansion.knowns.draws)),
        [Cell(distribution, dict(zip(distribution.axes, each, strict=True))) for each in states],
    )


def _known_cells(expansion: Expansion, districts: set[int]) -> Equations:
    """The events of these districts that were replaced by numbers, each equal to its number."""
    known = _known_in(expansion, districts)
    rows = expansion.count + np.arange(len(known))
    expansion.count += len(known)
    events = np.array([expansion.number_of(event) for event in known], dtype=np.intp)[:, None]
    monomials = Monomials(rows, events, np.full_like(events, UNIT), np.ones(len(known)))
    shares = np.array([expansion.numbers[number] for number, _ in known.values()])
    return Equations(
        Quotients(rows, np.full_like(rows, ONE), [monomials]),
        shares.reshape(len(known), expansion.knowns.draws),
        [cell for _, cell in known.values()],
    )


def _districts(expansion: Expansion, monomials: Iterable[Monomials]) -> set[int]:
    events = list(expansion.events)
    used = {number for each in monomials for number in each.events[each.events != CERTAIN].tolist()}
    return {expansion.district_of(events[number]) for number in used}


def _packed(expansion: Expansion, targets: Quotients, groups: Sequence[Equations]) -> System:
    """Multiplies out the numbers, adds up like terms, and numbers afresh the events that are left."""
    one = Monomials(np.array([ONE]), np.array([[CERTAIN]]), np.array([[UNIT]]), np.ones(1))
    blocks = [one, *targets.monomials, *(each for group in groups for each in group.sides.monomials)]
    degree = max(int((each.events != CERTAIN).sum(axis=1).max(initial=1)) for each in blocks)
    keys, weights = [], []
    for rows, events, numbers, scales in blocks:
        padded = np.hstack([events, np.full((len(rows), degree), CERTAIN)])
        keys.append(np.column_stack([rows, np.sort(padded, axis=1)[:, -degree:]]))
        weights.append(_products(expansion, numbers) * scales[:, None])
    key = np.vstack(keys)
    order = np.lexsort(key.T[::-1])
    starts = np.flatnonzero(np.r_[True, np.diff(key[order], axis=0).any(axis=1)])
    key, summed = key[order[starts]], np.add.reduceat(np.vstack(weights)[order], starts)
    used, renumbered = np.unique(key[:, 1:], return_inverse=True)
    listed = list(expansion.events)
    rows_with_numbers = np.concatenate([each.rows[each.numbers.any(axis=1)] for each in blocks])
    return System(
        expansion.structure,
        [listed[number] for number in used],
        Polynomials(expansion.count, key[:, 0], renumbered.reshape(-1, degree), summed),
        np.concatenate([group.sides.above for group in groups]),
        np.concatenate([group.sides.below for group in groups]),
        np.vstack([group.shares for group in groups]),
        [cell for group in groups for cell in group.cells],
        np.column_stack([targets.above, targets.below]),
        np.bincount(rows_with_numbers, minlength=expansion.count) > 0,
    )


def _products(expansion: Expansion, numbers: Indices) -> Array:
    products = np.ones((len(numbers), expansion.knowns.draws))
    for column in numbers.T:
        if column.any():
            used, which = np.unique(column, return_inverse=True)
            products *= np.array([expansion.numbers[number] for number in used])[which]
    return products
