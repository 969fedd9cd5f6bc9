"""How intervals are made."""

import math
from numbers import Integral, Real
from typing import NamedTuple

from idme_asp.errors import InputError

FEWEST_RESAMPLES, MOST_RESAMPLES = 100, 100_000


class Settings(NamedTuple):
    resamples: int = 1000
    seed: int = 0
    level: float = 0.95

    def checked(self) -> "Settings":
        resamples, seed, level = self
        if not isinstance(resamples, Integral) or not FEWEST_RESAMPLES <= resamples <= MOST_RESAMPLES:
            raise InputError(
                f"resamples must be from {FEWEST_RESAMPLES} to {MOST_RESAMPLES:,}, not {resamples!r}"
            )
        if not isinstance(seed, Integral) or seed < 0:
            raise InputError(f"the seed must be a whole number from 0 up, not {seed!r}")
        if not isinstance(level, Real) or not 0 < level < 1:
            raise InputError(f"the level must lie between 0 and 1, such as 0.95, not {level!r}")
        if (needed := math.ceil(2 / (1 - level) - 1 - 1e-6)) > resamples:
            raise InputError(f"the level {level} needs at least {needed:,} resamples")
        return self
