"""Notations: how each piece of a laid-out formula is spelled. Plain text is here, LaTeX in `latex`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from idme_asp.problem.names import quoted


@dataclass(frozen=True)
class Notation:
    """Each string is a template for the `%` operator."""

    name: Callable[[str], str]  # of a variable or a state
    words: Callable[[str], str]  # prose between pieces of mathematics
    sum: Callable[[Sequence[str]], str]
    product: Callable[[Sequence[str]], str]
    numbered: str  # a letter and its number
    marked: str  # a matrix index that cannot be a capital
    starred: str
    bar: str
    do: str
    group: str
    fraction: str
    stacks_fractions: bool  # so that they need no brackets
    shape: str  # a matrix, its rows and its columns
    pseudoinverse: str
    operator: str
    times: str

    def sentence(self, template: str, *pieces: str) -> str:
        """Prose with a piece of mathematics at each `%s`."""
        prose = [self.words(words) if words else "" for words in template.split("%s")]
        return "".join(words + piece for words, piece in zip(prose, [*pieces, ""], strict=True))


def _sum(symbols: Sequence[str]) -> str:
    listed = ",".join(symbols)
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
    group="[%s]",
    fraction="%s / %s",
    stacks_fractions=False,
    shape="%s_{%s×%s}",
    pseudoinverse="%s^+",
    operator="%s_{%s}",
    times="·",
)
