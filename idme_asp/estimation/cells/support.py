"""Whether the counts are thick enough for a formula, and whom an empty stratum leaves without a match."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from idme_asp.data.dataset import Dataset, Need
from idme_asp.expression.tree import AnyValue, Expression, Probability, Rates, Solve, walk
from idme_asp.formula import Formula
from idme_asp.inference.query_cells import treatments_of
from idme_asp.numeric.table import Array, Table

# A table of up to this many strata is always counted, however few people it holds.
FEW_STRATA = 8
# With fewer, the strata's own noise costs precision that a regression keeps.
LEAST_PEOPLE_A_STRATUM = 20
# Strata without a match that hold up to this share of the people are empty by chance, not by design.
CHANCE_GAPS = 0.02
# A line of a matrix counts in full from this share of the people of its fullest line.
FULL_LINE, LEAST_PEOPLE_A_LINE = 0.25, 8


def leaves_of(expression: Expression) -> list[Probability]:
    return [node for node in walk(expression) if isinstance(node, Probability)]


def covariates_of(formula: Formula) -> frozenset[str]:
    """The variables that stratify a term, other than the query's own and those along a matrix."""
    nodes = list(walk(formula.expression))
    lines = {name for node in nodes if isinstance(node, Solve | Rates) for name in node.rows + node.columns}
    given = {name for leaf in leaves_of(formula.expression) for name in leaf.free.difference(leaf.outcomes)}
    return frozenset(given.difference(lines, formula.query.named_variables))


def thinness(formula: Formula, dataset: Dataset) -> str | None:
    """Why regression would serve better than the counts that `dataset` holds, if it would."""
    # With one covariate there is nothing to smooth over, and regression only helps to fill gaps.
    if len(covariates_of(formula)) < 2 and not _unmatched_share(formula, dataset):
        return None
    for strata, totals, seen in _occupancy(formula, dataset):
        if strata > FEW_STRATA and (totals < LEAST_PEOPLE_A_STRATUM * seen).any():
            return f"{totals.sum():,.0f} people are spread thinly over {strata:,} strata"
    return None


def strata_of(formula: Formula, dataset: Dataset) -> Iterator[Need]:
    """What each counted term conditions on, if that holds covariates, whose strata the formula averages."""
    covariates = covariates_of(formula)
    for leaf in leaves_of(formula.expression):
        source, axes = dataset.need_of(leaf)
        if covariates.intersection(leaf.conditions + leaf.interventions) and not dataset.is_exact(source):
            yield source, frozenset(axis for axis in axes if axis.removesuffix("*") not in leaf.outcomes)


def _occupancy(formula: Formula, dataset: Dataset) -> Iterator[tuple[int, Array, Array]]:
    """For each term: its strata of covariates, and for each group its people and its strata with any.

    The first number leaves out the variables that are pooled over, since pooling copes with thin strata.
    """
    covariates = covariates_of(formula)
    pooled = {
        name for node in walk(formula.expression) if isinstance(node, AnyValue) for name in node.variables
    }
    for people in _strata(formula, dataset):
        own = [name for name in people.variables if name in covariates]
        seen = Table(people.variables, people.values > 0).summed(own).values
        yield (
            math.prod(people.sizes[name] for name in own if name not in pooled),
            people.summed(own).values,
            seen,
        )


def has_chance_gaps(formula: Formula, dataset: Dataset) -> bool:
    """Whether a few people in rare strata lack a match, so that a smooth fit borrows little for them."""
    return 0 < _unmatched_share(formula, dataset) <= CHANCE_GAPS


def _unmatched_share(formula: Formula, dataset: Dataset) -> float:
    covariates = covariates_of(formula)
    shares = [0.0]
    for people in _strata(formula, dataset):
        groups = [name for name in people.variables if name not in covariates]
        lacking = Table(people.variables, people.values == 0).summed(groups).values > 0
        shares.append(people.summed(groups).values[lacking].sum() / people.values.sum())
    return max(shares)


def unmatched(formula: Formula, dataset: Dataset, leaf: Probability, cell: Mapping[str, int]) -> str:
    """A clause on the people whose strata have no one with the treatment of `cell`, or nothing."""
    if dataset.is_exact(leaf.source):
        return ""
    treatments = {*treatments_of(formula.query), *formula.query.interventions}
    everyone, pins = _people(leaf, dataset, treatments), dict(leaf.pins)
    treated = {
        name: dataset.state(name, pins[name]) if name in pins else cell[name]
        for name in everyone.variables
        if name in treatments and (name in pins or name in cell)
    }
    if not 0 < len(treated) < len(everyone.variables):
        return ""
    totals = everyone.summed(treated)
    if not (count := totals.values[everyone.at(treated).values == 0].sum()):
        return ""
    arm = ", ".join(f"{name}={dataset.labels[name][state]}" for name, state in treated.items())
    return (
        f"poor overlap: {count:,.0f} of {totals.values.sum():,.0f} people are in strata of "
        f"{', '.join(totals.variables)} where no one has {arm}; "
    )


def line_weights(matrix: Probability, names: Sequence[str], rank: int, dataset: Dataset) -> Table | None:
    """A factor for each line along `names`, if these are conditions and there are more than the rank needs.

    With many proxies some patterns are rare, and would swamp the inverse with their noise. The factors bring
    it down to that of a full line, and leave out the lines that are too thin to be resampled.
    """
    people = _people(matrix, dataset)
    if (
        not names
        or not set(names) <= set(people.variables)
        or math.prod(map(people.sizes.__getitem__, names)) <= rank
    ):
        return None
    lines = tuple(map(people.variables.index, names))
    full = np.maximum(people.values.max(axis=lines, keepdims=True) * FULL_LINE, LEAST_PEOPLE_A_LINE)
    shares = np.where(people.values >= LEAST_PEOPLE_A_LINE, np.minimum(people.values / full, 1), 0)
    return Table(people.variables, np.sqrt(shares))


def _strata(formula: Formula, dataset: Dataset) -> Iterator[Table]:
    """For each term that is counted, its people by covariates and by the query's variables."""
    kept = covariates_of(formula).union(formula.query.named_variables)
    for leaf in leaves_of(formula.expression):
        if not dataset.is_exact(leaf.source):
            people = _people(leaf, dataset)
            if people.values.any():
                yield people.summed(set(people.variables) - kept)


def _people(leaf: Probability, dataset: Dataset, unpinned: Collection[str] = ()) -> Table:
    """The people at each value of the term's conditions, of those in whom all its variables were recorded."""
    counts = dataset.leaf_counts(leaf, dataset.observed)
    recorded = tuple(slice(-1) if axis.endswith("*") else slice(None) for axis in counts.variables)
    names = [axis.removesuffix("*") for axis in counts.variables]
    people = Table(names, counts.values[recorded]).summed(leaf.outcomes)
    pins = {name: label for name, label in leaf.pins if name in people.variables and name not in unpinned}
    return people.at({name: dataset.state(name, label) for name, label in pins.items()})
