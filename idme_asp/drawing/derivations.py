"""The picture of a derivation: a box for each step, below those of its premises."""

from collections.abc import Sequence

from idme_asp.drawing.picture import WHITE, Arrow, Box, Picture, cut
from idme_asp.explanation.steps import explained_steps
from idme_asp.kernel.verify import Derivation
from idme_asp.printing.legend import bundle_lines
from idme_asp.printing.notation import TEXT

READS_SOURCES, NEEDS_CONDITION = "#cfe3f7", "#fbd9c9"


def derivation_picture(derivations: Sequence[Derivation]) -> Picture:
    """A counterfactual query has a derivation for each of its parts."""
    pictures = [_steps(derivation, f"s{place}.") for place, derivation in enumerate(derivations)]
    return Picture(
        [box for each in pictures for box in each.boxes],
        [arrow for each in pictures for arrow in each.arrows],
    )


def _steps(derivation: Derivation, prefix: str) -> Picture:
    boxes, arrows = [], []
    for number, step in enumerate(explained_steps(derivation), 1):
        formula = step.formula
        layout = formula.layout(TEXT)
        body = layout.equations[0].removeprefix(layout.head).strip()
        lines = [f"{number}. {layout.head}", *[body] * (body != f"= {layout.head}")]
        notes = [f"source {step.source}" if step.source else step.rule]
        notes += [f"needs the rank of {formula.describe(each.node)}" for each in formula.conditions]
        notes += bundle_lines(layout)
        fill = NEEDS_CONDITION if formula.conditions else WHITE if step.premises else READS_SOURCES
        boxes.append(Box(f"{prefix}{number}", list(map(cut, lines)), list(map(cut, notes)), fill))
        arrows += [Arrow(f"{prefix}{premise}", f"{prefix}{number}") for premise in step.premises]
    return Picture(boxes, arrows)
