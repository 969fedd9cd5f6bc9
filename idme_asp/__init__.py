"""Causal identification with matrix equations."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from idme_asp.adjustment.api import adjust as adjust
    from idme_asp.adjustment.api import adjustment_sets as adjustment_sets
    from idme_asp.batch.run import run_batch as run_batch
    from idme_asp.bounding.api import bounds as bounds
    from idme_asp.bounding.results import Bounds as Bounds
    from idme_asp.checks.api import check as check
    from idme_asp.drawing import draw as draw
    from idme_asp.errors import EvaluationError as EvaluationError
    from idme_asp.errors import InputError as InputError
    from idme_asp.errors import RankError as RankError
    from idme_asp.estimation.api import estimate as estimate
    from idme_asp.estimation.api import estimate_all as estimate_all
    from idme_asp.estimation.named.mediation import mediate as mediate
    from idme_asp.experiments.experiment import run_experiment as run_experiment
    from idme_asp.experiments.families import generate as generate
    from idme_asp.formula import Formula as Formula
    from idme_asp.identification import identify as identify
    from idme_asp.kernel.certificates.reading import verify as verify
    from idme_asp.listing.api import identify_all as identify_all
    from idme_asp.listing.api import sufficient_sources as sufficient_sources
    from idme_asp.numeric.table import Table as Table
    from idme_asp.problem.problem import Problem as Problem
    from idme_asp.refutation.counterexamples import counterexample as counterexample
    from idme_asp.refutation.jacobian import jacobian_test as jacobian_test
    from idme_asp.refutation.pair import Counterexample as Counterexample
    from idme_asp.result import Result as Result
    from idme_asp.result import Status as Status
    from idme_asp.suggestion.api import suggest as suggest

__version__ = "0.2.0"

# Each name is imported at its first use, because numpy alone would double the command's start-up time.
_HOMES = {
    "EvaluationError": "errors",
    "Formula": "formula",
    "InputError": "errors",
    "RankError": "errors",
    "Result": "result",
    "Status": "result",
    "Table": "numeric.table",
    "estimate": "estimation.api",
    "estimate_all": "estimation.api",
    "mediate": "estimation.named.mediation",
    "draw": "drawing",
    "identify": "identification",
    "verify": "kernel.certificates.reading",
    "identify_all": "listing.api",
    "sufficient_sources": "listing.api",
    "suggest": "suggestion.api",
    "jacobian_test": "refutation.jacobian",
    "counterexample": "refutation.counterexamples",
    "Counterexample": "refutation.pair",
    "run_batch": "batch.run",
    "generate": "experiments.families",
    "run_experiment": "experiments.experiment",
    "adjustment_sets": "adjustment.api",
    "adjust": "adjustment.api",
    "check": "checks.api",
    "bounds": "bounding.api",
    "Bounds": "bounding.results",
    "Problem": "problem.problem",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
