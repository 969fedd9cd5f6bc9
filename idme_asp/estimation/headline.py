"""The answer in one plain sentence, where one sentence can hold it."""

from idme_asp.estimation.findings import Findings
from idme_asp.inference.layout import MEAN_DIFFERENCE, RISK_DIFFERENCE
from idme_asp.inference.text import assignments, numbers


def headline(estimate: Findings) -> str:
    query = estimate.result.problem.query
    differences = [each for each in estimate.contrasts if each.measure in (RISK_DIFFERENCE, MEAN_DIFFERENCE)]
    if len(differences) != 1 or not (value := differences[0].value) or query.counterfactuals:
        return ""
    _, outcome, treatment, reference, stratum, _ = differences[0]
    quantity = f"the mean of {query.outcomes[0]}" if query.mean else f"the risk of {assignments(outcome)}"
    point, lower, upper = numbers(*value)
    where = f" where {assignments(stratum)}" if stratum else ""
    size = f"by {point} ({estimate.settings.level * 100:g}% interval {lower} to {upper})"
    first, second = assignments(treatment), assignments(reference)
    if treatment.keys() <= set(query.interventions):
        return f"If the graph is right, setting {first} instead of {second} changes {quantity}{where} {size}."
    return (
        f"Between those with {first} and those with {second}, {quantity}{where} differs {size}. "
        "This is an association, not an effect."
    )
