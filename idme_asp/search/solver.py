"""Runs the encodings of `asp/` with clingo. Variables go by number, so names never meet the parser."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import clingo

from idme_asp.problem.bits import members
from idme_asp.problem.graph import Graph
from idme_asp.search.clock import Clock

Answer = Sequence[clingo.Symbol]
# Bounds each call by counted work, which also keeps it short enough for the clock and Ctrl-C.
MOST_CONFLICTS = 10_000
# A conflict costs more in a larger program, so conflicts times characters of facts are bounded too.
MOST_WORK = 20_000_000
LEAST_CONFLICTS = 300


@cache
def encoding(name: str) -> str:
    package = Path(__file__).parent.parent
    # A wheel has the encodings inside the package, and a checkout beside it.
    folder = package / "asp" if (package / "asp").is_dir() else package.parent / "asp"
    return (folder / f"{name}.lp").read_text(encoding="utf-8")


def facts_about(predicate: str, variables: int, *before: object) -> str:
    """One fact for each variable, which is its last argument."""
    start = "".join(f"{argument}," for argument in before)
    return " ".join([f"{predicate}({start}{number})." for number in members(variables)])


def graph_facts(graph: Graph, variables: int, heads: int | None = None) -> str:
    """The edges into `heads` from `variables`, and the confounding among `heads`, which default to them."""
    heads = variables if heads is None else heads
    facts = []
    for head in members(heads):
        facts += [f"edge({tail},{head})." for tail in members(graph.parents.of_variable[head] & variables)]
        earlier = graph.siblings.of_variable[head] & heads & (1 << head) - 1
        facts += [f"confounded({other},{head})." for other in members(earlier)]
    return " ".join(facts)


class Solver:
    """A grounded program that can be asked many times."""

    def __init__(self, encodings: Iterable[str], facts: str, clock: Clock, *options: str) -> None:
        self.clock = clock
        self.was_cut = False
        conflicts = max(LEAST_CONFLICTS, min(MOST_CONFLICTS, MOST_WORK // (len(facts) + 1)))
        self.control = clingo.Control(["--warn=none", f"--solve-limit={conflicts}", *options])
        self.control.add("base", [], "\n".join([*map(encoding, encodings), facts]))
        self.control.ground([("base", [])])

    def answers(self, most: int, assume: Sequence[tuple[clingo.Symbol, bool]] = ()) -> list[Answer]:
        """Up to `most` answer sets; with 0, all of them, or each improvement up to the optimum."""
        self.clock.check()
        self.control.configuration.solve.models = most  # type: ignore[union-attr]
        with self.clock.interrupt_deferred(), self.control.solve(assume, yield_=True) as handle:
            found: list[Answer] = [model.symbols(shown=True) for model in handle]
            self.was_cut |= not handle.get().exhausted and not 0 < most <= len(found)
        return found

    def require_one(self, literals: Iterable[tuple[clingo.Symbol, bool]]) -> None:
        """From now on, at least one of these atoms has the given truth value."""
        atoms = self.control.symbolic_atoms
        body = [(-1 if truth else 1) * found.literal for atom, truth in literals if (found := atoms[atom])]
        with self.control.backend() as backend:
            backend.add_rule([], body)


def atom(name: str, *arguments: int) -> clingo.Symbol:
    return clingo.Function(name, [clingo.Number(argument) for argument in arguments])


def numbers(answer: Answer, predicate: str) -> list[int]:
    """The first arguments of a predicate's atoms, in order."""
    return sorted(symbol.arguments[0].number for symbol in answer if symbol.name == predicate)
