"""The tree of a formula, and its simplification."""
