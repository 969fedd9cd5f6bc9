"""From a formula to a plan of nested regressions. Nothing here reads data."""
