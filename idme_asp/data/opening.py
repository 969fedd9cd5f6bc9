"""`open_dataset`: from a graph and what the user gives as data to a `Dataset`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from idme_asp.data.dataset import Dataset
from idme_asp.data.sources.binding import open_sources
from idme_asp.data.sources.entries import Entry, Shelf, checked_entry, is_rates, reading_keys
from idme_asp.data.sources.header import check_measured, source_of
from idme_asp.errors import InputError
from idme_asp.problem.checks import check_indicators
from idme_asp.problem.declarations import checked_missing
from idme_asp.problem.distribution import Distribution, parse_distribution, parse_sources
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.graph import Graph
from idme_asp.problem.keys import is_one_table, split_tables, with_problem_file
from idme_asp.problem.marks import marks_of
from idme_asp.problem.names import excerpt
from idme_asp.problem.problem import Problem
from idme_asp.problem.readers.formats import read_graph
from idme_asp.problem.readers.sketch import Sketch


def open_dataset(
    graph: object,
    tables: object = None,
    query: str | None = None,
    states: Mapping[str, int | str] | str | None = None,
    missing: Mapping[str, str] | str | None = None,
    *,
    data: object = None,
    count: str | None = None,
    weights: str | None = None,
    clusters: str | None = None,
    ignore: str | Iterable[str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    where: str | None = None,
    needs_query: bool = True,
    **unknown: object,
) -> Dataset:
    """`tables` maps each source to its data, or is the data of one study, whose header gives the source.

    `graph` may be a problem file. The keywords hold for every table that has the column they name.
    """
    for keyword in unknown:  # the public functions pass on what they do not know
        raise InputError(f"unknown keyword {keyword!r}; help() on the function lists its keywords")
    given = {"graph": graph, "tables": tables, "data": data, "query": query, "states": states}
    given |= {"missing": missing, "count": count, "weights": weights, "clusters": clusters, "ignore": ignore}
    keys = dict(with_problem_file(given | {"sheet": sheet, "decimal": decimal}))
    if keys.get("graph") is None:
        raise InputError("there is no graph; give its text, such as x -> y; x <-> y, or its file")
    sketch = keys["graph"] = read_graph(keys["graph"])
    shelf = Shelf(sketch.names, reading_keys("the data", keys))
    entries, from_header, notes = _entries(keys, sketch, shelf)
    if where is not None:
        entries = _filtered(entries, where, is_one_table(keys["tables"]))

    is_asked = keys.get("query") is not None
    has_query = is_asked or needs_query or bool(sketch.marked("exposure") and sketch.marked("outcome"))
    placeholder = {} if has_query else {"query": str(Distribution((next(iter(sketch.names)),)))}
    problem = _problem(keys | placeholder, list(entries))
    if from_header and needs_query:
        opened, asked = shelf.sheet(next(iter(entries.values())), ""), problem.query.named_variables
        check_measured(opened, problem.sources, asked, sketch.marked("latent"))

    problem, in_order = _canonical(problem, list(entries.values()))
    # Without a query, no variable is an outcome whose labels need a second look.
    reading = problem if needs_query else replace(problem, query=Distribution(()))
    sources, said = open_sources(reading, in_order, shelf)
    dataset = Dataset(reading, sources, [*notes, *said])
    dataset.has_query, dataset.query_is_default = has_query, has_query and not is_asked
    target = _for_columns(problem.query, dataset) if needs_query else problem.query
    dataset.problem = replace(dataset.problem, query=target)
    return dataset


def _canonical(problem: Problem, entries: Sequence[Entry]) -> tuple[Problem, list[Entry]]:
    """The same in one fixed order, so that no number depends on the order of edges or sources."""

    def rank(number: int) -> tuple[object, ...]:
        source = problem.sources[number]
        groups = source.outcomes, source.conditions, source.interventions
        given = len(source.conditions + source.interventions)
        return given, -len(source.outcomes), *map(sorted, groups), sorted(source.pins)

    order, graph = sorted(range(len(entries)), key=rank), problem.graph
    confounded = sorted((min(pair), max(pair)) for pair in graph.bidirected)
    graph = Graph(sorted(graph.names), sorted(graph.directed), confounded)
    sources = tuple(problem.sources[number] for number in order)
    return replace(problem, graph=graph, sources=sources), [entries[number] for number in order]


def _for_columns(query: Distribution, dataset: Dataset) -> Distribution:
    """The marks ask for the mean of an outcome that is a measurement."""
    if query.counterfactuals:
        _check_states_differ(query, dataset)
    if dataset.query_is_default and len(query.outcomes) == 1:
        kind = dataset.kinds(query.outcomes, glance=True).get(query.outcomes[0])
        if kind and kind.labels is None:
            return parse_distribution(str(query._replace(mean=True)))
    return query


def _check_states_differ(query: Distribution, dataset: Dataset) -> None:
    """The search takes two spellings for two states."""
    kinds = dataset.kinds(name for name, _ in query.named_states)
    seen: dict[tuple[str, int], str] = {}
    for name, label in query.named_states:
        is_known = name in kinds and not kinds[name].fault
        if is_known and (other := seen.setdefault((name, dataset.state(name, label)), label)) != label:
            raise InputError(f"{query}: {name}={other} and {name}={label} are one state; spell it one way")


def source_key(text: str) -> object:
    """Equal for two spellings of one source."""
    return parse_distribution(text).unordered


def _entries(
    keys: Mapping[str, Any], sketch: Sketch, shelf: Shelf
) -> tuple[dict[str, Entry], bool, list[str]]:
    """The entry of each source, whether a header gave the source, and notes."""
    tables = keys.get("tables")
    if tables is None or isinstance(tables, Mapping) and not tables:
        raise InputError(
            "tables: there are no data; give a file, or a mapping such as {'P(x,y)': 'study.csv'}"
        )
    main, named_tables = split_tables(tables)
    if not all(isinstance(text, str) for text in named_tables):
        raise InputError(f"tables: each key must be a distribution, such as P(x,y), in {excerpt(tables)}")
    others = {text: checked_entry(f"the table of {text}", each) for text, each in named_tables.items()}
    if main is None:
        return others, False, []
    entry = checked_entry("the table", main)
    tabled = {source_key(text): text for text in others}
    if keys.get("data") is not None:
        sources = [source for source in parse_sources(keys["data"]) if source.unordered not in tabled]
        if len(sources) != 1:
            raise InputError(
                f"there are {len(sources)} sources but one table; say which data belong to each, "
                "as in --table 'P(x,y)' study.csv"
            )
        return {sources[0].text: entry} | others, False, []
    opened = shelf.sheet(entry, "the table")
    named = shelf.with_shared(entry, opened)
    aside = [*named["ignore"], *(named[key] for key in ("count", "weights") if key in named)]
    missing = checked_missing(keys.get("missing"), sketch.graph())
    set_aside = {opened.column(name, "--count, --weights or --ignore") for name in aside}
    source, notes = source_of(opened, sketch.names, marks_of(sketch), missing, set_aside)
    if source.unordered in tabled:
        raise InputError(f"{opened.name} holds {source}, which has another table too; give its data once")
    return {str(source): entry} | others, True, notes


def _filtered(entries: dict[str, Entry], where: object, has_main: bool) -> dict[str, Entry]:
    """The filter is for the study that names no source, which comes first, or for the only table of rows."""
    texts = [text for text, entry in entries.items() if not is_rates(entry)]
    if len(texts) != 1 and not has_main or entries[texts[0]]["where"] is not None:
        raise InputError(
            "where: give each table one filter of its own, "
            "as in {'P(x,y)': {'data': 'study.csv', 'where': 'age < 24'}}"
        )
    return entries | {texts[0]: {**entries[texts[0]], "where": where}}


def _problem(keys: Mapping[str, Any], sources: list[str]) -> Problem:
    """A source that has a table need not be listed in `data` too."""
    problem = problem_from_dict({**keys, "data": sources})
    check_indicators(problem.graph, problem.sources, problem.query, problem.missing, by_roles=True)
    if len(problem.sources) != len(sources):
        raise InputError("tables: each key must be one distribution, such as P(x,y)")
    tabled = {source.unordered for source in problem.sources}
    for source in () if keys.get("data") is None else parse_sources(keys["data"]):
        if source.unordered not in tabled:
            raise InputError(f"the source {source} has no table; give it one, or take it out of data")
    return problem
