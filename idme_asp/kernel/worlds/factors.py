"""Responses that no hidden cause joins are independent. Those that fit in one world are a c-factor."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from idme_asp.problem.bits import members
from idme_asp.problem.graph import Graph
from idme_asp.problem.worlds import Joint, Kind, Response, Value, pruned

Responses = tuple[Response, ...]
World = dict[str, Value]  # the one value of each variable


class Group(NamedTuple):
    """Responses that agree on the value of each variable, and are independent of all others."""

    variables: int
    world: World


def factors(
    graph: Graph, responses: Responses, binds: Callable[[Value], bool] | None = None
) -> list[Responses]:
    """The finest parts that share no noise, and no summed value that `binds`. Each keeps the given order."""
    variables = graph.mask({response.variable for response in responses})
    links = list(graph.siblings.of_variable)
    for response in responses if binds else ():
        for value in response.inputs:
            if value.kind == Kind.SUMMED and binds and binds(value):
                links[graph.index[value.variable]] |= graph.bit[response.variable]
                links[graph.index[response.variable]] |= graph.bit[value.variable]
    parts: list[list[Response]] = []
    part_of: dict[int, list[Response]] = {}
    for response in responses:
        if (first := graph.index[response.variable]) not in part_of:
            parts.append([])
            waiting, variables = [first], variables & ~(1 << first)
            for number in waiting:
                part_of[number] = parts[-1]
                waiting += members(links[number] & variables)
                variables &= ~links[number]
        part_of[first].append(response)
    return list(map(tuple, parts))


def world_of(responses: Iterable[Response]) -> World | None:
    """None if the responses have two values of some variable."""
    values = {value for response in responses for value in (response.value, *response.inputs)}
    world = {value.variable: value for value in values}
    return world if len(world) == len(values) else None


def cancelled(graph: Graph, above: Joint, below: Joint) -> tuple[Joint, Joint]:
    """The same ratio, without the factors that both sides have."""
    if not below.responses and not below.ties:
        return above, below
    upper, lower = (factors(graph, side.responses, lambda _: True) for side in (above, below))
    common = {response for factor in set(upper).intersection(lower) for response in factor}
    # Where a tie of the conditions fails, the query has no value, so any will do.
    ties = tuple(tie for tie in above.ties if tie not in below.ties)
    return (
        Joint(tuple(response for response in above.responses if response not in common), ties),
        Joint(tuple(response for response in below.responses if response not in common)),
    )


def groups(graph: Graph, parts: Sequence[Responses], *, from_causes: bool) -> list[Group] | None:
    """The factors, joined into few groups. None if one of them has two values of a variable.

    A factor that fits into either of two groups goes to the earlier one with `from_causes`, and else to the
    one that takes its value as an input.
    """
    found: list[Group] = []
    for part in parts:
        if (world := world_of(part)) is None:
            return None
        found.append(Group(graph.mask(response.variable for response in part), world))
    owner = {response.value: place for place, part in enumerate(parts) for response in part}
    reads = [
        (graph.index[response.variable], owner[value], place)
        for place, part in enumerate(parts)
        for response in part
        for value in response.inputs
        if value in owner
    ]
    leader = list(range(len(parts)))

    def lead(place: int) -> int:
        while leader[place] != place:
            leader[place] = place = leader[leader[place]]
        return place

    def join(first: int, second: int) -> None:
        small, large = sorted([lead(first), lead(second)], key=lambda place: len(found[place].world))
        world = found[large].world
        if small != large and all(
            world.get(name, value) == value for name, value in found[small].world.items()
        ):
            world.update(found[small].world)
            found[large], leader[small] = Group(found[large].variables | found[small].variables, world), large

    for _, giver, taker in sorted(reads, reverse=not from_causes):
        join(giver, taker)
    apart: list[int] = []
    for place in [place for place in range(len(parts)) if leader[place] == place]:
        for other in apart:
            join(other, place)
        apart = list(dict.fromkeys(map(lead, [*apart, place])))
    return sorted((found[place] for place in apart), key=lambda group: group.variables)


class Complement(NamedTuple):
    """A binary variable whose own value is `own`, while responses take it as set to `setting`.

    Where the two differ, P(own, rest) = P(rest) - P(setting, rest). Both have one value of it fewer.
    """

    own: Value
    setting: Value
    without: Responses
    agreeing: Responses


def complement(responses: Responses, response: Response, setting: Value) -> Complement:
    """A summed value of the response becomes an axis, for the caller to sum over."""
    summed = response.value
    own = summed._replace(kind=Kind.AXIS) if summed.kind == Kind.SUMMED else summed
    rest = [
        Response(each.value, tuple([own if value == summed else value for value in each.inputs]))
        for each in responses
    ]
    place = responses.index(response)
    before, after = rest[:place], rest[place + 1 :]
    return Complement(
        own, setting, pruned(before + after), (*before, response._replace(value=setting), *after)
    )


def clash(responses: Responses, is_binary: Callable[[str], bool]) -> tuple[Response, Value] | None:
    """The response of a binary variable, and the one other value at which these responses take it."""
    inputs: dict[str, set[Value]] = {}
    for response in responses:
        for value in response.inputs:
            inputs.setdefault(value.variable, set()).add(value)
    for response in responses:
        taken = inputs.get(response.variable, set())
        if len(taken) == 1 and response.value not in taken and is_binary(response.variable):
            (setting,) = taken
            if setting.kind != Kind.SUMMED:
                return response, setting
    return None
