"""Bounds on a query that has no formula. docs/bounds.md explains the method."""
