"""Exact forms of the tables of a hidden link, which are known only up to a change of its states."""

from functools import lru_cache
from typing import Any

import sympy

from idme_asp.export.sympy_nodes import Computed, matrix_of, pseudoinverse
from idme_asp.expression import tree
from idme_asp.numeric.bases import matchings

MIXTURES_TRIED = 8


class ErrorRate(Computed):
    """One entry of the eigenvectors that `joint · matrix⁺` has at all probes.

    Arguments: `joint` and `matrix`, each over probes, rows and columns; height; width; rank; row; vector.
    """

    templates = "eig({0} {1}^+)[{5}, {6}]", r"\operatorname{{eig}}\left({0}\, {1}^{{+}}\right)_{{{5},{6}}}"

    def compute(self, *arguments: Any) -> Any:
        *system, row, vector = arguments
        vectors = _eigenvectors(*system)
        return vectors[vector][row] / sum(vectors[vector]) if vectors else sympy.nan


class _InContext(Computed):
    """Arguments: the matrices; the numbers of contexts, probes and rows; the rank; a context, row, vector."""

    def bases(self, *system: Any) -> list[Any]:
        raise NotImplementedError

    def compute(self, *arguments: Any) -> Any:
        *system, context, row, vector = arguments
        bases = self.bases(*system)
        return bases[context][row, vector] if bases else sympy.nan


class CycleRate(_InContext):
    templates = "cycle({0})[{5}, {6}, {7}]", r"\operatorname{{cycle}}\left({0}\right)_{{{5},{6},{7}}}"

    def bases(self, *system: Any) -> list[Any]:
        return _cycle_bases(*system)


class MatchedRate(_InContext):
    templates = "match({0})[{5}, {6}, {7}]", r"\operatorname{{match}}\left({0}\right)_{{{5},{6},{7}}}"

    def bases(self, *system: Any) -> list[Any]:
        return _matched_bases(*system)


class BasisEntry(_InContext):
    """The probes are the slowest of the columns."""

    templates = "basis({0})[{5}, {6}, {7}]", r"\operatorname{{basis}}\left({0}\right)_{{{5},{6},{7}}}"

    def bases(self, *system: Any) -> list[Any]:
        return _invariant_bases(*system)


IN_CONTEXT: dict[type[tree.ContextRates], type[_InContext]] = {
    tree.CycleRates: CycleRate,
    tree.MatchedRates: MatchedRate,
    tree.InvariantBasis: BasisEntry,
}


def _matrices(table: Any, cells: int, height: Any) -> list[Any]:
    entries = table.entries()
    return [matrix_of(height, entries[at : at + cells]) for at in range(0, len(entries), cells)]


def _shared_eigenvectors(operators: list[Any], height: Any, rank: Any) -> list[Any]:
    # Positive weights keep the wanted eigenvalues from zero; almost any tell them apart.
    for base in range(2, 2 + MIXTURES_TRIED):
        mixture = sum((base**power * each for power, each in enumerate(operators)), sympy.zeros(height))
        vectors = [space[0] for value, times, space in mixture.eigenvects() if value != 0 and times == 1]
        if len(vectors) == rank:
            return vectors
    return []


@lru_cache(maxsize=16)
def _eigenvectors(joint: Any, matrix: Any, height: Any, width: Any, rank: Any) -> list[Any]:
    joints, matrices = (_matrices(table, int(height * width), height) for table in (joint, matrix))
    pairs = zip(joints, (pseudoinverse(each, rank) for each in matrices), strict=True)
    return _shared_eigenvectors(
        [each * inverse for each, inverse in pairs if inverse is not None], height, rank
    )


def _stacked(table: Any, count: Any, height: Any, rank: Any) -> tuple[list[Any], list[Any]]:
    """The matrices and their inverses; neither if one lacks the rank."""
    matrices = _matrices(table, int(sympy.prod(table.args[2]) / count), height)
    inverses = [pseudoinverse(matrix, rank) for matrix in matrices]
    return ([], []) if any(inverse is None for inverse in inverses) else (matrices, inverses)


def _as_rates(vectors: list[Any]) -> Any:
    return sympy.Matrix.hstack(*(vector / sum(vector) for vector in vectors))


@lru_cache(maxsize=16)
def _cycle_bases(table: Any, contexts: Any, probes: Any, height: Any, rank: Any) -> list[Any]:
    matrices, inverses = _stacked(table, contexts * probes, height, rank)
    if not matrices:
        return []
    forward = [matrix * inverses[0] for matrix in matrices[::probes]]
    loops = [matrices[at % probes] * inverse * forward[at // probes] for at, inverse in enumerate(inverses)]
    vectors = _shared_eigenvectors(loops, height, rank)
    return [_as_rates([carrier * vector for vector in vectors]) for carrier in forward] if vectors else []


@lru_cache(maxsize=16)
def _matched_bases(table: Any, contexts: Any, probes: Any, height: Any, rank: Any) -> list[Any]:
    matrices, inverses = _stacked(table, contexts * probes, height, rank)
    bases, changes = [], []
    for start in range(0, len(matrices), probes):
        stratum = matrices[start : start + probes]
        if not (vectors := _shared_eigenvectors([each * inverses[start] for each in stratum], height, rank)):
            return []
        bases.append(_as_rates(vectors))
        shifts = ((each - stratum[0]) * sympy.ones(each.cols, 1) for each in stratum)
        changes.append(bases[-1].pinv() * sympy.Matrix.hstack(*shifts))
    steady = []
    for orders in matchings(len(bases), int(rank)).tolist() if bases else ():
        first, *others = (each[order, :] for each, order in zip(changes, orders, strict=True))
        if sum(others, first).is_zero_matrix:
            steady.append([basis[:, order] for basis, order in zip(bases, orders, strict=True)])
    return steady[0] if len(steady) == 1 else []


@lru_cache(maxsize=16)
def _invariant_bases(table: Any, contexts: Any, probes: Any, height: Any, rank: Any) -> list[Any]:
    matrices, _ = _stacked(table, contexts, height, rank)
    if not matrices:
        return []
    spans = [sympy.Matrix.hstack(*matrix.columnspace()) for matrix in matrices]
    coordinates = sympy.Matrix.vstack(
        *(span.pinv() * matrix for span, matrix in zip(spans, matrices, strict=True))
    )
    at_first_probe = coordinates[:, : coordinates.cols // probes]
    steady = (coordinates - sympy.Matrix.hstack(*[at_first_probe] * probes)).T.nullspace()
    if len(steady) != rank:
        return []
    changes = sympy.Matrix.hstack(*steady).T
    return [span * changes[:, at * rank : (at + 1) * rank].pinv() for at, span in enumerate(spans)]
