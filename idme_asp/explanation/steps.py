"""A derivation as numbered steps."""

from dataclasses import dataclass

from idme_asp.explanation.independences import Independence, Witness
from idme_asp.expression.restriction import restricted
from idme_asp.expression.tree import AnyValue, At, Expression, Probability
from idme_asp.formula import Formula
from idme_asp.kernel.step import Step, in_order
from idme_asp.kernel.verify import Derivation
from idme_asp.printing.notation import TEXT
from idme_asp.printing.wrapping import wrapped
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.term import distribution_of


@dataclass(frozen=True)
class Explained:
    rule: str
    premises: tuple[int, ...]  # the numbers of earlier steps, from 1
    formula: Formula  # its query is the result, and its leaves are sources or the results of the premises
    independences: tuple[Independence, ...]
    paper: str | None
    source: Distribution | None = None
    relabels: bool = False

    def lines(self) -> list[str]:
        equation, *definitions = self.formula.layout(TEXT).equations
        result = self.formula.layout(TEXT).head
        if self.premises:
            origin = f"step{'s' * (len(self.premises) > 1)} {', '.join(map(str, self.premises))}"
        else:
            origin = str(self.source or "the sources")
        return [
            result if equation == f"{result} = {result}" else equation,
            *(f"  {line}" for line in definitions),
            f"by {self.rule}, from {origin} ({f'paper: {self.paper}' if self.paper else 'not in the paper'})",
            *["up to the order of the hidden states, which the query sums over"] * self.relabels,
            *(f"uses: {independence}" for independence in self.independences),
            *(f"needs: {clause}" for each in self.formula.conditions for clause in each.clauses(TEXT)),
        ]


def explanation(derivation: Derivation) -> str:
    steps = explained_steps(derivation)
    width = len(str(len(steps)))
    return "\n".join(
        wrapped(f"{'' if at else f'{number}.':>{width + 1}} {line}", width + 6)
        for number, step in enumerate(steps, 1)
        for at, line in enumerate(step.lines())
    )


def independences_used(derivation: Derivation) -> list[Independence]:
    return list(dict.fromkeys(claim for step in explained_steps(derivation) for claim in step.independences))


def explained_steps(derivation: Derivation) -> list[Explained]:
    setting, last = derivation.setting, derivation.last
    witness, query = Witness(setting.problem, setting.rules, setting.omitted), setting.query
    numbers = {step: number for number, step in enumerate(in_order(last, _cited), 1)}
    explained = [_explained(witness, step, numbers) for step in numbers]
    if explained[-1].formula.query.unordered != query.unordered:
        outcomes, given, intervened = map(setting.graph.mask, query[:3])
        witness.heard = []
        witness.term(outcomes, given, ~intervened)
        formula = _formula(witness, query, restricted(_known(witness, last), dict(query.pins)), False)
        explained.append(
            Explained("do-calculus", (len(numbers),), formula, tuple(witness.heard), "Algorithm 1, line 2")
        )
    return explained


def _cited(step: Step) -> tuple[Step, ...]:
    """An adjustment reads its terms straight from the sources, and a system holds its routes in itself."""
    premises = () if step.rule.reads_sources else step.premises
    return tuple(dict.fromkeys(cited for p in premises for cited in (_cited(p) if p.unknowns else [p])))


def _right_side(witness: Witness, step: Step) -> Expression:
    """Its leaves are wrapped, which keeps them from being simplified into the result."""
    parts = [_right_side(witness, p) if p.unknowns else At((), _known(witness, p)) for p in step.premises]
    _, conclusion = step.rule.apply(witness, step.premises, step.arguments)
    return conclusion.formula(*conclusion.at_pins(parts))


def _explained(witness: Witness, step: Step, numbers: dict[Step, int]) -> Explained:
    rule, witness.heard = step.rule, []
    expression = _unwrapped(_right_side(witness, step))
    uses = witness.heard
    named = {name for claim in uses for name in (*claim.groups[1], *claim.given)}
    for premise in step.premises if rule.reads_sources else ():
        # Of a source's own independences, those that let it stand in for another population.
        witness.heard = []
        _right_side(witness, premise)
        uses += [claim for claim in witness.heard if not named.issuperset(claim.groups[1])]
    result = distribution_of(witness.graph, step.term)._replace(pins=step.pins)
    by_c_factors = any(claim.use == "c-factorization" for claim in uses)
    return Explained(
        rule.name,
        tuple(numbers[premise] for premise in _cited(step)),
        _formula(witness, result, expression, rule.reads_sources),
        tuple(uses),
        rule.paper[-by_c_factors] if rule.paper else None,
        witness.problem.sources[expression.source]
        if isinstance(expression, Probability) and not step.premises
        else None,
        rule.relabels,
    )


def _known(witness: Witness, step: Step) -> Expression:
    return Probability(0, *distribution_of(witness.graph, step.term)[:3], step.pins)


def _unwrapped(node: Expression) -> Expression:
    return node.body if isinstance(node, At) and not node.pins else node.with_children(_unwrapped)


def _formula(witness: Witness, result: Distribution, expression: Expression, from_sources: bool) -> Formula:
    problem = witness.problem
    if idle := expression.free.difference(result.variables):
        expression = AnyValue(tuple(sorted(idle)), expression)
    if from_sources:
        return Formula(
            result, expression, problem.sources, problem.states, problem.missing, problem.continuous
        )
    # One stand-in source, so that the leaves bear no label and the same variables count as hidden.
    stand_in = Distribution(tuple(named_in(problem.sources)))
    return Formula(result, expression, (stand_in,), problem.states, {}, problem.continuous)
