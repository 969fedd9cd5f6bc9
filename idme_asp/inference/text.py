"""The pieces of a report: names of rows, numbers, tables and lists that fit a terminal, and CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence

from idme_asp.data.numerals import number
from idme_asp.explanation import words
from idme_asp.inference.contrasts import Contrast, Interval, Row, Value
from idme_asp.inference.query_cells import Labels, Pair
from idme_asp.printing.wrapping import WIDTH
from idme_asp.problem.distribution import Distribution


def assignments(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={label}" for name, label in labels.items())


def cell_name(query: Distribution, cell: Mapping[str, str]) -> str:
    return str(query._replace(pins=tuple(cell.items())))


def compared(query: Distribution, pair: Pair | Contrast[Value]) -> str:
    """Such as `y=1, x=1 against x=0, where c=old`."""
    outcome = assignments(pair.outcome) or ", ".join(query.outcomes)
    within = where(query, pair.stratum, ", ")
    return f"{outcome}, {assignments(pair.treatment)} against {assignments(pair.reference)}{within}"


def where(query: Distribution, stratum: Mapping[str, str], before: str) -> str:
    """A condition of a counterfactual query is named by its meaning, since its axis may be `x'`."""
    meanings = {name: str(each) if each.settings else each.variable for name, each in query.meanings.items()}
    states = ", ".join(f"{meanings.get(name, name)}={label}" for name, label in stratum.items())
    return f"{before}{'among those who had' if meanings else 'where'} {states}" if stratum else ""


def sample_line(source: str, sample: str) -> str:
    """A long source gets blanks after its commas, at which its line can break."""
    sample = sample.replace(f"the table of {source}", "its table")
    return f"{source.replace(',', ', ') if len(source) > WIDTH // 2 else source}: {sample}"


def numbers(*values: float) -> list[str]:
    """In one format, that of the first. Three decimals would print the risk of a rare disease as zero."""
    size = abs(values[0])
    is_rare = 1e-12 < size < 0.01 and max(map(abs, values)) < 0.05
    form = ".3g" if is_rare else ",.0f" if 1e4 <= size < 1e9 else ".3f"
    return [format(each, "z" + (".3g" if abs(each) >= 1e6 * max(size / 1e3, 1) else form)) for each in values]


def interval_text(value: Interval | None, otherwise: str = "withheld") -> str:
    return otherwise if value is None else "{} ({} to {})".format(*numbers(*value))


def wrapped(text: str, first: str = "", later: str = "") -> list[str]:
    """The lines of a text that may hold line breaks of its own. `first` and `later` start them."""
    paragraphs = enumerate(text.split("\n"))
    return [
        line
        for at, each in paragraphs
        for line in words.wrapped(each, later if at else first, later).split("\n")
    ]


def section(title: str, items: Iterable[str]) -> list[str]:
    lines = [line for item in items for line in wrapped(item, "  - ", "    ")]
    return [*wrapped(title), *lines] if lines else []


def table(lines: Sequence[Sequence[str]]) -> list[str]:
    """Aligned columns. A line of one cell is a heading, and a label that leaves no room gets its own line."""
    full = [line for line in lines if len(line) > 1]
    widths = [max(map(len, column)) for column in zip(*full, strict=True)]
    room = max(WIDTH - sum(width + 2 for width in widths[1:]), 24)
    labels = max([len(line[0]) for line in full if len(line[0]) <= room], default=4)
    text = []
    for label, *cells in lines:
        if not cells or len(label) > labels:
            text += wrapped(label, "", "    ")
            label = ""
        if cells:
            text.append("  ".join(map(str.ljust, [label, *cells], [labels, *widths[1:]])).rstrip())
    return text


def joined(*blocks: Sequence[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)


def csv_text(records: Sequence[Mapping[str, object]], empty: Sequence[str] = Interval._fields) -> str:
    """`empty` is the header if there are no records."""

    def as_text(cell: object) -> object:
        """A spreadsheet would run a label such as `=A1` as a formula."""
        risky = isinstance(cell, str) and len(cell) > 1 and cell[0] in "=+-@" and number(cell) is None
        return f"'{cell}" if risky else cell

    text = io.StringIO()
    lines = [records[0] if records else empty, *(record.values() for record in records)]
    csv.writer(text, lineterminator="\n").writerows(map(as_text, line) for line in lines)
    return text.getvalue().removesuffix("\n")


def flat_lines(
    query: Distribution, rows: Iterable[Row[Value]], contrasts: Iterable[Contrast[Value]]
) -> Iterator[tuple[str, Labels, str, Value | None]]:
    """The measure, cell, reference and value of each row and each contrast."""
    for row in rows:
        yield "mean" if query.mean else "probability", row.cell, "", row.value
    for each in contrasts:
        cell = each.outcome | each.treatment | each.stratum
        yield each.measure, cell, assignments(each.reference), each.value
