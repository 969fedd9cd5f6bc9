"""What a drawing shows, before any format spells it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

LONGEST_LINE = 70
FONT, SMALL_FONT = 14, 9  # points
WHITE, BLACK, GREY = "#ffffff", "#000000", "#666666"
# The border and the fill of each mark. The hues are dagitty's.
EMPHASIS = {"exposure": ("#4d7f00", "#e4f2b8"), "outcome": ("#00629e", "#c9e7f8")}

Point = tuple[float, float]


class Box(NamedTuple):
    name: str
    lines: Sequence[str]
    notes: Sequence[str] = ()  # in small print
    fill: str = WHITE
    marks: Sequence[str] = ()  # as graph files name them: exposure, outcome, latent, adjusted, selected

    @property
    def emphasis(self) -> str | None:
        """The colour of its border, if it is an exposure or an outcome."""
        return next((EMPHASIS[mark][0] for mark in self.marks if mark in EMPHASIS), None)

    @property
    def size(self) -> Point:
        """An estimate in points, on the large side."""
        widths = [FONT * len(line) for line in self.lines] + [SMALL_FONT * len(note) for note in self.notes]
        return max(30, 19 + 0.6 * max(widths)), 11 + 19 * len(self.lines) + 13 * len(self.notes)


class Arrow(NamedTuple):
    tail: str
    head: str
    is_bidirected: bool = False


class Picture(NamedTuple):
    boxes: Sequence[Box]
    arrows: Sequence[Arrow]
    legend: Sequence[tuple[str | None, str]] = ()  # each line, with the fill that it explains
    positions: Mapping[str, Point] = {}  # in points, to the right and upwards; of all boxes or of none


def cut(line: str) -> str:
    return line if len(line) <= LONGEST_LINE else line[: LONGEST_LINE - 1] + "…"
