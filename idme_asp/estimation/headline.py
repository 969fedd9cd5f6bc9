"""The answer in one plain sentence, where one sentence can hold it."""

from idme_asp.estimation.contents import EstimateContents
from idme_asp.explanation.words import spoken
from idme_asp.expression.tree import AnyValue, Probability, Product, Sum
from idme_asp.formula import Formula
from idme_asp.inference.query_cells import MEAN_DIFFERENCE, RISK_DIFFERENCE
from idme_asp.inference.text import assignments, numbers, where
from idme_asp.problem.distribution import named_in


def adjustment_of(formula: Formula) -> tuple[str, ...]:
    """The covariates, if the formula is a plain adjustment for them."""
    node = formula.expression.body if isinstance(formula.expression, AnyValue) else formula.expression
    if not isinstance(node, Sum) or not isinstance(node.body, Product):
        return ()
    terms = [factor for factor in node.body.factors if isinstance(factor, Probability)]
    weights = [term for term in terms if set(term.outcomes) == set(node.variables)]
    is_plain = len(terms) == len(node.body.factors) == 2 and len(weights) == 1
    if not is_plain or not weights[0].free.isdisjoint(formula.query.interventions):
        return ()
    return tuple(name for name in named_in(formula.sources) if name in node.variables)


def headline(estimate: EstimateContents) -> str:
    query = estimate.result.problem.query
    differences = [each for each in estimate.contrasts if each.measure in (RISK_DIFFERENCE, MEAN_DIFFERENCE)]
    if len(differences) != 1 or not (value := differences[0].value):
        return ""
    settings = {value for each in query.counterfactuals for _, value in each.settings}
    if settings - {None} or any(query.meanings[name].settings for name in query.conditions if settings):
        return ""  # several worlds take more than a sentence
    _, outcome, treatment, reference, stratum, _ = differences[0]
    quantity = f"the mean of {query.outcomes[0]}" if query.mean else f"the risk of {assignments(outcome)}"
    formula = estimate.result.formula
    if formula and formula.expression.free.isdisjoint(treatment):
        return (
            f"By the graph, {spoken(treatment)} makes no difference to {quantity}. "
            "That is assumed, not estimated; to estimate it, draw the arrow."
        )
    point, lower, upper = numbers(*value)
    within = where(query, stratum, " ")
    size = f"by {point} ({estimate.settings.level * 100:g}% interval {lower} to {upper})"
    first, second = assignments(treatment), assignments(reference)
    if formula and (covariates := adjustment_of(formula)):
        size += f", adjusted for {spoken(covariates, most=10)}"
    if treatment.keys() <= set(query.interventions):
        has_more = estimate.result.conditions or estimate.assumptions
        provided = "the graph and the conditions below hold" if has_more else "the graph is right"
        return f"If {provided}, setting {first} instead of {second} changes {quantity}{within} {size}."
    return (
        f"Between those with {first} and those with {second}, {quantity}{within} differs {size}. "
        "This is an association, not an effect."
    )
