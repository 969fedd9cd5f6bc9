"""A graph file's positions as places on the page. dagitty stretches each axis to its window, and so do we."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, count
from statistics import fmean

from idme_asp.drawing.picture import Arrow, Box, Point

ASPECTS = (1.4, 1.0, 2.0, 2.8)  # of width to height; the first is preferred
GAP = 14  # points between two boxes, which leaves room for an arrow
MOST_BOXES = 1000
LARGEST_HEIGHT_PER_ROW = 350


def placed(boxes: Sequence[Box], arrows: Sequence[Arrow], given: Mapping[str, Point]) -> dict[str, Point]:
    """A place for each box, far enough apart. None if too few have a position of their own."""
    sizes = {box.name: box.size for box in boxes}
    known = {name: point for point, name in {given[name]: name for name in sizes if name in given}.items()}
    if len(known) < max(2, len(sizes) / 2) or len(sizes) > MOST_BOXES:
        return {}
    across, down = ([point[axis] for point in known.values()] for axis in (0, 1))
    unit = dict(zip(known, zip(_shares(across), _shares(down), strict=True), strict=True))
    heights = {aspect: _least_height(unit, sizes, aspect) for aspect in ASPECTS}
    # A page limits the width first. Another aspect must save a tenth.
    aspect = min(ASPECTS, key=lambda aspect: heights[aspect] * max(aspect, 1.4) * (1 + (aspect != 1.4) / 10))
    height = heights[aspect]
    places = {name: (x * aspect * height, (1 - y) * height) for name, (x, y) in unit.items()}
    for name in sizes:
        if name not in places:
            beside = [end for arrow in arrows if name in arrow[:2] for end in arrow[:2] if end in places]
            places[name] = _free_place(name, [places[other] for other in beside or places], places, sizes)
    return places


def _shares(values: Sequence[float]) -> list[float]:
    least, most = min(values) / 2, max(values) / 2  # halved, so that no difference overflows
    return [(value / 2 - least) / (most - least) if most > least else 0.0 for value in values]


def _clearance(first: Point, second: Point) -> Point:
    """The distances between the centres of two boxes of these sizes, either of which keeps them apart."""
    return (first[0] + second[0]) / 2 + GAP, (first[1] + second[1]) / 2 + GAP


def _least_height(unit: Mapping[str, Point], sizes: Mapping[str, Point], aspect: float) -> float:
    rows = math.sqrt(len(unit))
    height = 70 * rows
    for a, b in combinations(unit, 2):
        across, down = _clearance(sizes[a], sizes[b])
        shares = abs(unit[a][0] - unit[b][0]) * aspect / across, abs(unit[a][1] - unit[b][1]) / down
        height = max(height, 1 / max(*shares, 1 / (LARGEST_HEIGHT_PER_ROW * rows)))
    return height


def _free_place(
    name: str, near: Sequence[Point], places: Mapping[str, Point], sizes: Mapping[str, Point]
) -> Point:
    """The first place on a spiral from above the neighbours' centre that touches no box."""
    centre = fmean(x for x, _ in near), fmean(y for _, y in near) + 2 * GAP

    def is_free(x: float, y: float) -> bool:
        gaps = ((_clearance(sizes[name], sizes[other]), at) for other, at in places.items())
        return all(abs(x - at[0]) >= across or abs(y - at[1]) >= down for (across, down), at in gaps)

    spiral = (
        (centre[0] + 4 * turn * math.sin(turn), centre[1] + 4 * turn * math.cos(turn)) for turn in count()
    )
    return next(point for point in spiral if is_free(*point))
