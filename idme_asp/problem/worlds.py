"""A counterfactual query, unnested into responses (after Correa, Lee and Bareinboim 2021).

Each variable is a function of its parents and of noise that all worlds share. A response is the event that
this function takes given inputs to a given value. Any set of counterfactual events is a sum, over the values
that it leaves open, of the probability that some responses hold together.
"""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from idme_asp.errors import InputError
from idme_asp.problem.bits import members
from idme_asp.problem.counterfactual import Counterfactual
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import excerpt

CROSS_WORLD_NOTE = (
    "this formula rests on the cross-world model: where the graph shows no hidden common cause, responses to "
    "different values of a treatment are taken to be independent too. No experiment can test that."
)


class Kind(IntEnum):
    """Of two values that are equal, the one of the earlier kind stands for both."""

    STATE = 0
    AXIS = 1
    SUMMED = 2


class Value(NamedTuple):
    variable: str
    kind: Kind
    label: str  # the state, the name of the query's axis, or a serial number


class Response(NamedTuple):
    value: Value
    inputs: tuple[Value, ...]  # one for each parent

    @property
    def variable(self) -> str:
        return self.value.variable


Equality = tuple[Value, Value]
_Table = dict[tuple[Value, ...], Value]  # the responses of one variable, by their inputs


class Joint(NamedTuple):
    """The probability that all responses hold, summed over the values of kind SUMMED.

    Causes come first. Each summed value belongs to one response, and is an input of a later one. The
    probability is 0 where the two sides of a tie differ; the first side is an axis that nothing else uses.
    """

    responses: tuple[Response, ...]
    ties: tuple[Equality, ...] = ()


def joints_of(graph: Graph, query: Distribution, states: Mapping[str, int]) -> tuple[Joint | None, Joint]:
    """The query as a ratio: all its events, or None if they are impossible, and its conditions."""
    unnesting = _Unnesting(graph, query)
    # The conditions go first, so that their summed values have the same numbers above and below the line.
    conditions = [unnesting.event(name) for name in query.conditions]
    below = simplified(unnesting.responses(), conditions, states)
    if below is None:
        raise InputError(
            f"query {excerpt(query.text or str(query))}: the conditions contradict each other, so nobody "
            "meets them; in this graph they give two values to what is one and the same variable"
        )
    outcomes = [unnesting.event(name) for name in query.outcomes]
    return simplified(unnesting.responses(), conditions + outcomes, states), below


def crosses_worlds(graph: Graph, query: Distribution) -> bool:
    """Whether the query feeds two values of one variable to its children, as no single experiment can."""
    joint = joints_of(graph, query, {})[0] if query.counterfactuals else None
    inputs = {value for response in joint.responses for value in response.inputs} if joint else set()
    return len({value.variable for value in inputs}) < len(inputs)


class _Unnesting:
    def __init__(self, graph: Graph, query: Distribution) -> None:
        self.graph, self.pins, self.meanings = graph, dict(query.pins), query.meanings
        self.values: dict[tuple[int, tuple[Value, ...]], Value] = {}  # by variable and inputs

    def event(self, name: str) -> Equality:
        meaning = self.meanings.get(name) or Counterfactual(name)
        return self._value(meaning), self._role(meaning.variable, name)

    def responses(self) -> list[Response]:
        ordered = sorted(self.values, key=lambda key: key[0])
        return [Response(self.values[key], key[1]) for key in ordered]

    def _role(self, variable: str, name: str) -> Value:
        if name in self.pins:
            return Value(variable, Kind.STATE, self.pins[name])
        return Value(variable, Kind.AXIS, name)

    def _value(self, wanted: Counterfactual) -> Value:
        graph, settings = self.graph, dict(wanted.settings)
        target, fixed = graph.bit[wanted.variable], graph.mask(settings)
        random = 0 if target & fixed else graph.parents.reach(target, ~fixed)
        world: dict[int, Value] = {}
        for number in members((target | graph.parents[random]) & fixed):
            setting = settings[name := graph.names[number]]
            if isinstance(setting, Counterfactual):
                world[number] = self._value(setting)
            else:
                world[number] = (
                    self._role(name, name) if setting is None else Value(name, Kind.STATE, setting)
                )
        for number in members(random):
            key = number, tuple([world[parent] for parent in members(graph.parents.of_variable[number])])
            if key not in self.values:
                self.values[key] = Value(graph.names[number], Kind.SUMMED, f"{len(self.values):09}")
            world[number] = self.values[key]
        return world[graph.index[wanted.variable]]


class _Equalities:
    """Classes of values that are known to be equal."""

    def __init__(self) -> None:
        self.replaced: dict[Value, Value] = {}
        self.is_contradictory = False

    def find(self, value: Value) -> Value:
        while value in self.replaced:
            value = self.replaced[value]
        return value

    def equate(self, first: Value, second: Value) -> None:
        kept, dropped = sorted([self.find(first), self.find(second)])
        if kept != dropped:
            self.is_contradictory |= dropped.kind == Kind.STATE
            self.replaced[dropped] = kept


def simplified(
    responses: Iterable[Response], equalities: Iterable[Equality], states: Mapping[str, int]
) -> Joint | None:
    """The responses, given that these values are equal. None if that is impossible.

    Two responses of one variable to the same inputs are one event, which is the rule of consistency.
    """
    known = _Equalities()
    for pair in equalities:
        known.equate(*pair)
    may_merge = True
    while may_merge and not known.is_contradictory:
        may_merge, merged = False, []
        for _, own in groupby(responses, key=lambda response: response.value.variable):
            table: _Table = {}
            for value, inputs in own:
                known.equate(table.setdefault(tuple(map(known.find, inputs)), value), value)
            may_merge |= len(table) > 2 and _settle_by_cases(table, known, states)
            merged += [Response(known.find(value), inputs) for inputs, value in table.items()]
        responses = merged
    if known.is_contradictory:
        return None
    ties = tuple((value, known.find(value)) for value in known.replaced if value.kind == Kind.AXIS)
    return Joint(pruned(list(responses)), ties)


def _settle_by_cases(table: _Table, known: _Equalities, states: Mapping[str, int]) -> bool:
    """Draws one conclusion about a response with an open input, from those to all the input's states.

    With a binary x, y[x=0]=0 and y[x=1]=0 imply y=0, and y[x=0]=0, y[x=1]=1 and y=1 imply x=1.
    """
    for inputs, value in table.items():
        for place, open_input in enumerate(inputs):
            if open_input.kind == Kind.STATE or states.get(open_input.variable, len(table)) >= len(table):
                continue
            rest = inputs[:place] + inputs[place + 1 :]
            cases = {
                other[place]: known.find(result)
                for other, result in table.items()
                if other[place].kind == Kind.STATE and other[:place] + other[place + 1 :] == rest
            }
            if len(cases) < states[open_input.variable]:
                continue
            if len(results := set(cases.values())) == 1:
                known.equate(table.pop(inputs), *results)
                return True
            own = known.find(value)
            fitting = [s for s, r in cases.items() if r == own or not r.kind == own.kind == Kind.STATE]
            if len(fitting) < 2:
                known.equate(open_input, next(iter(fitting or cases)))
                return True
    return False


def pruned(responses: Sequence[Response]) -> tuple[Response, ...]:
    """Without the responses that sum to 1, because nothing takes their summed value as an input."""
    needed: set[Value] = set()
    kept = []
    for response in reversed(responses):
        if response.value.kind != Kind.SUMMED or response.value in needed:
            kept.append(response)
            needed.update(response.inputs)
    return tuple(reversed(kept))
