"""The slopes of a bridge function: two-stage least squares along the first canonical directions."""

import numpy as np

from idme_asp.estimation.regression.fitting.surfaces import Arms
from idme_asp.estimation.regression.nodes import Slopes, keys_of
from idme_asp.learning.sample import Array, Index
from idme_asp.numeric.table import Table

# The squared score that the weakest direction needs, and more for each direction that it was picked from.
WEAK, PER_DIRECTION = 12.0, 2.0
REFUTED = 1e-4


class SlopeFit:
    def __init__(self, node: Slopes, arms: Arms, target: Table, proxies: Table, instruments: Table) -> None:
        given = node.stratum.given
        others = tuple(axis for axis in node.instruments.axes if axis not in given)
        self.node, self.arms = node, arms
        self.residuals = arms.own_values(target, given, node.family).copy()
        w, z = arms.own_values(proxies, given, (node.axis,)), arms.own_values(instruments, given, others)
        self.levers: Array = np.zeros(w.shape)  # the slopes are the sum of these times the target
        self.faults: dict[int, str] = {}  # why an arm has no slopes
        self.notes: list[str] = []
        slopes = np.zeros((arms.count, w.shape[1], self.residuals.shape[1]))
        for arm in range(arms.count):
            places = arms.places(arm)
            if len(places):
                mass = arms.frame.mass[arms.rows[places]]
                share = mass / mass.sum()
                g, own_w, own_z = (v[places] - share @ v[places] for v in (self.residuals, w, z))
                self.levers[places] = self._levers(arm, places, share, own_w, own_z)
                slopes[arm] = self.levers[places].T @ g
                self.residuals[places] = g - own_w @ slopes[arm]
        shape = [*arms.shape, w.shape[1], *(target.sizes[key] for key in keys_of(node.family))]
        self.table = Table(keys_of(node.axes), slopes.reshape(shape))

    def _levers(self, arm: int, places: Index, share: Array, w: Array, z: Array) -> Array:
        from scipy.special import chdtri

        white_w, white_z = _whitening(w, share), _whitening(z, share)
        u, correlations, vt = np.linalg.svd((w @ white_w).T @ (z @ white_z * share[:, None]))
        directions, z = white_w @ u, z @ white_z @ vt.T
        rank = self.node.rank or max(len(correlations), 1)
        where = f" where {self.arms.describe(arm)}" if self.arms.describe(arm) else ""
        needed = f"{self.node.text} must be related along {rank} direction{'s' * (rank > 1)}"
        if len(correlations) < rank:
            self.faults[arm] = f"the proxies {needed}, but they take too few values{where}"
            return np.zeros(w.shape)
        scores = self._scores(places, share, (w @ directions)[:, rank - 1 :], z[:, rank - 1 :])
        if scores[0, 0] < WEAK + PER_DIRECTION * scores.size:
            self.faults[arm] = (
                f"the proxies are too weak: given the covariates, {needed}, but the weakest correlation"
                f"{where} is {correlations[rank - 1]:.2f}, only {scores[0, 0] ** 0.5:.1f} standard errors "
                "from 0. Stronger proxies or more people would help"
            )
            return np.zeros(w.shape)
        while (scores := scores[1:, 1:]).size and scores.sum() > chdtri(scores.size, REFUTED):
            found = (
                f"the proxies {self.node.text} are related along a further direction{where}, with a "
                f"correlation of {correlations[rank]:.2f}"
            )
            if self.node.exact:
                self.faults[arm] = f"{found}, which so few hidden states cannot explain. Declare more states"
                break
            # If the declaration holds, any direction gives a bridge. If not, this one is needed.
            self.notes.append(f"{found}, as if there were another hidden cause; it is adjusted for too")
            rank += 1
        return np.asarray((z[:, :rank] * share[:, None] / correlations[:rank]) @ directions[:, :rank].T)

    def _scores(self, places: Index, share: Array, w: Array, z: Array) -> Array:
        """The square of each covariance between `w` and `z`, over its variance."""
        products = (w[:, :, None] * z[:, None, :]).reshape(len(w), -1)
        means = share @ products
        parts = np.zeros((len(self.arms.frame), len(means)))
        parts[self.arms.rows[places]] = share[:, None] * (products - means)
        variances = (self.arms.frame.by_unit(parts)[1] ** 2).sum(axis=0)
        return np.asarray((means**2 / (variances + 1e-300)).reshape(w.shape[1], -1))


def _whitening(values: Array, share: Array) -> Array:
    variances, vectors = np.linalg.eigh(values.T @ (values * share[:, None]))
    kept = variances > 1e-6
    return np.asarray(vectors[:, kept] / np.sqrt(variances[kept]))
