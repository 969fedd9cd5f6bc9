"""Formulas: the tree, and each way to print, export and evaluate it."""
