"""The slopes of a bridge function: two-stage least squares along the first canonical directions."""

import math
from dataclasses import dataclass, field

import numpy as np

from idme_asp.estimation.regression.fitting.frames import Frame
from idme_asp.estimation.regression.fitting.surfaces import Arms
from idme_asp.estimation.regression.nodes import Features, Slopes, keys_of, names_of
from idme_asp.learning.basis import Number
from idme_asp.learning.sample import Array, Index
from idme_asp.numeric.table import Table

# The squared score that the weakest direction needs, and more for each direction that it was picked from.
WEAK, PER_DIRECTION = 12.0, 2.0
# The p-values at which a form is rejected, and at which a curve is tried. The long tail of a skewed proxy
# both makes a curve likely and weakens the test.
REFUTED, CURVED, CURVED_IF_SKEWED = 1e-4, 0.002, 0.05


def features(node: Features, frame: Frame, reference: Frame) -> tuple[Array, int]:
    """The functions of the proxies at the frame's rows, and how many come before the optional curves.

    The first are an indicator for each state but one, or a number with as many powers as are needed.
    """
    names = names_of(node.proxies)
    scales = [name for name in names if frame.is_scale(name)]
    plain = [np.eye(frame.levels(name))[frame.codes(name), 1:] for name in names if name not in scales]
    lacking, curves = node.fewest - sum(part.shape[1] for part in plain), []
    if not scales and lacking > 0:
        cells, count = frame.cells(node.proxies)
        plain = [np.eye(count)[cells, 1:]]
    for name in scales:
        encoder = Number(reference.numbers(name), waves=0)
        values = np.empty((encoder.size, len(frame)))
        encoder.fill(frame.numbers(name), values)
        plain.append(values[0, :, None] ** np.arange(1, max(math.ceil(lacking / len(scales)), 1) + 1))
        curves += [*values[1:], np.minimum(values[-1] ** 2, 4)] if node.curved else []
    return np.column_stack(plain + curves), sum(part.shape[1] for part in plain)


@dataclass
class _Solution:
    levers: Array  # the slopes are the sum over the rows of these times the target
    fault: str = ""
    notes: list[str] = field(default_factory=list)


class SlopeFit:
    """`plain` is the number of features of the proxies, and of the instruments, that are not curves."""

    def __init__(self, node: Slopes, arms: Arms, tables: list[Table], plain: list[int]) -> None:
        given, (target, proxies, instruments) = node.stratum.given, tables
        self.arms = arms
        self.residuals = arms.own_values(target, given, node.family).copy()
        w = arms.own_values(proxies, given, (node.sides[0].axis,))
        z = arms.own_values(instruments, given, (node.sides[1].axis,))
        self.levers: Array = np.zeros(w.shape)
        self.faults: dict[int, str] = {}  # why an arm has no slopes
        self.notes: list[str] = []
        slopes = np.zeros((arms.count, w.shape[1], self.residuals.shape[1]))
        for arm in range(arms.count):
            if len(places := arms.places(arm)):
                fit = _ArmFit(node, arms, arm, places)
                g, own_w, own_z = (v[places] - fit.share @ v[places] for v in (self.residuals, w, z))
                found = fit.best(g, own_w, own_z, *plain)
                self.faults |= {arm: found.fault} if found.fault else {}
                self.notes += found.notes
                self.levers[places], slopes[arm] = found.levers, found.levers.T @ g
                self.residuals[places] = g - own_w @ slopes[arm]
        shape = [*arms.shape, w.shape[1], *(target.sizes[key] for key in keys_of(node.family))]
        self.table = Table(keys_of(node.axes), slopes.reshape(shape))


