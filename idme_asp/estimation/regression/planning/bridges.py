"""Bridge functions, which stand in for the inverse of a matrix between two sets of proxies.

Inverting a fitted matrix at each row gives wild values. Instead, the function h(w, c, x) whose mean given
(z, c, x) equals the outcome's is fitted directly (Tchetgen Tchetgen et al. 2020). It is taken to be

    h = E[y | c, x] + slopes(x) · (w - E[w | c, x]),

which is made of ordinary regressions, and of slopes between their residuals with z as instruments.
"""

import math
from collections.abc import Collection, Sequence

from idme_asp.estimation.regression.nodes import (
    Features,
    Frozen,
    Node,
    Own,
    Regression,
    Slopes,
    Symbol,
    Total,
    names_of,
    product,
)
from idme_asp.estimation.regression.planning.densities import Bridge, Stuck, Workspace

FEATURE = "\0feature"  # no variable has a name with a NUL


def bridge_function(
    space: Workspace, matrix: Bridge, inside: Sequence[Node], done: Collection[Symbol]
) -> Node:
    """The function of the proxies whose mean, given the instruments, is the product of `inside`."""
    stratum, rank = matrix.stratum, _rank(space, matrix)
    context = tuple(symbol for symbol in matrix.context if symbol not in matrix.instruments)
    curved = not space.problem.continuous.isdisjoint(matrix.link)
    constants = [function for function in inside if not function.wide]
    left = product(function for function in inside if function.wide)
    if isinstance(left, Regression) and (left.stratum, left.context) == (stratum, matrix.context):
        target = product([*map(Own, left.outcomes), *left.children])
        mean = Regression(stratum, context, left.outcomes, left.target)
    else:
        target, mean = left, Regression(stratum, context, (), left)

    def features(proxies: Sequence[Symbol]) -> tuple[Features, Regression]:
        found = Features(tuple(sorted(proxies)), space.fresh(FEATURE, wide=False), rank or 1, curved)
        return found, Regression(stratum, context, (), found)

    def residual(value: Node, fitted: Node) -> Node:
        return Total((value, fitted), (1, -1))

    proxies, proxy_mean = features(matrix.outcomes)
    instruments, instrument_mean = features(matrix.instruments)
    slopes = Slopes(
        stratum,
        residual(target, Frozen(mean)),
        residual(proxies, Frozen(proxy_mean)),
        Frozen(residual(instruments, instrument_mean)),
        (proxies, instruments),
        rank,
    )
    space.assumptions[_form(matrix, ", ".join(names_of(proxies.proxies)), context, curved)] = None
    shift = product([slopes, residual(proxies, proxy_mean)], [proxies.axis])
    return product([Total((mean, shift), (1, 1)), *constants], done)


def _rank(space: Workspace, matrix: Bridge) -> int | None:
    """How many directions the hidden variables move the proxies in; None for as many as there are."""
    if not matrix.link:
        return None
    problem, link = space.problem, ", ".join(matrix.link)
    numbers = [name for name in matrix.link if name in problem.continuous]
    if any(name not in problem.states for name in matrix.link if name not in numbers):
        raise Stuck(f"it rests on the number of states of {link}; declare them in states", ())
    for side in (matrix.outcomes, matrix.instruments) if numbers else ():
        if all(space.labelled.get(symbol.name) == 2 for symbol in side):
            raise Stuck(
                f"{', '.join(names_of(side))} cannot stand in for the continuous {link} with two states; "
                "a numeric proxy on each side would work",
                (),
            )
    return len(numbers) + math.prod(problem.states.get(name, 1) for name in matrix.link) - 1


def _form(matrix: Bridge, proxies: str, context: Sequence[Symbol], curved: bool) -> str:
    hidden, arms = ", ".join(matrix.link) or "the hidden cause", ", ".join(names_of(matrix.stratum.given))
    text = f"the bridge function that stands in for {hidden} is linear in {proxies}"
    text += " (or a simple curve, where the data reject that)" * curved
    text += f", plus any function of the {len(context)} covariates" * (len(context) > 1)
    text += f", plus any function of {context[0].name}" if len(context) == 1 else ""
    return text + (f"; its slopes may differ with {arms} only" if arms else "")
