"""The split graph: a variable gets a copy, with no causes, for each value that it is set to.

If each variable responds only once, the query is an ordinary one in that graph. A source is a distribution of
it too, wherever a variable and its copies have one value. This is for worlds that share a hidden variable,
which proxies must stand in for.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import product
from math import prod

from idme_asp.expression.tree import At, ContextRates, Expression, Probability, Rates, Solution, Solve, walk
from idme_asp.kernel.setting import Omitted, Setting
from idme_asp.kernel.views import View
from idme_asp.kernel.worlds.factors import Responses
from idme_asp.kernel.worlds.plans import renamed, unused
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem
from idme_asp.problem.worlds import Kind, Value

MOST_VIEWS = 64  # of one source


def can_split(above: Responses, below: Responses) -> bool:
    """Whether each variable responds once, and the conditions mean the same with the outcomes as without."""
    upper = {response.variable: response for response in above}
    if not above or len(upper) < len(above) or len({response.variable for response in below}) < len(below):
        return False
    own_above, own_below = ({response.value for response in side} for side in (above, below))
    for response in below:
        if response.variable not in upper:
            return False
        other = upper[response.variable]
        for mine, theirs in zip(
            (response.value, *response.inputs), (other.value, *other.inputs), strict=True
        ):
            if (mine in own_below) != (theirs in own_above) or mine.kind != Kind.SUMMED and mine != theirs:
                return False
    values = _split_values(above)
    return bool(values) and prod(len(each) + 1 for each in values.values()) <= MOST_VIEWS


def _split_values(responses: Responses) -> dict[str, list[Value]]:
    """The variables with several values, and those of their values that are not summed."""
    values: dict[str, dict[Value, None]] = {}
    for response in responses:
        for value in (response.value, *response.inputs):
            values.setdefault(value.variable, {})[value] = None
    return {
        name: [value for value in own if value.kind != Kind.SUMMED]
        for name, own in values.items()
        if len(own) > 1
    }


class SplitGraph:
    """`problem` is the ordinary problem. An axis of a split variable is pinned at a state of its own."""

    def __init__(self, asked: Problem, omitted: Omitted | None, above: Responses, below: Responses) -> None:
        self.asked, self.values = asked, _split_values(above)
        own = {response.value for response in above}
        settings = dict.fromkeys(value for each in above for value in each.inputs if value not in own)
        self.states = self._states()
        self.copies: dict[Value, str] = {}
        for value in settings:
            if value.variable in self.values:
                name = f"{value.variable}_{value.label}"
                self.copies[value] = unused(name, {*asked.graph.names, *self.copies.values()})
        cause = {
            (value.variable, response.variable): self.copies.get(value, value.variable)
            for response in above
            for value in response.inputs
        }
        directed = [(cause.get(edge, edge[0]), edge[1]) for edge in asked.graph.directed]
        self.graph = Graph([*self.copies.values(), *asked.graph.names], directed, asked.graph.bidirected)

        given = {response.variable for response in below if response.value.kind != Kind.SUMMED}
        shown = [response.value for response in above if response.value.kind != Kind.SUMMED]
        self.roles = {self.copies.get(value, value.variable): value for value in (*shown, *settings)}
        query = Distribution(
            tuple(value.variable for value in shown if value.variable not in given),
            tuple(value.variable for value in shown if value.variable in given),
            tuple(self.copies.get(value, value.variable) for value in settings),
            tuple(
                (name, self.states.get(value, value.label))
                for name, value in self.roles.items()
                if value.kind == Kind.STATE or value in self.states
            ),
        )
        whole = Setting(replace(asked, query=Distribution(asked.query.named_variables)), frozenset(), omitted)
        self.origins = {
            source: view.source for view in whole.views for source in self._sources(whole.graph, view)
        }
        sources = tuple(self.origins)
        self.problem = Problem(self.graph, sources, query, self._counts(sources), {}, asked.continuous)

    def _counts(self, sources: tuple[Distribution, ...]) -> dict[str, int]:
        """The declared numbers of states, raised where the states of axes need the room."""
        counts = dict(self.asked.states)
        for name, values in self.values.items():
            pinned = {state for source in sources for other, state in source.pins if other == name}
            if name in counts:
                counts[name] = max(counts[name], len(pinned.union(map(self.states.__getitem__, values))))
        return counts | {
            copy: counts[each.variable] for each, copy in self.copies.items() if each.variable in counts
        }

    def _states(self) -> dict[Value, str]:
        taken = {state for each in (*self.asked.sources, self.asked.query) for _, state in each.named_states}
        return {
            value: value.label if value.kind == Kind.STATE else unused(value.label, taken)
            for values in self.values.values()
            for value in values
        }

    def _sources(self, whole: Graph, view: View) -> Iterator[Distribution]:
        """Each split variable is pinned with its copies at one value, or else what they cause is dropped."""
        graph, fixed = self.graph, dict(view.pins)
        outcomes, conditions, interventions = map(whole.named, view[1:4])
        named = {*outcomes, *conditions, *interventions}

        def caused_by(variables: Collection[str]) -> set[str]:
            copies = graph.mask(copy for value, copy in self.copies.items() if value.variable in variables)
            return set(graph.named(graph.children.reach(copies, ~graph.mask(interventions))))

        def choices(name: str) -> list[str | None]:
            # A pinned outcome does not hold in the denominator, so the conditions there must not need it to.
            if name not in named or name in outcomes and not caused_by([name]).isdisjoint(conditions):
                return [None]
            states = map(self.states.__getitem__, self.values[name])
            return [None, *(state for state in states if fixed.get(name, state) == state)]

        for states in product(*map(choices, self.values)):
            chosen = {
                name: state for name, state in zip(self.values, states, strict=True) if state is not None
            }
            tied = {
                copy: chosen[each.variable] for each, copy in self.copies.items() if each.variable in chosen
            }
            lost = caused_by(self.values.keys() - chosen.keys())
            kept = tuple(name for name in outcomes if name not in lost)
            if kept and lost.isdisjoint([*conditions, *fixed, *chosen]):
                pins = tuple(sorted((fixed | chosen | tied).items()))
                source = Distribution(kept, conditions, (*interventions, *tied), pins)
                yield source._replace(text=str(source))

    def _can_restore(self, nodes: list[Expression]) -> bool:
        """A copy must be pinned throughout, and no rank may count on states that only axes have."""
        declared, copies = self.asked.states, set(self.copies.values())
        raised = {name for name, count in declared.items() if self.problem.states[name] > count}
        has_axes = any(value.kind == Kind.AXIS for value in self.states)
        return not any(
            node.free & copies
            or isinstance(node, Solve | Rates)
            and not raised.isdisjoint(node.rows + node.columns)
            # These solve for one table from all values of their free variables, which an axis would join.
            or isinstance(node, ContextRates | Solution)
            and has_axes
            for node in nodes
        )

    def restored(self, expression: Expression) -> Expression | None:
        """The formula over the user's sources and axes. None if it cannot be put that way."""
        nodes, copies = list(walk(expression)), set(self.copies.values())
        if not self._can_restore(nodes):
            return None
        # An axis keeps its name inside the formula, unless a sum there could capture it.
        used = {name for node in nodes for name in node.free}
        taken = {*used, *self.asked.query.variables, *self.graph.names}
        aliases: dict[tuple[str, str], str] = {}
        outer = [(value.label, name) for name, value in self.roles.items() if name in expression.free]
        for value, state in self.states.items():
            if value.kind == Kind.AXIS:
                alias = unused(value.label, taken) if value.label in used else value.label
                aliases[value.variable, state] = alias
                taken.add(alias)
                outer.append((value.label, alias))
        origins = list(self.origins.values())
        done: dict[Expression, Expression] = {}
        for node in nodes:
            changed = node.with_children(done.__getitem__)
            if isinstance(changed, Probability | At):
                pins = tuple(pin for pin in changed.pins if pin[0] not in copies and pin not in aliases)
                pairs = tuple((aliases[pin], pin[0]) for pin in changed.pins if pin in aliases)
                if isinstance(changed, At):
                    changed = At(pins, changed.body) if pins else changed.body
                else:
                    real = tuple(name for name in changed.interventions if name not in copies)
                    changed = Probability(
                        origins[changed.source], changed.outcomes, changed.conditions, real, pins
                    )
                changed = renamed(pairs, changed)
            done[node] = changed
        return renamed(outer, done[expression])
