"""A derivation as a certificate. The types of a rule's parameters decide how its arguments are written."""

import json
from collections.abc import Mapping
from typing import Any, get_args, get_origin

from idme_asp.kernel.setting import Omitted
from idme_asp.kernel.step import in_order
from idme_asp.kernel.verify import Derivation
from idme_asp.kernel.views import View
from idme_asp.kernel.worlds.reduction import Reduced
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import quoted
from idme_asp.problem.problem import Problem
from idme_asp.problem.readers.formats import read_graph
from idme_asp.problem.term import Term, distribution_of

FORMAT, VERSION = "idme-certificate", 1


def certificate(problem: Problem, body: Mapping[str, Any]) -> str:
    """`body` has the stored derivation. Each step takes one line."""
    keys = problem.as_dict()
    keys["data"] = [source.text or str(source) for source in problem.sources]
    keys["query"] = problem.query.text or keys["query"]
    if read_graph(keys["graph"] + "\n").graph().names != problem.graph.names:
        # The order of first mention decides the order in which a formula lists its variables.
        keys["graph"] = "; ".join([*map(quoted, problem.graph.names), keys["graph"]])
    return _laid_out({"format": FORMAT, "version": VERSION, "problem": keys, **body}, "") + "\n"


def _laid_out(value: Any, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, dict) and value.keys() & {"format", "graph", "parts", "steps"}:
        lines = [f'{inner}"{key}": {_laid_out(item, inner)}' for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)


def stored(derivation: Derivation) -> dict[str, Any]:
    graph, omitted = derivation.setting.graph, derivation.setting.omitted
    numbers = {step: number for number, step in enumerate(in_order(derivation.last), 1)}
    steps = [
        {
            "step": number,
            "gives": str(distribution_of(graph, step.term)._replace(pins=step.pins)),
            "rule": step.rule.name,
            "from": [numbers[premise] for premise in step.premises],
        }
        | {
            name: _written(graph, kind, argument)
            for (name, kind), argument in zip(step.rule.parameters.items(), step.arguments, strict=True)
        }
        for step, number in numbers.items()
    ]
    return {"without": _without(omitted), "shorten": derivation.shorten, "steps": steps}


def stored_reduction(reduced: Reduced) -> dict[str, Any]:
    parts = [{"query": str(each.setting.query), **stored(each)} for each in reduced.derivations]
    return {
        "method": reduced.reduction.method,
        "without": _without(reduced.reduction.omitted),
        "parts": parts,
    }


def _without(omitted: Omitted | None) -> dict[str, Any] | None:
    return omitted and {
        "variables": sorted(omitted.variables),
        "sources": sorted(number + 1 for number in omitted.sources),
    }


def _written(graph: Graph, kind: Any, argument: Any) -> Any:
    if kind is int:
        return list(graph.named(argument))
    if kind is Term:
        return str(distribution_of(graph, argument))
    if kind is View:
        return {"source": argument.source + 1, "pins": dict(argument.pins)}
    if get_origin(kind) is tuple:
        return [_written(graph, get_args(kind)[0], part) for part in argument]
    return {name: _written(graph, own, getattr(argument, name)) for name, own in kind.__annotations__.items()}
