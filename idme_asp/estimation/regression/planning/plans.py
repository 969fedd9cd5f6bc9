"""`plan`: whether and how a formula can be estimated by regressions, before any data are read."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from idme_asp.estimation.regression.nodes import (
    Node,
    Regression,
    Score,
    Shares,
    Slopes,
    Stratum,
    Symbol,
    Symbols,
    children_first,
    names_of,
)
from idme_asp.estimation.regression.planning.densities import Stuck, Workspace, block
from idme_asp.estimation.regression.planning.elimination import total
from idme_asp.estimation.regression.planning.flattening import Flattener, times
from idme_asp.expression.tree import AnyValue, walk
from idme_asp.formula import Formula
from idme_asp.problem.distribution import Distribution, Names
from idme_asp.problem.problem import Problem

# Past this many joint states, variables that a formula needs as axes are too sparse for it.
MOST_ADDED_STATES = 64


class NoEstimator(ValueError):
    """No regressions estimate the formula from such columns. The message says why, and what would work."""


@dataclass(frozen=True)
class Plan:
    query: Distribution
    root: Node
    score: Score | None  # None if the query is a table of several outcomes, or of pinned ones
    cells: Symbols  # the answer's axes, in the query's order
    columns: Mapping[int, Names]  # what is read from each source
    axes: Names  # the variables whose labels are needed
    states: Mapping[str, int]  # as declared
    assumptions: tuple[str, ...]


def plan(
    problem: Problem,
    formula: Formula,
    wide: Collection[str],
    rowless: Collection[int] = (),
    *,
    labelled: Mapping[str, int] | None = None,
) -> Plan:
    """`wide` variables are read from the rows. Those that are `labelled` become axes where that is needed.

    `rowless` are the numbers of the sources that are published tables.
    """
    query, labelled = formula.query, labelled or {}
    compared = {query.variable_of(name) for name in query.axes if not (query.mean and name in query.outcomes)}
    if numbers := sorted(compared.intersection(wide).difference(labelled)):
        raise NoEstimator(
            f"the query asks for an answer at each value of {', '.join(numbers)}, which is a number. "
            "For an outcome ask for its mean, as in E[y|do(x)]; cut a treatment or condition into groups"
        )
    risks = {name for name in map(query.variable_of, query.outcomes) if labelled.get(name) == 2}
    current = frozenset(wide) - compared - risks
    arbitrary = {
        name for node in walk(formula.expression) if isinstance(node, AnyValue) for name in node.variables
    }
    borrowed: frozenset[str] = frozenset()
    added = 1
    while True:
        try:
            return _attempt(Workspace(problem, current, labelled, rowless, borrowed), formula)
        except Stuck as stuck:
            culprits = [name for name in stuck.culprits if name in current]
            few = [name for name in culprits if added * labelled.get(name, float("inf")) <= MOST_ADDED_STATES]
            if free := [name for name in culprits if name in arbitrary - borrowed and name not in few]:
                borrowed = borrowed.union(free)
            elif few:
                name = min(few, key=lambda name: (name not in arbitrary, labelled[name]))
                current, added = current - {name}, added * labelled[name]
            else:
                raise NoEstimator(_explained(stuck, len(problem.sources) > 1)) from None


def _attempt(space: Workspace, formula: Formula) -> Plan:
    query = formula.query
    scope = {name: space.fresh(query.variable_of(name)) for name in query.axes}
    blocks = Flattener(space, formula).blocks(formula.expression, scope)
    score = None
    if len(query.outcomes) == 1 and query.outcomes[0] in formula.expression.free:
        outcome = scope.pop(query.outcomes[0])
        score = Score(outcome, None if query.mean else space.fresh(outcome.name, wide=False))
        blocks = times([blocks, [block(score, summed=[outcome])]])
        scope |= {query.outcomes[0]: score.event} if score.event else {}
    root = total(space, blocks)
    nodes = children_first(root)
    columns: dict[int, set[str]] = {}
    for node in nodes:
        for stratum, symbols in _reads(node):
            columns.setdefault(stratum.source, set()).update(names_of(symbols), dict(stratum.pins))
        names = names_of(node.wide)
        if twice := [symbol for symbol in node.wide if names.count(symbol.name) > 1]:
            raise Stuck(f"it needs two values of {min(twice).name} from one person", twice)
    cells = tuple(scope[name] for name in query.axes if name in scope)
    axes = {axis.name for node in nodes for axis in node.axes}.union(names_of(cells))
    return Plan(
        query,
        root,
        score,
        cells,
        {source: tuple(sorted(names)) for source, names in sorted(columns.items())},
        tuple(sorted(axes.intersection(space.problem.graph.names))),
        space.problem.states,
        tuple(space.assumptions),
    )


def _reads(node: Node) -> Iterator[tuple[Stratum, Collection[Symbol]]]:
    if isinstance(node, Regression | Slopes):
        own = node.context + node.outcomes if isinstance(node, Regression) else ()
        yield (
            node.stratum,
            frozenset(node.stratum.given + own).union(*(child.wide for child in node.children)),
        )
    if isinstance(node, Shares):
        yield from ((stratum, stratum.given) for stratum in node.strata)


def _explained(stuck: Stuck, several_sources: bool) -> str:
    text = f"no regressions estimate this formula: {stuck}"
    if not stuck.culprits:
        return text
    text += f". It would work with {' or '.join(stuck.culprits[:4])} cut into a few groups"
    return text + ", or with one source that has all the variables" * several_sources
