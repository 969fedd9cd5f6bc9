"""Distributions as users write them: `P(y,z | do(x), w, s=1)`, and for a query also `P(y[x=1] | x=0)`."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from idme_asp.errors import InputError
from idme_asp.problem.counterfactual import Counterfactual
from idme_asp.problem.limits import check_limit
from idme_asp.problem.names import BARE, QUOTED, composed, excerpt, quoted, unquoted

Names = tuple[str, ...]
# A pin fixes a variable at one state. The state is its label, or its number as text.
Pins = tuple[tuple[str, str], ...]
Event = tuple[Counterfactual, str | None]  # an outcome or condition, and its pin
DEEPEST_NESTING = 300  # within Python's limit on recursion

MOST_ROLES = 100  # of one variable in a counterfactual query
_tokens = re.compile(rf'{BARE}\*?|{QUOTED}|".*|-[0-9.]+|\S').findall
_is_name = re.compile(rf"{BARE}|{QUOTED}").match
_is_negative_number = re.compile(r"-[0-9.]").match
_PLAIN = rf'[^()"]++|{QUOTED}'
# A comment, a whole distribution, or else the rest of a line, which the parser will then explain.
_pieces = re.compile(rf"#.*|(\w++\s*+\((?:{_PLAIN}|\((?:{_PLAIN})*+\))*+\)(?=[\s;,#]|$)|[^\s;,].*)").finditer


class Distribution(NamedTuple):
    """In a counterfactual query, `interventions` are the free settings, and a variable can have many roles.

    Each role has a name of its own, which is the variable's with primes added: the free settings choose
    first, and pinned roles last. So `E[y[x] | x=1]` has outcome y, intervention x and condition x'.
    """

    outcomes: Names
    conditions: Names = ()
    interventions: Names = ()
    pins: Pins = ()
    text: str = ""  # as the user typed it: the key of its table
    mean: bool = False  # E[y|...]: only the mean of the one outcome is asked for
    counterfactuals: tuple[Counterfactual, ...] = ()  # none, or one for each outcome and condition

    @property
    def variables(self) -> Names:
        return self.outcomes + self.conditions + self.interventions

    @property
    def axes(self) -> Names:
        """The variables that a table of this distribution has an axis for."""
        pinned = dict(self.pins)
        return tuple(name for name in self.variables if name not in pinned)

    @property
    def meanings(self) -> dict[str, Counterfactual]:
        """What each outcome and condition of a counterfactual query stands for."""
        return dict(zip(self.outcomes + self.conditions, self.counterfactuals, strict=False))

    def variable_of(self, name: str) -> str:
        """The graph's variable behind one of `variables`."""
        meaning = self.meanings.get(name) if self.counterfactuals else None
        return meaning.variable if meaning else name

    @property
    def named_variables(self) -> Names:
        """The graph's variables that the text names, also in brackets."""
        if not self.counterfactuals:
            return self.variables
        settings = (name for each in self.counterfactuals for name, _ in each.all_settings())
        return tuple(dict.fromkeys([*(each.variable for each in self.counterfactuals), *settings]))

    @property
    def named_states(self) -> Pins:
        """The states that the text names, also in brackets, each with the graph's variable."""
        if not self.counterfactuals:
            return self.pins
        settings = (setting for each in self.counterfactuals for setting in each.all_settings())
        fixed = [(name, value) for name, value in settings if isinstance(value, str)]
        return tuple(dict.fromkeys([*((self.variable_of(name), state) for name, state in self.pins), *fixed]))

    @property
    def unordered(self) -> object:
        """Equal for two spellings of one distribution."""
        groups = self.outcomes, self.conditions, self.interventions, self.pins, self.meanings.items()
        return tuple(map(frozenset, groups))

    def __str__(self) -> str:
        pinned, meanings = dict(self.pins), self.meanings

        def listed(names: Names) -> str:
            return ",".join(
                (meanings[n].written(pinned) if meanings else quoted(n))
                + (f"={quoted(pinned[n])}" if n in pinned else "")
                for n in names
            )

        given = [f"do({listed(self.interventions)})"] if self.interventions and not meanings else []
        given += [listed(self.conditions)] if self.conditions else []
        inside = f"{listed(self.outcomes)}{'|' if given else ''}{','.join(given)}"
        return f"E[{inside}]" if self.mean else f"P({inside})"


def named_in(distributions: Iterable[Distribution]) -> dict[str, None]:
    """The graph's variables that the distributions name, in order. `x*` names `x`."""
    return {name.removesuffix("*"): None for each in distributions for name in each.named_variables}


