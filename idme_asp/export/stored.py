"""The JSON form of a formula. Every later release must read it: docs/formulas.md defines it."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from idme_asp.errors import InputError
from idme_asp.expression import tree
from idme_asp.expression.statement import Statement
from idme_asp.expression.tree import Expression
from idme_asp.problem.distribution import Distribution, parse_distribution

FORMAT = "idme-formula"
# Version 2 adds means, continuous variables and counterfactuals. Other formulas are written as version 1.
VERSIONS = (1, 2)

# The keys of each kind of node, in the order of its class's arguments.
_VARIABLES = ("outcomes", "conditions", "interventions", "pins")
_IN_CONTEXT = ("matrix", "rows", "columns", "link", "context", "probes")
_LISTS_OF_NAMES = {*_VARIABLES[:3], *_IN_CONTEXT[1:], "variables", "names", "continuous"}
_KINDS: dict[str, tuple[type[Expression], tuple[str, ...]]] = {
    "probability": (tree.Probability, ("source", *_VARIABLES)),
    "product": (tree.Product, ("factors",)),
    "quotient": (tree.Quotient, ("numerator", "denominator")),
    "sum": (tree.Sum, ("variables", "body")),
    "any_value": (tree.AnyValue, ("variables", "body")),
    "at": (tree.At, ("pins", "body")),
    "solve": (tree.Solve, ("left", "matrix", "right", "rows", "columns", "link")),
    "error_rates": (tree.ErrorRates, ("joint", "matrix", "rows", "columns", "link")),
    "cycle_rates": (tree.CycleRates, _IN_CONTEXT),
    "matched_rates": (tree.MatchedRates, _IN_CONTEXT),
    "invariant_basis": (tree.InvariantBasis, _IN_CONTEXT),
    "raked": (tree.Raked, ("odds", "row_totals", "column_totals", "rows", "columns")),
    "unknown": (tree.Unknown, ("variables",)),
    "equation": (tree.Equation, ("left", "right")),
    "proportion": (tree.Proportion, ("left", "right")),
    "solution": (tree.Solution, ("unknown", "equations", "target", "nullity")),
}
_SINCE_VERSION_2: dict[str, tuple[type[Expression], tuple[str, ...]]] = {
    "addition": (tree.Addition, ("added", "subtracted")),
    "renamed": (tree.Renamed, ("pairs", "body")),
    "indicator": (tree.Indicator, ("variable", "names", "state")),
}
_KINDS |= _SINCE_VERSION_2
_KIND_OF = {node_class: kind for kind, (node_class, _) in _KINDS.items()}
_DISTRIBUTION = (*_VARIABLES, "text")


def dumps(formula: Statement) -> str:
    number = {node: at for at, node in enumerate(tree.walk(formula.expression))}

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        return number[value] if isinstance(value, Expression) else value

    def entry(keys: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
        return {
            key: dict(v) if key in ("pins", "pairs") else plain(v)
            for key, v in zip(keys, values, strict=True)
        }

    kinds = [_KIND_OF[type(node)] for node in number]
    document: dict[str, Any] = {
        "format": FORMAT,
        "version": 1,
        "query": entry(_DISTRIBUTION, formula.query[:5]),
        "sources": [entry(_DISTRIBUTION, source[:5]) for source in formula.sources],
        "states": dict(formula.states),
        "missing": dict(formula.missing),
        "nodes": [{"kind": k} | entry(_KINDS[k][1], n.arguments) for k, n in zip(kinds, number, strict=True)],
    }
    query = formula.query
    if query.mean or query.counterfactuals or formula.continuous or _SINCE_VERSION_2.keys() & kinds:
        document |= {"version": 2, "continuous": sorted(formula.continuous)}
        document["query"] |= {
            "mean": query.mean,
            "counterfactual": str(query) if query.counterfactuals else None,
        }
    return json.dumps(document, ensure_ascii=False)


class _Fault(Exception):
    """Says what a value must be."""


def _require(holds: object, what: str) -> None:
    if not holds:
        raise _Fault(what)


def _is_count(value: Any, least: int = 0) -> bool:
    return type(value) is int and value >= least


def _all(values: Any, container: type, test: Callable[[Any], object]) -> bool:
    items = values.values() if isinstance(values, dict) else values
    return type(values) is container and all(map(test, items))


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def _argument(entry: Any, key: str, nodes: Sequence[Expression]) -> Any:
    _require(isinstance(entry, dict) and key in entry, f"an object with the key {key!r}")
    value = entry[key]

    def is_earlier(number: Any) -> bool:
        return _is_count(number) and number < len(nodes)

    match key:
        case "left" | "right" | "nullity" | "state" if value is None and entry["kind"] != "equation":
            return None
        case "source" | "nullity":
            _require(_is_count(value), f"a whole number as {key!r}")
            return value
        case "text":
            _require(isinstance(value, str), "a string as 'text'")
            return value
        case "variable" | "state":
            _require(_is_name(value), f"a name as {key!r}")
            return value
        case "pins" | "pairs":
            _require(_all(value, dict, _is_name), f"an object whose values are text as {key!r}")
            return tuple(value.items())
        case name if name in _LISTS_OF_NAMES:
            _require(
                _all(value, list, _is_name) and len(set(value)) == len(value), f"distinct names as {key!r}"
            )
            return tuple(value)
        case "factors" | "equations" | "added" | "subtracted":
            _require(_all(value, list, is_earlier), f"a list of numbers of earlier nodes as {key!r}")
            return tuple(nodes[number] for number in value)
    _require(is_earlier(value), f"the number of an earlier node as {key!r}")
    return nodes[value]


def _distribution(entry: Any) -> Distribution:
    return Distribution(*(_argument(entry, key, ()) for key in _DISTRIBUTION))


def _extended(query: Distribution, entry: dict[str, Any]) -> Distribution:
    """The query with what version 2 adds."""
    mean, written = entry.get("mean"), entry.get("counterfactual")
    _require(
        mean is False or mean is True and query.outcomes[:1] == query.outcomes == query.axes[:1] != (),
        "false as 'mean', or true with one free outcome",
    )
    query = query._replace(mean=mean is True)
    if written is None:
        return query
    with suppress(InputError):
        if isinstance(written, str) and (parsed := parse_distribution(written))[:4] == query[:4]:
            return query._replace(counterfactuals=parsed.counterfactuals)
    raise _Fault("null as 'counterfactual', or the text of this query")


def _check(node: Expression, sources: Sequence[Distribution], missing: dict[str, str]) -> None:
    match node:
        case tree.Probability(source, outcomes, conditions, interventions):
            _require(source < len(sources), "the number of one of the sources as 'source'")
            named = [*outcomes, *conditions, *interventions]
            known = {name.removesuffix("*") for name in sources[source].variables}.union(missing)
            given = {
                name.removesuffix("*") for name in sources[source].conditions + sources[source].interventions
            }
            fits = (
                len(set(named)) == len(named) and known >= set(named) and given <= set(named) - set(outcomes)
            )
            _require(fits, f"a margin or conditional of {sources[source]}")
        case tree.Binder(variables, body):
            _require(body.free.issuperset(variables), "'variables' that are free in the body")
        case tree.At(pins, body):
            _require(body.free.issuperset(dict(pins)), "'pins' on variables that are free in the body")
        case tree.Renamed(pairs, body):
            renamed = [variable for _, variable in pairs]
            _require(
                len(body.free.intersection(renamed)) == len(renamed),
                "'pairs' for distinct free variables of the body",
            )
        case tree.Solve() | tree.ErrorRates() | tree.ContextRates():
            indices = node.rows + node.columns
            fits = len(set(indices)) == len(indices) and node.matrix.free.issuperset(indices)
            _require(fits, "distinct 'rows' and 'columns' that are free in the matrix")
        case tree.Proportion():
            fits = all(
                isinstance(side, tree.Product) and len(side.factors) == 2 for side in (node.left, node.right)
            )
            _require(fits, "a product of two factors on each side")
        case tree.Solution(unknown, equations):
            fits = bool(equations) and all(isinstance(equation, tree.Equation) for equation in equations)
            _require(fits and isinstance(unknown, tree.Unknown), "an unknown and at least one equation")


def loads(text: str | bytes) -> Statement:
    try:
        document = json.loads(text)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"formula: expected the JSON text of `to_json`: {error}") from None
    document = document.get("stored", document) if isinstance(document, dict) else None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'formula: expected a JSON object with "format": "{FORMAT}"')
    if (version := document.get("version")) not in VERSIONS:
        raise InputError(f"formula: this release reads versions 1 and 2, not {version!r}")

    place = "formula"
    try:
        states, missing, entries = (document.get(key) for key in ("states", "missing", "nodes"))
        _require(_all(states, dict, lambda count: _is_count(count, 1)), "numbers of states as 'states'")
        _require(_all(missing, dict, _is_name), "an object from indicators to variables as 'missing'")
        _require(isinstance(document.get("sources"), list), "a list as 'sources'")
        _require(isinstance(entries, list) and entries, "a list of nodes as 'nodes'")
        place = "formula, query or source"
        query, *sources = map(_distribution, [document.get("query"), *document["sources"]])
        continuous = _argument(document, "continuous", ()) if version == 2 else ()
        query = _extended(query, document["query"]) if version == 2 else query
        nodes: list[Expression] = []
        unsolved: set[Expression] = set()
        for number, entry in enumerate(document["nodes"]):
            place = f"formula, node {number}"
            kind = entry.get("kind") if isinstance(entry, dict) else None
            _require(kind in list(_KINDS), f"a 'kind' among {', '.join(_KINDS)}")
            node_class, keys = _KINDS[entry["kind"]]
            node = node_class(*(_argument(entry, key, nodes) for key in keys))
            _check(node, sources, document["missing"])
            outside = node.free.difference(query.axes)
            if kind in ("unknown", "equation") or kind != "solution" and unsolved.intersection(node.children):
                unsolved.add(node)
            nodes.append(node)
        _require(not outside, f"a last node whose free variables are those of {query}")
        _require(node not in unsolved, "each unknown and equation to be part of a solution")
    except _Fault as fault:
        raise InputError(f"{place}: expected {fault}") from None
    return Statement(
        query, node, tuple(sources), document["states"], document["missing"], frozenset(continuous)
    )
