"""Batches: many problems, each under hard limits, with results that survive a kill."""
