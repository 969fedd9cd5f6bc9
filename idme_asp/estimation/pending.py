"""Holds the places of the regression estimator, the checks and the bounds, which are not yet written."""

from types import SimpleNamespace
from typing import Any

Plan = Fitted = Misfit = Bounds = Any
LEARNERS = ("stacked",)


class NoEstimator(Exception):
    pass


def plan(*_: Any, **__: Any) -> Any:
    raise NoEstimator("there is no other estimator yet")


def check_learner(_: Any) -> None:
    pass


def review(*_: Any) -> Any:
    return SimpleNamespace(misfits=())


def bounds_of(*_: Any, **__: Any) -> Any:
    return None
