"""The reduction of a counterfactual query, and the derivation of each of its parts."""

from dataclasses import replace

from idme_asp.explanation.steps import explanation
from idme_asp.expression.tree import ONE, ZERO, Probability
from idme_asp.kernel.worlds.reduction import Reduced, Reduction
from idme_asp.printing.notation import TEXT
from idme_asp.printing.wrapping import wrapped
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.names import quoted
from idme_asp.problem.worlds import Kind

_FACTORS = (
    "by consistency, and since responses that share no hidden cause are independent, in one world or across "
    "worlds"
)
_COMPLEMENT = (
    "by consistency, and since a binary variable has either the value that it is set to, or the other one"
)


def reduced_explanation(reduced: Reduced) -> str:
    reduction = reduced.reduction
    lines = _on_split(reduction) if reduction.split else _on_parts(reduced)
    blocks = ["\n".join(wrapped(line, indent=2) for line in lines)]
    for number, (part, derivation) in enumerate(zip(reduction.parts, reduced.derivations, strict=True), 1):
        blocks.append(wrapped(f"Part {number}: {part.query}", indent=2) + "\n" + explanation(derivation))
    return "\n\n".join(blocks)


def _on_parts(reduced: Reduced) -> list[str]:
    reduction, formula = reduced.reduction, reduced.formula
    leaves = [Probability(0, *part.query[:3], tuple(sorted(part.query.pins))) for part in reduction.parts]
    stand_in = Distribution(tuple(named_in((*formula.sources, formula.query))))
    outline = replace(formula, expression=reduction.expression(leaves), sources=(stand_in,), missing={})
    why = {
        ZERO: "since the events give two values to what is one and the same variable",
        ONE: "since the conditions and the settings imply the outcomes",
    }.get(formula.expression, _COMPLEMENT if reduction.method == "complement" else _FACTORS)
    return [*outline.layout(TEXT).equations, f"  {why}"]


def _on_split(reduction: Reduction) -> list[str]:
    assert reduction.split
    split, copies = reduction.split.problem, reduction.split.copies
    edges = [f"{cause} -> {effect}" for cause, effect in split.graph.directed if cause in copies.values()]
    free = [
        f"  The state {quoted(state)} of {quoted(value.variable)} stands for any one value of that axis."
        for value, state in reduction.split.states.items()
        if value.kind == Kind.AXIS
    ]
    return [
        f"{reduction.problem.query} follows from {split.query} in the split graph,",
        f"  where a copy of a variable stands for each value that it is set to: {'; '.join(edges)}.",
        "  A source is a distribution of that graph wherever a variable and its copies have one value.",
        *free,
    ]
