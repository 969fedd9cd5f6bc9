"""Counterfactual variables as users write them: `y[x=1]`, `y[x]`, `y[x=1, m[x=0]]`."""

from collections.abc import Iterator
from typing import NamedTuple

from idme_asp.problem.names import quoted


class Counterfactual(NamedTuple):
    """What `variable` would be under the settings. Without any, it is the variable as it happened.

    A variable is set to a state, or left free (None) as in do(x), or set to a counterfactual of itself.
    """

    variable: str
    settings: "tuple[tuple[str, str | Counterfactual | None], ...]" = ()

    def all_settings(self) -> Iterator[tuple[str, "str | Counterfactual | None"]]:
        """At every depth, in the order written."""
        waiting = list(reversed(self.settings))
        while waiting:
            yield (setting := waiting.pop())
            if isinstance(setting[1], Counterfactual):
                waiting += reversed(setting[1].settings)

    def written(self, pins: dict[str, str]) -> str:
        """`pins` gives states to free settings."""
        inside = []
        for name, value in self.settings:
            if isinstance(value, Counterfactual):
                inside.append(value.written(pins) + ("" if value.settings else "[]"))
            else:
                state = pins.get(name) if value is None else value
                inside.append(quoted(name) + ("" if state is None else f"={quoted(state)}"))
        return quoted(self.variable) + (f"[{','.join(inside)}]" if inside else "")

    def __str__(self) -> str:
        return self.written({})
