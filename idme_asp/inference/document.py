"""A report as blocks, which print as text within 100 columns or display as HTML in Jupyter."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from idme_asp.inference.text import joined, section, table, wrapped

CELL_STYLE = "text-align: left; padding: 0.2em 0.8em"


class Paragraph(NamedTuple):
    text: str

    def lines(self) -> list[str]:
        return wrapped(self.text) if self.text else []

    def html(self) -> str:
        return f"<p>{escape(self.text)}</p>"


class Verbatim(NamedTuple):
    """Text that has its own line breaks and indents, such as a formula."""

    text: str

    def lines(self) -> list[str]:
        indented = ((line[: len(line) - len(line.lstrip())], line) for line in self.text.splitlines())
        return [part for indent, line in indented for part in wrapped(line.lstrip(), indent, f"{indent}    ")]

    def html(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(self.text)}</pre>'


class Section(NamedTuple):
    title: str
    items: Sequence[str]

    def lines(self) -> list[str]:
        return section(self.title, self.items)

    def html(self) -> str:
        items = "".join(f"<li>{escape(item)}</li>" for item in self.items)
        return f"<p><b>{escape(self.title)}</b></p><ul>{items}</ul>"


class Grid(NamedTuple):
    """The first row is the header, and a row of one cell is a heading."""

    rows: Sequence[Sequence[str]]

    def lines(self) -> list[str]:
        return table(self.rows)

    def html(self) -> str:
        rows = []
        for number, row in enumerate(self.rows):
            tag, span = "td" if number and len(row) > 1 else "th", len(self.rows[0]) // len(row)
            cells = (f'<{tag} colspan="{span}" style="{CELL_STYLE}">{escape(c)}</{tag}>' for c in row)
            rows.append(f"<tr>{''.join(cells)}</tr>")
        return f"<table>{''.join(rows)}</table>"


Block = Paragraph | Verbatim | Section | Grid


def as_text(blocks: Iterable[Block]) -> str:
    return joined(*(block.lines() for block in blocks))


def as_html(blocks: Iterable[Block]) -> str:
    """The classes keep MathJax from reading a name with a dollar sign as mathematics."""
    body = "".join(block.html() for block in blocks if block.lines())
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
