"""Holds the places of the regression estimator, the checks and the bounds, which are not yet written."""

from types import SimpleNamespace
from typing import Any

Misfit = Bounds = Any


def review(*_: Any) -> Any:
    return SimpleNamespace(misfits=())


def bounds_of(*_: Any, **__: Any) -> Any:
    return None
