"""Why a set of covariates is not valid, or why none is, in plain words."""

from collections.abc import Iterator
from dataclasses import replace

from idme_asp.adjustment.study import AdjustmentTask
from idme_asp.explanation.paths import Path
from idme_asp.explanation.words import spoken
from idme_asp.problem.bits import singletons


def faults_of(study: AdjustmentTask, covariates: int) -> list[str]:
    """Empty if the set is valid."""
    if study.is_valid(covariates):
        return []
    allowed = covariates & study.measured & ~study.effect.forbidden(study.graph)
    faults = [_why_barred(study, variable) for variable in singletons(covariates & ~allowed)]
    if fault := _of_design(study):
        return [*faults, fault]
    return [*faults, *_open_path(study, allowed)]


def why_none(study: AdjustmentTask) -> str:
    """Why no set is valid."""
    if fault := _of_design(study):
        return fault
    graph, (outcomes, treatments, conditions, _) = study.graph, study.effect
    held = conditions | study.selected
    # If all the causes that may be used leave a path open, every other set leaves one open too.
    causes = study.measured & study.edges.ancestors(outcomes | treatments | held)
    path = study.without_effect.open_path(
        treatments, outcomes, causes & ~study.effect.forbidden(graph) | held
    )
    assert path
    opening = f"The path {path.text(graph)} is open"
    if colliders := path.colliders:
        opening += f" once the other paths are blocked, which opens it at {_names(study, colliders)}"
    inner = sum(path.variables[1:-1]) & ~colliders
    if barred := inner & study.effect.forbidden(graph):
        opening += f". {_why_barred(study, singletons(barred)[0])[:-1]}"
    if hidden := inner & ~study.measured:
        verb = "is" if hidden.bit_count() == 1 else "are"
        return f"{opening}, and {_names(study, hidden)} {verb} not measured."
    return f"{opening}." if barred else f"{opening}, and no covariate can block it."


def repair(study: AdjustmentTask, covariates: int) -> int | None:
    """A valid set that keeps as much of this one as it can."""
    kept = covariates & study.measured & ~study.effect.forbidden(study.graph)
    options = [kept] if study.is_valid(kept) else []
    options += [kept ^ variable for variable in singletons(kept) if study.is_valid(kept ^ variable)]
    if options:
        return options[0]
    added = next(study.minimal_sets(beside=kept), None)
    return study.most_precise() if added is None else kept | added


def keeps_odds_ratio(study: AdjustmentTask, covariates: int) -> bool:
    """Whether selection spares the odds ratio within strata (Didelez, Kreiner and Keiding 2010)."""
    outcomes, treatments, conditions, _ = study.effect
    strata = covariates | conditions
    return (
        bool(study.selected)
        and not strata & study.edges.descendants(treatments)
        and replace(study, selected=0).is_valid(covariates)
        and not study.edges.reached(treatments, outcomes | strata) & study.selected
    )


def _of_design(study: AdjustmentTask) -> str | None:
    """A fault that the choice of covariates has no part in."""
    graph, effect = study.graph, study.effect
    if path := study.selection_bias:
        if path.variables[-1] & study.selected:
            return (
                f"Selection is tied to the outcome by the path {path.text(graph)}, so the sample's risks are "
                "not those of the population."
            )
        return (
            f"Selection depends on the exposure, which is confounded by the path {path.text(graph)}, "
            "so the sample's covariates are not those of the population."
        )
    if barred := (effect.conditions | study.selected) & effect.forbidden(graph):
        return f"The strata are at fault. {_why_barred(study, singletons(barred)[0])}"
    return None


def _why_barred(study: AdjustmentTask, variable: int) -> str:
    graph, effect, name = study.graph, study.effect, _names(study, variable)
    if variable & (effect.treatments | effect.outcomes):
        return f"{name} is the {'exposure' if variable & effect.treatments else 'outcome'}, not a covariate."
    if not variable & effect.forbidden(graph):
        return f"{name} is not measured."
    edges, causal = study.edges.cut(into=effect.treatments), effect.causal(graph)
    if variable & causal:
        path = _chained(
            edges.causal_path(effect.treatments, variable), edges.causal_path(variable, effect.outcomes)
        )
        return (
            f"{name} carries part of the effect: adjusting for it blocks the causal path {path.text(graph)}."
        )
    if tail := edges.causal_path(causal, variable):
        path = _chained(edges.causal_path(effect.treatments, tail.variables[0]), tail)
        role = "outcome" if tail.variables[0] & effect.outcomes else "mediator"
        return (
            f"{name} is affected by the {role} {_names(study, tail.variables[0])}: adjusting for it "
            f"distorts the effect, by the path {path.text(graph)}."
        )
    path = _chained(edges.causal_path(effect.treatments, variable))
    return f"{name} is affected by the exposure ({path.text(graph)}), which strata do not allow."


def _open_path(study: AdjustmentTask, covariates: int) -> Iterator[str]:
    outcomes, treatments, conditions, _ = study.effect
    held = conditions | study.selected
    if path := study.without_effect.open_path(treatments, outcomes, covariates | held):
        shut = path.colliders & ~study.without_effect.ancestors(held)
        openers = shut & covariates | study.without_effect.descendants(shut & ~covariates) & covariates
        if openers:
            yield f"Adjusting for {_names(study, openers)} opens the path {path.text(study.graph)}."
        else:
            yield f"It leaves the path {path.text(study.graph)} open."


def _chained(*parts: Path | None) -> Path:
    """Each part starts where the one before it ends."""
    first, *others = filter(None, parts)
    for other in others:
        first = Path(first.variables + other.variables[1:], first.arrows + other.arrows)
    return first


def _names(study: AdjustmentTask, variables: int) -> str:
    return spoken(study.graph.named(variables))
