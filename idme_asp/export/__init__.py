"""Formulas as JSON and as sympy expressions."""
