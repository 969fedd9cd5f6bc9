"""Searches, which propose steps to the kernel. `engine` runs them from one table, cheapest first."""
