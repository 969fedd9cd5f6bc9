"""A derivation as numbered steps."""

from dataclasses import dataclass

from idme_asp.explanation.independences import (
    Independence,
    are_c_factors,
    independences,
    of_distribution,
    products_in,
)
from idme_asp.expression.restriction import restricted
from idme_asp.expression.tree import AnyValue, At, Expression, Probability
from idme_asp.formula import Formula
from idme_asp.kernel.expression import applied, leaf_of
from idme_asp.kernel.relabelled import RELABELLING
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Step, in_order
from idme_asp.printing.notation import TEXT
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import distribution_of

# Where each rule stands in Lee and Bareinboim (2021): for a split by the chain rule, then by c-factors.
_IN_PAPER = {
    "source": ("Section 2, do-calculus",) * 2,
    "query": ("Algorithm 1, line 2",) * 2,
    "margin": ("Section 6, ID-RC",) * 2,
    "adjust": ("Section 3, adjustment criterion",) * 2,
    "product": ("Section 3, chain rule", "Eq. 2, c-factorization"),
    "divide": ("Section 6, ID-RC",) * 2,
    "intermediary": ("Lemmas 3 and 4", "Lemma 3 and Theorem 3"),
    "invert": ("Lemma 1 and Theorem 1", "Lemma 2 and Theorem 1"),
    "proxy": ("Eq. 1 and Theorem 2",) * 2,
}


@dataclass(frozen=True)
class Explained:
    rule: str
    premises: tuple[int, ...]  # the numbers of earlier steps, from 1
    formula: Formula  # its query is the result, and its leaves are sources or the results of the premises
    source: Distribution | None
    paper: str | None
    independences: tuple[Independence, ...]

    def lines(self) -> list[str]:
        equation, *definitions = self.formula.layout(TEXT).equations
        result = str(self.formula.query)
        if self.premises:
            origin = f"step{'s' * (len(self.premises) > 1)} {', '.join(map(str, self.premises))}"
        else:
            origin = str(self.source or "the sources")
        return [
            result if equation == f"{result} = {result}" else equation,
            *(f"  {line}" for line in definitions),
            f"by {self.rule}, from {origin} ({f'paper: {self.paper}' if self.paper else 'not in the paper'})",
            *["up to the order of the hidden states, which the query sums over"] * (self.rule in RELABELLING),
            *(f"uses: {independence}" for independence in self.independences),
            *(f"needs: {clause}" for each in self.formula.conditions for clause in each.clauses(TEXT)),
        ]


def explanation(problem: Problem, last: Step) -> str:
    steps = explained_steps(problem, last)
    width = len(str(len(steps)))
    return "\n".join(
        f"{number:>{width}}. " + ("\n  " + " " * width).join(step.lines())
        for number, step in enumerate(steps, 1)
    )


def explained_steps(problem: Problem, last: Step) -> list[Explained]:
    setting, graph, query = Setting(problem, frozenset()), problem.graph, problem.query
    steps = list(in_order(last))
    needed = {last, *(premise for step in steps if not step.unknowns for premise in _cited(step))}
    numbers = {step: number for number, step in enumerate(filter(needed.__contains__, steps), 1)}
    explained = [_explained(setting, step, numbers) for step in numbers]
    reached = explained[-1].formula.query
    if [set(part) for part in reached[:4]] != [set(part) for part in query[:4]]:
        formula = _formula(
            problem, query, restricted(_known(graph, last), dict(query.pins)), from_sources=False
        )
        uses = tuple(of_distribution(graph, query))
        explained.append(
            Explained("do-calculus", (len(explained),), formula, None, _IN_PAPER["query"][0], uses)
        )
    return explained


def _cited(step: Step) -> list[Step]:
    """An adjustment reads its terms straight from the sources, and a system holds its routes in itself."""
    premises = () if step.rule == "adjust" else step.premises
    return list(dict.fromkeys(cited for p in premises for cited in (_cited(p) if p.unknowns else [p])))


def _right_side(setting: Setting, step: Step) -> Expression:
    """Its leaves are wrapped, which keeps them from being simplified into the result."""
    parts: list[Expression] = []
    for place, premise in enumerate(step.premises):
        if premise.unknowns:
            parts.append(_right_side(setting, premise))
        else:
            leaf = leaf_of(setting, premise) if step.rule == "adjust" else _known(setting.graph, premise)
            parts.append(At((), restricted(leaf, dict(step.at[place] if step.at else ()))))
    return applied(setting, step, parts)


def _explained(setting: Setting, step: Step, numbers: dict[Step, int]) -> Explained:
    graph, problem, expression = setting.graph, setting.problem, _unwrapped(_right_side(setting, step))
    result = distribution_of(graph, step.term)._replace(pins=step.pins)
    products = products_in(graph, step)
    by_c_factors = bool(products) and are_c_factors(graph, products[0][0])
    return Explained(
        step.rule,
        tuple(numbers[premise] for premise in _cited(step)),
        _formula(problem, result, expression, from_sources=not _cited(step)),
        problem.sources[step.arguments[0].source] if step.rule == "source" else None,
        _IN_PAPER[step.rule][by_c_factors] if step.rule in _IN_PAPER else None,
        tuple(independences(graph, step)),
    )


def _known(graph: Graph, step: Step) -> Expression:
    return Probability(0, *distribution_of(graph, step.term)[:3], step.pins)


def _unwrapped(node: Expression) -> Expression:
    return node.body if isinstance(node, At) and not node.pins else node.with_children(_unwrapped)


def _formula(problem: Problem, result: Distribution, expression: Expression, from_sources: bool) -> Formula:
    if idle := expression.free.difference(result.variables):
        expression = AnyValue(tuple(sorted(idle)), expression)
    if from_sources:
        return Formula(result, expression, problem.sources, problem.states, problem.missing)
    # One stand-in source, so that the leaves bear no label and the same variables count as hidden.
    measured = named_in(problem.sources)
    return Formula(result, expression, (Distribution(tuple(measured)),), problem.states, {})
