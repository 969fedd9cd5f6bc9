"""The kinds of claim that a graph makes about data."""

from dataclasses import dataclass
from typing import NamedTuple

from idme_asp.explanation.words import spoken
from idme_asp.problem.distribution import Names
from idme_asp.problem.graph import Edge
from idme_asp.problem.names import quoted


class Fixing(NamedTuple):
    """Weighting by 1 / P(variable | given) makes the data those of an experiment on the variable."""

    variable: str
    given: Names


@dataclass(frozen=True)
class Independence:
    """With fixings it is a Verma constraint: an independence in the reweighted data."""

    source: int
    target: str
    other: str
    given: Names
    recorded: Names = ()  # it holds in the rows where these indicators are 1
    fixings: tuple[Fixing, ...] = ()

    @property
    def kind(self) -> str:
        return "verma" if self.fixings else "independence"

    @property
    def variables(self) -> Names:
        return self.target, self.other

    @property
    def suspects(self) -> tuple[Edge, ...]:
        return (self.other, self.target), (self.target, self.other)

    @property
    def setting(self) -> str:
        """The end of the sentence."""
        text = _given(self.given) + _reweighted(self.fixings)
        return text + f", where {' = '.join(map(quoted, self.recorded))} = 1" * bool(self.recorded)

    def __str__(self) -> str:
        return f"{quoted(self.target)} is independent of {quoted(self.other)}{self.setting}"


@dataclass(frozen=True)
class Agreement:
    """Two sources give the same distribution of the target. The fixings apply to the first."""

    source: int
    second: int
    titles: Names  # of the two sources
    target: str
    given: Names
    fixings: tuple[Fixing, ...]
    differing: Names  # the variables by which the sources are set apart

    kind = "agreement"

    @property
    def variables(self) -> Names:
        return (self.target,)

    @property
    def suspects(self) -> tuple[Edge, ...]:
        return tuple((name, self.target) for name in self.differing)

    def __str__(self) -> str:
        both = " and ".join(self.titles)
        return f"{both} agree on {quoted(self.target)}{_given(self.given)}{_reweighted(self.fixings)}"


@dataclass(frozen=True)
class Rank:
    """Only a hidden variable ties two groups, so its number of states limits the rank of their table."""

    source: int
    rows: Names
    columns: Names
    given: Names
    hidden: str
    states: int

    kind = "rank"
    suspects = ()

    @property
    def variables(self) -> Names:
        return self.rows + self.columns

    def __str__(self) -> str:
        rows, columns = (", ".join(map(quoted, side)) for side in (self.rows, self.columns))
        return (
            f"{self.states} states of {quoted(self.hidden)} explain all that ties ({rows}) to ({columns})"
            f"{_given(self.given)}"
        )


@dataclass(frozen=True)
class Inequality:
    text: str
    variables: Names = ()
    suspects: tuple[Edge, ...] = ()

    kind = "inequality"
    given = ()

    def __str__(self) -> str:
        return self.text


Claim = Independence | Agreement | Rank | Inequality


def columns_of(claim: Independence | Agreement | Rank) -> list[str]:
    """All that its test reads."""
    names = [*claim.variables, *claim.given, *(claim.recorded if isinstance(claim, Independence) else ())]
    for variable, given in () if isinstance(claim, Rank) else claim.fixings:
        names += [variable, *given]
    return list(dict.fromkeys(names))


def _given(names: Names) -> str:
    return f" given {spoken(names)}" if names else ""


def _reweighted(fixings: tuple[Fixing, ...]) -> str:
    names = spoken(fixing.variable for fixing in fixings)
    return f", after weighting to randomise {names}" if fixings else ""
