"""The picture of a derivation: a box for each step, below those of its premises."""

from idme_asp.drawing.picture import WHITE, Arrow, Box, Picture, cut
from idme_asp.explanation.steps import explained_steps
from idme_asp.kernel.verify import Derivation
from idme_asp.printing.legend import bundle_lines
from idme_asp.printing.notation import TEXT
from idme_asp.result import Result

READS_SOURCES, NEEDS_CONDITION = "#cfe3f7", "#fbd9c9"


def derivation_picture(result: Result) -> Picture:
    """A counterfactual query has a derivation for each of its parts, and a last box that joins them."""
    parts = [
        _steps(derivation, f"{place}." * bool(result.reduced))
        for place, derivation in enumerate(result.derivations, 1)
    ]
    boxes = [box for part in parts for box in part.boxes]
    arrows = [arrow for part in parts for arrow in part.arrows]
    if result.reduced:
        boxes.append(Box("query", [cut(str(result.problem.query))], ["the reduction to these parts"]))
        arrows += [Arrow(part.boxes[-1].name, "query") for part in parts]
    return Picture(boxes, arrows)


def _steps(derivation: Derivation, prefix: str) -> Picture:
    boxes, arrows = [], []
    for number, step in enumerate(explained_steps(derivation), 1):
        formula = step.formula
        layout = formula.layout(TEXT)
        body = layout.equations[0].removeprefix(layout.head).strip()
        lines = [f"{prefix}{number}. {layout.head}", *[body] * (body != f"= {layout.head}")]
        notes = [f"source {step.source}" if step.source else step.rule]
        notes += [f"needs the rank of {formula.describe(each.node)}" for each in formula.conditions]
        notes += bundle_lines(layout)
        fill = NEEDS_CONDITION if formula.conditions else WHITE if step.premises else READS_SOURCES
        boxes.append(Box(f"s{prefix}{number}", list(map(cut, lines)), list(map(cut, notes)), fill))
        arrows += [Arrow(f"s{prefix}{premise}", f"s{prefix}{number}") for premise in step.premises]
    return Picture(boxes, arrows)
