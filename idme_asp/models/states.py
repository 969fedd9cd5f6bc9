"""The states that models give to the variables of a problem."""

from idme_asp.problem.problem import Problem

ASSUMED_STATES = 2
UNRECORDED = "NA"


def state_labels(problem: Problem) -> dict[str, tuple[str, ...]]:
    """The states of each variable and each `x*`, named so that every pin of the problem finds its own.

    An undeclared variable has two states, or as many as pins name.
    """
    pinned: dict[str, dict[str, None]] = {}
    for distribution in (*problem.sources, problem.query):
        for name, state in distribution.pins:
            pinned.setdefault(name, {})[state] = None
    labels = {}
    for name in problem.graph.names:
        named = pinned.get(name, {})
        size = problem.states.get(name) or max(ASSUMED_STATES, len(named))
        numbers = [str(number) for number in range(size)]
        words = iter([state for state in named if state not in numbers])
        labels[name] = tuple([number if number in named else next(words, number) for number in numbers])
    for name in problem.missing.values():
        labels[f"{name}*"] = (*labels[name], UNRECORDED)
    return labels
