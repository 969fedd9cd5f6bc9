"""What a formula's conditions ask the user to believe, in plain words."""

from collections.abc import Iterator

from idme_asp.explanation.words import spoken
from idme_asp.expression.tree import Rates, Solution, Solve
from idme_asp.formula import Formula
from idme_asp.problem.distribution import named_in
from idme_asp.problem.problem import Problem


def assumptions_of(problem: Problem, formula: Formula) -> list[str]:
    """Those on hidden states come first, since no data can confirm them."""
    nodes = [condition.node for condition in formula.conditions]
    matrices = [node for node in nodes if not isinstance(node, Solution)]
    sentences = [sentence for node in matrices for sentence in _on_states(problem, node)]
    sentences += [sentence for node in nodes for sentence in _on_information(node)]
    return list(dict.fromkeys(sentences))


def _on_states(problem: Problem, node: Solve | Rates) -> Iterator[str]:
    measured = named_in(problem.sources)
    for name in node.link:
        shown = f"the unmeasured {spoken([name])}"
        if name in measured:
            continue
        if name in problem.states:
            yield f"{shown} has exactly {problem.states[name]} states"
        elif name in problem.continuous:
            yield f"{shown} is a single number"
        else:
            yield f"{shown} has no more states than its proxies can tell apart (declare how many it has)"


def _on_information(node: Solve | Rates | Solution) -> Iterator[str]:
    if isinstance(node, Solution):
        yield (
            f"the sources differ enough for their equations in {spoken(node.unknown.variables)} "
            "to leave only one answer"
        )
        return
    sides = [side for side in (node.rows, node.columns) if side and set(side) != set(node.link)]
    if not sides:
        yield f"each state of {spoken(node.link)} leaves its own trace in the data"
        return
    subject = " and ".join(spoken(side) if len(side) == 1 else f"({spoken(side)} together)" for side in sides)
    verb = "each say" if len(sides) > 1 else "says"
    whose = "its" if len(node.link) == 1 else "their joint"
    yield f"{subject} {verb} enough about {spoken(node.link)} to tell all {whose} states apart"
    if not isinstance(node, Solve):
        yield f"no two states of {spoken(node.link)} act alike on the other measured variables"
