"""Notations: how each piece of a laid-out formula is spelled. Plain text is here, LaTeX in `latex`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from idme_asp.problem.names import quoted


@dataclass(frozen=True, eq=False)
class Notation:
    """Each string is a template for the `%` operator."""

    name: Callable[[str], str]  # of a variable or a state
    words: Callable[[str], str]  # prose between pieces of mathematics
    sum: Callable[[str], str]
    product: Callable[[Sequence[str]], str]
    numbered: str  # a letter and its number
    marked: str  # a matrix index that cannot be a capital
    starred: str
    bar: str
    do: str
    world: str  # a variable and the settings under which it is taken
    bundle: str  # the symbol for a list of variables
    group: Callable[[str], str]
    subscripted: Callable[[str, str], str]  # a group, and what stands below it
    stacked_fraction: Callable[[str, str], str | None]  # None where it has to stand in a row
    fraction: str
    shape: Callable[[str, str, str], str]  # a matrix, its rows and its columns
    pseudoinverse: str
    operator: str
    times: str
    ellipsis: str

    def sentence(self, template: str, *pieces: str) -> str:
        """Prose with a piece of mathematics at each `%s`."""
        prose = [self.words(words) if words else "" for words in template.split("%s")]
        return "".join(words + piece for words, piece in zip(prose, [*pieces, ""], strict=True))


def _sum(listed: str) -> str:
    return f"Σ_{listed}" if len(listed) == 1 else f"Σ_{{{listed}}}"


TEXT = Notation(
    name=quoted,
    words=str,
    sum=_sum,
    product=" ".join,
    numbered="%s%d",
    marked="<%s>",
    starred="%s*",
    bar="|",
    do="do(%s)",
    world="%s[%s]",
    bundle="%s",
    group="[%s]".__mod__,
    subscripted="[{}]_{{{}}}".format,
    stacked_fraction=lambda above, below: None,
    fraction="%s / %s",
    shape="{}_{{{}×{}}}".format,
    pseudoinverse="%s^+",
    operator="%s_{%s}",
    times="·",
    ellipsis="…",
)
