"""A graph in CSV: a list of edges, or an adjacency matrix whose rows cause its columns."""

import csv
import re
import unicodedata
from collections.abc import Sequence

from idme_asp.problem.limits import check_limit
from idme_asp.problem.names import excerpt
from idme_asp.problem.readers.attributes import add_edge, folded
from idme_asp.problem.readers.sketch import Sketch

Row = tuple[int, list[str]]  # the number of its line, and its cells
TITLE_ROWS = 50
# The last two are those of the R packages dagitty and ggdag.
_ENDS = [
    ("from", "to"),
    ("source", "target"),
    ("cause", "effect"),
    ("parent", "child"),
    ("v", "w"),
    ("name", "to"),
]
_KIND_COLUMNS = ("type", "edge_type", "edge type", "kind", "edge", "arrow", "direction", "e")
_KINDS = {"->": "->", "-->": "->", "directed": "->", "<-": "<-", "<--": "<-"}
_KINDS |= {"<->": "<->", "bidirected": "<->", "--": "--", "---": "--", "undirected": "--"}
_is_one = re.compile(r"(?i)1([.,]0*)?(e\+?0+)?|true").fullmatch
_is_zero = re.compile(r"(?i)0([.,]0*)?(e\+?0+)?|false|").fullmatch


def read_spreadsheet(text: str, sketch: Sketch) -> None:
    lines = [line + "\n" for line in text.split("\n")]
    for separator in ",;\t|":
        try:
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            rows = [
                (reader.line_num, [cell.strip() for cell in row])
                for row in reader
                if "".join(row).strip("` ")
            ]
        except csv.Error as error:
            raise sketch.error(f"not valid CSV: {error}") from None
        for at, (_, header) in enumerate(rows[:TITLE_ROWS]):
            if _is_matrix(header := _trimmed(header), rows[at + 1 :]):
                return _read_matrix(header, rows[at + 1 :], sketch)
            titles = [title.lower() for title in header]
            if ends := next((pair for pair in _ENDS if set(pair) <= set(titles)), None):
                return _read_edges(titles, ends, rows[at + 1 :], sketch)
    raise sketch.error(
        "this table is neither a list of edges, with the header from,to, nor an adjacency matrix with the "
        "same names above its columns and before its rows; if it holds the data, give the graph first and "
        "this file after it"
    )


def _read_edges(titles: list[str], ends: tuple[str, str], rows: Sequence[Row], sketch: Sketch) -> None:
    sketch.check_size(len(rows))
    for line, cells in rows:
        if any(cells[len(titles) :]):
            raise sketch.error(
                "there are more cells than the header has; quote a name with a separator", line
            )
        given = dict(zip(titles, cells, strict=False))
        left, right = ("" if (name := given.pop(end, "")) == "NA" else name for end in ends)
        if (left.lower(), right.lower()) == ends:
            raise sketch.error("the header appears again; keep only the first", line)
        if right and not left:
            raise sketch.error(f"the edge to {excerpt(right)} has an empty {ends[0]!r}; fill it in", line)
        sketch.names.update(dict.fromkeys(filter(None, (left, right))))
        if left and right:
            attributes = folded(given)
            add_edge(sketch, left, _arrow(attributes, line, sketch), right, attributes, line)
    _check_spellings(sketch)


def _check_spellings(sketch: Sketch) -> None:
    """Spreadsheets change letter case unasked, and a confounder in two spellings would confound nothing."""
    seen: dict[str, str] = {}
    for name in sketch.names:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if len(plain) > 1 and (other := seen.setdefault(plain, name)) != name:
            raise sketch.error(
                f"there are both {excerpt(other)} and {excerpt(name)}; spell each name one way"
            )


def _arrow(attributes: dict[str, str], line: int, sketch: Sketch) -> str:
    """A column of kinds may have any title, if its cells are plain enough."""
    for title, cell in attributes.items():
        if title in _KIND_COLUMNS and cell not in _KINDS:
            raise sketch.error(
                f"the {title} {excerpt(cell)} is unclear; write -> for a cause, and <-> for a hidden "
                "common cause",
                line,
            )
    return next((_KINDS[cell] for cell in attributes.values() if cell in _KINDS), "->")


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]


def _is_matrix(header: list[str], rows: Sequence[Row]) -> bool:
    """A corner cell may stand above the names of the rows, and the rows may have no names."""
    names = header[-len(rows) :]
    if len(rows) < 2 or len(header) - len(rows) not in (0, 1) or any(map(_is_flag, names)):
        return False
    if sorted(cells[0].casefold() for _, cells in rows) == sorted(name.casefold() for name in names):
        return True
    return names == header and all(_is_flag(cell) for _, cells in rows for cell in cells)


def _is_flag(cell: str) -> bool:
    return bool(_is_zero(cell) or _is_one(cell))


def _read_matrix(header: list[str], rows: Sequence[Row], sketch: Sketch) -> None:
    names = header[-len(rows) :]
    check_limit(sketch.where, len(names), "variables")
    sketch.names.update(dict.fromkeys(names))
    if len(sketch.names) < len(names):
        raise sketch.error("two columns of the matrix have the same name; rename one")
    spelled = {name.casefold(): name for name in names} | {name: name for name in names}
    edges = set()
    for (line, cells), cause in zip(rows, names, strict=True):
        if not _is_flag(cells[0]):
            cause, cells = spelled.get(cells[0]) or spelled[cells[0].casefold()], cells[1:]
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise sketch.error(f"the row of {excerpt(cause)} needs a cell for each column, and no more", line)
        for effect, cell in zip(names, cells, strict=False):
            if _is_one(cell):
                if (effect, cause) in edges:
                    fault = "is there in both directions; for a hidden common cause, add a variable for it"
                    raise sketch.edge_error(cause, "->", effect, fault, line)
                edges.add((cause, effect))
                sketch.join(cause, "->", effect)
            elif not _is_zero(cell) and (effect, cell) not in ((cause, "NA"), (cause, "-")):
                raise sketch.error(
                    f"the cell {excerpt(cell)} is unclear, since tools disagree on such codes; write 1 where "
                    "the row causes the column, and else 0",
                    line,
                )
