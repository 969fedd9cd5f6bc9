"""The value of a formula on tables of probabilities."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from idme_asp.errors import EvaluationError, InputError, RankError
from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import Probability, Proportion, Rates, Solution, Solve, walk
from idme_asp.numeric.evaluator import Evaluator, Inverting
from idme_asp.numeric.gaps import Cell, Labels, empty_stratum, origin, stratum_text
from idme_asp.numeric.given import check_axes, check_probabilities, common_labels, common_sizes, reordered
from idme_asp.numeric.inversion import least_states
from idme_asp.numeric.leaves import leaf_table, state_number
from idme_asp.numeric.table import Array, Table
from idme_asp.printing.layout import described
from idme_asp.problem.distribution import Distribution, parse_distribution
from idme_asp.problem.names import excerpt


def evaluate(formula: Statement, tables: Mapping[str, Table]) -> Table:
    """The query's table, which for a mean has no axis for the outcome.

    A variable of which no table and no declaration tells gets an axis of length 1.
    """
    given = _checked(formula, tables)
    sizes, labels = common_sizes(given, formula.states), common_labels(given)
    given = {source: reordered(table, labels) for source, table in given.items()}

    def leaf(node: Probability) -> Table:
        source = formula.sources[node.source]
        return leaf_table(node, source, given[source], formula.missing)

    sizes |= {alias: sizes[name] for alias, name in formula.aliases.items() if name in sizes}
    labels |= {alias: labels[name] for alias, name in formula.aliases.items() if name in labels}
    for name, state in formula.query.named_states if formula.query.counterfactuals else ():
        if name in sizes:
            state_number(name, state, sizes[name], labels.get(name))
    _check_links(formula, sizes)
    evaluator = Evaluator(leaf, sizes, labels)
    value = evaluator.value(formula.expression)
    if not np.isfinite(value.values).all():
        gap = dict(zip(value.variables, np.argwhere(~np.isfinite(value.values))[0].tolist(), strict=True))
        node, cell = origin(evaluator.tables, formula.expression, gap)
        if isinstance(node, Inverting):
            raise RankError(_failed_condition(formula, node, cell, labels))
        raise EvaluationError(empty_stratum(formula, node, cell, labels))
    axes = formula.query.axes
    values = spread(value, axes, sizes)
    if formula.query.mean:
        numbers = _numbers(formula.query.variable_of(axes[0]), len(values), labels.get(axes[0]))
        axes, values = axes[1:], np.tensordot(numbers, values, 1)
    return Table(axes, values, {name: labels[name] for name in axes if name in labels})


def _numbers(name: str, size: int, labels: Sequence[str] | None) -> Array:
    """The values that a mean averages: the labels, or else the numbers of the states."""
    with suppress(ValueError):
        numbers = np.array([float(label) for label in labels or range(size)])
        if np.isfinite(numbers).all():
            return numbers
    raise InputError(
        f"a mean needs numbers as the labels of {name!r}, but they are {excerpt(labels)}; "
        "label its states with their values, or ask for P in place of E"
    )


def spread(table: Table, axes: Sequence[str], sizes: Mapping[str, int]) -> Array:
    """The values along `axes`, repeated along those that the table lacks."""
    lengths = {**sizes, **table.sizes}
    return np.broadcast_to(table.along(axes), [lengths.get(name, 1) for name in axes]).copy()


def _checked(formula: Statement, tables: Mapping[str, Table]) -> dict[Distribution, Table]:
    if not isinstance(tables, Mapping):
        raise InputError("evaluate needs a dict from each source, as written in data, to its Table")
    used = {node.source for node in walk(formula.expression) if isinstance(node, Probability)}
    by_meaning: dict[object, list[str]] = {}
    for key in tables:
        with suppress(InputError):
            by_meaning.setdefault(parse_distribution(str(key)).unordered, []).append(key)
    given = {}
    for number, source in enumerate(formula.sources):
        keys = [source.text] if source.text in tables else by_meaning.get(source.unordered, [])
        if len(keys) > 1:
            raise InputError(f"the keys {keys} all name {source}; keep one")
        table = tables[keys[0]] if keys else None
        if table is not None:
            given[source] = check_axes(source, table)
            check_probabilities(source, table)
        elif number in used:
            raise InputError(
                f"the formula needs a table under the key {source.text or str(source)!r}, "
                f"but the keys are {list(tables)}"
            )
    return given


def _check_links(formula: Statement, sizes: Mapping[str, int]) -> None:
    """Refuses a matrix that is too small for its link, whatever its entries."""
    for node in walk(formula.expression):
        if not isinstance(node, Solve | Rates):
            continue
        if numbers := [name for name in node.link if name in formula.continuous and name not in sizes]:
            raise RankError(
                f"{numbers[0]} is continuous, so no table of {described(formula, node)} has the rank that is "
                "needed; give rows of numeric proxies to `estimate`"
            )
        sides = [math.prod(sizes.get(name, math.inf) for name in side) for side in (node.rows, node.columns)]
        if min(sides) < (least := least_states(node.link, sizes)):
            raise RankError(
                f"the rank of the matrix {described(formula, node)} is at most {min(sides)}, which is "
                f"below the number of states of {', '.join(node.link)}: "
                f"{'' if sizes.keys() >= set(node.link) else 'at least '}{least}"
            )


def _failed_condition(formula: Statement, node: Inverting, cell: Cell, labels: Labels) -> str:
    subject = described(formula, node)
    if isinstance(node, Solution | Proportion):
        return f"on these tables the rank of {subject} is too low to fix the answer"
    link = ", ".join(node.link)
    if isinstance(node, Rates):
        return (
            f"on these tables {subject} does not tell the states of {link} apart: "
            "its rank is too low, or two eigenvalues are equal"
        )
    stratum = stratum_text(sorted(node.matrix.free.difference(node.rows, node.columns)), cell, labels)
    return (
        f"the rank of the matrix {subject}{f' at {stratum}' if stratum else ''} "
        f"is below the number of states of {link}"
    )
