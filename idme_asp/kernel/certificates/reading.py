"""From a certificate to its formula. The file only proposes steps, as a search does."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args, get_origin

from idme_asp.errors import InputError
from idme_asp.formula import Formula
from idme_asp.kernel.certificates.writing import FORMAT, VERSION
from idme_asp.kernel.rulebook import RULEBOOK, RULES
from idme_asp.kernel.setting import Omitted, Setting
from idme_asp.kernel.step import Refusal, Step, following, in_order, require
from idme_asp.kernel.verify import Derivation, Verifier
from idme_asp.kernel.views import View
from idme_asp.kernel.worlds.reduction import METHODS, Reduced, reductions
from idme_asp.problem.checks import check_variables
from idme_asp.problem.declarations import check_known
from idme_asp.problem.distribution import Pins, parse_distribution
from idme_asp.problem.graph import Graph
from idme_asp.problem.keys import ARGUMENTS
from idme_asp.problem.names import excerpt, nearest_hint
from idme_asp.problem.problem import Problem, checked_problem
from idme_asp.problem.term import Term, distribution_of, term_of

_JSON_NAMES = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "true or false"}


def verify(text: str | bytes) -> Formula:
    """The formula that a certificate proves. `InputError` names the step that fails, if one does."""
    return verified(text)[1]


def verified(text: str | bytes) -> tuple[Problem, Formula, bool]:
    """The problem, the formula, and whether random models have confirmed the formula's value too."""
    from idme_asp.models.check import compared, is_cheap_to_compare

    document = _document(text)
    with _at("certificate, problem"):
        keys = _entry(document, "problem", dict)
        _require_keys(keys, [*ARGUMENTS, "version", "id", "note"])
        # With a line's end, the graph is never taken for the name of a file.
        graph = _entry(keys, "graph", str) + "\n"
        data, query = _entry(keys, "data", list), _entry(keys, "query", str)
        problem = checked_problem(graph, data, query, keys.get("states"), keys.get("missing"), labelled=True)
    key, replay = ("reduction", _reduced) if problem.query.counterfactuals else ("derivation", _replayed)
    with _at("certificate"):
        _require_keys(document, ["format", "version", "problem", key])
    formula = replay(problem, document.get(key), "certificate").formula
    fault, is_confirmed = compared(problem, formula) if is_cheap_to_compare(problem) else (None, False)
    if fault:
        raise InputError(
            f"certificate: the steps hold, but their formula fails, which is a fault in idme: {fault}"
        )
    return problem, formula, is_confirmed


def _document(text: str | bytes) -> dict[str, Any]:
    try:
        document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"certificate: expected the JSON text of `result.certificate()`: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(
            f'certificate: expected a JSON object with "format": "{FORMAT}", '
            "as `idme identify --certificate FILE` writes"
        )
    if (version := document.get("version")) != VERSION:
        raise InputError(f"certificate: this idme reads version {VERSION}, not {excerpt(version)}")
    return document


def _replayed(problem: Problem, entry: object, place: str) -> Derivation:
    """The verified derivation of what `stored` gave. Errors start with `place`."""
    with _at(place):
        body = _typed(entry, dict, "the derivation")
        _require_keys(body, ["without", "shorten", "steps"])
        setting = Setting(problem, frozenset(RULES), _omitted(problem, body.get("without")))
        shorten = _entry(body, "shorten", bool)
        entries = require(_entry(body, "steps", list), "there must be at least one step")
    steps: list[Step] = []
    for number, each in enumerate(entries, 1):
        with _at(f"{place}, step {number}"):
            steps.append(_step(setting, _typed(each, dict, "a step"), steps))
    needed = set(in_order(steps[-1]))
    try:
        derivation = Verifier(setting, shorten=shorten).verify(steps[-1])
    except Refusal as refusal:
        failed = refusal.step or steps[-1]
        claim = distribution_of(setting.graph, failed.term)._replace(pins=failed.pins)
        where = f"step {steps.index(failed) + 1}, {excerpt(str(claim))} by {failed.rule.name}"
        raise InputError(f"{place}, {where}, does not hold: {refusal}") from None
    except RecursionError:
        raise InputError(f"{place}: the steps are nested too deeply") from None
    for number, step in enumerate(steps, 1):
        if step not in needed:
            raise InputError(f"{place}, step {number}: the last step does not rest on it; take it out")
    return derivation


