"""Proofs that a problem has no formula."""
