"""Checks that distributions make sense in their problem."""

from collections.abc import Iterable, Mapping

from idme_asp.errors import InputError
from idme_asp.problem.counterfactual import Counterfactual
from idme_asp.problem.declarations import check_known
from idme_asp.problem.distribution import Distribution, uses_do
from idme_asp.problem.graph import Graph
from idme_asp.problem.names import excerpt, quoted


def check_variables(key: str, distribution: Distribution, graph: Graph, missing: Mapping[str, str]) -> None:
    """Each variable is known and is named once. `key` is "data" or "query"."""
    if distribution.counterfactuals:
        _check_counterfactuals(distribution, graph, missing)
        return
    variables = distribution.variables
    distinct = set(variables)
    if len(distinct) == len(variables) and distinct <= graph.index.keys():
        return
    where = f"{key} {excerpt(distribution.text)}"
    indicator_of = {f"{name}*": indicator for indicator, name in missing.items()}
    role_of: dict[str, str] = {}
    for role, names in (
        ("an outcome", distribution.outcomes),
        ("a condition", distribution.conditions),
        ("intervened on", distribution.interventions),
    ):
        for name in names:
            if name in role_of:
                fault = "named twice" if role_of[name] == role else f"both {role_of[name]} and {role}"
                raise InputError(f"{where}: {excerpt(name)} is {fault}; name each variable once")
            role_of[name] = role
    pins = dict(distribution.pins)
    for name in variables:
        if name in indicator_of:
            if misuse := _fault_of_record(key, name, indicator_of[name], role_of, pins):
                raise InputError(f"{where}: {misuse}")
        elif name.endswith("*") and name[:-1] in graph.index:
            raise InputError(
                f"{where}: {name} is not in the graph; if it is {name[:-1]} with missing values, "
                f"declare its indicator in missing, as in r_{name[:-1]}={name[:-1]}"
            )
        else:
            check_known(where, name, graph)


def _check_counterfactuals(query: Distribution, graph: Graph, missing: Mapping[str, str]) -> None:
    where = f"query {excerpt(query.text)}"
    check_variables("query", Distribution(query.named_variables, text=query.text), graph, missing)
    nested = [value for each in query.counterfactuals for _, value in each.all_settings()]
    for each in (*query.counterfactuals, *nested):
        if isinstance(each, Counterfactual) and len(dict(each.settings)) < len(each.settings):
            raise InputError(f"{where}: {excerpt(str(each))} sets a variable twice; keep one setting")
    for name, meaning in query.meanings.items():
        if name != meaning.variable and name in graph.index:
            raise InputError(
                f"{where}: {excerpt(name)} is needed as the name of a second value of "
                f"{excerpt(meaning.variable)}; rename that variable of the graph"
            )
    if uses_do(query.text):
        fixed = dict(query.counterfactuals[0].settings)
        affected = graph.children.reach(graph.mask(fixed), graph.everything)
        outcomes = set(map(query.variable_of, query.outcomes))
        for name in map(query.variable_of, query.conditions):
            if graph.bit[name] & affected and name not in fixed and name not in outcomes:
                other = query.counterfactuals[0]._replace(variable=name)
                raise InputError(
                    f"{where}: the condition {quoted(name)} may be meant as it happened or under do(); for "
                    f"the first write {query}, and for the second put {other} in place of {quoted(name)}"
                )


def check_indicators(
    graph: Graph,
    sources: Iterable[Distribution],
    query: Distribution,
    missing: Mapping[str, str],
    *,
    by_roles: bool = False,
) -> None:
    """Refuses a pair of `missing` that the data do not use, and that fits only the other way round.

    `by_roles` also judges by the graph and the query. That suits typed problems, but not random ones.
    """
    named = {name for source in sources for name in source.variables} if missing else set()

    def matters(name: str) -> bool:
        return name in query.named_variables or bool(graph.children[graph.bit[name]])

    for indicator, name in missing.items():
        is_odd = f"{indicator}*" in named or by_roles and matters(indicator) and not matters(name)
        if is_odd and f"{name}*" not in named:
            raise InputError(
                f"missing: {quoted(indicator)}={quoted(name)} seems reversed, as no data name {name}*; the "
                f"indicator comes first, so write {quoted(name)}={quoted(indicator)}, "
                f"and {indicator}* in the data"
            )


def _fault_of_record(
    key: str, star: str, indicator: str, role_of: Mapping[str, str], pins: Mapping[str, str]
) -> str | None:
    """Why `x*`, the record of `x`, cannot stand where it does."""
    name = star[:-1]
    if key == "query":
        return f"only data can name {star}; ask about {name}, given {indicator}=1 for the recorded cases"
    if role_of[star] == "intervened on":
        return f"{star} is only a record and cannot be intervened on; write do({name})"
    if name in role_of:
        return f"beside {name}, {star} only tells whether it was recorded; write {indicator} in its place"
    if star in pins:
        return (
            f"{star} cannot be pinned; write {name}={pins[star]} with {indicator}=1, or {indicator}=0 alone"
        )
    if pins.get(indicator) == "0":
        return f"{star} holds nothing where {indicator}=0; leave it out"
    if role_of[star] == "a condition" and role_of.get(indicator) == "an outcome":
        return f"{star} already fixes {indicator}; leave {indicator} out, or make it a condition"
    return None


def check_pins(
    distributions: Iterable[Distribution],
    states: Mapping[str, int],
    missing: Mapping[str, str],
    labelled: bool,
) -> None:
    """Pins fit the declared states. Where tables label the states, a number may be any label."""
    named: dict[str, set[str]] = {}
    for distribution in distributions:
        for name, state in distribution.named_states:
            if name not in states:
                continue
            count, seen = states[name], named.setdefault(name, set())
            seen.add(state)
            if name in missing and state not in ("0", "1"):
                fault = "an indicator is 1 where its variable is recorded, and else 0"
            elif not labelled and state.lstrip("-").isdecimal() and not _numbers_a_state(state, count):
                fault = (
                    f"the states of {name!r} are numbered 0 to {count - 1}; "
                    f"if this is a label in your data, leave {name!r} out of states"
                )
            elif len(seen) > count:
                fault = f"{name!r} has {count} states, but pins name {', '.join(sorted(seen))}"
            else:
                continue
            raise InputError(
                f"{excerpt(distribution.text)}: {quoted(name)}={state[:80]} is no state; {fault}"
            )


def _numbers_a_state(state: str, count: int) -> bool:
    return len(state) < 10 and state.isdecimal() and state == str(int(state)) and int(state) < count
