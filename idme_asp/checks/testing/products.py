"""Whether products of residuals have mean zero: the one statistic behind every test of an equality."""

from typing import NamedTuple

import numpy as np

from idme_asp.checks.testing.sample import UNCLUSTERED, Array, Sample


class Evidence(NamedTuple):
    size: float  # a partial correlation, or the like
    p_value: float


class Products:
    """The means of some terms, a row each, and their covariance over samples."""

    def __init__(self, terms: Array, sample: Sample, parameters: int = 0, fit_error: float = 0) -> None:
        """Under independence each term has variance 1.

        The residuals come from fits with so many `parameters`, which move each mean by about `fit_error`.
        """
        total = sample.mass.sum()
        self.means = terms @ sample.mass / total
        # In units of the variance that independent people of these weights would give.
        self._people, self._groups = max(sample.size - parameters, 0), 0
        self._fit_variance = fit_error**2 * self._people
        alone = sample.variance
        covariance = np.zeros((len(terms), len(terms)))
        if sample.clusters is not None:
            is_alone, alone = sample.clusters == UNCLUSTERED, alone * (sample.clusters == UNCLUSTERED)
            sums = np.array([np.bincount(sample.clusters + 1, term * sample.mass)[1:] for term in terms])
            covariance += sums @ sums.T
            self._groups = 0 if is_alone.any() else len(np.unique(sample.clusters))
        self._covariance = (covariance + (terms * alone) @ terms.T) / sample.variance.sum()

    def evidence(self, chosen: np.ndarray, tolerance: float) -> Evidence:
        """Against the claim that the length of these means is at most the tolerance.

        No variance is taken to be below that under independence. Rare values that have not yet met would
        otherwise pass for a precise misfit.
        """
        from scipy.special import chdtrc, fdtrc  # slow to load, and most estimates test nothing

        means = self.means[chosen]
        if len(means) == 1:
            squares = means**2 / (max(self._covariance[chosen, chosen][0], 1) + self._fit_variance)
        else:
            variances, directions = np.linalg.eigh(self._covariance[np.ix_(chosen, chosen)])
            squares = (means @ directions) ** 2 / (np.maximum(variances, 1) + self._fit_variance)
        size, count = float(np.sqrt(means @ means)), len(means)
        beyond = max(1 - tolerance / size, 0) if size else 0
        statistic, groups = float(squares.sum()) * self._people * beyond**2, self._groups
        if groups > count and statistic < groups:
            # Hotelling's test on the clusters' sums, written with their uncentred covariance.
            p_value = fdtrc(
                count, groups - count, statistic / (groups - statistic) * (groups - count) / count
            )
        else:
            p_value = chdtrc(count, statistic)
        return Evidence(min(size, 1), float(p_value))
