"""Causal models of a graph, and what they prove about a problem."""
