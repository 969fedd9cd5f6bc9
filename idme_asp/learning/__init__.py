"""Regressions that need no tuning, each fitted once for every fold of the rows that is left out."""
