"""Formulas and their conditions as text and LaTeX."""
