"""Proofs that a counterfactual query has no formula. docs/counterfactuals.md gives the argument."""