def parse_distribution(text: str) -> Distribution:
    tokens = [*_tokens(composed(text)), "", ""]
    mean = tokens[0] in ("E", "e")
    closing = "]" if mean and tokens[1] == "[" else ")"
    if tokens[0] not in ("P", "p", "Pr", "pr", "E", "e") or tokens[1] + closing not in ("()", "[]"):
        raise _malformed(text, "'P('", tokens[0] + tokens[1])
    outcomes: list[str] = []
    conditions: list[str] = []
    interventions: list[str] = []
    pins = []
    details: dict[tuple[int, int], Event] = {}  # of the names that have brackets or a pin, by group and place
    has_brackets = False
    group, at = outcomes, 2
    while True:
        token = tokens[at]
        if tokens[at + 1] == "(" and token.lower() == "do" and group is conditions:
            group, at = interventions, at + 2
            continue
        if not _is_name(token):
            raise _malformed(text, "a variable", token)
        group.append(unquoted(token))
        at += 1
        if tokens[at] in ("=", "["):
            meaning, at = _with_settings(text, group[-1], tokens, at)
            has_brackets |= bool(meaning.settings)
            state, at = _state(text, tokens, at)
            details[id(group), len(group) - 1] = meaning, state
            if state is not None:
                pins.append((group[-1], state))
        if tokens[at] == ")" and group is interventions:
            group, at = conditions, at + 1
        if tokens[at] in ("|", "\N{DIVIDES}") and group is outcomes:
            group = conditions
        elif tokens[at] == closing and group is not interventions:
            break
        elif tokens[at] != ",":
            raise _malformed(text, f"',' or '{')' if group is interventions else closing}'", tokens[at])
        at += 1
    if tokens[at + 1]:
        raise _malformed(text, f"nothing after the last '{closing}'", tokens[at + 1])
    if mean and (len(outcomes) > 1 or details.get((id(outcomes), 0), (None, None))[1] is not None):
        raise InputError(f"{excerpt(text)}: a mean has one outcome and no value for it, as in E[y|do(x)]")
    if has_brackets or interventions and conditions and not set(conditions).isdisjoint(interventions):
        asked, given, fixed = (
            [
                details.get((id(names), place), (Counterfactual(name), None))
                for place, name in enumerate(names)
            ]
            for names in (outcomes, conditions, interventions)
        )
        if has_brackets and fixed:
            raise InputError(
                f"{excerpt(text)}: do() beside brackets leaves open which variables it acts on; "
                "put all settings in brackets, as in P(y[x=1,m=0] | x=0)"
            )
        if settings := tuple((each.variable, state) for each, state in fixed):
            asked = [(Counterfactual(each.variable, settings), state) for each, state in asked]
        return counterfactual_query(asked, given, text, mean)
    return Distribution(tuple(outcomes), tuple(conditions), tuple(interventions), tuple(pins), text, mean)


def uses_do(text: str) -> bool:
    return any(pair[0].lower() == "do" and pair[1] == "(" for pair in pairwise(_tokens(text)))


def _malformed(text: str, expected: str, found: str) -> InputError:
    example = "P(y[x=1, m[x=0]] | x=1)" if "[" in text[2:] else 'P(y,z | do(x), w, s=1, "birth weight")'
    return InputError(
        f"{excerpt(text)}: expected {expected} but found {excerpt(found) if found else 'the end'}; "
        f"a distribution looks like {example}"
    )


def _state(text: str, tokens: list[str], at: int) -> tuple[str | None, int]:
    """The state that `=` gives at this place, if any, and the place after it."""
    if tokens[at] != "=":
        return None, at
    if not (_is_name(tokens[at + 1]) or _is_negative_number(tokens[at + 1])):
        raise _malformed(text, "a state after '='", tokens[at + 1])
    if tokens[at + 2] == "[":
        raise _malformed(text, "a state after '=' (set m to its value under x=0 as y[m[x=0]])", "[")
    if tokens[at + 2] not in (",", ")", "]", "|", "\N{DIVIDES}", ""):
        expected = 'the end of the state (write one with signs or spaces as age="65+")'
        raise _malformed(text, expected, tokens[at + 2])
    return unquoted(tokens[at + 1]), at + 2


def _with_settings(
    text: str, variable: str, tokens: list[str], at: int, depth: int = 0
) -> tuple[Counterfactual, int]:
    """The variable with the brackets at this place, if any, and the place after them."""
    if tokens[at] != "[":
        return Counterfactual(variable), at
    if tokens[at + 1] == "]":
        return Counterfactual(variable), at + 2
    if depth >= DEEPEST_NESTING:
        raise InputError(f"{excerpt(text)}: more than {depth} levels of brackets, the most that idme reads")
    settings: list[tuple[str, str | Counterfactual | None]] = []
    while tokens[at] != "]":
        if settings and tokens[at] != ",":
            raise _malformed(text, "',' or ']'", tokens[at])
        if not _is_name(tokens[at + 1]):
            raise _malformed(text, "a variable to set", tokens[at + 1])
        name, at = unquoted(tokens[at + 1]), at + 2
        value: str | Counterfactual | None
        if tokens[at] == "[":
            value, at = _with_settings(text, name, tokens, at, depth + 1)
        else:
            value, at = _state(text, tokens, at)
        settings.append((name, value))
    return Counterfactual(variable, tuple(settings)), at + 1


def counterfactual_query(
    outcomes: list[Event], conditions: list[Event], text: str, mean: bool
) -> Distribution:
    events = outcomes + conditions
    ((variable, times),) = Counter(each.variable for each, _ in events).most_common(1)
    if times > MOST_ROLES:
        raise InputError(f"{excerpt(text)}: {variable!r} is an outcome or condition over {MOST_ROLES} times")
    free = dict.fromkeys(name for each, _ in events for name, value in each.all_settings() if value is None)
    names, taken = [""] * len(events), set(free)
    for place in sorted(range(len(events)), key=lambda place: events[place][1] is not None):
        name = events[place][0].variable
        while name in taken:
            name += "'"
        names[place] = name
        taken.add(name)
    pins = tuple((name, state) for name, (_, state) in zip(names, events, strict=True) if state is not None)
    groups = tuple(names[: len(outcomes)]), tuple(names[len(outcomes) :]), tuple(free)
    return Distribution(*groups, pins, text, mean, tuple(each for each, _ in events))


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
        if source.counterfactuals:
            raise InputError(
                f"data: {excerpt(source.text)} is counterfactual, as only a query can be; "
                "a source names each variable once, and an experiment is written P(y|do(x))"
            )
    return sources


def _split(text: str) -> list[str]:
    found = []
    for piece in _pieces(text):
        if piece[1]:
            found.append(piece[1].rstrip())
            check_limit("data", len(found), "distributions")
    return found
