"""Whether a joint table has at most some rank: its trailing singular directions must be uncorrelated."""

from dataclasses import replace

import numpy as np

from idme_asp.checks.claims.claim import Rank
from idme_asp.checks.testing.independence import ROUNDING_TOLERANCE
from idme_asp.checks.testing.products import Evidence, Products
from idme_asp.checks.testing.reweighting import Untestable
from idme_asp.checks.testing.sample import Array, Sample
from idme_asp.checks.testing.scores import ranks_of
from idme_asp.data.records import Column
from idme_asp.explanation.words import spoken

PEOPLE_FOR_A_CELL = 5
MOST_TERMS = 150


def rank_evidence(sample: Sample, claim: Rank) -> Evidence:
    if numeric := [name for name in claim.given if sample.columns[name].labels is None]:
        raise Untestable(
            f"a rank can only be tested within strata, and {spoken(numeric[:1])} is a measurement"
        )
    sample = replace(
        sample,
        columns={
            **sample.columns,
            **{name: _grouped(sample, name, claim.states + 1) for name in claim.variables},
        },
    )
    strata, _ = sample.strata(claim.given)
    masses, terms = np.bincount(strata, sample.mass), list[Array]()
    for stratum in np.argsort(-masses, kind="stable")[:MOST_TERMS]:
        own = _trailing_products(sample.rows(inside := strata == stratum), claim)
        if len(terms) + len(own) <= MOST_TERMS or not terms:
            for row in own[:MOST_TERMS]:
                terms.append(np.zeros(len(sample)))
                terms[-1][inside] = row * np.sqrt(masses.sum() / masses[stratum])
    if not terms:
        raise Untestable("the table is too small or too sparse to show a higher rank")
    return Products(np.array(terms), sample).evidence(
        np.arange(len(terms)), ROUNDING_TOLERANCE * sample.is_rounded
    )


def _grouped(sample: Sample, name: str, groups: int) -> Column:
    column = sample.columns[name]
    if column.labels is not None:
        return column
    return Column(np.floor(ranks_of(column.values, sample.mass)[0] * groups), tuple(map(str, range(groups))))


def _trailing_products(sample: Sample, claim: Rank) -> list[Array]:
    (rows, height), (columns, width) = sample.strata(claim.rows), sample.strata(claim.columns)
    if min(height, width) <= claim.states or sample.size < PEOPLE_FOR_A_CELL * height * width:
        return []
    joint = np.bincount(rows * width + columns, sample.mass, height * width).reshape(height, width)
    joint = joint / joint.sum()
    row_scales, column_scales = np.sqrt(joint.sum(axis=1)), np.sqrt(joint.sum(axis=0))
    left, _, right = np.linalg.svd(joint / np.outer(row_scales, column_scales))
    firsts, seconds = left.T[claim.states :] / row_scales, right[claim.states :] / column_scales
    return [first[rows] * second[columns] for first in firsts for second in seconds]
