"""The cells of an answer that rest on a division by zero, or on a matrix that the data cannot invert."""

from collections.abc import Iterator

import numpy as np

from idme_asp.estimation.regression import nodes
from idme_asp.estimation.regression.fitting.backward import Backward
from idme_asp.estimation.regression.fitting.forward import LEAST_SINGULAR, Forward
from idme_asp.estimation.regression.fitting.frames import Frame
from idme_asp.estimation.regression.fitting.overlap import MOST_UNMATCHED
from idme_asp.estimation.regression.fitting.surfaces import CELL, ROW
from idme_asp.estimation.regression.fitting.weights import Weigher
from idme_asp.estimation.regression.intervals import influence_of
from idme_asp.estimation.regression.nodes import Node, children_first, keys_of
from idme_asp.numeric.table import Table, contract

LEAST_SCORE = 3.5  # of the least singular value that is needed, in standard errors


def degenerate(forward: Forward, weigher: Weigher) -> Iterator[tuple[str, Table]]:
    """Each cause, with a table over some of the answer's axes that is positive where it applies."""
    order = children_first(forward.plan.root)
    for (node, frame), _ in list(forward.tables.items()):
        if isinstance(node, nodes.Reciprocal):
            divisor = forward.value(node.body, frame)
            vanishes = Table(divisor.variables, np.abs(divisor.values) <= 1e-13)
            cause, marks = f"the formula divides by {node.text}, which is 0", _mostly(vanishes, frame, 0.999)
        elif isinstance(node, nodes.Inverse):
            cause = f"the data cannot tell {node.text} from a matrix that has no inverse"
            marks = _mostly(_is_weak(forward, weigher, node, frame), frame, MOST_UNMATCHED)
        else:
            continue
        if marks.values.any():
            yield cause, _spread(order, node, marks)


def _mostly(marks: Table, frame: Frame | None, share: float) -> Table:
    if frame is None:
        return marks
    shares = contract([marks, Table([ROW], frame.mass / frame.mass.sum())], [ROW])
    return Table(shares.variables, shares.values > share)


def _is_weak(forward: Forward, weigher: Weigher, node: nodes.Inverse, frame: Frame | None) -> Table:
    matrix = forward.value(node.body, frame)
    family, parts, rank = forward.decomposed(node, matrix)
    if rank > parts.singular.shape[-1]:
        return Table([], 1.0) if frame is None else Table([ROW], np.ones(len(frame)))
    least = parts.singular[..., rank - 1]
    if frame is not None:
        return Table(family, least < 2 * LEAST_SINGULAR)
    slopes = parts.u[..., :, rank - 1, None] * parts.vt[..., None, rank - 1, :]
    seed = slopes[..., None] * np.eye(least.size).reshape([*least.shape, 1, 1, -1])
    axes = [*family, *keys_of(node.rows + node.columns)]
    seed = seed.reshape([*(matrix.sizes[axis] for axis in axes), -1])
    found = Backward(forward, weigher, node.body, Table([*axes, CELL], seed))
    errors = np.sqrt(influence_of([found.influence]).variances(least.size) + found.unseen)
    return Table(family, least <= LEAST_SCORE * errors.reshape(least.shape) + 1e-9)


def _spread(order: list[Node], start: Node, marks: Table) -> Table:
    """Marks each cell of the root that a marked cell of `start` goes into."""
    reached = {start: marks}
    for node in order:
        if parts := [reached[child] for child in node.children if child in reached]:
            kept = [axis for axis in marks.variables if all(axis in part.variables for part in parts)]
            kept = [axis for axis in kept if axis in keys_of(node.axes)]
            sums = [part.summed(set(part.variables).difference(kept)).along(kept) for part in parts]
            reached[node] = Table(kept, sum(sums))
    return reached[order[-1]]
