"""The syntax that dagitty text and DOT share: statements in braces, with attributes in brackets."""

import functools
from typing import Any, NamedTuple

import lark

from idme_asp.problem.names import BARE, excerpt
from idme_asp.problem.readers.notation import QUOTE_NAMES
from idme_asp.problem.readers.sketch import Sketch

_GRAMMAR = rf"""
    block: (_statement | ";")*
    _statement: chain | setting
    chain: _end (ARROW _end)* attributes
    setting: name "=" _value
    _end: node | node_list | group
    node: (name | NUMBER) (":" name)*
    node_list: node ("," node)+
    group: ("subgraph"i name?)? "{{" block "}}"
    attributes: ("[" (attribute | "," | ";")* "]")*
    attribute: name ("=" _value)?
    _value: name | NUMBER | HTML
    name: BARE | STRING ("+" STRING)*

    ARROW: /<->|->|<-(?![-@])|--(?![>@])|[<@-]-[>@-]/
    BARE: /{BARE}/
    STRING: /"(?:[^"\\]|\\.)*"/s
    NUMBER.2: /(?<![\w.])(?:-?[0-9.]+[eE][-+][0-9]+|-[0-9.]+)/
    HTML: /<(?!-)(?:[^<>]|<[^<>]*>)*>/
    %ignore /\s+|#.*|\/\/.*|\/\*[\s\S]*?\*\//
"""


class Node(NamedTuple):
    name: str
    line: int | None
    has_port: bool
    is_bare: bool


class Chain(NamedTuple):
    """Ends joined by arrows. With no arrows, the attributes are the ends' own."""

    ends: list["Node | list[Chain]"]
    arrows: list[str]
    attributes: dict[str, str | None]


class _Builder(lark.Transformer[lark.Token, list[Chain]]):
    def block(self, statements: list[Chain | None]) -> list[Chain]:
        return [statement for statement in statements if statement]

    def chain(self, parts: list[Any]) -> Chain:
        return Chain(parts[:-1:2], [str(arrow) for arrow in parts[1:-1:2]], parts[-1])

    def node_list(self, parts: list[Node]) -> list[Chain]:
        return [Chain([node], [], {}) for node in parts]

    def setting(self, parts: list[Any]) -> None:
        """A setting such as `bb` or `rankdir` is only about the drawing."""

    def node(self, names: list[lark.Token]) -> Node:
        return Node(str(names[0]), names[0].line, len(names) > 1, names[0].type == "BARE")

    def group(self, parts: list[Any]) -> Any:
        return parts[-1]

    def attributes(self, pairs: list[tuple[str, str | None]]) -> dict[str, str | None]:
        return dict(pairs)

    def attribute(self, parts: list[lark.Token]) -> tuple[str, str | None]:
        return parts[0].lower(), str(parts[1]) if len(parts) > 1 else None

    def name(self, tokens: list[lark.Token]) -> lark.Token:
        if tokens[0].type == "BARE":
            return tokens[0]
        text = "".join(token[1:-1] for token in tokens)
        return tokens[0].update(value=text.replace("\\\n", "").replace('\\"', '"'))


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="block", parser="lalr", lexer="basic", transformer=_Builder())


def parse_statements(text: str, sketch: Sketch) -> list[Chain]:
    try:
        statements: Any = _parser().parse(text)
    except lark.UnexpectedInput as error:
        if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
            raise sketch.error("the text ends early; an edge's end, a ']' or a '}' is missing") from None
        at = error.pos_in_stream or 0
        around = text[max(text.rfind("\n", 0, at) + 1, at - 30) : at + 30].split("\n")[0].strip()
        raise sketch.error(
            f"unexpected {text[at]!r} in {excerpt(around)}; edges look like x -> y or x -> {{y z}}, "
            f"and {QUOTE_NAMES}",
            error.line,
        ) from None
    return list(statements)
