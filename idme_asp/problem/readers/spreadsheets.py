"""A graph in CSV: a list of edges, or an adjacency matrix whose rows cause its columns."""

import csv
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
_IS_EDGE = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False, "": False}


def read_spreadsheet(text: str, sketch: Sketch) -> None:
    lines = text.split("\n")
    for separator in ",;\t|":
        try:
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            rows = [
                (reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()
            ]
        except csv.Error as error:
            raise sketch.error(f"not valid CSV: {error}") from None
        for at, (_, header) in enumerate(rows[:TITLE_ROWS]):
            if _is_matrix(header, rows[at + 1 :]):
                return _read_matrix(header, rows[at + 1 :], sketch)
            titles = [title.lower() for title in header]
            if ends := next((pair for pair in _ENDS if set(pair) <= set(titles)), None):
                return _read_edges(titles, ends, rows[at + 1 :], sketch)
    raise sketch.error(
        "this table is neither a list of edges, with the header from,to, nor a square adjacency matrix with "
        "the variables as its header; if it holds the data, give the graph first and this file after it"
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
        sketch.names.update(dict.fromkeys(filter(None, (left, right))))
        if left and right:
            attributes = folded(given)
            add_edge(sketch, left, _arrow(attributes, line, sketch), right, attributes, line)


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


def _names(header: list[str], rows: Sequence[Row]) -> list[str]:
    """A corner cell above the names of the rows is no variable."""
    return header[1:] if len(header) == len(rows) + 1 else header


def _is_matrix(header: list[str], rows: Sequence[Row]) -> bool:
    names = _names(header, rows)
    if len(names) != len(rows) or len(rows) < 2 or any(name.lower() in _IS_EDGE for name in names):
        return False
    if all(len(cells) == len(names) + 1 for _, cells in rows):
        return sorted(cells[0] for _, cells in rows) == sorted(names)
    return names is header and all(
        len(cells) == len(names) and all(cell.lower() in _IS_EDGE for cell in cells) for _, cells in rows
    )


def _read_matrix(header: list[str], rows: Sequence[Row], sketch: Sketch) -> None:
    names = _names(header, rows)
    check_limit(sketch.where, len(names), "variables")
    sketch.names.update(dict.fromkeys(names))
    if len(sketch.names) < len(names):
        raise sketch.error("two columns of the matrix have the same name; rename one")
    edges = set()
    for (line, cells), name in zip(rows, names, strict=True):
        cause = cells[0] if len(cells) > len(names) else name
        for effect, cell in zip(names, cells[-len(names) :], strict=True):
            if cell.lower() not in _IS_EDGE:
                raise sketch.error(
                    f"the cell {excerpt(cell)} is unclear, since tools disagree on such codes; write 1 where "
                    "the row causes the column, and else 0",
                    line,
                )
            if _IS_EDGE[cell.lower()]:
                if (effect, cause) in edges:
                    fault = "is there in both directions; for a hidden common cause, add a variable for it"
                    raise sketch.edge_error(cause, "->", effect, fault, line)
                edges.add((cause, effect))
                sketch.join(cause, "->", effect)
