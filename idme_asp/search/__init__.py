"""Searches, which propose steps to the trusted core. `driver` runs them, cheapest first."""
