"""Whether a change moves the query, by exact arithmetic in one model.

The query's slope along a change is a polynomial in the model's parameters. If it is not 0 at one point modulo
a prime, then it is not 0 in almost every model. Any point will do, so we take a model that ignores most
edges, whose sums are cheap at any size. An unlucky point can lose a proof, but never make a false one.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, product
from math import prod
from random import Random

from idme_asp.errors import TooLargeError
from idme_asp.kernel.worlds.factors import Responses, factors
from idme_asp.problem.graph import Graph
from idme_asp.problem.worlds import Kind, Response, Value, pruned
from idme_asp.refutation.worlds.changes import Change, Coupling, Hedge, Mismatch, Terms

PRIME = 2**61 - 1
MOST_CELLS = 20_000
Row = tuple[str, ...]
Factor = tuple[tuple[Value, ...], dict[Row, int]]  # a table over summed values


def moves(graph: Graph, change: Change, above: Terms, below: Terms, domains: Mapping[str, Row]) -> bool:
    """Whether the ratio of two sums of probabilities, in which no value is an axis, has a slope."""
    model = _SparseModel(graph, change, above, below, domains)
    try:
        upper, lower = (model.total(terms, changed=True) for terms in (above, below))
        if not upper and not lower:
            return False
        return bool((upper * model.total(below) - lower * model.total(above)) % PRIME)
    except TooLargeError:
        return False


class _SparseModel:
    """A variable draws its responses to different inputs independently, given its confounders."""

    def __init__(
        self, graph: Graph, change: Change, above: Terms, below: Terms, domains: Mapping[str, Row]
    ) -> None:
        self.graph, self.change, self.domains = graph, change, domains
        self.random = Random(0)
        self.rows: dict[tuple[str, Row, Row | None], dict[str, int]] = {}
        self.orders: dict[str, int] = {}  # how many responses of a variable the change acts on at once
        self.edges: set[tuple[str, str]] = set()  # those that the model does not ignore
        self.confounders: dict[str, list[Value]] = {}
        match change:
            case Coupling(first, _):
                self.orders = {first.variable: 2}
            case Mismatch(chain, setting, _):
                self.orders = dict.fromkeys(chain, 1)
                self.edges = {(setting.variable, chain[0]), (setting.variable, chain[-1])}
            case Hedge(district, _):
                self.orders = dict.fromkeys(graph.named(district), 1)
        upper, lower = ({each: None for _, term in terms for each in term} for terms in (above, below))
        everything = sorted(upper | lower, key=lambda response: graph.index[response.variable])
        needed = set(self.orders)
        if lower:
            events = [each for each in upper if each.value.kind == Kind.STATE and each not in lower]
            needed |= self._connect(everything, {response.variable for response in events})
        for _, term in (*above, *below):
            self._lead_to_events(term, set(needed))
            self._keep_apart(term)

    def _connect(self, responses: Sequence[Response], outcomes: set[str]) -> set[str]:
        """Keeps a shortest path of any edges from the change to an outcome, and returns its variables."""
        graph, present = self.graph, {response.variable for response in responses}
        links: dict[str, list[tuple[str, tuple[str, str] | None]]] = {
            name: [
                (other, None) for other in graph.named(graph.siblings[graph.bit[name]]) if other in present
            ]
            for name in present
        }
        for response in responses:
            for value in response.inputs:
                if value.kind == Kind.SUMMED:
                    edge = value.variable, response.variable
                    links[edge[0]].insert(0, (edge[1], edge))
                    links[edge[1]].insert(0, (edge[0], edge))
        waiting = [name for name in self.orders if name in present]
        reached: dict[str, tuple[str, tuple[str, str] | None] | None] = dict.fromkeys(waiting)
        for name in waiting:
            if name in outcomes:
                break
            for other, link in links[name]:
                if other not in reached:
                    reached[other] = name, link
                    waiting.append(other)
        else:
            return set()
        path = {name}
        while step := reached[name]:
            if step[1]:
                self.edges.add(step[1])
            else:
                confounder = Value("", Kind.SUMMED, str(len(path)))
                for end in (name, step[0]):
                    self.confounders.setdefault(end, []).append(confounder)
            path.add(name := step[0])
        return path

    def _lead_to_events(self, responses: Sequence[Response], needed: set[str]) -> None:
        """Keeps a directed path from each needed response to one whose value is not summed away."""
        reader = {value: each.variable for each in reversed(responses) for value in each.inputs}
        for response in responses:
            if response.variable in needed and response.value.kind == Kind.SUMMED:
                self.edges.add((response.variable, reader[response.value]))
                needed.add(reader[response.value])

    def _keep_apart(self, responses: Responses) -> None:
        """Keeps an input on which two responses of one variable differ."""
        by_variable: dict[str, list[Response]] = {}
        for response in responses:
            by_variable.setdefault(response.variable, []).append(response)
        for name, own in by_variable.items():
            for first, second in combinations(own, 2):
                differing = [a.variable for a, b in zip(first.inputs, second.inputs, strict=True) if a != b]
                if not any((parent, name) in self.edges for parent in differing):
                    self.edges.add((differing[0], name))

    def total(self, terms: Terms, changed: bool = False) -> int:
        """The sum of the terms, or with `changed` its slope."""
        return sum(sign * self._probability(term, changed) for sign, term in terms) % PRIME

    def _probability(self, responses: Responses, changed: bool) -> int:
        if changed and isinstance(self.change, Hedge):
            districts = ({each.variable for each in part} for part in factors(self.graph, responses))
            if set(self.orders) not in districts:
                return 0
        sparse = [
            Response(value, tuple(each for each in inputs if (each.variable, value.variable) in self.edges))
            for value, inputs in responses
        ]
        by_variable: dict[str, list[Response]] = {}
        for response in pruned(sparse):
            by_variable.setdefault(response.variable, []).append(response)
        orders = self.orders if changed else {}
        if not orders.keys() <= by_variable.keys():
            return 0
        tables = [self._factor(own, orders.get(name, 0)) for name, own in by_variable.items()]
        for confounder in dict.fromkeys(each for own in self.confounders.values() for each in own):
            weights = self._row(confounder.label, (), ("confounder",), ("0", "1"))
            tables.append(((confounder,), {(state,): weight for state, weight in weights.items()}))
        return self._summed(tables)

    def _factor(self, responses: Sequence[Response], order: int) -> Factor:
        """The probability of one variable's responses, or the part of that which the change adds."""
        name = responses[0].variable
        confounders, domain = self.confounders.get(name, []), self.domains[name]
        values = [value for each in responses for value in (each.value, *each.inputs)]
        scope = tuple(dict.fromkeys(value for value in values + confounders if value.kind == Kind.SUMMED))
        parents = [value.variable for value in responses[0].inputs]
        table = {}
        for cell in self._cells(scope):
            state = {value: value.label for value in values} | dict(zip(scope, cell, strict=True))
            drawn: dict[Row, str] = {}
            powers = [1, 0, 0]  # of the size of the change
            for value, inputs in responses:
                row = tuple([state[each] for each in inputs])
                if row not in drawn:
                    drawn[row] = state[value]
                    base = self._row(name, row, tuple([state[each] for each in confounders]), domain)[
                        drawn[row]
                    ]
                    shift = (
                        self._shift(name, dict(zip(parents, row, strict=True)), drawn[row]) if order else 0
                    )
                    powers = [base * a + shift * b for a, b in zip(powers, [0, *powers], strict=False)]
                elif drawn[row] != state[value]:
                    powers = [0, 0, 0]
            table[cell] = powers[order] % PRIME
        return scope, table

    def _shift(self, name: str, inputs: Mapping[str, str], state: str) -> int:
        domain = self.domains[name]
        if isinstance(self.change, Mismatch):
            chain, (cause, _, setting), _ = self.change
            if name == cause == chain[-1]:
                domain = tuple(other for other in domain if other != setting)
            elif name in (chain[0], chain[-1]) and (inputs[cause] == setting) != (name == chain[0]):
                return 0
        return self._row(name, tuple(inputs.values()), None, domain).get(state, 0)

    def _row(self, name: str, inputs: Row, confounders: Row | None, domain: Row) -> dict[str, int]:
        """Random numbers that sum to 1, or to 0 for a change, which is the same at all confounders."""
        if (key := (name, inputs, confounders)) not in self.rows:
            weights = [self.random.randrange(PRIME) for _ in domain[1:]]
            weights.append(((confounders is not None) - sum(weights)) % PRIME)
            self.rows[key] = dict(zip(domain, weights, strict=True))
        return self.rows[key]

    def _cells(self, scope: Iterable[Value]) -> Iterable[Row]:
        domains = [self.domains[value.variable] if value.variable else ("0", "1") for value in scope]
        if prod(map(len, domains)) > MOST_CELLS:
            raise TooLargeError
        return product(*domains)

    def _summed(self, tables: list[Factor]) -> int:
        """The product of the tables, summed over one value at a time: the one with the fewest neighbours."""
        constant = prod(table[()] for scope, table in tables if not scope)
        holding: dict[Value, list[Factor]] = {}
        for factor in tables:
            for value in factor[0]:
                holding.setdefault(value, []).append(factor)
        while holding:
            gone = min(holding, key=lambda value: sum(len(scope) - 1 for scope, _ in holding[value]))
            joined = holding.pop(gone)
            rest = tuple(dict.fromkeys(value for scope, _ in joined for value in scope if value != gone))
            places = [[(gone, *rest).index(value) for value in scope] for scope, _ in joined]
            sums: dict[Row, int] = {}
            for cell in self._cells((gone, *rest)):
                entries = (
                    table[tuple([cell[at] for at in own])]
                    for (_, table), own in zip(joined, places, strict=True)
                )
                sums[cell[1:]] = (sums.get(cell[1:], 0) + prod(entries)) % PRIME
            for value in rest:
                holding[value] = [factor for factor in holding[value] if gone not in factor[0]] + [
                    (rest, sums)
                ]
            if not rest:
                constant = constant * sums[()] % PRIME
        return constant % PRIME
