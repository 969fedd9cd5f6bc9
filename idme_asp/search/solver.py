"""Runs the encodings of `asp/` with clingo. Variables go by number, so names never meet the parser."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

import clingo

from idme_asp.problem.bits import members
from idme_asp.problem.graph import Graph
from idme_asp.search.budget import Budget

Answer = Sequence[clingo.Symbol]
Numbering = Callable[[int], int]
# What grounding costs, in units of the budget: for a program, and for each fact.
PROGRAM_WORK, FACT_WORK = 600, 4


@cache
def encoding(name: str) -> str:
    package = Path(__file__).parent.parent
    # A wheel has the encodings inside the package, and a checkout beside it.
    folder = package / "asp" if (package / "asp").is_dir() else package.parent / "asp"
    return (folder / f"{name}.lp").read_text(encoding="utf-8")


def _as_it_is(number: int) -> int:
    return number


def facts_about(predicate: str, variables: int, *before: object, number: Numbering = _as_it_is) -> str:
    """One fact for each variable, which is its last argument."""
    start = "".join(f"{argument}," for argument in before)
    return " ".join([f"{predicate}({start}{number(variable)})." for variable in members(variables)])


def graph_facts(graph: Graph, variables: int, heads: int | None = None, number: Numbering = _as_it_is) -> str:
    """The edges into `heads` from `variables`, and the confounding among `heads`, which default to them."""
    heads = variables if heads is None else heads
    facts = []
    for head in members(heads):
        tails, earlier = graph.parents.of_variable[head], graph.siblings.of_variable[head] & (1 << head) - 1
        facts += [f"edge({number(tail)},{number(head)})." for tail in members(tails & variables)]
        facts += [f"confounded({number(other)},{number(head)})." for other in members(earlier & heads)]
    return " ".join(facts)


def work_of(facts: str) -> int:
    return PROGRAM_WORK + FACT_WORK * facts.count(").")


class Solver:
    """A grounded program that can be asked many times."""

    def __init__(self, encodings: Iterable[str], facts: str, budget: Budget, *options: str) -> None:
        self.budget = budget
        self.was_cut = False
        self._literals: dict[clingo.Symbol, int] = {}
        # Each call is short enough for the time limit and Ctrl-C. A conflict costs more in a larger program.
        conflicts = min(2**31 - 1, math.ceil(budget.effort * (300 + 6_000_000 / work_of(facts))))
        self.control = clingo.Control(["--warn=none", f"--solve-limit={conflicts}", *options])
        self.control.add("base", [], "\n".join([*map(encoding, encodings), facts]))
        self.control.ground([("base", [])])

    def answers(self, most: int, assume: Sequence[tuple[clingo.Symbol, bool]] = ()) -> list[Answer]:
        """Up to `most` answer sets; with 0, all of them, or each improvement up to the optimum."""
        self.budget.check_time()
        self.control.configuration.solve.models = most  # type: ignore[union-attr]
        with self.budget.interrupt_deferred(), self.control.solve(assume, yield_=True) as handle:
            found: list[Answer] = [model.symbols(shown=True) for model in handle]
            self.was_cut |= not handle.get().exhausted and not 0 < most <= len(found)
        self.budget.cuts += self.was_cut
        return found

    def require_one(self, literals: Iterable[tuple[clingo.Symbol, bool]]) -> None:
        """From now on, at least one of these atoms has the given truth value."""
        body = [(-1 if truth else 1) * found for atom, truth in literals if (found := self._literal(atom))]
        with self.control.backend() as backend:
            backend.add_rule([], body)

    def _literal(self, atom: clingo.Symbol) -> int:
        if atom not in self._literals:
            found = self.control.symbolic_atoms[atom]
            self._literals[atom] = found.literal if found else 0
        return self._literals[atom]


def atom(name: str, *arguments: int) -> clingo.Symbol:
    return clingo.Function(name, [clingo.Number(argument) for argument in arguments])


def numbers(answer: Answer, predicate: str) -> list[int]:
    """The first arguments of a predicate's atoms, in order."""
    return sorted(number for name, number in map(_first_argument, answer) if name == predicate)


@lru_cache(10_000)
def _first_argument(symbol: clingo.Symbol) -> tuple[str, int]:
    return symbol.name, symbol.arguments[0].number
