"""Holds the places of the regression estimator, the checks and the bounds, which are not yet written."""

from typing import Any

Bounds = Any


def bounds_of(*_: Any, **__: Any) -> Any:
    return None
