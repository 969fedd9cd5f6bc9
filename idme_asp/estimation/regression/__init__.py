"""Any formula as nested regressions, cross-fitted and debiased. `docs/regression.md` explains the method."""

from idme_asp.estimation.regression.estimation import Fitted, fit, jointly
from idme_asp.estimation.regression.planning.plans import NoEstimator, Plan, plan
from idme_asp.learning.learners import LEARNERS, learner_for

__all__ = ["LEARNERS", "Fitted", "NoEstimator", "Plan", "fit", "jointly", "learner_for", "plan"]