def _reduced(problem: Problem, entry: object, place: str) -> Reduced:
    """The reduction is made afresh from the problem, so each part must derive the query that it asks."""
    with _at(place):
        body = _typed(entry, dict, "the reduction")
        _require_keys(body, ["method", "without", "parts"])
        method, parts = _entry(body, "method", str), _entry(body, "parts", list)
        require(method in METHODS, f"unknown method {excerpt(method)}; {nearest_hint(method, METHODS)}")
        found = reductions(problem, _omitted(problem, body.get("without")), [method])
        reduction = require(next(found, None), f"the method {method!r} does not apply to this query")
        asked = [str(part.query) for part in reduction.parts]
        given = [_typed(part, dict, "a part").pop("query", None) for part in parts]
        require(given == asked, f"the parts must be {excerpt('; '.join(asked))}")
    derivations = [
        _replayed(part, steps, f"{place}, part {number}")
        for number, (part, steps) in enumerate(zip(reduction.parts, parts, strict=True), 1)
    ]
    with _at(place):
        return reduction.verify(derivations)


def _omitted(problem: Problem, entry: object) -> Omitted | None:
    if entry is None:
        return None
    without = _typed(entry, dict, "'without'")
    _require_keys(without, ["variables", "sources"])
    variables = problem.graph.named(_variables(problem.graph, without.get("variables"), "'variables'"))
    numbers = _entry(without, "sources", list)
    return Omitted(
        frozenset(variables), frozenset(_place(n, len(problem.sources), "source") for n in numbers)
    )


def _step(setting: Setting, entry: dict[str, Any], earlier: list[Step]) -> Step:
    name = _entry(entry, "rule", str)
    if name not in RULEBOOK:
        raise Refusal(f"unknown rule {excerpt(name)}; {nearest_hint(name, list(RULEBOOK))}")
    rule = RULEBOOK[name]
    _require_keys(entry, ["step", "gives", "rule", "from", *rule.parameters])
    require(_entry(entry, "step", int) == len(earlier) + 1, "the steps must be numbered in order, from 1")
    premises = [earlier[_place(n, len(earlier), "earlier step")] for n in _entry(entry, "from", list)]
    arguments = [_read(setting, kind, entry.get(key), repr(key)) for key, kind in rule.parameters.items()]
    term, pins = _term(setting.graph, _entry(entry, "gives", str))
    return following(rule, term, pins, tuple(premises), tuple(arguments))


def _read(setting: Setting, kind: Any, value: object, what: str) -> Any:
    if kind is int:
        return _variables(setting.graph, value, what)
    if kind is Term:
        term, pins = _term(setting.graph, _typed(value, str, what))
        require(not pins, f"{what} must have no pins")
        return term
    if kind is View:
        return _view(setting, _typed(value, dict, what))
    if get_origin(kind) is tuple:
        parts, kinds = _typed(value, list, what), get_args(kind)
        require(... in kinds or len(parts) == len(kinds), f"{what} must have {len(kinds)} entries")
        return tuple(_read(setting, kinds[0], part, f"each of {what}") for part in parts)
    fields = _typed(value, dict, what)
    _require_keys(fields, list(kind.__annotations__))
    return kind(
        *(_read(setting, own, fields.get(key), repr(key)) for key, own in kind.__annotations__.items())
    )


def _view(setting: Setting, entry: dict[str, Any]) -> View:
    _require_keys(entry, ["source", "pins"])
    sources, pins = setting.problem.sources, _entry(entry, "pins", dict)
    number = _place(entry.get("source"), len(sources), "source")
    views = [view for view in setting.views if view.source == number and dict(view.pins) == pins]
    if not views:
        raise Refusal(
            f"the source {excerpt(str(sources[number]))} gives no table with the pins {excerpt(str(pins))}"
        )
    return max(views, key=lambda view: view.outcomes.bit_count())


def _term(graph: Graph, text: str) -> tuple[Term, Pins]:
    distribution = parse_distribution(text)
    require(not distribution.mean and not distribution.counterfactuals, "a term must be a plain distribution")
    check_variables("the term", distribution, graph, {})
    return term_of(graph, distribution), tuple(sorted(distribution.pins))


def _variables(graph: Graph, value: object, what: str) -> int:
    names = _typed(value, list, what)
    for name in names:
        check_known(what, name, graph)
    require(len(set(names)) == len(names), f"{what} must name each variable once")
    return graph.mask(names)


def _place(number: object, count: int, what: str) -> int:
    if type(number) is not int or not 1 <= number <= count:
        raise Refusal(f"there is no {what} with the number {excerpt(number)}")
    return number - 1


def _entry(entry: dict[str, Any], key: str, kind: type) -> Any:
    return _typed(entry.get(key), kind, repr(key))


def _typed(value: object, kind: type, what: str) -> Any:
    if type(value) is not kind:
        found = "nothing" if value is None else excerpt(value)
        raise Refusal(f"expected {_JSON_NAMES[kind]} as {what} but found {found}")
    return value


def _require_keys(entry: dict[str, Any], known: list[str]) -> None:
    for key in entry:
        if key not in known:
            raise Refusal(f"unknown key {excerpt(key)}; {nearest_hint(key, known)}")


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (Refusal, InputError) as error:
        raise InputError(f"{place}: {error}") from None
