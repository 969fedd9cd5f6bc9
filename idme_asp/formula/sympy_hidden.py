"""Exact forms of the tables of a hidden link, which are known only up to a change of its states."""

from functools import lru_cache
from typing import Any

import sympy

from idme_asp.formula.sympy_nodes import Computed, matrix_of, pseudoinverse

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


class CycleRate(Computed):
    """Arguments: the matrices; the numbers of contexts, probes and rows; the rank; a context, row, vector."""

    templates = "cycle({0})[{5}, {6}, {7}]", r"\operatorname{{cycle}}\left({0}\right)_{{{5},{6},{7}}}"

    def compute(self, *arguments: Any) -> Any:
        *system, context, row, vector = arguments
        bases = _cycle_bases(*system)
        return bases[context][row, vector] / sum(bases[context].col(vector)) if bases else sympy.nan


class BasisEntry(Computed):
    """Arguments as for `CycleRate`. The probes are the slowest of the columns."""

    templates = "basis({0})[{5}, {6}, {7}]", r"\operatorname{{basis}}\left({0}\right)_{{{5},{6},{7}}}"

    def compute(self, *arguments: Any) -> Any:
        *system, context, row, vector = arguments
        bases = _invariant_bases(*system)
        return bases[context][row, vector] if bases else sympy.nan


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


@lru_cache(maxsize=16)
def _cycle_bases(table: Any, contexts: Any, probes: Any, height: Any, rank: Any) -> list[Any]:
    matrices = _matrices(table, int(sympy.prod(table.args[2]) / contexts / probes), height)
    inverses = [pseudoinverse(matrix, rank) for matrix in matrices]
    if any(inverse is None for inverse in inverses):
        return []
    forward = [matrix * inverses[0] for matrix in matrices[::probes]]
    loops = [matrices[at % probes] * inverse * forward[at // probes] for at, inverse in enumerate(inverses)]
    vectors = _shared_eigenvectors(loops, height, rank)
    return [carrier * sympy.Matrix.hstack(*vectors) for carrier in forward] if vectors else []


@lru_cache(maxsize=16)
def _invariant_bases(table: Any, contexts: Any, probes: Any, height: Any, rank: Any) -> list[Any]:
    matrices = _matrices(table, int(sympy.prod(table.args[2]) / contexts), height)
    if any(pseudoinverse(matrix, rank) is None for matrix in matrices):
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
