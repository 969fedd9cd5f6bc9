"""An addition to the data, and the problem that some additions make."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from idme_asp.problem.distribution import Distribution, Names
from idme_asp.problem.names import quoted
from idme_asp.problem.problem import Problem

MEASURE, CENSUS, VALIDATION, EXPERIMENT = "measure", "census", "validation", "experiment"
# An existing study with a longer text is called by its number.
LONGEST_SHOWN = 50


class Addition(NamedTuple):
    kind: str
    variables: Names  # what is paid for: the newly measured variables, the proxy, or the treatments
    study: Distribution  # the new study, or the existing one that measures more
    cost: float
    source: int | None = None  # the number of that existing study

    def __str__(self) -> str:
        names = ", ".join(map(quoted, self.variables))
        if self.source is not None:
            is_long = len(str(self.study)) > LONGEST_SHOWN
            return f"measure {names} in {f'source {self.source + 1}' if is_long else self.study}"
        if self.kind == CENSUS:
            return f"get a census or registry of {names}: {self.study}"
        if self.kind == VALIDATION:
            return f"get an outside study of {names}: {self.study}"
        return f"run an experiment on {names}: {self.study}"

    @property
    def parts(self) -> set[tuple[object, ...]]:
        """An addition merely contains another if it has all its parts."""
        if self.kind == VALIDATION:
            return {(self.kind, self.variables, name) for name in self.study.conditions}
        return {(self.kind, self.source, name) for name in self.variables}


def extended(problem: Problem, additions: Iterable[Addition]) -> Problem:
    """Existing studies keep their places, and new ones follow."""
    sources = list(problem.sources)
    for addition in additions:
        if addition.source is None:
            sources.append(addition.study._replace(text=str(addition.study)))
        else:
            wider = _measuring(sources[addition.source], addition.variables[0], problem)
            sources[addition.source] = wider._replace(text=str(wider))
    return replace(problem, sources=tuple(sources))


def _measuring(source: Distribution, name: str, problem: Problem) -> Distribution:
    """A variable that had missing values is then known for all, and so is whether it had been recorded."""
    star = f"{name}*"
    if name not in problem.missing.values() or star not in source.outcomes:
        return source._replace(outcomes=(*source.outcomes, name))
    flags = [flag for flag, of in problem.missing.items() if of == name and flag not in source.variables]
    return source._replace(outcomes=(*(name if n == star else n for n in source.outcomes), *flags))
