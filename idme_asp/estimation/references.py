"""The states that contrasts compare the others with."""

from collections.abc import Mapping, Sequence

from idme_asp.data.labels import baseline_of, listed, position
from idme_asp.errors import InputError
from idme_asp.estimation.effects import treatments_of
from idme_asp.problem.distribution import Distribution


def references(
    query: Distribution, labels: Mapping[str, Sequence[str]], asked: Mapping[str, object]
) -> tuple[dict[str, int], list[str]]:
    """The states, and notes on those that the labels leave open. An open outcome gets none."""
    states, notes, treatments = {}, [], treatments_of(query)
    for name, label in asked.items():
        if (state := position(str(label), labels[name])) is None:
            raise InputError(f"reference: {name!r} has no state {label!r}, only {listed(labels[name])}")
        states[name] = state
    for name in query.axes if treatments else ():
        if name in asked or len(labels[name]) < 2:
            continue
        baseline = baseline_of(labels[name])
        if name in treatments:
            states[name] = 0
            if baseline != 0:
                notes.append(
                    f"contrasts are against {name}={labels[name][0]}, which comes first; "
                    f"choose another state with --reference {name}=LABEL"
                )
        elif name in query.outcomes and baseline is not None:
            states[name] = baseline
        elif name in query.outcomes:
            notes.append(
                f"the labels do not show which state of {name} is the event, so each has its contrasts; "
                f"name the state that is no event with --reference {name}=LABEL"
            )
    return states, notes
