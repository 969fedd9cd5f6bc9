"""Readers of graphs. Each turns one format into a `Sketch`, and refuses an edge whose meaning is unclear."""