class _ArmFit:
    def __init__(self, node: Slopes, arms: Arms, arm: int, places: Index) -> None:
        self.node, self.frame, self.rows = node, arms.frame, arms.rows[places]
        self.share = self.frame.mass[self.rows] / self.frame.mass[self.rows].sum()
        self.where = f" where {arms.describe(arm)}" if arms.describe(arm) else ""
        self.sides = " and ".join(f"({', '.join(names_of(side.proxies))})" for side in node.sides[::-1])

    def best(self, g: Array, w: Array, z: Array, plain_w: int, plain_z: int) -> _Solution:
        """A linear bridge, unless curves of the instruments still predict what it leaves of the target."""
        linear = self._solve(w * (np.arange(w.shape[1]) < plain_w), z[:, :plain_z], curved=False)
        names, curves = names_of(self.node.sides[0].proxies), z[:, plain_z:]
        skewed = w.shape[1] - plain_w > sum(map(self.frame.is_scale, names))
        level = CURVED_IF_SKEWED if skewed else CURVED
        if linear.fault or not curves.size or self._fits(linear, g, w, curves, level):
            return linear
        curved = self._solve(w, z, curved=True)
        shown = ", ".join(names)
        curved.notes.append(
            f"a bridge that is linear in {shown} does not fit{self.where}, so a curve is used"
        )
        if not curved.fault and not self._fits(curved, g, w, z, REFUTED):
            curved.fault = (
                f"no bridge function that is a simple curve in {shown} fits the data{self.where}. "
                "Check that the proxies are related to the treatment and the outcome as the graph says"
            )
        return linear if curved.fault and self._fits(linear, g, w, curves, CURVED) else curved

    def _solve(self, w: Array, z: Array, curved: bool) -> _Solution:
        from scipy.special import chdtri

        white_w, white_z = self._whitening(w), self._whitening(z)
        u, correlations, vt = np.linalg.svd((w @ white_w).T @ (z @ white_z * self.share[:, None]))
        directions, z = white_w @ u, z @ white_z @ vt.T
        rank, found = self.node.rank or max(len(correlations), 1), _Solution(np.zeros(w.shape))
        needed = f"{self.sides} must be related along {rank} direction{'s' * (rank > 1)}"
        if len(correlations) < rank:
            return _Solution(found.levers, f"the proxies {needed}, but they take too few values{self.where}")
        scores = self._scores((w @ directions)[:, rank - 1 :], z[:, rank - 1 :])
        if scores[0, 0] < WEAK + PER_DIRECTION * scores.size:
            found.fault = (
                f"the proxies are too weak: given the covariates, {needed}, but the weakest correlation"
                f"{self.where} is {correlations[rank - 1]:.2f}, only {scores[0, 0] ** 0.5:.1f} standard "
                "errors from 0. Stronger proxies or more people would help"
            )
            return found
        while (scores := scores[1:, 1:]).size and scores.sum() > chdtri(scores.size, REFUTED):
            text = (
                f"the proxies {self.sides} are related along a further direction{self.where}, with a "
                f"correlation of {correlations[rank]:.2f}"
            )
            if not self.node.sides[0].curved:
                found.fault = f"{text}, which so few hidden states cannot explain. Declare more states"
                break
            # If the declaration holds, any direction gives a bridge. If not, this one is needed.
            found.notes += [f"{text}, as with another hidden cause; it is adjusted for too"] * (not curved)
            rank += 1
        found.levers = (z[:, :rank] * self.share[:, None] / correlations[:rank]) @ directions[:, :rank].T
        return found

    def _fits(self, found: _Solution, g: Array, w: Array, z: Array, level: float) -> bool:
        """Whether the residuals are unrelated to `z`, allowing for the error of the slopes."""
        from scipy.special import chdtri

        weighted = z @ self._whitening(z) * self.share[:, None]
        vectors, sizes, _ = np.linalg.svd(weighted - found.levers @ (w.T @ weighted), full_matrices=False)
        tests = vectors[:, sizes > 1e-6 * np.linalg.norm(weighted)]
        for residuals in (g - w @ (found.levers.T @ g)).T if tests.size else ():
            terms, moments = self._by_unit(tests * residuals[:, None]), residuals @ tests
            if moments @ np.linalg.pinv(terms.T @ terms) @ moments > chdtri(len(moments), level):
                return False
        return True

    def _scores(self, w: Array, z: Array) -> Array:
        """The square of each covariance between `w` and `z`, over its variance."""
        products = (w[:, :, None] * z[:, None, :]).reshape(len(w), -1)
        means = self.share @ products
        variances = (self._by_unit(self.share[:, None] * (products - means)) ** 2).sum(axis=0)
        return np.asarray((means**2 / (variances + 1e-300)).reshape(w.shape[1], -1))

    def _by_unit(self, parts: Array) -> Array:
        padded = np.zeros((len(self.frame), parts.shape[1]))
        padded[self.rows] = parts
        return self.frame.by_unit(padded)[1]

    def _whitening(self, values: Array) -> Array:
        variances, vectors = np.linalg.eigh(values.T @ (values * self.share[:, None]))
        kept = variances > 1e-6
        return np.asarray(vectors[:, kept] / np.sqrt(variances[kept]))
