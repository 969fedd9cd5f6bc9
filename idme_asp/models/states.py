"""The states that models give to the variables of a problem."""

from idme_asp.problem.problem import Problem

ASSUMED_STATES = 2
UNRECORDED = "NA"


def _pinned_states(problem: Problem) -> dict[str, dict[str, None]]:
    pinned: dict[str, dict[str, None]] = {}
    for distribution in (*problem.sources, problem.query):
        for name, state in distribution.named_states:
            pinned.setdefault(name, {})[state] = None
    return pinned


def state_counts(problem: Problem) -> dict[str, int]:
    """In the order of the graph. An undeclared variable has two states, or as many as pins name."""
    counts = dict.fromkeys(problem.graph.names, ASSUMED_STATES)
    counts |= {name: max(ASSUMED_STATES, len(named)) for name, named in _pinned_states(problem).items()}
    return counts | dict(problem.states)


def states_that_matter(problem: Problem) -> list[str]:
    """All but the variables that cause nothing and are seen in at most one state, like a selection node."""
    graph, pinned = problem.graph, _pinned_states(problem)
    shown = {
        each.variable_of(name).removesuffix("*")
        for each in (*problem.sources, problem.query)
        for name in each.axes
    }
    return [
        name
        for name, bit in graph.bit.items()
        if name in shown or name in problem.missing or graph.children[bit] or len(pinned.get(name, ())) > 1
    ]


def state_labels(problem: Problem) -> dict[str, tuple[str, ...]]:
    """The states of each variable and each `x*`, named so that every pin of the problem finds its own."""
    pinned, counts = _pinned_states(problem), state_counts(problem)
    labels = {}
    for name in problem.graph.names:
        named = pinned.get(name, {})
        numbers = [str(number) for number in range(counts[name])]
        words = iter([state for state in named if state not in numbers])
        labels[name] = tuple([number if number in named else next(words, number) for number in numbers])
    for name in problem.missing.values():
        labels[f"{name}*"] = (*labels[name], UNRECORDED)
    return labels
