"""What a formula's conditions ask the user to believe, in plain words."""

from collections.abc import Iterator, Sequence

from idme_asp.explanation.words import spoken
from idme_asp.expression.tree import Rates, Solution, Solve
from idme_asp.formula import Formula
from idme_asp.problem.distribution import Names, named_in
from idme_asp.problem.problem import Problem


def assumptions_of(problem: Problem, formula: Formula) -> list[str]:
    """Those on hidden states come first, since no data can confirm them."""
    nodes = [condition.node for condition in formula.conditions]
    matrices = [node for node in nodes if not isinstance(node, Solution)]
    sentences = [*_on_states(problem, matrices), *_on_proxies(problem, matrices)]
    for node in nodes:
        if isinstance(node, Solution):
            names = spoken(node.unknown.variables)
            sentences.append(f"the sources differ enough for their equations in {names} to leave one answer")
        elif not isinstance(node, Solve):
            sentences.append(
                f"no two states of {spoken(node.link)} act alike on the other measured variables"
            )
    return list(dict.fromkeys(sentences))


def _on_states(problem: Problem, nodes: Sequence[Solve | Rates]) -> Iterator[str]:
    measured, alike = named_in(problem.sources), dict[str, list[str]]()
    for name in dict.fromkeys(name for node in nodes for name in node.link if name not in measured):
        if name in problem.states:
            claim = f"has exactly {problem.states[name]} states"
        elif name in problem.continuous:
            claim = "is a single number"
        else:
            claim = "has no more states than its proxies can tell apart (declare how many it has)"
        alike.setdefault(claim, []).append(name)
    for claim, names in alike.items():
        yield f"{'each of ' * (len(names) > 1)}the unmeasured {spoken(names)} {claim}"


def _on_proxies(problem: Problem, nodes: Sequence[Solve | Rates]) -> Iterator[str]:
    pairs = list(dict.fromkeys((_sides(node), node.link) for node in nodes))
    for sides, link in pairs[:1]:
        verb, whose = "each say" if len(sides) > 1 else "says", "its" if len(link) == 1 else "their joint"
        values = "values" if problem.continuous.intersection(link) else "states"
        yield f"{' and '.join(sides)} {verb} enough about {spoken(link)} to tell all {whose} {values} apart"
    said = {(side, link) for sides, link in pairs[:1] for side in sides}
    new = [(sides, link) for sides, link in pairs if not said.issuperset((side, link) for side in sides)]
    if others := [f"{' and '.join(sides)} about {spoken(link)}" for sides, link in new]:
        yield f"the same holds for {'; '.join(others)}"


def _sides(node: Solve | Rates) -> Names:
    sides = [side for side in (node.rows, node.columns) if side and set(side) != set(node.link)]
    return tuple(spoken(side) if len(side) == 1 else f"({spoken(side)} together)" for side in sides) or (
        "the rest of the data",
    )
