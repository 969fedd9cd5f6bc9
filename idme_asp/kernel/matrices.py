"""The rules that invert a matrix. Throughout, `L·R` is a split summed over the link."""

from idme_asp.kernel.pins import merged, on_term, pinned, spread
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.splits import whole_of
from idme_asp.kernel.step import Step, following, in_order
from idme_asp.problem.term import Term, free


def intermediary(
    setting: Setting, premises: tuple[Step, ...], left: Term, tail: Term, link: int, columns: int
) -> Step | None:
    """Premises: L·R', R' and R, where R = Σ_columns R'·T. Gives L·R = (L·R') R'⁺ R at any rank.

    Sides: L and T. Lemmas 3 and 4, Corollary 1 and Theorem 3.
    """
    graph, (outer, middle, last) = setting.graph, (premise.term for premise in premises)
    pins = merged([premise.pins for premise in premises])
    if (
        "intermediary" not in setting.rules
        or pins is None
        or pinned(graph, pins) & (link | columns)
        or columns & free(graph, left)
        or link & free(graph, tail)
        or not (link and columns & free(graph, middle))
        or whole_of(graph, left, middle, link) != outer
        or whole_of(graph, middle, tail, columns) != last
    ):
        return None
    term = whole_of(graph, left, last, link)
    if term is None:
        return None
    step = following("intermediary", term, on_term(graph, pins, term), premises, (left, tail, link, columns))
    step.link, step.rows, step.columns = link, link, columns & free(graph, middle)
    step.sides, step.at = (left, tail), (pins,) * 3
    step.inverses += 1
    return step


def invert(setting: Setting, premises: tuple[Step, ...], other: Term, link: int) -> Step | None:
    """Premises: a whole and one side, which needs the link's rank. Gives the `other` side, side⁺ · whole.

    Lemmas 1 and 2, and Theorem 1.
    """
    graph, (whole, side) = setting.graph, (premise.term for premise in premises)
    pins = merged([premise.pins for premise in premises])
    if "invert" not in setting.rules or pins is None or pinned(graph, pins) & link:
        return None
    rows = free(graph, side) & ~free(graph, other) & ~pinned(graph, pins)
    left, right = (other, side) if link & side.outcomes else (side, other)
    if not rows or link & ~free(graph, left) or whole_of(graph, left, right, link) != whole:
        return None
    step = following("invert", other, on_term(graph, pins, other), premises, (other, link), at=(pins, pins))
    return under_rank_condition(setting, step, Matrix(side, rows, link, link))


def proxy(setting: Setting, premises: tuple[Step, ...], sides: tuple[Term, ...], link: int) -> Step | None:
    """Premises: L·R', L'·R' and L'·R. Gives L·R = (L·R') (L'·R')⁺ (L'·R), where L'·R' needs the link's rank.

    Sides: L, R', L' and R. Eq. 1 and Theorem 2.
    """
    graph = setting.graph
    left, near_right, near_left, right = sides
    term = whole_of(graph, left, right, link)
    if "proxy" not in setting.rules or term is None or not _are_proxy_splits(setting, premises, sides, link):
        return None
    ring = [(0, 1, near_right), (1, 2, near_left), (2, 3, right), (3, 0, left)]
    at = spread(graph, [*(premise.pins for premise in premises), ()], ring)
    if at is None:
        return None
    step = following("proxy", term, on_term(graph, at[3], term), premises, (sides, link), at=tuple(at[:3]))
    step.sides = sides
    return under_rank_condition(setting, step, _proxy_matrix(setting, step, link))


def bridge(setting: Setting, premises: tuple[Step, ...], sides: tuple[Term, ...], link: int) -> Step | None:
    """Premises: L·R', L'·R', L'·R and K. `proxy` under a later sum: gives (Σ K L)·R, summing K's outcomes.

    The bridge (L·R') (L'·R')⁺ turns L' into L, so its average under K turns L' into Σ K L.
    Sides: L, R', L' and R.
    """
    graph, weights = setting.graph, premises[3].term
    left, _, near_left, right = sides
    averaged = whole_of(graph, left, weights, weights.outcomes)
    term = averaged and whole_of(graph, averaged, right, link)
    pins = merged([premise.pins for premise in premises])
    if (
        "bridge" not in setting.rules
        or not term
        or pins is None
        or not _are_proxy_splits(setting, premises, sides, link)
    ):
        return None
    step = following(
        "bridge", term, on_term(graph, pins, term), premises, (sides, link), at=(pins,) * 4, sides=sides
    )
    matrix = _proxy_matrix(setting, step, link)
    if (
        (link | matrix.rows) & free(graph, weights)
        or matrix.rows & free(graph, left)
        or weights.outcomes & (free(graph, near_left) | pinned(graph, pins))
    ):
        return None
    return under_rank_condition(setting, step, matrix)


def _are_proxy_splits(
    setting: Setting, premises: tuple[Step, ...], sides: tuple[Term, ...], link: int
) -> bool:
    left, near_right, near_left, right = sides
    pairs = ((left, near_right), (near_left, near_right), (near_left, right))
    return all(
        whole_of(setting.graph, *pair, link) == premise.term
        for pair, premise in zip(pairs, premises, strict=False)
    )


def _proxy_matrix(setting: Setting, step: Step, link: int) -> Matrix:
    graph, middle = setting.graph, step.premises[1].term
    left, near_right, near_left, right = (free(graph, side) for side in step.sides)
    usable = free(graph, middle) & ~pinned(graph, step.at[1])
    return Matrix(
        middle, usable & near_left & ~near_right & ~right, usable & near_right & ~left & ~near_left, link
    )


def under_rank_condition(setting: Setting, step: Step, matrix: Matrix) -> Step | None:
    """The step with its matrix recorded, or None if no model gives the matrix its link's rank."""
    weight = setting.ranks.weight(matrix)
    if weight is None:
        return None
    step.matrix, step.rows, step.columns, step.link = matrix
    step.inverses += 1
    step.assumptions += weight
    return step


def conditions_are_consistent(setting: Setting, last: Step) -> bool:
    """Whether one model meets all the conditions. They may ask for different numbers of undeclared states."""
    if not last.assumptions or not setting.ranks.undeclared:
        return True
    ranked = [Matrix(s.matrix, s.rows, s.columns, s.link) for s in in_order(last) if s.matrix]
    return setting.ranks.can_all_be_met(ranked)
