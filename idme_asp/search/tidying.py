"""A closure keeps the first way that it finds to a term, even where a source has that term as it stands."""

from idme_asp.kernel.step import Step, following, in_order
from idme_asp.search.studies.pool import Pool


def tidied(pool: Pool, last: Step) -> Step:
    """The derivation with each such detour cut out. It is a proposal like any other."""
    shortcuts: dict[Step, Step] = {}

    def needed(step: Step) -> tuple[Step, ...]:
        direct = pool.read(step.term, frozenset(step.pins)) if step.premises and not step.unknowns else None
        if direct and not direct.premises and direct.pins == step.pins:
            shortcuts[step] = direct
            return ()
        return step.premises

    for step in in_order(last, needed):
        if step not in shortcuts and not shortcuts.keys().isdisjoint(step.premises):
            premises = tuple([shortcuts.get(premise, premise) for premise in step.premises])
            shortcuts[step] = following(step.rule, step.term, step.pins, premises, step.arguments)
    return shortcuts.get(last, last)
