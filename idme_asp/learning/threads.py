"""How many threads the numeric libraries may use during a fit."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

MOST_ROWS_ON_ONE_THREAD = 50_000


def threads_for(rows: int) -> AbstractContextManager[object]:
    """On small samples more threads only wait for each other, and they would change the last digits."""
    limited = "blas" if rows > MOST_ROWS_ON_ONE_THREAD else None
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api=limited)
    return limit


@cache
def _thread_pools() -> Any:
    import sklearn.tree  # noqa: F401  (loads the libraries whose threads are to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
