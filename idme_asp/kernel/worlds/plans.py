"""The probability of some responses, as arithmetic on ordinary queries."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from idme_asp.expression.build import fraction, summed
from idme_asp.expression.tree import ONE, Addition, Expression, Indicator, Renamed
from idme_asp.kernel.worlds.factors import Responses, World, clash, complement, factors, groups, world_of
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import Term, canon, distribution_of, free
from idme_asp.problem.worlds import Kind, Value

MOST_COMPLEMENTS = 4  # each one doubles the number of ordinary queries
Names = Mapping[Value, str]  # what the formula calls each value that is no state


class Part(NamedTuple):
    """An ordinary query, at the values of a world."""

    term: Term
    world: World
    query: Distribution


class Chain(NamedTuple):
    """A product of parts, summed over the values that they share."""

    parts: tuple[Part, ...]
    shared: tuple[Value, ...]


class Difference(NamedTuple):
    """A `Complement`, with a plan for each of its two terms."""

    own: Value
    setting: Value
    without: "Plan"
    agreeing: "Plan"
    is_summed: bool


Plan = Chain | Difference


class Planner:
    """The variables that are not `named` are hidden."""

    def __init__(self, problem: Problem, named: Collection[str]) -> None:
        self.problem, self.graph, self.named = problem, problem.graph, named

    def factors(self, responses: Responses) -> list[Responses]:
        """No ordinary query can have a hidden variable as an outcome, so one binds its children together."""
        is_any_hidden = len(self.named) < len(self.graph.names)
        return factors(self.graph, responses, self._is_hidden if is_any_hidden else None)

    def _is_hidden(self, value: Value) -> bool:
        return value.variable not in self.named

    def chain(self, responses: Responses, from_causes: bool = True) -> Chain | None:
        graph = self.graph
        if responses and (world := world_of(responses)):
            found = [(graph.mask(response.variable for response in responses), world)]
        elif (several := groups(graph, self.factors(responses), from_causes=from_causes)) is not None:
            found = list(several)
        else:
            return None
        shared = {
            value: None
            for variables, world in found
            for value in map(world.__getitem__, graph.named(graph.parents[variables] & ~variables))
            if value.kind == Kind.SUMMED
        }
        private = {each.value for each in responses if each.value.kind == Kind.SUMMED}.difference(shared)
        parts = []
        for variables, world in found:
            hidden = graph.mask(name for name in graph.named(variables) if world[name] in private)
            parts.append(self.part(canon(graph, variables & ~hidden, 0, variables), world))
        return Chain(tuple(parts), tuple(sorted(shared, key=lambda value: graph.index[value.variable])))

    def part(self, term: Term, world: World) -> Part:
        query = distribution_of(self.graph, term)
        pins = tuple((name, world[name].label) for name in query.variables if world[name].kind == Kind.STATE)
        return Part(term, world, query._replace(pins=pins))

    def difference(self, responses: Responses, most: int = MOST_COMPLEMENTS) -> Plan | None:
        """Takes complements wherever a binary variable has one value of its own and is set to another."""

        def is_binary(name: str) -> bool:
            return self.problem.states.get(name) == 2

        parts = [*self.factors(responses), responses]
        found = next(filter(None, (clash(part, is_binary) for part in parts)), None)
        if found is None or not most:
            return self.chain(responses)
        own, setting, *terms = complement(responses, *found)
        without, agreeing = (self.difference(term, most - 1) for term in terms)
        if without is None or agreeing is None:
            return None
        return Difference(own, setting, without, agreeing, found[0].value.kind == Kind.SUMMED)

    def conditioned(self, above: Plan, below: Plan) -> tuple[Plan, Plan]:
        """The same ratio. A part below the line that is a margin of one above becomes its condition."""
        if not isinstance(above, Chain) or not isinstance(below, Chain) or below.shared:
            return above, below
        graph, upper, lower = self.graph, list(above.parts), list(below.parts)
        for divisor in below.parts:
            given, names = divisor.term.outcomes, graph.named(free(graph, divisor.term))
            for place, (term, world, _) in enumerate(upper):
                if (
                    not term.conditions
                    and not given & ~term.outcomes
                    and canon(graph, given, 0, term.variables) == divisor.term
                    and all(world[name] == divisor.world[name] for name in names)
                ):
                    rest = term.outcomes & ~given
                    conditional = (
                        [self.part(canon(graph, rest, given, term.variables), world)] if rest else []
                    )
                    upper[place : place + 1] = conditional
                    lower.remove(divisor)
                    break
        return Chain(tuple(upper), above.shared), Chain(tuple(lower), ())


def parts_of(plan: Plan) -> Iterator[Part]:
    if isinstance(plan, Chain):
        yield from plan.parts
    else:
        yield from parts_of(plan.without)
        yield from parts_of(plan.agreeing)


class Assembler:
    """Builds a plan's formula from those of its parts."""

    def __init__(self, problem: Problem, formulas: Mapping[Distribution, Expression]) -> None:
        self.problem, self.formulas = problem, formulas

    def expression(self, plan: Plan, names: Names) -> Expression:
        if isinstance(plan, Chain):
            names = self._with(names, plan.shared)
            factors = [self._part(part, names) for part in plan.parts]
            return summed(tuple(names[value] for value in plan.shared), fraction(factors))
        own, setting = plan.own, plan.setting
        names = self._with(names, (own,) if plan.is_summed else ())
        without, agreeing = self.expression(plan.without, names), self.expression(plan.agreeing, names)
        difference = Addition((without,), (agreeing,))
        if own.kind == setting.kind == Kind.STATE:
            return difference
        same = self.indicator(own, setting, names)
        both = Addition((fraction([same, agreeing]), fraction([Addition((ONE,), (same,)), difference])), ())
        return summed((names[own],) if plan.is_summed else (), both)

    def indicator(self, first: Value, second: Value, names: Names) -> Indicator:
        states = [value.label for value in (first, second) if value.kind == Kind.STATE]
        axes = tuple(names.get(value, value.label) for value in (first, second) if value.kind != Kind.STATE)
        return Indicator(first.variable, axes, states[0] if states else None)

    def _part(self, part: Part, names: Names) -> Expression:
        body = self.formulas[part.query]
        values = [part.world[name] for name in sorted(body.free)]
        pairs = [(names.get(value, value.label), value.variable) for value in values]
        return renamed(pairs, body)

    def _with(self, names: Names, bound: tuple[Value, ...]) -> Names:
        """A summed value takes its variable's name, with primes if an axis or an outer sum has it."""
        names, taken = dict(names), {*self.problem.query.axes, *names.values()}
        for value in bound:
            name = value.variable
            names[value] = unused(name, {*taken, *self.problem.graph.names}) if name in taken else name
            taken.add(names[value])
        return names


def renamed(pairs: Iterable[tuple[str, str]], body: Expression) -> Expression:
    needed = tuple((alias, name) for alias, name in pairs if alias != name and name in body.free)
    return Renamed(needed, body) if needed else body


def unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "'"
    return name
