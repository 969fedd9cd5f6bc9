"""The hard limits of one task, and what becomes of a task that ends without a result."""

from typing import NamedTuple

from idme_asp.errors import InputError

DEFAULT_MEGABYTES = 2048
LEAST_MEGABYTES, MOST_MEGABYTES = 256, 2**30
MOST_SECONDS = 1e8
# A search stops by itself at its time limit. It is killed only if it has not done so this much later.
GRACE_SECONDS = 2.0


class Failure(NamedTuple):
    status: str  # "invalid", "timeout", "out-of-memory" or "crashed"
    message: str


class Limits(NamedTuple):
    seconds: float
    megabytes: int

    def timeout(self) -> Failure:
        return Failure("timeout", f"stopped at the time limit of {self.seconds:g} s")

    def out_of_memory(self) -> Failure:
        return Failure("out-of-memory", f"stopped at the memory limit of {self.megabytes} MB")


def checked_limits(seconds: float, megabytes: int) -> Limits:
    if not seconds > 0:
        raise InputError(f"the time limit must be a positive number of seconds, not {seconds}")
    if not megabytes >= LEAST_MEGABYTES:
        raise InputError(f"the memory limit is in MB and must be at least {LEAST_MEGABYTES}, not {megabytes}")
    return Limits(float(min(seconds, MOST_SECONDS)), int(min(megabytes, MOST_MEGABYTES)))
