"""Adjusts weights so that they balance every covariate's main effect exactly.

Learners shrink. With many weak confounders, such as 50 sites of 10 people, the regression and the weights
both fall short in the same direction, and their errors no longer cancel. Balanced weights remove that part.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from idme_asp.estimation.regression.fitting.frames import Frame
from idme_asp.estimation.regression.fitting.surfaces import Arms
from idme_asp.learning.basis import Basis
from idme_asp.learning.sample import Array, Index, spread_out
from idme_asp.problem.distribution import Names

CHUNK = 16_384
PEOPLE_A_TERM = 4  # with fewer, the balance is loosened


def rebalancing(arms: Arms, context: Names, wanted: Mapping[Frame, Array], weights: Array) -> Array:
    """The least change of the `weights` of the arms' rows that gives them the totals of `wanted`.

    `wanted` has axes for rows, arms and the columns of `weights`. The effects are shared by all arms.
    """
    frame, rows = arms.frame, arms.rows
    few = frame.sample(rows[spread_out(len(rows), CHUNK)], context)
    basis = Basis(few.predictors, few.columns, waves=0)
    effects = [atom for atoms in basis.tame for atom in atoms]

    def lines(of: Frame, among: Index) -> Iterator[tuple[slice, Array]]:
        columns = of.predictors(context)[1]
        for start in range(0, len(among), CHUNK):
            part = slice(start, start + CHUNK)
            yield part, basis.atoms([column[among[part]] for column in columns])[effects]

    def with_arms() -> Iterator[tuple[slice, Array]]:
        for part, values in lines(frame, rows):
            yield part, np.concatenate([arms.of_row[part] == np.arange(arms.count)[:, None], values])

    size, mass = arms.count + len(effects), frame.mass[rows]
    gram, lacking = np.zeros((size, size)), np.zeros((size, weights.shape[1]))
    for used, slopes in wanted.items():
        lacking[: arms.count] += slopes.sum(axis=0)
        for part, values in lines(used, np.arange(len(used))):
            lacking[arms.count :] += values @ slopes[part].sum(axis=1)
    for part, values in with_arms():
        gram += (values * mass[part]) @ values.T
        lacking -= values @ weights[part]
    people = frame.effective(rows)
    penalties = mass.sum() / people + gram.diagonal() * max(PEOPLE_A_TERM * len(effects) / people - 1, 0)
    penalties[: arms.count] = 1e-9 * mass.mean()
    coefficients = np.linalg.solve(gram + np.diag(penalties), lacking)
    return np.concatenate([values.T @ coefficients for _, values in with_arms()]) * mass[:, None]
