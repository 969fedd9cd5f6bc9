"""The options that say where the data are and how to read them, for every command that takes data."""

import argparse
import os
import re
from typing import Any

from idme_asp.cli.options import add_problem_arguments, one_each, problem_arguments
from idme_asp.data.opening import source_key
from idme_asp.errors import InputError
from idme_asp.problem.keys import ARGUMENTS, READING_KEYS, is_problem_file, split_tables

_RATE = re.compile(
    r"\s*(sensitivity|specificity|positive)\s*(?:\[([^]]*)\])?\s*=\s*((?:[^,(]|\([^)]*\))+)(?:,|$)"
)


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the options of the problem too."""
    add_problem_arguments(parser)
    add = parser.add_argument_group("the data").add_argument
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add(
        "data_file",
        nargs="?",
        metavar="DATA_FILE",
        help="one study, with a column for each measured variable: CSV, Excel, Stata, SPSS, SAS or Parquet",
    )
    add(
        "--table",
        nargs=2,
        metavar=("SOURCE", "FILE"),
        **repeated,
        help="a further source; or sensitivity=S,specificity=T, each like 0.9, 45/50 or beta(45,5)",
    )
    add(
        "--where",
        nargs="+",
        metavar=("[SOURCE] FILTER", ""),
        **repeated,
        help="use only the rows that match, such as 'sex = f and age < 24'; with --table, name the source",
    )
    add("--count", metavar="COLUMN", help="the number of people that each row stands for")
    add("--weights", metavar="COLUMN", help="survey weights")
    add("--clusters", metavar="COLUMN", help="the group, such as a school, within which rows are dependent")
    add("--ignore", action="append", metavar="COLUMN", help="a column that is neither a variable nor a count")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, where cells leave it open")


def data_arguments(options: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `open_dataset`. Its `tables` are None if there are no data."""
    _place_files(options)
    if options.graph is not None and options.data_file is None and not is_problem_file(options.problem_file):
        # With --graph, the only file is that of the data.
        is_file = options.problem_file is not None and (
            os.path.exists(options.problem_file) or re.search(r"\.\w+$", options.problem_file)
        )
        if is_file:
            options.problem_file, options.data_file = None, options.problem_file
    keys = problem_arguments(options)
    keys |= {key: getattr(options, key) for key in READING_KEYS if getattr(options, key) is not None}
    keys["tables"] = _tables(keys.get("tables"), options)
    return {key: keys.get(key) for key in (*ARGUMENTS, "tables", *READING_KEYS)}


def _place_files(options: argparse.Namespace) -> None:
    """--where takes one word or two, so argparse also hands it the files that follow."""
    files = [name for name in (options.problem_file, options.data_file) if name is not None]
    for given in options.where:
        own = 2 if re.match(r"\s*[Pp]r?\s*\(", given[0]) else 1
        if len(given) < own or not all(map(os.path.exists, given[own:])) or len(files + given[own:]) > 2:
            raise InputError(f"--where {' '.join(given)}: expected one filter, in quotes, such as 'age < 24'")
        files += given[own:]
        del given[own:]
    options.problem_file, options.data_file = (*files, None, None)[:2]


def _tables(in_file: Any, options: argparse.Namespace) -> dict[str, Any] | None:
    """The problem file's tables, with the options laid over them."""
    main, named = split_tables(in_file)
    if options.table and options.data_file is None:
        main = main if named else None
    elif options.data_file is not None and main is None and named and not options.table:
        if len(named) > 1:
            raise InputError(f"the problem has several tables; give {options.data_file} with --table")
        named = {source: keys | {"data": options.data_file} for source, keys in named.items()}
    elif options.data_file is not None:
        main = (main or {}) | {"data": options.data_file}
    tables = (main or {}) | _with_tables(named, options.table)
    for given in _each_once("--where", options.where):
        _entry_for(tables, given)["where"] = given[-1]
    return tables or None


def _each_once(flag: str, given: list[list[str]]) -> list[list[str]]:
    if len({source_key(each[0]) if len(each) == 2 else None for each in given}) < len(given):
        raise InputError(f"{flag} is given twice for one source; give it once")
    return given


def _with_tables(tables: dict[str, Any], given: list[list[str]]) -> dict[str, Any]:
    spelled = {source_key(source): source for source in tables}
    for source, text in _each_once("--table", given):
        source = spelled.setdefault(source_key(source), source)
        if re.match(r"(sensitivity|specificity|positive)\s*[=[]", text):
            tables[source] = _rates(text)
        elif "=" in text and not os.path.exists(os.path.expanduser(text)):
            raise InputError(
                f"--table {source}: there is no file {text!r}; give error rates as "
                "sensitivity=S,specificity=T, and other published probabilities as a file with "
                "a column for each variable and one called probability"
            )
        else:
            before = tables.get(source, {})
            tables[source] = (before if "data" in before else {}) | {"data": text}
    return tables


def _entry_for(tables: dict[str, Any] | None, given: list[str]) -> dict[str, Any]:
    if not tables:
        raise InputError("--where: there are no data to filter")
    main, named = split_tables(tables)
    if main and len(given) == 1:
        return tables
    if not named:
        raise InputError(f"--where {given[0]}: with one data file, give only the filter, in quotes")
    if len(given) == 1:
        files: list[dict[str, Any]] = [entry for entry in tables.values() if "data" in entry]
        if len(files) != 1:
            raise InputError(f"--where: say which source it is for, as in --where 'P(x,y)' {given[0]!r}")
        return files[0]
    entries: dict[object, dict[str, Any]] = {source_key(source): entry for source, entry in named.items()}
    if source_key(given[0]) not in entries:
        raise InputError(f"--where {given[0]}: this source has no table; give it one with --table")
    return entries[source_key(given[0])]


def _rates(text: str) -> dict[str, Any]:
    """Such as `sensitivity[y=1]=45/50,sensitivity[y=0]=0.8,specificity=0.99`."""
    if _RATE.sub("", text):
        raise InputError(
            f"--table: expected error rates such as sensitivity=0.9,specificity=45/50 but found {text!r}"
        )
    given = one_each("--table", ((f"{key}[{at}]", value.strip()) for key, at, value in _RATE.findall(text)))
    found: dict[str, Any] = {}
    for place, value in given.items():
        key, _, stratum = place[:-1].partition("[")
        if key in found and not (stratum and isinstance(found[key], dict)):
            raise InputError(f"--table: {key} is given both with and without a stratum; keep one form")
        found[key] = found.get(key, {}) | {stratum: value} if stratum else value
    return found
