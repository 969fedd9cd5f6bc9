"""Distributions as users write them: `P(y,z | do(x), w, s=1)`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from idme_asp.errors import InputError
from idme_asp.problem.limits import check_limit
from idme_asp.problem.names import BARE, QUOTED, composed, excerpt, quoted, unquoted

Names = tuple[str, ...]
# A pin fixes a variable at one state. The state is its label, or its number as text.
Pins = tuple[tuple[str, str], ...]

_tokens = re.compile(rf'{BARE}\*?|{QUOTED}|".*|-[0-9.]+|\S').findall
_is_name = re.compile(rf"{BARE}|{QUOTED}").match
_is_negative_number = re.compile(r"-[0-9.]").match
_PLAIN = rf'[^()"]++|{QUOTED}'
# A comment, a whole distribution, or else the rest of a line, which the parser will then explain.
_pieces = re.compile(rf"#.*|(\w++\s*+\((?:{_PLAIN}|\((?:{_PLAIN})*+\))*+\)(?=[\s;,#]|$)|[^\s;,].*)").finditer


class Distribution(NamedTuple):
    outcomes: Names
    conditions: Names = ()
    interventions: Names = ()
    pins: Pins = ()
    text: str = ""  # as the user typed it: the key of its table
    mean: bool = False  # E[y|...]: only the mean of the one outcome is asked for

    @property
    def variables(self) -> Names:
        return self.outcomes + self.conditions + self.interventions

    @property
    def axes(self) -> Names:
        """The variables that a table of this distribution has an axis for."""
        pinned = dict(self.pins)
        return tuple(name for name in self.variables if name not in pinned)

    @property
    def unordered(self) -> object:
        """Equal for two spellings of one distribution."""
        return tuple(map(frozenset, (self.outcomes, self.conditions, self.interventions, self.pins)))

    def __str__(self) -> str:
        pinned = dict(self.pins)

        def listed(names: Names) -> str:
            return ",".join(quoted(n) + (f"={quoted(pinned[n])}" if n in pinned else "") for n in names)

        given = [f"do({listed(self.interventions)})"] if self.interventions else []
        given += [listed(self.conditions)] if self.conditions else []
        inside = f"{listed(self.outcomes)}{'|' if given else ''}{','.join(given)}"
        return f"E[{inside}]" if self.mean else f"P({inside})"


def named_in(distributions: Iterable[Distribution]) -> dict[str, None]:
    """The graph's variables that the distributions name, in order. `x*` names `x`."""
    return {name.removesuffix("*"): None for each in distributions for name in each.variables}


def parse_distribution(text: str) -> Distribution:
    tokens = [*_tokens(composed(text)), "", ""]

    def malformed(expected: str, found: str) -> InputError:
        return InputError(
            f"{excerpt(text)}: expected {expected} but found {excerpt(found) if found else 'the end'}; "
            'a distribution looks like P(y,z | do(x), w, s=1, "birth weight")'
        )

    mean = tokens[0] in ("E", "e")
    closing = "]" if mean and tokens[1] == "[" else ")"
    if tokens[0] not in ("P", "p", "Pr", "pr", "E", "e") or tokens[1] + closing not in ("()", "[]"):
        raise malformed("'P('", tokens[0] + tokens[1])
    outcomes: list[str] = []
    conditions: list[str] = []
    interventions: list[str] = []
    pins = []
    group, at = outcomes, 2
    while True:
        token = tokens[at]
        if tokens[at + 1] == "(" and token.lower() == "do" and group is conditions:
            group, at = interventions, at + 2
            continue
        if not _is_name(token):
            raise malformed("a variable", token)
        group.append(unquoted(token))
        at += 1
        if tokens[at] == "=":
            if not (_is_name(tokens[at + 1]) or _is_negative_number(tokens[at + 1])):
                raise malformed("a state after '='", tokens[at + 1])
            pins.append((group[-1], unquoted(tokens[at + 1])))
            at += 2
            if tokens[at] not in (",", ")", "]", "|", "\N{DIVIDES}", ""):
                raise malformed(
                    'the end of the state (write one with signs or spaces as age="65+")', tokens[at]
                )
        if tokens[at] == ")" and group is interventions:
            group, at = conditions, at + 1
        if tokens[at] in ("|", "\N{DIVIDES}") and group is outcomes:
            group = conditions
        elif tokens[at] == closing and group is not interventions:
            break
        elif tokens[at] != ",":
            raise malformed(f"',' or '{')' if group is interventions else closing}'", tokens[at])
        at += 1
    if tokens[at + 1]:
        raise malformed(f"nothing after the last '{closing}'", tokens[at + 1])
    if mean and (len(outcomes) > 1 or outcomes[0] in dict(pins)):
        raise InputError(f"{excerpt(text)}: a mean has one outcome and no value for it, as in E[y|do(x)]")
    return Distribution(tuple(outcomes), tuple(conditions), tuple(interventions), tuple(pins), text, mean)


def parse_sources(data: object) -> tuple[Distribution, ...]:
    """The distributions of a list of strings, or of one string that has one on each line."""
    if isinstance(data, str):
        check_limit("data", len(data), "characters")
        texts = _split(data)
    elif isinstance(data, list | tuple) and all(isinstance(item, str) for item in data):
        check_limit("data", sum(map(len, data)), "characters")
        texts = []
        for item in data:
            pieces = _split(item)
            texts += pieces if len(pieces) > 1 else [item]
            check_limit("data", len(texts), "distributions")
    else:
        raise InputError(f"data: expected a list of strings such as ['P(x,y)'] but found {excerpt(data)}")
    sources = tuple(map(parse_distribution, texts))
    for source in sources:
        if source.mean:
            raise InputError(f"data: {source} is a mean; a source is a distribution, such as P(y|do(x))")
    return sources


def _split(text: str) -> list[str]:
    found = []
    for piece in _pieces(text):
        if piece[1]:
            found.append(piece[1].rstrip())
            check_limit("data", len(found), "distributions")
    return found
