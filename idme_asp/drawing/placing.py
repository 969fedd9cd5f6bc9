"""A graph file's positions as places on the page. dagitty stretches each axis to its window, and so do we."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, count
from statistics import fmean

from idme_asp.drawing.picture import Arrow, Box, Point

ASPECTS = (1.4, 1.0, 2.0, 2.8)  # of width to height; the first is preferred
GAP = 14  # points between two boxes, which leaves room for an arrow
MOST_BOXES = 400
# Past this the text would be too small on a page, so boxes that still touch are moved apart.
LARGEST_HEIGHT_PER_ROW = 160


def placed(boxes: Sequence[Box], arrows: Sequence[Arrow], given: Mapping[str, Point]) -> dict[str, Point]:
    """A place for each box, far enough apart. None if too few have a position of their own."""
    sizes = {box.name: box.size for box in boxes}
    known = {name: point for point, name in {given[name]: name for name in sizes if name in given}.items()}
    if len(known) < max(2, len(sizes) / 2) or len(sizes) > MOST_BOXES:
        return {}
    across, down = zip(*known.values(), strict=True)
    unit = dict(zip(known, zip(_shares(across), _shares(down), strict=True), strict=True))
    heights = {aspect: _least_height(unit, sizes, aspect) for aspect in ASPECTS}
    # A page limits the width first. Another aspect must save a tenth.
    aspect = min(ASPECTS, key=lambda aspect: heights[aspect] * max(aspect, 1.4) * (1 + (aspect != 1.4) / 10))
    height = heights[aspect]
    wanted = {name: (x * aspect * height, (1 - y) * height) for name, (x, y) in unit.items()}
    places: dict[str, Point] = {}
    for name in sorted(sizes, key=lambda name: name not in wanted):
        if name not in wanted:
            beside = [end for arrow in arrows if name in arrow[:2] for end in arrow[:2] if end in places]
            across, up = zip(*(places[other] for other in beside or places), strict=True)
            wanted[name] = fmean(across), fmean(up) + 4 * GAP
        places[name] = _free_place(name, wanted[name], places, sizes)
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


def _free_place(name: str, centre: Point, places: Mapping[str, Point], sizes: Mapping[str, Point]) -> Point:
    """The first place on a spiral round the wanted one that touches no box."""

    def is_free(x: float, y: float) -> bool:
        gaps = ((_clearance(sizes[name], sizes[other]), at) for other, at in places.items())
        return all(abs(x - at[0]) > across - 1 or abs(y - at[1]) > down - 1 for (across, down), at in gaps)

    spiral = (
        (centre[0] + 4 * turn * math.sin(turn), centre[1] + 4 * turn * math.cos(turn)) for turn in count()
    )
    return next(point for point in spiral if is_free(*point))
