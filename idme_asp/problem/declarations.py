"""What a problem declares beside its graph: numbers of states, and indicators of missing values."""

import operator
import re
from collections.abc import Mapping
from typing import Any

from idme_asp.errors import InputError
from idme_asp.problem.graph import Graph
from idme_asp.problem.limits import check_limit
from idme_asp.problem.names import BARE, QUOTED, composed, excerpt, nearest_hint, unquoted

CONTINUOUS = "continuous"
_EXAMPLES = {"states": "u=3", "missing": "r_x=x"}


def pairs(key: str, declared: object) -> Mapping[Any, Any]:
    """`states` or `missing` as a mapping. Text such as `u=3, w=2` or `r_x : x` stands for one."""
    if declared is None:
        return {}
    if isinstance(declared, Mapping):
        return {_tidied(left): _tidied(right) for left, right in declared.items()}
    declared = _tidied(declared)
    name = rf"({BARE}\*?|{QUOTED})"
    pair = rf"\s*+{name}\s*+[=:]\s*+{name}[\s,;]*+"
    if not isinstance(declared, str) or not re.fullmatch(f"(?:{pair})*+", declared):
        raise InputError(f"{key}: expected pairs such as {_EXAMPLES[key]} but found {excerpt(declared)}")
    found: dict[str, Any] = {}
    for left, right in re.findall(pair, declared):
        value = int(right) if key == "states" and re.fullmatch("[0-9]{1,18}", right) else unquoted(right)
        if found.setdefault(unquoted(left), value) != value:
            raise InputError(f"{key}: {excerpt(unquoted(left))} is given two values; keep one")
    return found


def _tidied(value: object) -> object:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return composed(value) if isinstance(value, str) else value


def check_known(where: str, name: object, graph: Graph) -> None:
    if not isinstance(name, str):
        raise InputError(f"{where}: expected the name of a variable, as text, but found {excerpt(name)}")
    if name not in graph.index:
        hint = nearest_hint(name, graph.names)
        if len(graph.names) == 1:
            hint = (
                f"the graph is just the variable {excerpt(graph.names[0])}, and no file of that name was read"
            )
        elif where.startswith("data") and not hint.startswith("did you mean"):
            hint += "; if it has no edges, add it to the graph as a lone name"
        raise InputError(f"{where}: unknown variable {excerpt(name)}; {hint}")


def checked_missing(declared: object, graph: Graph) -> dict[str, str]:
    missing = dict(pairs("missing", declared))
    indicator_of: dict[str, str] = {}
    for indicator, name in missing.items():
        check_known("missing", name, graph)
        check_known("missing (an indicator must be in the graph, if only as a lone name)", indicator, graph)
        if name in missing:
            raise InputError(f"missing: {name!r} is an indicator, so it is always recorded and can have none")
        if indicator_of.setdefault(name, indicator) != indicator:
            raise InputError(
                f"missing: {name!r} has two indicators, {indicator_of[name]!r} and {indicator!r}; keep one"
            )
    return missing


def checked_states(declared: object, graph: Graph, missing: Mapping[str, str]) -> dict[str, int]:
    """The declared numbers of states, and 2 for each indicator."""
    states = {}
    for name, count in pairs("states", declared).items():
        check_known("states", name, graph)
        if _is_continuous(count) and name not in missing:
            continue
        try:
            states[name] = operator.index(count)
        except TypeError:
            states[name] = 0
        if states[name] < 2:
            raise InputError(
                f"states: {name!r} needs a whole number, 2 or more, or the word {CONTINUOUS}, "
                f"but has {excerpt(count)}"
            )
        check_limit(f"states of {name!r}", states[name], "states")
    for indicator in missing:
        if states.setdefault(indicator, 2) != 2:
            raise InputError(f"states: the indicator {indicator!r} has 2 states, not {states[indicator]}")
    return states


def continuous_in(declared: object) -> frozenset[str]:
    """The variables that `states` declares to be numbers."""
    return frozenset(name for name, count in pairs("states", declared).items() if _is_continuous(count))


def _is_continuous(count: object) -> bool:
    return isinstance(count, str) and count.lower() == CONTINUOUS
