"""The most that a risk ratio or an odds ratio can be.

The two cells lie in a polygon, and the ratio grows with the first and falls with the second. Lines that touch
the polygon from that side close in on it, each where the ratio is still most in doubt.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from idme_asp.bounding.solving.ends import End
from idme_asp.bounding.solving.extremes import Extremes
from idme_asp.inference.contrasts import measured
from idme_asp.inference.query_cells import ODDS_RATIO
from idme_asp.numeric.table import Array

MOST_LINES, CLOSE, NOTHING = 30, 1e-6, 1e-10
NEAR_END = 1e-6  # a ratio has no value at 0/0, but has its limit on a line through it


class RatioEnd(NamedTuple):
    """`high` is the least of minus the first cell, and `low` the least of the second.

    If no model reaches both, then `slope` is the least of minus the ratio's logarithm, to first order.
    """

    value: float
    is_sharp: bool
    high: End
    low: End
    slope: End | None = None


class _Line(NamedTuple):
    """On the polygon, `down` times the second cell minus `up` times the first is at least `end.value`."""

    up: float
    down: float
    end: End


def greatest_ratio(extremes: Extremes, measure: str, at: int, base: int) -> RatioEnd:
    def line(up: float, down: float) -> _Line:
        direction = sorted((cell, factor) for cell, factor in ((at, -up), (base, down)) if factor)
        return _Line(up, down, extremes.least(tuple(direction)))

    lines = [line(1.0, 0.0), line(1.0, 1.0), line(0.0, 1.0)]
    high, low = lines[0].end, lines[-1].end
    is_convex = extremes.is_convex([at, base])
    first = np.array([-high.value, -extremes.least(((base, -1.0),)).value])
    last = np.array([extremes.least(((at, 1.0),)).value, low.value])
    while True:
        corners = [first, *(_crossing(*pair) for pair in pairwise(lines)), last]
        most, edge, where = _greatest_on(measure, corners)
        points = [each.end.cells[[at, base]] for each in lines if each.end.cells is not None]
        is_traced = is_convex and len(points) == len(lines)
        paths = [points] if is_traced else [[point, point] for point in points]
        reached = max((_greatest_on(measure, path)[0] for path in paths), default=math.nan)
        is_reached = reached >= most * (1 - (CLOSE if is_convex else 100 * CLOSE))
        if is_reached or not is_traced or len(lines) == MOST_LINES or math.isnan(most):
            break
        is_before = (where - points[edge]).sum() > 0
        gap = min(max(edge - is_before, 0), len(lines) - 2)
        down, up = (points[gap] - points[gap + 1]).clip(min=0)
        if (
            not lines[gap].down * up < lines[gap].up * down
            or not lines[gap + 1].up * down < lines[gap + 1].down * up
        ):
            break
        lines.insert(gap + 1, line(up / (up + down), down / (up + down)))

    is_sharp = bool(is_reached) and all(each.end.is_sharp for each in lines if each.end.cells is not None)
    is_at_corner = np.abs(where - [-high.value, low.value]).max() < CLOSE
    if is_at_corner or not is_traced or not 0 < most < math.inf:
        return RatioEnd(most, is_sharp, high, low)
    return RatioEnd(
        most, is_sharp, high, low, line(*1 / (where * (1 - where) if measure == ODDS_RATIO else where)).end
    )


def _crossing(first: _Line, second: _Line) -> Array:
    matrix = np.array([[first.up, -first.down], [second.up, -second.down]])
    return np.linalg.solve(matrix, [-first.end.value, -second.end.value]).astype(float)


def _greatest_on(measure: str, path: list[Array]) -> tuple[float, int, Array]:
    """The greatest ratio on a broken line, the number of the edge, and the point."""
    corners = np.array(path)
    corners[np.abs(corners) < NOTHING] = 0
    corners[np.abs(corners - 1) < NOTHING] = 1
    starts, steps = corners[:-1], np.diff(corners, axis=0)
    shares = np.tile([0, NEAR_END, 1 - NEAR_END, 1], (len(steps), 1))
    if measure == ODDS_RATIO:
        shares = np.hstack([shares, _turning_points(starts, steps)])
    points = (starts[:, None] * (1 - shares[..., None]) + corners[1:, None] * shares[..., None]).reshape(
        -1, 2
    )
    ratios = measured(measure, *points.clip(min=0).T)
    if np.isnan(ratios).all():
        return math.nan, 0, points[0]
    best = int(np.nanargmax(ratios))
    return float(ratios[best]), best // shares.shape[1], points[best]


def _turning_points(starts: Array, steps: Array) -> Array:
    """How far along each edge the odds ratio is level: the roots of a quadratic, kept within the edge."""
    (a, b), (da, db) = starts.T, steps.T
    square, linear, constant = da * db * (da - db), 2 * da * db * (a - b), da * b * (1 - b) - db * a * (1 - a)
    with np.errstate(divide="ignore", invalid="ignore"):
        half = -(linear + np.copysign(np.sqrt(linear**2 - 4 * square * constant), linear)) / 2
        roots: Array = np.column_stack([half / square, constant / half])
    return np.nan_to_num(roots).clip(0, 1)
