"""Move a model's mechanisms while its sources stay as they are."""

from collections.abc import Sequence

import numpy as np

from idme_asp.models.model import Model
from idme_asp.numeric.table import Array, Table
from idme_asp.problem.distribution import Distribution

POINT = "\0point"  # an axis for many models at once
DIFFERENCE = 1e-7
SETTLED = 1e-14
MOST_STEPS = 60
LARGEST_LOGIT = 9


class Fitting:
    """The models that differ from `model` in the mechanisms of `names` only, as vectors of logits."""

    def __init__(self, model: Model, names: Sequence[str]) -> None:
        self.model = model
        self.moving = {name: model.mechanisms[name] for name in names}
        odds = [table.values[..., :-1] / table.values[..., -1:] for table in self.moving.values()]
        self.origin = np.log(np.concatenate([each.ravel() for each in odds]))
        self.target = self._cells(self.origin[None], model.problem.sources)[0]

    def mechanisms(self, points: Array) -> dict[str, Table]:
        """The moving mechanisms at each row of `points`, along the axis POINT."""
        tables, start = {}, 0
        for name, table in self.moving.items():
            weights = np.ones([len(points), *table.values.shape])
            free = weights[..., :-1]
            free[...] = np.exp(points[:, start : start + free[0].size]).reshape(free.shape)
            start += free[0].size
            tables[name] = Table([POINT, *table.variables], weights / weights.sum(axis=-1, keepdims=True))
        return tables

    def loose_direction(self, least_slope: float = 1e-4) -> Array | None:
        """The unit step that moves a cell of the query most and, to first order, no source."""
        problem = self.model.problem
        _, singular, basis = np.linalg.svd(self._slopes(self.origin, problem.sources), full_matrices=False)
        seen = basis[singular > 1e-6]
        slopes = self._slopes(self.origin, [problem.query])
        loose = slopes - slopes @ seen.T @ seen
        lengths = np.linalg.norm(loose, axis=1)
        direction: Array = loose[lengths.argmax()]
        return direction / lengths.max() if lengths.max() > least_slope else None

    def settle(self, point: Array) -> Array | None:
        """A point with the model's sources, by Levenberg-Marquardt steps from `point`; None if they stall."""
        sources = self.model.problem.sources
        misses = self._cells(point[None], sources)[0] - self.target
        for _ in range(MOST_STEPS):
            if np.abs(misses).max(initial=0) < SETTLED:
                return point
            left, singular, right = np.linalg.svd(self._slopes(point, sources), full_matrices=False)
            dampings = 10.0 ** np.arange(-14, 1)[:, None]
            trials = point - (singular / (singular**2 + dampings) * (misses @ left)) @ right
            trials = trials.clip(-LARGEST_LOGIT, LARGEST_LOGIT)
            outcomes = self._cells(trials, sources) - self.target
            sizes = np.linalg.norm(outcomes, axis=1)
            if sizes.min() > 0.995 * np.linalg.norm(misses):
                break
            point, misses = trials[sizes.argmin()], outcomes[sizes.argmin()]
        return None

    def _slopes(self, point: Array, distributions: Sequence[Distribution]) -> Array:
        cells = self._cells(point + DIFFERENCE * np.eye(len(point) + 1, len(point)), distributions)
        slopes: Array = (cells[:-1] - cells[-1]).T / DIFFERENCE
        return slopes

    def _cells(self, points: Array, distributions: Sequence[Distribution]) -> Array:
        """A row for each point, with all cells of the distributions."""
        models = Model(self.model.problem, self.model.mechanisms | self.mechanisms(points))
        blocks = [np.zeros((len(points), 0))]
        for distribution in distributions:
            values = models.table(distribution).along([POINT, *distribution.axes])
            blocks.append(np.broadcast_to(values, [len(points), *values.shape[1:]]).reshape(len(points), -1))
        return np.nan_to_num(np.concatenate(blocks, axis=1))
