"""Distributions as users write them: `P(y,z | do(x), w, s=1)`."""

import re
from typing import NamedTuple

from idme_asp.errors import InputError
from idme_asp.problem.names import BARE, QUOTED, quoted, unquoted

Names = tuple[str, ...]
# A pin fixes a variable at one state. The state is its label, or its number as text.
Pins = tuple[tuple[str, str], ...]

_tokens = re.compile(rf"{BARE}\*?|{QUOTED}|\S").findall
_is_name = re.compile(rf"{BARE}|{QUOTED}").match


class Distribution(NamedTuple):
    outcomes: Names
    conditions: Names = ()
    interventions: Names = ()
    pins: Pins = ()
    text: str = ""  # as the user typed it: the key of its table

    @property
    def variables(self) -> Names:
        return self.outcomes + self.conditions + self.interventions

    @property
    def axes(self) -> Names:
        """The variables that a table of this distribution has an axis for."""
        pinned = dict(self.pins)
        return tuple(name for name in self.variables if name not in pinned)

    def __str__(self) -> str:
        pinned = dict(self.pins)

        def listed(names: Names) -> str:
            return ",".join(quoted(n) + (f"={quoted(pinned[n])}" if n in pinned else "") for n in names)

        given = [f"do({listed(self.interventions)})"] if self.interventions else []
        given += [listed(self.conditions)] if self.conditions else []
        return f"P({listed(self.outcomes)}{'|' if given else ''}{','.join(given)})"


def parse_distribution(text: str) -> Distribution:
    tokens = [*_tokens(text), "", ""]

    def malformed(expected: str, found: str) -> InputError:
        return InputError(
            f"{text!r}: expected {expected} but found {repr(found) if found else 'the end'}; "
            "a distribution looks like P(y,z | do(x), w)"
        )

    if tokens[0] not in ("P", "p") or tokens[1] != "(":
        raise malformed("'P('", tokens[0] + tokens[1])
    outcomes: list[str] = []
    conditions: list[str] = []
    interventions: list[str] = []
    pins = []
    group, at = outcomes, 2
    while True:
        token = tokens[at]
        if token == "do" and tokens[at + 1] == "(" and group is conditions:
            group, at = interventions, at + 2
            continue
        if not _is_name(token):
            raise malformed("a variable", token)
        group.append(unquoted(token))
        at += 1
        if tokens[at] == "=":
            if not _is_name(tokens[at + 1]):
                raise malformed("a state after '='", tokens[at + 1])
            pins.append((group[-1], unquoted(tokens[at + 1])))
            at += 2
        if tokens[at] == ")" and group is interventions:
            group, at = conditions, at + 1
        if tokens[at] == "|" and group is outcomes:
            group = conditions
        elif tokens[at] == ")":
            break
        elif tokens[at] != ",":
            raise malformed("',' or ')'", tokens[at])
        at += 1
    if tokens[at + 1]:
        raise malformed("nothing after the last ')'", tokens[at + 1])
    return Distribution(tuple(outcomes), tuple(conditions), tuple(interventions), tuple(pins), text)
