"""Words for the people of whom an arm has almost no counterparts."""

from collections.abc import Iterator

import numpy as np

from idme_asp.estimation.regression.fitting.frames import Frame
from idme_asp.learning.sample import Index
from idme_asp.problem.distribution import Names

# An answer is withheld if such people carry clearly more than this share of it.
MOST_UNMATCHED = 0.02
MOST_NAMED = 3


def who(frame: Frame, unmatched: Index, everyone: Index, names: Names) -> str:
    """Such as "310 of 3,000 people (10%), mostly with age from 71 to 90"."""
    count, total = frame.people[unmatched].sum(), frame.people[everyone].sum()
    text = f"{count:,.0f} of {total:,.0f} people ({count / total:.0%})"
    others = np.setdiff1d(everyone, unmatched)
    if not len(others):
        return f"{text}, whatever their {', '.join(names[:MOST_NAMED])}{', ...' * (len(names) > MOST_NAMED)}"
    traits = sorted(
        (trait for name in names for trait in _traits(frame, name, unmatched, others)), reverse=True
    )
    marked = [words for gap, words in traits[:MOST_NAMED] if gap >= traits[0][0] * 0.6]
    return f"{text}, mostly with {' and '.join(marked)}"


def _traits(frame: Frame, name: str, unmatched: Index, others: Index) -> Iterator[tuple[float, str]]:
    """Where they are on this variable, and how much more often than the others."""
    labels = frame.columns[name].labels
    if labels:
        codes = frame.codes(name)
        own, other = (
            np.bincount(codes[rows], minlength=len(labels)) / len(rows) for rows in (unmatched, others)
        )
        typical = [state for state in np.argsort(other - own)[:MOST_NAMED] if own[state] - other[state] > 0.1]
        if typical:
            yield (own - other)[typical].sum(), f"{name}={' or '.join(labels[state] for state in typical)}"
            return
        yield 0.0, f"certain states of {name}"
        return
    values = frame.numbers(name)
    low, high = np.quantile(values[unmatched], [0.05, 0.95], method="nearest")
    inside = (values[others] >= low) & (values[others] <= high)
    yield max(0.9 - inside.mean(), 0.0), f"{name} from {low:.3g} to {high:.3g}"
