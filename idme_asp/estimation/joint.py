"""Several queries on the same resamples, so that arithmetic on their `draws` has intervals too."""

from collections.abc import Sequence

from idme_asp.data.dataset import Dataset
from idme_asp.estimation.estimator import Estimator
from idme_asp.estimation.options import Options
from idme_asp.estimation.results import Estimate
from idme_asp.problem.distribution import Distribution


def estimate_jointly(dataset: Dataset, queries: Sequence[Distribution], options: Options) -> list[Estimate]:
    return Estimator(dataset, options).jointly(queries)
